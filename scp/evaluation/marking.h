// Runs the lung analysis on scans or crops, for its marks.
#pragma once

#include "scp/base/base.h"
#include "scp/pipelines/engine.h"

typedef struct {
    char *const *paths;
    bool crops;
    const GPtrArray *wanted; // Settled names: only these are analysed, and all of them count. NULL: all that is found.
    const GPtrArray *annotated; // Settled names of the scans with a nodule.
} MarkingRequest;

typedef struct {
    GArray *marks;    // Of LunaRow.
    GPtrArray *scans; // The settled names of those that count.
    // Of char. A scan that failed counts, without marks. So does one that was skipped, if it is wanted or annotated;
    // other skipped series, such as a scout beside the CT, are passed over. A damaged file is a failure too.
    GPtrArray *failures, *passed_over;
} Marking;

// Shows its progress on a terminal.
Marking *marking_run(const MarkingRequest *request, Engine *engine, Error *error);
void marking_destroy(Marking *marking);
DEFINE_AUTO(Marking, marking_destroy)
