// The two ways of a bundle's chunks through NATS.
#pragma once

#include "scp/node/cluster/bundle.h"
#include "scp/node/cluster/link.h"

// One bundle's passage, at either end.
typedef struct {
    Link *link;
    const char *ticket;
    const char *run; // The name of the worker's run. A listener that supplies needs none.
    bool lost;       // It failed by NATS or the other end, and not by this machine or by what the bundle holds.
    unsigned asked;  // Chunks, by the worker.
    double began;    // When the listener was asked for the first.
    size_t bytes;    // That the worker has got since.
} Transfer;

// Gives a packed chunk. It is called for each in turn.
typedef GBytes *ChunkFetcher(Transfer *transfer, unsigned number, Error *error);

// A job's input goes from the spool straight to the worker that asks for it, and no server stores it. Any hitch ends
// the transfer. Asking makes the link listen for the chunks; the caller ends that.
ChunkFetcher transfer_ask;
// `reply` is the request's. False only if the bundle cannot be read.
bool transfer_supply(Transfer *transfer, Bundle *bundle, const char *reply, Error *error);

// A run's output waits in the file stream, so that the worker is free and the work is not lost.
bool transfer_store(Transfer *transfer, Bundle *bundle, Error *error);
ChunkFetcher transfer_read;
