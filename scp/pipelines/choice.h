// Decides which series of a study an analysis takes, from headers alone.
#pragma once

#include "scp/pipelines/rules/rules.h"

typedef struct {
    const char *series_uid;
    GPtrArray *instances; // Of Instance.
    // Larger for a series that came later. It counts only where patient IDs differ, as they may in a study that was
    // received before spool format 3.
    int64_t arrival;
    // What an analysis of these very instances has shown already.
    bool wrong_content; // It was skipped: a head, say, whose headers fit a chest.
    bool failed;
    bool guess; // See policy_may_guess.
    Ruling ruling;
} StudySeries;

// The names of the analyses, NULL-terminated.
const char *const *analysis_names(void);

// What a site, and a user at the command line, want of the analyses.
typedef struct {
    const GPtrArray *rules; // May be NULL.
    const JobSettings *settings;
    const char *only; // An analysis that is to run alone, on all that it can take. Or NULL.
} Policy;

// Whether the analysis has anything to say of a series, be it why it does not take it. At least one always has. Only
// such series go to study_choose. `instances` is NULL for a volume file, and `facts` may be if there are no rules.
bool policy_concerns(const Policy *policy, const char *analysis, const GPtrArray *instances, const Facts *facts);

// Whether the analysis may try a series on the guess that it shows its region. It does so if no series of the study
// concerns it, and the analyses before it have not found a chest scan there. A guess gives a result, or nothing at all.
bool policy_may_guess(const Policy *policy, const char *analysis, const GPtrArray *instances);

// An analysis that derives series takes every one that it can, and so is asked about one at a time.
// The index of the best series for the analysis, or -1. Fills `reasons`, of `count` entries, with why each series that
// has not been tried is passed over, and NULL for the others; the caller frees them. Where the chosen series turns out
// to be skipped or to fail, the caller sets its flag and asks again.
int study_choose(const char *analysis, const StudySeries *series, size_t count, char **reasons);

// For a study in which no series was analysed or failed: the index of the series whose reason should go to the PACS
// because the study is one that the analysis is expected to answer (a chest CT), or -1.
int study_needs_answer(const char *analysis, const StudySeries *series, size_t count);
