#include "scp/base/progress.h"

#include <glib.h>
#include <stdio.h>
#include <unistd.h>

enum { BAR_WIDTH = 24 };

#define ERASE_LINE "\r\033[K"

Progress progress_start(size_t total)
{
    return (Progress){.total = total, .on_terminal = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0};
}

void progress_show(Progress *progress, const char *step, double share_done)
{
    if (!progress->on_terminal)
        return;
    const double share = ((double)progress->done + share_done) / (double)MAX(progress->total, 1);
    char bar[BAR_WIDTH + 1] = {0};
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < (int)(share * BAR_WIDTH) ? '#' : '-';
    fprintf(stderr, ERASE_LINE "[%s] %3.0f%%  %zu of %zu  %s", bar, 100 * share, progress->done + 1, progress->total,
            step);
    progress->drawn = true;
}

static void watch_step(void *progress, const char *step, double share_done)
{
    progress_show(progress, step, share_done);
}

Steps progress_steps(Progress *progress)
{
    return (Steps){.watch = watch_step, .watcher = progress};
}

void progress_clear(Progress *progress)
{
    if (progress->drawn)
        fputs(ERASE_LINE, stderr);
    progress->drawn = false;
}
