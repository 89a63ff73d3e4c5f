// What job.c, which describes a job, shares with job_run.c, which runs it.
#pragma once

#include "scp/pipelines/job.h"

typedef struct {
    char *role, *series_uid;
    GPtrArray *paths; // Of char, sorted.
    json_t *document; // Of a prior's findings, or NULL.
} Input;

struct Job {
    char *analysis;
    JobSettings settings;
    GPtrArray *inputs; // Of Input.
    char *why_no_prior;
    json_t *scanner, *memo; // Either may be NULL.
    bool again;
    char *folder;
    CtFiles *files;   // The current input's headers, once they have been read.
    CtSeries *series; // Its pixels, likewise.
};

// The first with this role that has files, or NULL.
const Input *job_input(const Job *job, const char *role);
