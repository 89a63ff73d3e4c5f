// Tells a series that was merely sent again from one that was corrected.
#pragma once

#include "scp/pipelines/job.h"

// A digest of what a result says about the job's series, in `paths`: whose it is, which images it has, where they
// lie and their values. The transfer syntax, the character set and other attributes play no part. The spool stores it,
// so what goes into it must not change. The caller frees it.
char *fingerprint_take(Job *job, const GPtrArray *paths, Error *error);
