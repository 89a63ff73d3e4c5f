#include "scp/node/cluster/roster.h"

#include "scp/base/clock.h"
#include "scp/base/log.h"
#include "scp/node/cluster/edition.h"
#include "scp/node/cluster/subjects.h"
#include "scp/node/store/db.h"

enum { SILENCE_SECONDS = 5, TEXT_LETTERS_MOST = 200 };

struct Roster {
    Link *link;
    json_t *self, *edition;
    json_t *members; // By their id, in the order in which they came.
};

Roster *roster_create(Link *link, const char *role, const char *name, json_t *edition)
{
    AUTO_FREE char *id = subject_new_name();
    link_listen(link, SUBJECT_MEMBERS);
    json_t *self = json_pack("{ss ss ss sO}", "id", id, "role", role, "name", name, "edition", edition);
    return g_memdup2(&(Roster){link, self, edition, json_object()}, sizeof(Roster));
}

void roster_destroy(Roster *roster)
{
    json_decref(roster->self);
    json_decref(roster->members);
    g_free(roster);
}

const char *roster_id(const Roster *roster)
{
    return row_text(roster->self, "id");
}

bool roster_announce(Roster *roster, json_t *facts, Error *error)
{
    AUTO(json_t) message = json_deep_copy(roster->self);
    json_object_update(message, facts);
    AUTO_FREE char *text = json_dumps(message, JSON_COMPACT);
    return link_tell(roster->link, SUBJECT_MEMBERS, text, error);
}

void roster_leave(Roster *roster)
{
    AUTO(json_t) facts = json_pack("{sb}", "leaving", true);
    roster_announce(roster, facts, &(Error){0});
}

// Another machine's text, fit for a log, a terminal and a metric's label.
static json_t *tidy(const char *text)
{
    AUTO_FREE char *printable = log_printable(text ? text : "");
    AUTO_FREE char *start = g_utf8_substring(printable, 0, MIN(g_utf8_strlen(printable, -1), TEXT_LETTERS_MOST));
    return json_string(start);
}

static bool is_of_other_role(const Roster *roster, const json_t *member)
{
    return !json_equal(json_object_get(member, "role"), json_object_get(roster->self, "role"));
}

static void greet(const json_t *member)
{
    const char *name = row_text(member, "name"), *refused = row_text(member, "refused");
    if (refused)
        log_warning("%s %s is refused: %s", row_text(member, "role"), name, refused);
    else if (*row_text(member, "device"))
        log_info("worker %s is there, with the %s back end: %s", name, row_text(member, "backend"),
                 row_text(member, "device"));
    else
        log_info("%s %s is there", row_text(member, "role"), name);
}

// True if the sender is new.
static bool note(Roster *roster, const json_t *message)
{
    const char *id = row_text(message, "id");
    if (!subject_is_name(id) || g_str_equal(id, roster_id(roster)))
        return false;
    const bool is_new = !roster_has(roster, id);
    if (json_is_true(json_object_get(message, "leaving"))) {
        json_object_del(json_object_get(roster->members, id), "heard");
        return false;
    }
    AUTO_FREE char *difference = edition_difference(roster->edition, json_object_get(message, "edition"));
    json_t *member = json_pack("{so so so so sI sI so sf}", "role", tidy(row_text(message, "role")), "name",
                               tidy(row_text(message, "name")), "backend", tidy(row_text(message, "backend")), "device",
                               tidy(row_text(message, "device")), "slots", (json_int_t)row_int(message, "slots"),
                               "busy", (json_int_t)row_int(message, "busy"), "refused",
                               difference ? tidy(difference) : json_null(), "heard", clock_seconds());
    json_object_set_new(roster->members, id, member);
    if (is_new && is_of_other_role(roster, member))
        greet(member);
    return is_new;
}

static void forget_the_silent(Roster *roster)
{
    const char *id;
    json_t *member;
    void *next;
    json_object_foreach_safe(roster->members, next, id, member)
    {
        if (json_object_get(member, "heard") && clock_seconds() - row_real(member, "heard") < SILENCE_SECONDS)
            continue;
        if (is_of_other_role(roster, member))
            log_info("%s %s has gone", row_text(member, "role"), row_text(member, "name"));
        json_object_del(roster->members, id);
    }
}

void roster_listen(Roster *roster)
{
    double end = clock_seconds() + 1;
    for (;;) {
        AUTO(Heard) heard = link_hear(roster->link, end - clock_seconds());
        if (!heard)
            break;
        AUTO(json_t) message = message_from_bytes(heard->bytes);
        if (note(roster, message))
            end = clock_seconds();
    }
    forget_the_silent(roster);
}

bool roster_has(const Roster *roster, const char *id)
{
    return json_object_get(roster->members, id) != NULL;
}

bool roster_has_partner(const Roster *roster)
{
    const char *id;
    json_t *member;
    json_object_foreach(roster->members, id, member)
    {
        if (is_of_other_role(roster, member) && !row_text(member, "refused"))
            return true;
    }
    return false;
}

json_t *roster_workers(const Roster *roster)
{
    json_t *workers = json_array();
    AUTO(json_t) namesakes = json_object();
    const char *id;
    json_t *member;
    json_object_foreach(roster->members, id, member)
    {
        if (!g_str_equal(row_text(member, "role"), ROLE_WORKER))
            continue;
        const char *name = row_text(member, "name");
        const int count = (int)row_int(namesakes, name) + 1;
        json_object_set_new(namesakes, name, json_integer(count));
        json_t *worker = json_deep_copy(member);
        json_object_del(worker, "role");
        json_object_del(worker, "heard");
        if (count > 1)
            json_object_set_new(worker, "name", json_sprintf("%s (%d)", name, count));
        json_array_append_new(workers, worker);
    }
    return workers;
}
