// A progress bar on standard error, drawn only if that is a terminal.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "analysis/core/steps.h"

typedef struct {
    size_t done, total; // Items; the caller counts `done` up.
    bool on_terminal, drawn;
} Progress;

Progress progress_start(size_t total);

// `share_done` is that of the current item.
void progress_show(Progress *progress, const char *step, double share_done);

// Steps that show themselves on the bar.
Steps progress_steps(Progress *progress);

// Takes the bar away, before anything else is printed.
void progress_clear(Progress *progress);
