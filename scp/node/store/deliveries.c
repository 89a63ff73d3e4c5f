#include "scp/node/store/deliveries.h"

#include "scp/node/review/reviews.h"

void deliveries_add_results(Transaction *tx, int64_t job, const char *folder, const GPtrArray *files)
{
    for (guint i = 0; i < files->len; i++) {
        const ResultFile *result = files->pdata[i];
        AUTO_FREE char *name = g_path_get_basename(result->path);
        db_run(tx, "INSERT INTO results (job, kind, sop_class_uid, uid, file) VALUES (?, ?, ?, ?, ? || '/' || ?)",
               db_int(job), db_text(result_kind_name(result->kind)), db_text(result->sop_class_uid),
               db_text(result->sop_instance_uid), db_text(folder), db_text(name));
    }
}

void deliveries_add_items(Transaction *tx, int64_t delivery, unsigned kinds)
{
    for (unsigned kind = 1; kind <= kinds; kind <<= 1)
        if (kinds & kind)
            db_run(tx,
                   "INSERT OR IGNORE INTO delivery_items SELECT d.id, r.id, 'pending'"
                   " FROM deliveries d JOIN results r USING (job, reviewed) WHERE d.id = ? AND kind = ?",
                   db_int(delivery), db_text(result_kind_name(kind)));
}

void deliveries_queue(Transaction *tx, int64_t job, const Peer *destination, bool all)
{
    const json_t *delivery =
        db_row(tx,
               "INSERT INTO deliveries (job, destination, state, reviewed, since) VALUES (?, ?, 'pending', ?, ?)"
               " ON CONFLICT DO UPDATE SET state = 'pending', tries = 0, not_before = 0, error = NULL,"
               " since = iif(state = 'pending', since, excluded.since) RETURNING id",
               db_int(job), db_text(destination->name), db_int(reviews_choose_edition(tx, job, destination)),
               db_real(spool_now()));
    db_run(tx, "DELETE FROM delivery_items WHERE delivery = ? AND (? OR state != 'delivered')",
           db_int(row_int(delivery, "id")), db_int(all));
    deliveries_add_items(tx, row_int(delivery, "id"), destination->results);
    reviews_hold(tx, job);
}

void deliveries_reopen(Transaction *tx, int64_t job, const char *destination, bool all)
{
    const json_t *delivery =
        db_row(tx,
               "UPDATE deliveries SET state = 'pending', tries = 0, not_before = 0, error = NULL,"
               " since = iif(state = 'pending', since, ?) WHERE job = ? AND destination = ? RETURNING id",
               db_real(spool_now()), db_int(job), db_text(destination));
    db_run(tx, "UPDATE delivery_items SET state = 'pending' WHERE delivery = ? AND (? OR state != 'delivered')",
           db_int(row_int(delivery, "id")), db_int(all));
}

json_t *deliveries_of_replaced(Transaction *tx, int64_t job)
{
    return db_run(tx, "SELECT destination FROM jobs j JOIN deliveries ON job IN (replaces, withdraws) WHERE j.id = ?",
                  db_int(job));
}

size_t deliveries_give_up(Transaction *tx, int64_t study, const char *destination)
{
    return json_array_size(
        db_run(tx,
               "DELETE FROM deliveries WHERE job IN (SELECT id FROM jobs WHERE study = ?) AND destination = ?"
               " AND (state = 'declined' OR state = 'pending' AND error IS NOT NULL) RETURNING id",
               db_int(study), db_text(destination)));
}

void deliveries_list_items(Transaction *tx, json_t *delivery)
{
    const DbValue id = db_int(row_int(delivery, "id"));
    json_object_update(delivery,
                       db_row(tx, "SELECT NOT EXISTS (SELECT 1 FROM delivery_items WHERE delivery = ?) AS empty", id));
    // What was declined is offered again with the rest, so that the last try tells the whole story.
    json_object_set(delivery, "items",
                    db_run(tx,
                           "SELECT r.*, state FROM delivery_items i JOIN results r ON r.id = i.result"
                           " WHERE delivery = ? AND state != 'delivered' ORDER BY r.id",
                           id));
}

json_t *deliveries_next(Transaction *tx, const char *destination, double *rest_seconds)
{
    const double now = spool_now();
    json_t *delivery =
        db_row(tx,
               "SELECT d.*, j.study, s.uid AS series_uid, t.uid AS study_uid, t.accession_number"
               " FROM deliveries d JOIN jobs j ON j.id = d.job JOIN series s ON s.id = j.series"
               " JOIN studies t ON t.id = j.study"
               " WHERE destination = ? AND d.state = 'pending' ORDER BY max(d.not_before, ?), d.id LIMIT 1",
               db_text(destination), db_real(now));
    if (delivery)
        *rest_seconds = MIN(*rest_seconds, row_real(delivery, "not_before") - now);
    if (!delivery || row_real(delivery, "not_before") > now)
        return NULL;
    deliveries_list_items(tx, delivery);
    return json_incref(delivery);
}

void deliveries_mark_item(Transaction *tx, const json_t *delivery, const json_t *item, const char *state)
{
    db_run(tx, "UPDATE delivery_items SET state = ? WHERE delivery = ? AND result = ?", db_text(state),
           db_int(row_int(delivery, "id")), db_int(row_int(item, "id")));
}

void deliveries_count_try(Transaction *tx, int64_t delivery, const char *problem)
{
    db_run(tx, "UPDATE deliveries SET tries = tries + 1, error = ? WHERE id = ?", db_text(problem), db_int(delivery));
}

const char *deliveries_settle(Transaction *tx, int64_t delivery, double retry_time, double ask_time)
{
    const DbValue id = db_int(delivery);
    const json_t *items = db_row(tx,
                                 "SELECT max(state = 'pending') AS pending, max(state = 'stored') AS stored,"
                                 " max(state = 'declined') AS declined FROM delivery_items WHERE delivery = ?",
                                 id);
    const bool over = !row_int(items, "pending") && !row_int(items, "stored");
    const char *outcome = row_int(items, "declined") ? "declined" : "delivered";
    const char *state = over ? outcome : "pending";
    db_run(tx,
           "UPDATE deliveries SET state = ?1, not_before = ?, error = iif(?1 = 'delivered', NULL, error) WHERE id = ?",
           db_text(state), db_real(row_int(items, "pending") ? retry_time : ask_time), id);
    if (over)
        db_run(tx, "DELETE FROM commitments WHERE delivery = ?", id);
    return state;
}

const char *deliveries_settle_whole(Transaction *tx, int64_t delivery, bool delivered, double retry_time)
{
    const char *state = delivered ? "delivered" : "pending";
    db_run(tx, "UPDATE deliveries SET state = ?, not_before = ? WHERE id = ?", db_text(state), db_real(retry_time),
           db_int(delivery));
    return state;
}

json_t *deliveries_uncommitted(Transaction *tx, int64_t delivery)
{
    return db_run(tx,
                  "SELECT sop_class_uid, uid FROM delivery_items i JOIN results r ON r.id = i.result"
                  " WHERE delivery = ? AND state = 'stored' ORDER BY r.id",
                  db_int(delivery));
}

void deliveries_postpone(Transaction *tx, const char *destination, const char *problem, double until)
{
    db_run(tx, "UPDATE deliveries SET error = ?, not_before = ? WHERE destination = ? AND state = 'pending'",
           db_text(problem), db_real(until), db_text(destination));
}
