// Tells a series that was merely sent again from one that was corrected.
#pragma once

#include "scp/base/base.h"

// A digest of what a result says about the series in the files: whose it is, which images it has, where they lie and
// their values. The transfer syntax, the character set and other attributes play no part. The spool stores it, so what
// goes into it must not change. The caller frees it.
char *fingerprint_take(const GPtrArray *paths, Error *error);
