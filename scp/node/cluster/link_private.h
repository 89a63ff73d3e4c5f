// What link.c and jetstream.c share.
#pragma once

#include <nats/nats.h>

#include "scp/node/cluster/link.h"

DEFINE_AUTO(natsMsg, natsMsg_Destroy)

#define USE_JETSTREAM "use JetStream, which the server must have enabled"

enum { ANSWER_MS = 5000 };

struct Link {
    const ClusterSettings *settings;
    GCancellable *stop;
    guint turn; // Which server is tried first.
    unsigned failures;
    char *subject; // That it listens to, or NULL.
    natsConnection *connection;
    jsCtx *streams;
    natsSubscription *listening, *pulling;
};

// Connects and subscribes, if need be.
bool link_ready(Link *link, Error *error);

// Hangs up unless the status is NATS_OK, with the error "cannot TASK".
bool link_check(Link *link, natsStatus status, const char *task, Error *error);

// Takes the message, which may be NULL.
GBytes *link_take_bytes(natsMsg *message);
