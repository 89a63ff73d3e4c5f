#include "scp/node/node.h"

#include <glib-unix.h>
#include <signal.h>

#include "scp/base/log.h"
#include "scp/node/cluster/remote.h"
#include "scp/node/priors/errands.h"
#include "scp/node/priors/search.h"
#include "scp/node/receive/listener.h"
#include "scp/node/receive/recovery.h"
#include "scp/node/retention.h"
#include "scp/node/review/release.h"
#include "scp/node/runner.h"
#include "scp/node/scheduler.h"
#include "scp/node/sender.h"
#include "scp/node/store/audit.h"
#include "scp/node/store/catalogue.h"
#include "scp/node/store/jobs.h"

typedef struct {
    const char *config_path;
    GPtrArray *configs; // Every one that has been in force, since a thread may still be reading it.
    Site site;
    GArray *senders;    // Of SenderThread.
    GPtrArray *runners; // Of GThread, as are the others.
    GThread *listener, *scheduler, *retention, *release, *asker, *fetcher, *drainer;
    const Guest *guest;
} Node;

typedef struct {
    Sender *sender;
    GThread *thread;
} SenderThread;

static bool hasten_deliveries(const Spool *spool, Error *error)
{
    AUTO(Transaction) tx = db_begin(spool->db, DB_WRITE);
    db_run(tx, "UPDATE deliveries SET not_before = 0 WHERE state = 'pending'");
    return db_commit(tx, error);
}

static bool requeue_jobs(const Spool *spool, const Config *config, Error *error)
{
    AUTO(Transaction) tx = db_begin(spool->db, DB_WRITE);
    jobs_requeue(tx);
    priors_resume(tx, config);
    return db_commit(tx, error);
}

static GPtrArray *create_runners(const Site *site, Dispatch *dispatch, Error *error)
{
    AUTO(GPtrArray) runners = g_ptr_array_new_with_free_func((GDestroyNotify)runner_destroy);
    for (int i = 0; i < (dispatch ? site->config->cluster.jobs : site->config->workers); i++) {
        Analyst *analyst = dispatch ? analyst_create_remote(site, dispatch) : analyst_create_local(site, error);
        if (!analyst)
            return NULL;
        g_ptr_array_add(runners, runner_create(site, analyst));
    }
    return STEAL(runners);
}

// Gives a thread to each destination that has none yet.
static void start_senders(Node *node)
{
    const GPtrArray *destinations = node->site.config->destinations;
    if (destinations->len == 0)
        log_warning("there are no destinations, so results stay in %s/" SPOOL_RESULTS, node->site.spool->folder);
    for (guint i = 0; i < destinations->len; i++) {
        const char *name = ((const Peer *)destinations->pdata[i])->name;
        bool started = false;
        for (guint k = 0; k < node->senders->len; k++)
            started |= g_str_equal(g_array_index(node->senders, SenderThread, k).sender->name, name);
        if (started)
            continue;
        Sender *sender = g_memdup2(&(Sender){&node->site, name}, sizeof(Sender));
        g_array_append_vals(node->senders, &(SenderThread){sender, g_thread_new("sender", sender_run, sender)}, 1);
    }
}

static gboolean on_reload_signal(void *context)
{
    Node *node = context;
    if (node->drainer)
        return G_SOURCE_CONTINUE;
    Error error = {0};
    AUTO(Config) fresh = config_load(node->config_path, CONFIG_FOR_SERVING, &error);
    if (!fresh || !config_can_follow(node->site.config, fresh, &error)) {
        log_warning("keeping the old configuration: %s", error.message);
        return G_SOURCE_CONTINUE;
    }
    node->site.config = fresh;
    g_ptr_array_add(node->configs, STEAL(fresh));
    start_senders(node);
    if (!hasten_deliveries(node->site.spool, &error))
        log_warning("%s", error.message);
    bell_ring(node->site.bell);
    if (node->guest)
        node->guest->follow(node->guest->context);
    audit(node->site.spool, "reloaded", NULL, json_object());
    log_info("reloaded %s", node->config_path);
    return G_SOURCE_CONTINUE;
}

