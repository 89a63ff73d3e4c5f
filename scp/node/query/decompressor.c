#include "scp/node/query/decompressor.h"

#include <unistd.h>

#include "scp/node/worker/worker.h"

// A process takes as long to start as several slices take to decode, and one viewer must not take a large machine.
enum { FILES_PER_LANE_LEAST = 16, LANES_MOST = 4 };

typedef struct {
    const char *source; // NULL ends the lane.
    char *path;
    Error failure;
} Copy;

// A thread with its worker, which ends with it.
typedef struct {
    const Site *site;
    GAsyncQueue *asked, *made; // Of Copy.
    GThread *thread;
} Lane;

// File N is done by lane N % lane_count.
struct Decompressor {
    const Site *site;
    const GPtrArray *paths;
    Lane lanes[LANES_MOST];
    guint lane_count, asked, taken;
    Copy *current;
};

static void copy_destroy(void *item)
{
    Copy *copy = item;
    unlink(copy->path);
    g_free(copy->path);
    g_free(copy);
}

static void *lane_run(void *context)
{
    const Lane *lane = context;
    const Site *site = lane->site;
    AUTO(Worker) worker = worker_create(NULL, site->config->job_seconds, bell_stop_signal(site->bell), &(Error){0});
    for (Copy *copy; (copy = g_async_queue_pop(lane->asked))->source; g_async_queue_push(lane->made, copy))
        worker_decompress(worker, copy->source, copy->path, &copy->failure);
    return NULL;
}

Decompressor *decompressor_create(const Site *site, const GPtrArray *paths)
{
    Decompressor *decompressor = g_new(Decompressor, 1);
    const guint wanted = (paths->len + FILES_PER_LANE_LEAST - 1) / FILES_PER_LANE_LEAST;
    *decompressor = (Decompressor){site, paths, .lane_count = MIN(wanted, MIN(g_get_num_processors(), LANES_MOST))};
    for (Lane *lane = decompressor->lanes; lane < decompressor->lanes + decompressor->lane_count; lane++) {
        *lane = (Lane){site, g_async_queue_new_full(copy_destroy), .made = g_async_queue_new_full(copy_destroy)};
        lane->thread = g_thread_new("decompressor", lane_run, lane);
    }
    return decompressor;
}

void decompressor_destroy(Decompressor *decompressor)
{
    for (Lane *lane = decompressor->lanes; lane < decompressor->lanes + decompressor->lane_count; lane++) {
        Copy end = {0};
        g_async_queue_push_front(lane->asked, &end);
        g_thread_join(lane->thread);
        g_async_queue_unref(lane->asked);
        g_async_queue_unref(lane->made);
    }
    g_clear_pointer(&decompressor->current, copy_destroy);
    g_free(decompressor);
}

static void ask_for_next(Decompressor *decompressor)
{
    const guint index = decompressor->asked++;
    Copy *copy = g_new(Copy, 1);
    *copy = (Copy){decompressor->paths->pdata[index], .path = spool_part_path(decompressor->site->spool)};
    g_async_queue_push(decompressor->lanes[index % decompressor->lane_count].asked, copy);
}

const char *decompressor_next(Decompressor *decompressor, Error *error)
{
    g_clear_pointer(&decompressor->current, copy_destroy);
    // Two for each lane, so that none is idle while a copy is being sent.
    while (decompressor->asked < MIN(decompressor->taken + 2 * decompressor->lane_count, decompressor->paths->len))
        ask_for_next(decompressor);
    Copy *copy = g_async_queue_pop(decompressor->lanes[decompressor->taken++ % decompressor->lane_count].made);
    decompressor->current = copy;
    if (copy->failure.kind)
        *error = copy->failure;
    return copy->failure.kind ? NULL : copy->path;
}
