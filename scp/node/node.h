// The running node.
#pragma once

#include "scp/base/base.h"

// Receives, analyses and sends until SIGTERM or SIGINT, and reads its configuration again at SIGHUP. False if it could
// not start.
bool node_serve(const char *config_path, Error *error);
