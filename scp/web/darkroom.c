// The worker has a thread of its own, since it would end with the connection whose thread had started it.
#include "scp/web/darkroom.h"

#include <errno.h>
#include <semaphore.h>

#include "scp/base/lock.h"
#include "scp/node/worker/worker.h"

enum { DECODE_MOST_SECONDS = 30, KEEP_WORKER_SECONDS = 120 };

typedef struct {
    const char *path;
    int frame;
    Error *error;
    GBytes *pixels;
} PixelWish;

struct Darkroom {
    const Site *site;
    GThread *thread;
    Lock turn;
    sem_t asked, answered;
    PixelWish *wish; // NULL asks the thread to end.
};

static bool wait_for_wish(Darkroom *darkroom)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += KEEP_WORKER_SECONDS;
    return sem_timedwait(&darkroom->asked, &until) == 0;
}

// Returns whether there may be more to do.
static bool work_until_idle(Darkroom *darkroom)
{
    Error cannot_fail;
    AUTO(Worker) worker =
        worker_create(NULL, DECODE_MOST_SECONDS, bell_stop_signal(darkroom->site->bell), &cannot_fail);
    while (wait_for_wish(darkroom)) {
        PixelWish *wish = darkroom->wish;
        if (!wish)
            return false;
        wish->pixels = worker_decode(worker, wish->path, wish->frame, wish->error);
        sem_post(&darkroom->answered);
    }
    return true;
}

static void *run(void *darkroom)
{
    while (work_until_idle(darkroom)) {
    }
    return NULL;
}

Darkroom *darkroom_open(const Site *site)
{
    Darkroom *darkroom = g_new0(Darkroom, 1);
    darkroom->site = site;
    pthread_mutex_init(&darkroom->turn, NULL);
    sem_init(&darkroom->asked, 0, 0);
    sem_init(&darkroom->answered, 0, 0);
    darkroom->thread = g_thread_new("darkroom", run, darkroom);
    return darkroom;
}

void darkroom_close(Darkroom *darkroom)
{
    darkroom->wish = NULL;
    sem_post(&darkroom->asked);
    g_thread_join(darkroom->thread);
    sem_destroy(&darkroom->asked);
    sem_destroy(&darkroom->answered);
    pthread_mutex_destroy(&darkroom->turn);
    g_free(darkroom);
}

GBytes *darkroom_decode(Darkroom *darkroom, const char *path, int frame, Error *error)
{
    PixelWish wish = {path, frame, error, NULL};
    AUTO(Lock) lock = lock_take(&darkroom->turn);
    darkroom->wish = &wish;
    sem_post(&darkroom->asked);
    while (sem_wait(&darkroom->answered) != 0 && errno == EINTR) {
    }
    darkroom->wish = NULL;
    return wish.pixels;
}
