#include "scp/node/retry.h"

#include "scp/node/routes.h"
#include "scp/node/store/audit.h"
#include "scp/node/store/deliveries.h"
#include "scp/node/store/studies.h"

static size_t rerun_series(Transaction *tx, int64_t study, bool analysed_too)
{
    const size_t count = json_array_size(db_run(
        tx,
        "UPDATE jobs AS j SET rerun = 1 WHERE study = ? AND state = 'done' AND skip_reason IS NULL AND NOT silent"
        " AND id = (SELECT max(id) FROM jobs WHERE series = j.series AND analysis = j.analysis AND skip_reason IS NULL)"
        " AND (status = 'failed' OR ? AND NOT " IS_REPLACED ")"
        " AND EXISTS (SELECT 1 FROM instances WHERE series = j.series AND id <= j.revision) RETURNING id",
        db_int(study), db_int(analysed_too)));
    if (count > 0 || analysed_too)
        studies_reopen(tx, study);
    return count;
}

// What waits for a destination that is no longer configured goes to those that are, and have not had it.
static size_t resend_job(Transaction *tx, const Spool *spool, const Config *config, const json_t *job,
                         bool delivered_too)
{
    const DbValue id = db_int(row_int(job, "id"));
    AUTO(json_t) names = json_array();
    for (guint i = 0; i < config->destinations->len; i++)
        json_array_append_new(names, json_string(((const Peer *)config->destinations->pdata[i])->name));
    AUTO_FREE char *configured = json_dumps(names, 0);
    const Ruling ruling = routes_ruling(tx, spool, config, id.integer);
    const bool stranded = config->destinations->len > 0 && !ruling.blind
                          && db_row(tx,
                                    "DELETE FROM deliveries WHERE job = ? AND state != 'delivered'"
                                    " AND destination NOT IN (SELECT value FROM json_each(?)) RETURNING id",
                                    id, db_text(configured));
    size_t count = 0;
    for (guint i = 0; i < config->destinations->len; i++) {
        const Peer *destination = config->destinations->pdata[i];
        const char *state = row_text(db_row(tx, "SELECT state FROM deliveries WHERE job = ? AND destination = ?", id,
                                            db_text(destination->name)),
                                     "state");
        if (!state && !ruling_sends_to(&ruling, destination->name))
            continue;
        const bool undelivered = state ? g_str_equal(state, "pending") || g_str_equal(state, "declined") : stranded;
        const bool again = delivered_too && row_int(job, "standing") && g_strcmp0(state, "held") != 0;
        if (undelivered || again) {
            routes_queue_at(tx, destination, &ruling, id.integer, again);
            count++;
        }
    }
    return count;
}

static void retry_study(Transaction *tx, const Spool *spool, const Config *config, const RetryRequest *request,
                        int64_t study, RetryOutcome *outcome)
{
    const size_t series = rerun_series(tx, study, request->rerun);
    size_t deliveries = 0;
    foreach (job, db_run(tx,
                         "SELECT id, EXISTS (SELECT 1 FROM standing_jobs WHERE id = j.id) AS standing FROM jobs j"
                         " WHERE study = ? AND folder IS NOT NULL ORDER BY id",
                         db_int(study)))
        deliveries += resend_job(tx, spool, config, job, request->resend);
    if (series + deliveries > 0)
        spool_event(tx, study, "retry", "asked for %zu series and %zu deliveries again", series, deliveries);
    outcome->series += series;
    outcome->deliveries += deliveries;
}

// Only these are looked at, since the node cannot store anything meanwhile.
static json_t *list_troubled(Transaction *tx)
{
    return db_run(
        tx, "SELECT study AS id FROM jobs WHERE status = 'failed'"
            " AND (SELECT folder FROM studies WHERE id = study) IS NOT NULL"
            " UNION SELECT study FROM deliveries d CROSS JOIN jobs j ON j.id = d.job WHERE d.state != 'delivered'");
}

bool retry_ask(const Config *config, const RetryRequest *request, RetryOutcome *outcome, Error *error)
{
    *outcome = (RetryOutcome){0};
    AUTO(Spool) spool = spool_visit(config->node.spool, error);
    if (!spool)
        return false;
    AUTO(Transaction) tx = db_begin(spool->db, DB_DURABLE);
    foreach (study, request->names ? studies_find(tx, request->names) : list_troubled(tx))
        retry_study(tx, spool, config, request, row_int(study, "id"), outcome);
    if (!db_commit(tx, error))
        return false;
    outcome->node_is_running = spool_wake(spool);
    return true;
}

bool retry_give_up(const Config *config, char *const *names, const char *destination, size_t *count, Error *error)
{
    *count = 0;
    AUTO(Spool) spool = spool_visit(config->node.spool, error);
    if (!spool)
        return false;
    AUTO(json_t) records = json_array();
    AUTO(Transaction) tx = db_begin(spool->db, DB_DURABLE);
    foreach (study, studies_find(tx, names)) {
        const int64_t id = row_int(study, "id");
        const size_t dropped = deliveries_give_up(tx, id, destination);
        if (dropped == 0)
            continue;
        *count += dropped;
        spool_event(tx, id, "retry", "gave up sending results to %s, which does not have all of them", destination);
        json_array_append(records, db_row(tx, "SELECT ? AS destination, uid AS study FROM studies WHERE id = ?",
                                          db_text(destination), db_int(id)));
    }
    if (!db_commit(tx, error))
        return false;
    audit_each(spool, "abandoned", NULL, STEAL(records));
    spool_wake(spool);
    return *count > 0
           || FAIL(error, ERROR_INPUT, "no delivery of these studies to \"%s\" has failed; see cadnode status",
                   destination);
}
