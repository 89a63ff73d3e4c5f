// Accepts connections, and gives each a thread.
#pragma once

#include "scp/node/site.h"

typedef struct Listener Listener;

Listener *listener_open(const Site *site, Error *error);
void listener_close(Listener *listener);
DEFINE_AUTO(Listener, listener_close)

// A thread, given the Listener. It returns after the drain has begun, once every association has ended.
void *listener_run(void *context);
