#include "scp/node/review/reviews.h"

#include "scp/node/review/items.h"
#include "scp/node/review/suspicion.h"
#include "scp/node/store/audit.h"
#include "scp/pipelines/analysis.h"

void reviews_rank_job(Transaction *tx, int64_t job, const Findings *findings)
{
    AUTO_FREE char *gist = suspicion_gist(findings);
    const json_t *ranked = db_row(tx, "UPDATE jobs SET suspicion = ?, gist = ? WHERE id = ? RETURNING study",
                                  db_real(suspicion_of(findings)), db_text(gist), db_int(job));
    // The job may have replaced the result of the study that it corrects.
    db_run(tx,
           "UPDATE studies AS s SET suspicion = coalesce((SELECT max(suspicion) FROM standing_jobs WHERE study = "
           "s.id), ?2)"
           " WHERE id IN " NAMESAKES,
           db_int(row_int(ranked, "study")), db_int(SUSPICION_NO_RESULT));
}

typedef enum { LINE_REPLACED, LINE_WITHDRAWN } Line;

// The UID of the findings that the destination has had last, of the job that this one replaces or withdraws and those
// that it has replaced in turn. NULL if none.
static const char *find_predecessor(Transaction *tx, int64_t job, Line line, const char *destination)
{
    return row_text(db_row(tx,
                           "WITH RECURSIVE earlier (id) AS (SELECT iif(?, withdraws, replaces) FROM jobs WHERE id = ?"
                           "  UNION SELECT replaces FROM jobs JOIN earlier USING (id))"
                           " SELECT iif(d.reviewed, r.findings_uid, j.findings_uid) AS uid"
                           " FROM earlier CROSS JOIN jobs j USING (id) CROSS JOIN deliveries d ON d.job = j.id"
                           " LEFT JOIN reviews r ON r.job = j.id"
                           " WHERE d.destination = ? AND uid IS NOT NULL ORDER BY j.id DESC LIMIT 1",
                           db_int(line == LINE_WITHDRAWN), db_int(job), db_text(destination)),
                    "uid");
}

// `reviewer` is NULL where there was nothing to decide.
static void add_edition(Transaction *tx, int64_t job, Findings *edition, const char *destination, const char *reviewer)
{
    g_free(edition->replaces_uid);
    edition->replaces_uid = g_strdup(find_predecessor(tx, job, LINE_REPLACED, destination));
    const char *withdrawn = find_predecessor(tx, job, LINE_WITHDRAWN, destination);
    if (withdrawn) {
        g_free(edition->withdraws_uid);
        edition->withdraws_uid = g_strdup(withdrawn);
    }
    AUTO(json_t) document = findings_to_json(edition);
    AUTO_FREE char *text = json_dumps(document, JSON_COMPACT);
    AUTO_FREE char *headline = findings_headline(edition);
    db_run(tx, "INSERT INTO reviews (job, reviewer, time, findings_uid, headline) VALUES (?, ?, ?, ?, ?)", db_int(job),
           db_text(reviewer), db_real(spool_now()), db_text(edition->uid), db_text(headline));
    db_run(tx, "INSERT INTO reviewed_findings VALUES (?, ?)", db_int(job), db_text(text));
}

// "Not analysed" claims nothing, and leaves without a review. It needs an edition of its own only to name the result
// that it takes back by the UID under which the destination knows it.
static bool reissue_refusal(Transaction *tx, int64_t job, const char *destination)
{
    AUTO(Findings) findings = reviews_findings(tx, job, EDITION_FOUND);
    if (!findings || g_strcmp0(findings->replaces_uid, find_predecessor(tx, job, LINE_REPLACED, destination)) == 0)
        return false;
    AUTO(json_t) no_decisions = json_object();
    Error error = {0};
    AUTO(Findings) edition = items_keep_accepted(findings, no_decisions, &error);
    if (edition)
        add_edition(tx, job, edition, destination, NULL);
    else
        db_fail(tx, &error);
    return true;
}

// Nobody need review what has been replaced.
static void withdraw_replaced(Transaction *tx, int64_t study)
{
    db_run(tx,
           "DELETE FROM deliveries WHERE +state = 'held'"
           " AND job IN (SELECT replaces FROM jobs WHERE study = ?1 UNION SELECT withdraws FROM jobs WHERE study = ?1)"
           " AND NOT EXISTS (SELECT 1 FROM reviews WHERE job = deliveries.job)",
           db_int(study));
}

bool reviews_choose_edition(Transaction *tx, int64_t job, const Peer *destination)
{
    const json_t *row = db_row(tx,
                               "SELECT analysis, status = 'analysed' AS analysed, r.job AS signed, rendered, reviewer"
                               " FROM jobs j LEFT JOIN reviews r ON r.job = j.id WHERE j.id = ?",
                               db_int(job));
    // A derived series leaves nothing to decide.
    if (analysis_derives(row_text(row, "analysis")))
        return false;
    if (!destination->review)
        return row_int(row, "rendered") && row_text(row, "reviewer");
    return row_int(row, "analysed") || row_int(row, "signed") || reissue_refusal(tx, job, destination->name);
}

