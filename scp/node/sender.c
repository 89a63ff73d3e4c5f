#include "scp/node/sender.h"

#include "scp/dicom/net/outgoing.h"
#include "scp/node/store/deliveries.h"

// PS3.7 annex C: success, or one of the warnings.
static bool is_stored(uint16_t status)
{
    return status == 0 || status == 0x0001 || status == 0x0107 || status == 0x0116 || (status & 0xF000) == 0xB000;
}

static Outgoing *call_destination(const Sender *sender, const json_t *delivery, Error *error)
{
    AUTO(GHashTable) class_set = g_hash_table_new(g_str_hash, g_str_equal);
    foreach (item, json_object_get(delivery, "items"))
        g_hash_table_add(class_set, (void *)row_text(item, "sop_class_uid"));
    AUTO_FREE const char **classes = (const char **)g_hash_table_get_keys_as_array(class_set, NULL);
    const Peer *peer = sender->destination;
    const Call call = {sender->site->config->node.ae_title, peer->ae_title, peer->host, peer->port};
    const Patience patience = site_patience(sender->site);
    return outgoing_open(&call, classes, &patience, error);
}

// Not durable, since sending an object twice does no harm.
static bool mark_item(const Sender *sender, const json_t *delivery, const json_t *item, const char *state, Error *error)
{
    AUTO(Transaction) tx = db_begin(sender->site->spool->db, DB_WRITE);
    deliveries_mark_item(tx, delivery, item, state);
    return db_commit(tx, error);
}

// False if the association cannot go on. Whatever keeps the item from the destination is put into `problem`.
static bool send_item(const Sender *sender, Outgoing *outgoing, const json_t *delivery, const json_t *item,
                      Error *problem)
{
    const char *class_uid = row_text(item, "sop_class_uid");
    if (!outgoing_accepts(outgoing, class_uid)) {
        if (!problem->kind)
            error_set(problem, ERROR_USAGE,
                      "it declined %s; remove \"%s\" from this destination's results, or enable it there and run "
                      "cadnode retry",
                      sop_class_name(class_uid), row_text(item, "kind"));
        return mark_item(sender, delivery, item, "declined", problem);
    }
    AUTO_FREE char *path = spool_path(sender->site->spool, row_text(item, "file"));
    uint16_t status = 0;
    if (!outgoing_store(outgoing, path, class_uid, row_text(item, "uid"), &status, problem))
        return false;
    if (is_stored(status))
        return mark_item(sender, delivery, item, "delivered", problem);
    error_set(problem, ERROR_SYSTEM, "it answered %s with status %04X", sop_class_name(class_uid), status);
    return true;
}

// Returns whether the destination could be reached.
static bool send_delivery(const Sender *sender, const json_t *delivery, Error *problem)
{
    json_t *items = json_object_get(delivery, "items");
    if (json_array_size(items) == 0)
        return true;
    AUTO(Outgoing) outgoing = call_destination(sender, delivery, problem);
    for (size_t i = 0; outgoing && i < json_array_size(items); i++)
        if (!send_item(sender, outgoing, delivery, json_array_get(items, i), problem))
            break;
    const Peer *peer = sender->destination;
    if (problem->kind)
        error_prefix(problem, "%s at %s:%d", peer->ae_title, peer->host, peer->port);
    return outgoing != NULL;
}

static bool record_try(const Sender *sender, const json_t *delivery, bool reached, const char *problem, Error *error)
{
    const double retry_time = site_retry_time(sender->site, row_int(delivery, "tries") + 1);
    AUTO(Transaction) tx = db_begin(sender->site->spool->db, DB_DURABLE);
    const char *state = deliveries_end_try(tx, delivery, problem, retry_time);
    if (!reached)
        deliveries_postpone(tx, sender->destination->name, problem, retry_time);
    const int64_t study = row_int(delivery, "study");
    const char *series_uid = row_text(delivery, "series_uid");
    if (!problem)
        spool_event(tx, study, state, "delivered the results of series %s to %s", series_uid,
                    sender->destination->name);
    else if (g_strcmp0(problem, row_text(delivery, "error")) != 0)
        spool_event(tx, study, state, "results of series %s are not delivered: %s", series_uid, problem);
    return db_commit(tx, error);
}

static bool find_due(const Sender *sender, json_t **delivery, double *rest_seconds, Error *error)
{
    AUTO(Transaction) tx = db_begin(sender->site->spool->db, DB_READ);
    *delivery = deliveries_next(tx, sender->destination->name, rest_seconds);
    return db_commit(tx, error);
}

static bool send_next(void *context, double *rest_seconds, Error *error)
{
    const Sender *sender = context;
    AUTO(json_t) delivery = NULL;
    if (!find_due(sender, &delivery, rest_seconds, error))
        return false;
    if (!delivery)
        return true;
    Error problem = {0};
    const bool reached = send_delivery(sender, delivery, &problem);
    return record_try(sender, delivery, reached, problem.kind ? problem.message : NULL, error);
}

void *sender_run(void *context)
{
    Sender *sender = context;
    bell_repeat(sender->site->bell, send_next, sender);
    return NULL;
}
