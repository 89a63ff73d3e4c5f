#include "analysis/core/steps.h"

#include <string.h>
#include <time.h>

static double now_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void steps_begin(Steps *steps, const char *name, double share_done)
{
    if (!steps)
        return;
    steps_end(steps);
    if (steps->watch)
        steps->watch(steps->watcher, name, share_done);
    steps->running = name;
    steps->running_since = now_seconds();
}

void steps_end(Steps *steps)
{
    if (!steps || !steps->running)
        return;
    int i = 0;
    while (i < steps->count && strcmp(steps->list[i].name, steps->running) != 0)
        i++;
    if (i == steps->count && i < STEPS_MOST)
        steps->list[steps->count++].name = steps->running;
    if (i < steps->count)
        steps->list[i].seconds += now_seconds() - steps->running_since;
    steps->running = NULL;
}
