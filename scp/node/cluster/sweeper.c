#include "scp/node/cluster/sweeper.h"

#include "scp/base/clock.h"
#include "scp/base/lock.h"
#include "scp/node/cluster/subjects.h"
#include "scp/node/store/db.h"

enum { SWEEPS_PER_SILENCE = 4 };

struct Sweeper {
    Link *link;
    const Roster *roster;
    double silence_seconds, due;
    unsigned link_failures; // At the last sweep.
    json_t *unheard; // By the id of a listener that has messages: since when it has been silent while NATS worked.

    Lock mutex; // For the rest.
    GHashTable *tickets;
    unsigned tickets_opened;
};

Sweeper *sweeper_create(Link *link, const Roster *roster, double silence_seconds)
{
    const Sweeper sweeper = {link, roster, silence_seconds, .mutex = PTHREAD_MUTEX_INITIALIZER,
                             .tickets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return g_memdup2(&sweeper, sizeof sweeper);
}

void sweeper_destroy(Sweeper *sweeper)
{
    json_decref(sweeper->unheard);
    g_hash_table_unref(sweeper->tickets);
    g_free(sweeper);
}

char *sweeper_open_ticket(Sweeper *sweeper)
{
    AUTO(Lock) lock = lock_take(&sweeper->mutex);
    char *ticket = g_strdup_printf("%s.%u", roster_id(sweeper->roster), ++sweeper->tickets_opened);
    g_hash_table_add(sweeper->tickets, ticket);
    return ticket;
}

void sweeper_close_ticket(Sweeper *sweeper, char *ticket)
{
    AUTO(Lock) lock = lock_take(&sweeper->mutex);
    g_hash_table_remove(sweeper->tickets, ticket);
}

static bool is_open(Sweeper *sweeper, const char *ticket)
{
    AUTO(Lock) lock = lock_take(&sweeper->mutex);
    return g_hash_table_contains(sweeper->tickets, ticket);
}

// A listener that was only cut off finds its jobs gone, and sends them again.
static bool is_orphan(Sweeper *sweeper, const char *ticket, const json_t *unheard_before)
{
    AUTO_FREE char *owner = g_strndup(ticket, strcspn(ticket, "."));
    if (g_str_equal(owner, roster_id(sweeper->roster)))
        return !is_open(sweeper, ticket);
    if (roster_has(sweeper->roster, owner))
        return false;
    const double since = json_object_get(unheard_before, owner) ? row_real(unheard_before, owner) : clock_seconds();
    json_object_set_new(sweeper->unheard, owner, json_real(since));
    return clock_seconds() - since > sweeper->silence_seconds;
}

static bool sweep(Sweeper *sweeper, const Stream *stream, const json_t *unheard_before, Error *error)
{
    AUTO(GPtrArray) subjects = g_ptr_array_new_with_free_func(g_free);
    AUTO(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool swept = link_list(sweeper->link, stream, subjects, error);
    for (guint i = 0; swept && i < subjects->len; i++) {
        AUTO_FREE char *ticket = subject_ticket(subjects->pdata[i]);
        if (!ticket || !g_hash_table_add(seen, g_strdup(ticket)) || !is_orphan(sweeper, ticket, unheard_before))
            continue;
        AUTO_FREE char *parts = subject_of_part(ticket, ">");
        swept = link_remove(sweeper->link, stream, stream->is_queue ? subjects->pdata[i] : parts, error);
    }
    return swept;
}

bool sweeper_work(Sweeper *sweeper, Error *error)
{
    if (clock_seconds() < sweeper->due)
        return true;
    sweeper->due = clock_seconds() + sweeper->silence_seconds / SWEEPS_PER_SILENCE;
    if (sweeper->link_failures != link_failures(sweeper->link))
        json_object_clear(sweeper->unheard);
    sweeper->link_failures = link_failures(sweeper->link);
    AUTO(json_t) unheard_before = sweeper->unheard;
    sweeper->unheard = json_object();
    return sweep(sweeper, &JOB_STREAM, unheard_before, error) && sweep(sweeper, &FILE_STREAM, unheard_before, error);
}
