#include "scp/node/bell.h"

#include <math.h>

#include "scp/base/log.h"

enum { REST_AFTER_FAILURE_SECONDS = 2, REST_MOST_SECONDS = 3600 };

struct Bell {
    GMutex mutex;
    GCond changed;
    int rings;
    GCancellable *stop;
    int stop_fd;
};

Bell *bell_create(void)
{
    Bell *bell = g_new0(Bell, 1);
    g_mutex_init(&bell->mutex);
    g_cond_init(&bell->changed);
    bell->stop = g_cancellable_new();
    bell->stop_fd = g_cancellable_get_fd(bell->stop);
    return bell;
}

void bell_destroy(Bell *bell)
{
    g_cancellable_release_fd(bell->stop);
    g_object_unref(bell->stop);
    g_cond_clear(&bell->changed);
    g_mutex_clear(&bell->mutex);
    g_free(bell);
}

void bell_ring(Bell *bell)
{
    g_mutex_lock(&bell->mutex);
    g_atomic_int_inc(&bell->rings);
    g_cond_broadcast(&bell->changed);
    g_mutex_unlock(&bell->mutex);
}

void bell_stop(Bell *bell)
{
    g_cancellable_cancel(bell->stop);
    bell_ring(bell);
}

bool bell_stopped(const Bell *bell)
{
    return g_cancellable_is_cancelled(bell->stop);
}

GCancellable *bell_stop_signal(const Bell *bell)
{
    return bell->stop;
}

int bell_stop_fd(const Bell *bell)
{
    return bell->stop_fd;
}

static void rest(Bell *bell, int rings_heard, double seconds)
{
    const gint64 until = g_get_monotonic_time() + (gint64)(fmin(seconds, REST_MOST_SECONDS) * G_USEC_PER_SEC);
    g_mutex_lock(&bell->mutex);
    while (bell->rings == rings_heard && g_cond_wait_until(&bell->changed, &bell->mutex, until)) {
    }
    g_mutex_unlock(&bell->mutex);
}

void bell_repeat(Bell *bell, Chore *chore, void *context)
{
    for (;;) {
        // Counted before the chore looks, so that a ring during it is not missed.
        const int rings_heard = g_atomic_int_get(&bell->rings);
        if (bell_stopped(bell))
            return;
        double rest_seconds = INFINITY;
        Error error = {0};
        if (!chore(context, &rest_seconds, &error) && !bell_stopped(bell)) {
            log_warning("%s", error.message);
            rest_seconds = REST_AFTER_FAILURE_SECONDS;
        }
        rest(bell, rings_heard, rest_seconds);
    }
}
