// A listener's standing part in the cluster. Its thread sets up the streams, follows the workers, removes what nobody
// waits for any more, and keeps a report in the spool for `status`, the console and the metrics.
#pragma once

#include "scp/node/cluster/jetstream.h"
#include "scp/node/cluster/sweeper.h"
#include "scp/node/site.h"

typedef struct Dispatch Dispatch;

// Needs no server to be up.
Dispatch *dispatch_create(const Site *site, Error *error);
void dispatch_destroy(Dispatch *dispatch);
DEFINE_AUTO(Dispatch, dispatch_destroy)

// A thread, given the Dispatch. It returns after the stop.
void *dispatch_run(void *context);

// Any thread may call the rest.

// Whether NATS answers, and a worker of this edition is there.
bool dispatch_is_ready(const Dispatch *dispatch);

const Queue *dispatch_queue(const Dispatch *dispatch);
const json_t *dispatch_edition(const Dispatch *dispatch);
Sweeper *dispatch_sweeper(const Dispatch *dispatch);

// Logs and reports why a job has to be sent again.
void dispatch_note_setback(Dispatch *dispatch, const char *message);
