// Tells a correction from another patient. A series is corrected if its images have come again under its study UID with
// other patient data. It then gets no results, is no prior, and is offered to no viewer.
#pragma once

#include "scp/node/store/spool.h"

// Before the study is decided, and after catalogue_update: marks what is corrected among the studies with its UID.
void corrections_update(Transaction *tx, int64_t study);

// Before the study's images are deleted: keeps what is needed to know them again.
void corrections_keep_samples(Transaction *tx, int64_t study);
