// Serves one connection: who may store, what is accepted, and the answer to each request.
#pragma once

#include "scp/node/site.h"

// Returns when the association has ended. Without a slot it is rejected for now.
void session_serve(const Site *site, GSocket *socket, bool has_slot);
