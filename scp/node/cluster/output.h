// What one run of a job has made, on its way from a worker to the listener.
#pragma once

#include "scp/node/cluster/arrival.h"
#include "scp/node/store/spool.h"
#include "scp/node/worker/worker.h"

// Every member is owned.
typedef struct {
    Findings *findings; // As worker_analyse gives these two.
    char *fingerprint;
    GPtrArray *files; // Of ResultFile: the series that was derived, or else results as the findings stand, or none.
} Output;

Output *output_create(void);
// Also deletes the files that it still has.
void output_destroy(Output *output);
DEFINE_AUTO(Output, output_destroy)

Bundle *output_bundle(const Output *output, Error *error);

// Refuses what is no answer to the order. The files become parts of the spool.
Output *output_receive(Arrival *arrival, const Order *order, const Spool *spool, Error *error);

// Moves the files into `folder`, and hands them over to `files`.
bool output_move_files(Output *output, const char *folder, GPtrArray *files, Error *error);

// The same for a derived series, whose findings then list the files by their new names.
bool output_move_derived(Output *output, const char *folder, Error *error);
