// Sends the outbox of one destination.
#pragma once

#include "scp/node/site.h"

typedef struct {
    const Site *site;
    const char *name; // Of the destination. The sender rests while none has it.
} Sender;

// Threads, given the Sender. The first returns after the drain has begun; the second once nothing is due.
void *sender_run(void *context);
void *sender_flush(void *context);
