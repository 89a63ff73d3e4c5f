// Times the steps of a job, and tells a watcher how far it is.
#pragma once

enum { STEPS_MOST = 24 };

// Starts zeroed, with `watch` and `watcher` set if anyone is watching.
typedef struct {
    struct {
        const char *name; // A string literal.
        double seconds;
    } list[STEPS_MOST];
    int count;
    const char *running;
    double running_since;
    void (*watch)(void *watcher, const char *step, double share_done);
    void *watcher;
} Steps;

// Ends the running step and begins another. Steps of one name add up. `share_done` is how much of the job, from 0 to 1,
// usually lies behind it by now. `steps` may be NULL.
void steps_begin(Steps *steps, const char *name, double share_done);
void steps_end(Steps *steps);