void reviews_hold(Transaction *tx, int64_t job)
{
    const json_t *row =
        db_row(tx,
               "SELECT j.study, s.uid, r.job AS signed, rendered FROM jobs j JOIN series s ON s.id = series"
               " LEFT JOIN reviews r ON r.job = j.id WHERE j.id = ?",
               db_int(job));
    foreach (held,
             db_run(tx,
                    "UPDATE deliveries SET state = 'held' WHERE job = ? AND reviewed AND state != 'held' AND NOT ?"
                    " RETURNING destination",
                    db_int(job), db_int(row_int(row, "rendered"))))
        if (!row_int(row, "signed"))
            spool_event(tx, row_int(row, "study"), "held", "the results of series %s for %s wait for a review",
                        row_text(row, "uid"), row_text(held, "destination"));
    withdraw_replaced(tx, row_int(row, "study"));
}

json_t *reviews_awaited_by(Transaction *tx, int64_t job)
{
    return db_run(tx, "SELECT destination FROM awaited_reviews WHERE job = ? ORDER BY destination", db_int(job));
}

// Returns the keys of the items by what became of them, as the audit log has them.
static json_t *add_decisions(Transaction *tx, const Signature *signature, const Findings *findings)
{
    json_t *keys = json_pack("{s[] s[]}", "accepted", "rejected");
    AUTO(GArray) items = items_list(findings);
    for (guint i = 0; i < items->len; i++) {
        const Item *item = &g_array_index(items, Item, i);
        const bool accepted = json_is_true(json_object_get(signature->decisions, item->key));
        json_array_append_new(json_object_get(keys, accepted ? "accepted" : "rejected"), json_string(item->key));
        db_run(tx, "INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?)", db_int(signature->job), db_text(item->key),
               db_int(accepted), db_real(item->centre_mm.x), db_real(item->centre_mm.y), db_real(item->centre_mm.z),
               item->measured ? db_real(item->nodule->diameter_mm) : db_text(NULL));
    }
    return keys;
}

static char *describe_review(const char *reviewer, const Findings *edition, const json_t *keys)
{
    const size_t accepted = json_array_size(json_object_get(keys, "accepted"));
    const size_t rejected = json_array_size(json_object_get(keys, "rejected"));
    return g_strdup_printf("Reviewed by %s on %.10s: %zu accepted, %zu rejected.", reviewer, edition->created, accepted,
                           rejected);
}

// Returns what the audit log is to say.
static json_t *record_review(Transaction *tx, const Signature *signature, Error *error)
{
    const json_t *job = db_row(tx,
                               "SELECT j.study, s.uid AS study_uid, destination FROM awaited_reviews a"
                               " JOIN standing_jobs j ON j.id = a.job JOIN studies s ON s.id = j.study"
                               " WHERE a.job = ? AND findings_uid = ? ORDER BY destination",
                               db_int(signature->job), db_text(signature->findings_uid));
    AUTO(Findings) findings = job ? reviews_findings(tx, signature->job, EDITION_FOUND) : NULL;
    if (!findings) {
        error_set(error, ERROR_USAGE, "these findings wait for no review: they may have been reviewed or replaced");
        return NULL;
    }
    AUTO(Findings) edition = items_keep_accepted(findings, signature->decisions, error);
    if (!edition)
        return NULL;
    json_t *record = add_decisions(tx, signature, findings);
    edition->review = describe_review(signature->reviewer, edition, record);
    add_edition(tx, signature->job, edition, row_text(job, "destination"), signature->reviewer);
    reviews_rank_job(tx, signature->job, edition);
    spool_event(tx, row_int(job, "study"), "reviewed", "series %s: %s", findings->series_uid, edition->review);
    json_object_update_new(record, json_pack("{ss ss ss ss ss}", "user", signature->reviewer, "study",
                                             row_text(job, "study_uid"), "series", findings->series_uid, "findings",
                                             findings->uid, "reviewed_findings", edition->uid));
    return record;
}

bool reviews_sign(const Spool *spool, const Signature *signature, Error *error)
{
    AUTO(Transaction) tx = db_begin(spool->db, DB_DURABLE);
    AUTO(json_t) record = record_review(tx, signature, error);
    if ((!record && !db_failed(tx)) || !db_commit(tx, error))
        return false;
    audit(spool, "reviewed", &(Party){.host = signature->address}, STEAL(record));
    return true;
}

Findings *reviews_findings(Transaction *tx, int64_t job, Edition edition)
{
    const json_t *row = edition == EDITION_REVIEWED
                            ? db_row(tx, "SELECT document FROM reviewed_findings WHERE job = ?", db_int(job))
                            : db_row(tx, "SELECT document FROM findings WHERE job = ?", db_int(job));
    AUTO(json_t) document = row_json(row, "document");
    return document ? findings_from_json(document, &(Error){0}) : NULL;
}
