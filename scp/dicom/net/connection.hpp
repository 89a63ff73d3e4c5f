// The transport under a Link. It never blocks but in Link::wait.
#pragma once

#include "scp/dicom/net/link.hpp"

// With `tls`, a `host` makes it the client, and is the name that the server's certificate must have.
DcmTransportConnection *connection_create(int socket, Link &link, Tls *tls, const char *host);
