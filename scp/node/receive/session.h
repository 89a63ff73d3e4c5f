// Serves one connection: who may store, what is accepted, and the answer to each request.
#pragma once

#include "scp/node/site.h"

// Returns when the association has ended. A `secure` one has TLS. Without a slot it is rejected for now.
void session_serve(const Site *site, int socket, bool secure, bool has_slot);
