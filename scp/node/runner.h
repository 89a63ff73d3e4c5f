// Takes jobs from the database, has a worker do them, and puts the results into the outbox.
#pragma once

#include "scp/node/site.h"

typedef struct Runner Runner;

// Starts its worker, so that a missing model or GPU is an error now. The calling thread must outlive the runner.
Runner *runner_create(const Site *site, Error *error);
void runner_destroy(Runner *runner);

// A thread, given the Runner. It returns after the drain has begun.
void *runner_run(void *context);
