// Sends the outbox of one destination.
#pragma once

#include "scp/node/site.h"

typedef struct {
    const Site *site;
    const Peer *destination;
} Sender;

// A thread, given the Sender. It returns after the stop.
void *sender_run(void *context);
