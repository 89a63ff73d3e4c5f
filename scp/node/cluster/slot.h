// One of a station's places for a job: a thread that pulls from the queue, a worker process and a scratch folder.
#pragma once

#include "scp/config/config.h"
#include "scp/node/bell.h"
#include "scp/node/cluster/jetstream.h"

typedef struct Slot Slot;

// Starts its worker process. The arguments and the calling thread must outlive it. It takes jobs while `wanted` is set.
Slot *slot_create(const Config *config, const Queue *queue, Bell *bell, const _Atomic bool *wanted, Error *error);
void slot_destroy(Slot *slot);

// A thread, given the Slot. It returns after the drain has begun and its job has ended.
void *slot_run(void *context);

// For other threads. The receipt of the job at hand, or NULL; the caller frees it.
char *slot_receipt(Slot *slot);
// {backend, device}.
json_t *slot_engine(Slot *slot);
