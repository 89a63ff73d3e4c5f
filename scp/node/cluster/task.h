// One run of one job on a worker: its files in, the same worker process as a node's, and the output back.
#pragma once

#include "scp/node/bell.h"
#include "scp/node/cluster/link.h"
#include "scp/node/cluster/scratch.h"
#include "scp/node/worker/worker.h"

typedef struct {
    Link *link;
    Worker *worker;
    const Scratch *scratch;
    const Bell *bell;
    const char *ticket, *job_subject;
} Task;

// The answer that subjects.h describes, or NULL if nobody waits for one any more. `unfit` tells that it gave the job
// back for trouble of this machine.
json_t *task_do(const Task *task, bool *unfit);
