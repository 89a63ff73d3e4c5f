// Decides, for each study that has become quiet, which series each analysis takes.
#pragma once

#include "scp/node/site.h"

// A thread, given the Site. It returns after the drain has begun.
void *scheduler_run(void *context);
