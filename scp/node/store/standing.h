// Which of a study's results count, and which of them new findings take the place of.
#pragma once

#include "scp/node/store/jobs.h"

// Decides whether the claim's findings are to be sent. If so, names the results that they take back, in the findings
// and in the job's row.
bool standing_enter(Transaction *tx, const Claim *claim, Findings *findings);

// Whether a result still stands that the study's next one must take back: that of a series which the study has
// corrected, or a "not analysed" of a series of which more has come since.
bool standing_is_outdated(Transaction *tx, int64_t study, const char *analysis);
