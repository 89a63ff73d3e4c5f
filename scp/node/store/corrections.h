// Tells a correction from another patient. A series is corrected if its images have come again under its study UID with
// other patient data. It then gets no results, is no prior, and is offered to no viewer.
#pragma once

#include "scp/dicom/dataset.h"
#include "scp/node/store/spool.h"

// What the pixels of an instance are known by, or NULL if it has none. The caller frees it.
char *corrections_stamp(const Dataset *dataset);

// Before the study is decided, and after catalogue_update: marks what is corrected among the studies with its UID.
void corrections_update(Transaction *tx, const Spool *spool, int64_t study);

// Before the study's images are deleted: keeps what is needed to know them again.
void corrections_keep_samples(Transaction *tx, const Spool *spool, int64_t study);
