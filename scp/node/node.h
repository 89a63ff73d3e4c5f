// The running node.
#pragma once

#include "scp/config/config.h"

// Receives, analyses and sends until SIGTERM or SIGINT. False if it could not start.
bool node_serve(const Config *config, Error *error);
