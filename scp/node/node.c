#include "scp/node/node.h"

#include <glib-unix.h>
#include <signal.h>

#include "scp/base/log.h"
#include "scp/node/receive/intake.h"
#include "scp/node/receive/listener.h"
#include "scp/node/retention.h"
#include "scp/node/runner.h"
#include "scp/node/scheduler.h"
#include "scp/node/sender.h"
#include "scp/node/store/jobs.h"

// Whatever was interrupted, or was waiting for another try, is due at once.
static bool resume_work(const Spool *spool, Error *error)
{
    AUTO(Transaction) tx = db_begin(spool->db, DB_WRITE);
    jobs_requeue(tx);
    db_run(tx, "UPDATE deliveries SET not_before = 0 WHERE state = 'pending'");
    return db_commit(tx, error);
}

static GPtrArray *create_runners(const Site *site, Error *error)
{
    AUTO(GPtrArray) runners = g_ptr_array_new_with_free_func((GDestroyNotify)runner_destroy);
    for (int i = 0; i < site->config->workers; i++) {
        Runner *runner = runner_create(site, error);
        if (!runner)
            return NULL;
        g_ptr_array_add(runners, runner);
    }
    return STEAL(runners);
}

static gboolean on_stop_signal(void *bell)
{
    bell_stop(bell);
    return G_SOURCE_CONTINUE;
}

static gboolean on_wake(int fd, G_GNUC_UNUSED GIOCondition condition, void *bell)
{
    char bytes[64];
    if (read(fd, bytes, sizeof bytes) > 0)
        bell_ring(bell);
    return G_SOURCE_CONTINUE;
}

static void wait_for_stop(const Site *site)
{
    g_unix_signal_add(SIGTERM, on_stop_signal, site->bell);
    g_unix_signal_add(SIGINT, on_stop_signal, site->bell);
    g_unix_fd_add(site->spool->wake_fd, G_IO_IN, on_wake, site->bell);
    const NodeSettings *settings = &site->config->node;
    log_info("cadnode %s is listening as %s on %s:%d", CADNODE_VERSION, settings->ae_title, settings->bind,
             settings->port);
    if (site->config->destinations->len == 0)
        log_warning("there are no destinations, so results stay in %s/" SPOOL_RESULTS, settings->spool);
    while (!bell_stopped(site->bell))
        g_main_context_iteration(NULL, TRUE);
}

static void run_threads(Site *site, Listener *listener, const GPtrArray *runners)
{
    const GPtrArray *destinations = site->config->destinations;
    AUTO_FREE Sender *senders = g_new(Sender, destinations->len);
    AUTO(GPtrArray) threads = g_ptr_array_new();
    g_ptr_array_add(threads, g_thread_new("listener", listener_run, listener));
    g_ptr_array_add(threads, g_thread_new("scheduler", scheduler_run, site));
    g_ptr_array_add(threads, g_thread_new("retention", retention_run, site));
    for (guint i = 0; i < runners->len; i++)
        g_ptr_array_add(threads, g_thread_new("runner", runner_run, runners->pdata[i]));
    for (guint i = 0; i < destinations->len; i++) {
        senders[i] = (Sender){site, destinations->pdata[i]};
        g_ptr_array_add(threads, g_thread_new("sender", sender_run, &senders[i]));
    }
    wait_for_stop(site);
    for (guint i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
}

bool node_serve(const Config *config, Error *error)
{
    // A log pipe that closes, or a limit on the size of files, is an error of one write and not the end of the node.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    AUTO(Spool) spool = spool_own(config->node.spool, error);
    if (!spool || !intake_recover(spool, error) || !resume_work(spool, error))
        return false;
    AUTO(Bell) bell = bell_create();
    Site site = {config, spool, bell};
    AUTO(GPtrArray) runners = create_runners(&site, error);
    AUTO(Listener) listener = runners ? listener_open(&site, error) : NULL;
    if (!listener)
        return false;
    run_threads(&site, listener, runners);
    log_info("stopped");
    return resume_work(spool, error);
}