// A thread. It lets the running jobs end, has their results sent, and waits for the open associations.
static void *drain(void *context)
{
    Node *node = context;
    for (guint i = 0; i < node->runners->len; i++)
        g_thread_join(node->runners->pdata[i]);
    SenderThread *senders = (SenderThread *)(void *)node->senders->data;
    for (guint i = 0; i < node->senders->len; i++) {
        g_thread_join(senders[i].thread);
        senders[i].thread = g_thread_new("sender", sender_flush, senders[i].sender);
    }
    for (guint i = 0; i < node->senders->len; i++) {
        g_thread_join(senders[i].thread);
        g_free(senders[i].sender);
    }
    g_thread_join(node->listener);
    g_thread_join(node->scheduler);
    g_thread_join(node->retention);
    g_thread_join(node->release);
    g_thread_join(node->asker);
    g_thread_join(node->fetcher);
    bell_stop(node->site.bell);
    g_main_context_wakeup(NULL);
    return NULL;
}

static gboolean on_stop_signal(void *context)
{
    Node *node = context;
    if (bell_begin_stopping(node->site.bell, node->site.config->node.drain_seconds))
        node->drainer = g_thread_new("drainer", drain, node);
    return G_SOURCE_CONTINUE;
}

static gboolean on_wake(int fd, G_GNUC_UNUSED GIOCondition condition, void *bell)
{
    char bytes[64];
    if (read(fd, bytes, sizeof bytes) > 0)
        bell_ring(bell);
    return G_SOURCE_CONTINUE;
}

static void run_threads(Node *node, Listener *listener, Dispatch *dispatch, const GPtrArray *runners)
{
    Site *site = &node->site;
    g_unix_fd_add(site->spool->wake_fd, G_IO_IN, on_wake, site->bell);
    audit(site->spool, "started", NULL, json_pack("{ss}", "version", CADNODE_VERSION));
    node->listener = g_thread_new("listener", listener_run, listener);
    node->scheduler = g_thread_new("scheduler", scheduler_run, site);
    node->retention = g_thread_new("retention", retention_run, site);
    node->release = g_thread_new("release", release_run, site);
    node->asker = g_thread_new("asker", errands_ask, site);
    node->fetcher = g_thread_new("fetcher", errands_fetch, site);
    GThread *dispatcher = dispatch ? g_thread_new("dispatch", dispatch_run, dispatch) : NULL;
    for (guint i = 0; i < runners->len; i++)
        g_ptr_array_add(node->runners, g_thread_new("runner", runner_run, runners->pdata[i]));
    start_senders(node);
    const NodeSettings *settings = &site->config->node;
    log_info("cadnode %s is listening as %s on %s:%d", CADNODE_VERSION, settings->ae_title, settings->bind,
             settings->port);
    while (!bell_stopped(site->bell))
        g_main_context_iteration(NULL, TRUE);
    g_thread_join(node->drainer);
    if (dispatcher)
        g_thread_join(dispatcher);
    audit(site->spool, "stopped", NULL, json_object());
    log_info("stopped");
}

bool node_serve(const char *config_path, const Guest *guest, Error *error)
{
    // A log pipe that closes, or a limit on the size of files, is an error of one write and not the end of the node.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    Config *config = config_load(config_path, CONFIG_FOR_SERVING, error);
    if (!config)
        return false;
    AUTO(GPtrArray) configs = g_ptr_array_new_with_free_func((GDestroyNotify)config_free);
    g_ptr_array_add(configs, config);
    AUTO(Spool) spool = spool_own(config->node.spool, error);
    // Whatever was interrupted, or was waiting for another try, is due at once.
    if (!spool || !recovery_run(spool, error) || !catalogue_complete(spool, error)
        || !requeue_jobs(spool, config, error) || !hasten_deliveries(spool, error))
        return false;
    AUTO(Bell) bell = bell_create();
    AUTO(GArray) senders = g_array_new(FALSE, FALSE, sizeof(SenderThread));
    AUTO(GPtrArray) runner_threads = g_ptr_array_new();
    Node node = {config_path, configs, {config, spool, bell}, senders, .runners = runner_threads, .guest = guest};
    g_unix_signal_add(SIGHUP, on_reload_signal, &node);
    AUTO(Dispatch) dispatch = config->cluster.servers ? dispatch_create(&node.site, error) : NULL;
    if (config->cluster.servers && !dispatch)
        return false;
    AUTO(GPtrArray) runners = create_runners(&node.site, dispatch, error);
    if (!runners)
        return false;
    g_unix_signal_add(SIGTERM, on_stop_signal, &node);
    g_unix_signal_add(SIGINT, on_stop_signal, &node);
    AUTO(Listener) listener = listener_open(&node.site, error);
    if (!listener || (guest && !guest->start(guest->context, &node.site, error)))
        return false;
    run_threads(&node, listener, dispatch, runners);
    if (guest)
        guest->stop(guest->context);
    // Only for `status` to show; the next start does the same.
    if (!requeue_jobs(spool, config, error))
        log_warning("%s", error->message);
    return true;
}
