// The database's jobs and their findings.
#pragma once

#include "scp/node/store/spool.h"
#include "scp/pipelines/job.h"

// Of an input that was chosen as the prior, and could not be compared.
#define ROLE_FAILED_PRIOR "failed prior"

typedef struct {
    int64_t study, series, revision, instances;
    const char *analysis;
    const char *skip_reason; // If set, the job only says that the study was not analysed, and why.
    bool silent;             // The series was fetched as a prior, and gets no results.
    bool guess;              // As in JobSettings.
} JobRequest;

// Queues a job, in place of any for the study and analysis that has not begun. 0 if that very job is queued, or
// another has begun and has no findings yet: the study is decided again once it has.
int64_t jobs_request(Transaction *tx, const JobRequest *request);

// Drops the jobs of corrected series that have not begun, in the studies with this one's UID.
void jobs_drop_corrected(Transaction *tx, int64_t study);

// A job that a worker is to do.
typedef struct {
    int64_t id, study, tries;
    bool silent, derives;
    char *folder; // Of its results, in the spool.
    char *analysis, *series_uid, *skip_reason;
    json_t *manifest;
    char *known_fingerprint;  // Input with this fingerprint has its result already.
    Findings *known_findings; // Or else it has these, from when it was a prior, and they are to be its result.
    Findings *findings;       // Once they are recorded.
} Claim;

// The oldest job that is due, or 0 with `rest_seconds` lowered.
int64_t jobs_next(Transaction *tx, double *rest_seconds);

// Marks it as running.
Claim *jobs_claim(Transaction *tx, const Spool *spool, int64_t id, const JobSettings *settings);
void claim_destroy(Claim *claim);
DEFINE_AUTO(Claim, claim_destroy)

// The claim's input has its result already: the earlier job stands for it, and this one is deleted.
void jobs_merge(Transaction *tx, const Claim *claim);

// Records the findings, after naming in them the result that they replace. True if they are to be rendered and sent;
// otherwise the job is over, or waits for another prior. `fingerprint` may be NULL.
bool jobs_record(Transaction *tx, const Claim *claim, Findings *findings, const char *fingerprint);

// Ends a job whose results are in its folder.
void jobs_finish(Transaction *tx, const Claim *claim);

// Counts a failed try, and queues the job again if it is still running.
void jobs_postpone(Transaction *tx, const Claim *claim, const char *message, double until);

// The same, without counting.
void jobs_put_back(Transaction *tx, const Claim *claim, const char *message, double until);

// While no worker runs: queues the jobs that were interrupted, at no cost to their tries.
void jobs_requeue(Transaction *tx);
