#include "scp/node/cluster/dispatch.h"

#include "scp/base/clock.h"
#include "scp/base/lock.h"
#include "scp/base/log.h"
#include "scp/node/cluster/edition.h"
#include "scp/node/cluster/report.h"
#include "scp/node/cluster/subjects.h"

enum { SETBACK_SHOWN_SECONDS = 60 };

struct Dispatch {
    const Site *site;
    json_t *edition;
    Queue *queue;
    Sweeper *sweeper;
    _Atomic bool ready;

    // The thread's own.
    Link *link;
    Roster *roster;
    bool connected;
    Error outage; // Why it is not.
    QueueLength length;
    unsigned link_failures; // When it last looked at the streams.
    json_t *reported;

    Lock mutex; // For the rest.
    char *setback;
    double setback_time;
};

static bool set_up(const Dispatch *dispatch, Error *error)
{
    return link_check_privacy(dispatch->link, error) && link_provide_stream(dispatch->link, &JOB_STREAM, error)
           && link_provide_stream(dispatch->link, &FILE_STREAM, error)
           && link_provide_queue(dispatch->link, dispatch->queue, error);
}

// A server that has restarted may have lost the streams, also between two rounds.
static bool tend(Dispatch *dispatch, Error *error)
{
    if (!roster_announce(dispatch->roster, NULL, error))
        return false;
    const bool intact = dispatch->connected && dispatch->link_failures == link_failures(dispatch->link);
    dispatch->link_failures = link_failures(dispatch->link);
    return (intact || set_up(dispatch, error))
           && link_measure(dispatch->link, dispatch->queue, &dispatch->length, error)
           && sweeper_work(dispatch->sweeper, error);
}

static void note_connection(Dispatch *dispatch, bool connected, const Error *error)
{
    if (connected && !dispatch->connected)
        log_info("NATS is there");
    else if (!connected && !g_str_equal(error->message, dispatch->outage.message))
        log_warning("jobs wait in the spool: %s", error->message);
    dispatch->connected = connected;
    dispatch->outage = connected ? (Error){0} : *error;
}

static json_t *describe_trouble(Dispatch *dispatch)
{
    AUTO(Lock) lock = lock_take(&dispatch->mutex);
    AUTO_FREE char *setback =
        clock_seconds() - dispatch->setback_time < SETBACK_SHOWN_SECONDS ? g_strdup(dispatch->setback) : NULL;
    const char *trouble = !dispatch->connected ? dispatch->outage.message
                          : !dispatch->ready   ? "no worker with this version and these models is there"
                                               : setback;
    AUTO_FREE char *printable = trouble ? log_printable(trouble) : NULL;
    return printable ? json_string(printable) : json_null();
}

static void report(Dispatch *dispatch)
{
    const QueueLength length = dispatch->connected ? dispatch->length : (QueueLength){0};
    AUTO(json_t) fresh = json_pack("{sb so sI sI so}", "connected", dispatch->connected, "trouble",
                                   describe_trouble(dispatch), "waiting", (json_int_t)length.waiting, "claimed",
                                   (json_int_t)length.claimed, "workers", roster_workers(dispatch->roster));
    // A full disk is reported by others.
    if (json_equal(fresh, dispatch->reported)
        || !cluster_report_write(dispatch->site->spool->folder, fresh, &(Error){0}))
        return;
    json_decref(dispatch->reported);
    dispatch->reported = STEAL(fresh);
}

void *dispatch_run(void *context)
{
    Dispatch *dispatch = context;
    while (!bell_stopped(dispatch->site->bell)) {
        Error error = {0};
        note_connection(dispatch, tend(dispatch, &error), &error);
        const bool was_ready = dispatch->ready;
        dispatch->ready = dispatch->connected && roster_has_partner(dispatch->roster);
        if (dispatch->ready && !was_ready)
            bell_ring(dispatch->site->bell);
        report(dispatch);
        roster_listen(dispatch->roster);
    }
    if (dispatch->connected)
        roster_leave(dispatch->roster);
    return NULL;
}

Dispatch *dispatch_create(const Site *site, Error *error)
{
    const Config *config = site->config;
    json_t *edition = edition_create(&config->engine, error);
    if (!edition)
        return NULL;
    AUTO_FREE char *digest = edition_digest(edition);
    Dispatch *dispatch = g_new(Dispatch, 1);
    *dispatch = (Dispatch){.site = site,
                           .edition = edition,
                           .queue = queue_create(digest),
                           .link = link_create(&config->cluster, bell_stop_signal(site->bell)),
                           .outage = {ERROR_SYSTEM, "NATS has not answered yet"},
                           .mutex = PTHREAD_MUTEX_INITIALIZER};
    dispatch->roster = roster_create(dispatch->link, ROLE_LISTENER, config->cluster.name, edition);
    dispatch->sweeper = sweeper_create(dispatch->link, dispatch->roster, config->cluster.claim_seconds);
    report(dispatch);
    return dispatch;
}

void dispatch_destroy(Dispatch *dispatch)
{
    cluster_report_remove(dispatch->site->spool->folder);
    sweeper_destroy(dispatch->sweeper);
    roster_destroy(dispatch->roster);
    link_destroy(dispatch->link);
    queue_destroy(dispatch->queue);
    json_decref(dispatch->edition);
    json_decref(dispatch->reported);
    g_free(dispatch->setback);
    g_free(dispatch);
}

bool dispatch_is_ready(const Dispatch *dispatch)
{
    return dispatch->ready;
}

const Queue *dispatch_queue(const Dispatch *dispatch)
{
    return dispatch->queue;
}

const json_t *dispatch_edition(const Dispatch *dispatch)
{
    return dispatch->edition;
}

Sweeper *dispatch_sweeper(const Dispatch *dispatch)
{
    return dispatch->sweeper;
}

void dispatch_note_setback(Dispatch *dispatch, const char *message)
{
    AUTO(Lock) lock = lock_take(&dispatch->mutex);
    if (g_strcmp0(message, dispatch->setback) != 0 || clock_seconds() - dispatch->setback_time > SETBACK_SHOWN_SECONDS)
        log_warning("a job is sent again: %s", message);
    g_free(dispatch->setback);
    dispatch->setback = g_strdup(message);
    dispatch->setback_time = clock_seconds();
}
