#include "scp/node/cluster/station.h"

#include <glib-unix.h>
#include <signal.h>

#include "scp/base/log.h"
#include "scp/node/cluster/edition.h"
#include "scp/node/cluster/roster.h"
#include "scp/node/cluster/scratch.h"
#include "scp/node/cluster/slot.h"
#include "scp/node/cluster/subjects.h"

// A server may be cut off from the listeners, so without one it tries another after so many rounds.
enum { LONELY_ROUNDS_MOST = 10, SWEEP_SECONDS = 60 };

typedef struct {
    const Config *config;
    Bell *bell;
    Link *link;
    Roster *roster;
    GPtrArray *slots;
    _Atomic bool wanted; // A listener of this edition has been heard.
    _Atomic bool ended;  // Every slot has.
} Station;

static bool beat(const Station *station, Error *error)
{
    int busy = 0;
    for (guint i = 0; i < station->slots->len; i++) {
        AUTO_FREE char *receipt = slot_receipt(station->slots->pdata[i]);
        busy += receipt != NULL;
        if (receipt && !link_keep_claim(station->link, receipt, error))
            return false;
    }
    AUTO(json_t) facts = slot_engine(station->slots->pdata[0]);
    json_object_update_new(facts, json_pack("{si si}", "slots", station->slots->len, "busy", busy));
    return roster_announce(station->roster, facts, error);
}

static void *keep_in_touch(void *context)
{
    Station *station = context;
    Error outage = {0};
    for (int lonely_rounds = 0; !station->ended;) {
        Error error = {0};
        const bool connected = beat(station, &error);
        if (!connected && !g_str_equal(error.message, outage.message))
            log_warning("%s", error.message);
        outage = connected ? (Error){0} : error;
        roster_listen(station->roster);
        const bool was_wanted = station->wanted;
        station->wanted = roster_has_partner(station->roster);
        if (station->wanted && !was_wanted)
            bell_ring(station->bell);
        if (!station->wanted && ++lonely_rounds % LONELY_ROUNDS_MOST == 0)
            link_hang_up(station->link);
    }
    if (!outage.kind)
        roster_leave(station->roster);
    return NULL;
}

static void *run_slots(void *context)
{
    Station *station = context;
    AUTO(GPtrArray) threads = g_ptr_array_new();
    for (guint i = 0; i < station->slots->len; i++)
        g_ptr_array_add(threads, g_thread_new("slot", slot_run, station->slots->pdata[i]));
    for (guint i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
    station->ended = true;
    g_main_context_wakeup(NULL);
    return NULL;
}

static gboolean on_stop_signal(void *context)
{
    const Station *station = context;
    bell_begin_stopping(station->bell, station->config->node.drain_seconds);
    return G_SOURCE_CONTINUE;
}

static gboolean on_sweep_time(void *parent)
{
    scratch_sweep(parent);
    return G_SOURCE_CONTINUE;
}

static void run_threads(Station *station)
{
    g_unix_signal_add(SIGTERM, on_stop_signal, station);
    g_unix_signal_add(SIGINT, on_stop_signal, station);
    g_timeout_add_seconds(SWEEP_SECONDS, on_sweep_time, station->config->cluster.scratch);
    log_info("cadnode %s is worker %s, and waits for listeners", CADNODE_VERSION, station->config->cluster.name);
    GThread *keeper = g_thread_new("keeper", keep_in_touch, station);
    GThread *slots = g_thread_new("slots", run_slots, station);
    while (!station->ended)
        g_main_context_iteration(NULL, TRUE);
    bell_stop(station->bell);
    g_thread_join(slots);
    g_thread_join(keeper);
    log_info("stopped");
}

bool station_serve(const char *config_path, Error *error)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    AUTO(Config) config = config_load(config_path, CONFIG_FOR_WORKING, error);
    if (!config)
        return false;
    scratch_sweep(config->cluster.scratch);
    AUTO(json_t) edition = edition_create(&config->engine, error);
    if (!edition)
        return false;
    AUTO_FREE char *digest = edition_digest(edition);
    AUTO(Queue) queue = queue_create(digest);
    AUTO(Bell) bell = bell_create();
    AUTO(Link) link = link_create(&config->cluster, bell_stop_signal(bell));
    AUTO(Roster) roster = roster_create(link, ROLE_WORKER, config->cluster.name, edition);
    AUTO(GPtrArray) slots = g_ptr_array_new_with_free_func((GDestroyNotify)slot_destroy);
    Station station = {.config = config, .bell = bell, .link = link, .roster = roster, .slots = slots};
    for (int i = 0; i < config->workers; i++) {
        Slot *slot = slot_create(config, queue, bell, &station.wanted, error);
        if (!slot)
            return false;
        g_ptr_array_add(slots, slot);
    }
    run_threads(&station);
    return true;
}
