// Deletes what the node is done with.
#pragma once

#include "scp/node/site.h"

// A thread, given the Site. It returns after the drain has begun.
void *retention_run(void *context);
