#include "scp/node/status.h"

#include <string.h>

#include "scp/node/cluster/report.h"
#include "scp/node/store/studies.h"

static json_t *list_deliveries(Transaction *tx, const Config *config, int64_t job)
{
    json_t *deliveries =
        db_run(tx,
               "SELECT destination, iif((SELECT max(state = 'stored') AND NOT max(state = 'pending')"
               "  FROM delivery_items WHERE delivery = d.id), 'committing', state) AS state, tries, error,"
               " (SELECT json_group_array(DISTINCT kind) FROM delivery_items i JOIN results r"
               "  ON r.id = i.result WHERE delivery = d.id AND i.state = 'declined') AS declined"
               " FROM deliveries d WHERE job = ? ORDER BY id",
               db_int(job));
    foreach (delivery, deliveries) {
        json_object_set_new(delivery, "declined", row_json(delivery, "declined"));
        if (strcmp(row_text(delivery, "state"), "delivered") != 0
            && !config_destination(config, row_text(delivery, "destination")))
            json_object_set_new(delivery, "error",
                                json_string("it is no longer configured; cadnode retry sends to those that are"));
    }
    return deliveries;
}

static json_t *list_jobs(Transaction *tx, const Config *config, int64_t series)
{
    json_t *jobs =
        db_run(tx,
               "SELECT id, analysis, silent, state, j.tries, j.error, status, reason, backend, j.findings_uid,"
               " coalesce(r.headline, j.headline) AS headline, reviewer,"
               " (SELECT findings_uid FROM jobs WHERE id = j.replaces) AS replaces_uid,"
               " (SELECT findings_uid FROM jobs WHERE replaces = j.id OR withdraws = j.id) AS replaced_by_uid"
               " FROM jobs j LEFT JOIN reviews r ON r.job = j.id WHERE series = ? ORDER BY id",
               db_int(series));
    foreach (job, jobs)
        json_object_set(job, "deliveries", list_deliveries(tx, config, row_int(job, "id")));
    return jobs;
}

static int job_urgency(const json_t *job)
{
    enum { SKIPPED, REPLACED, ANALYSED, FAILED, OPEN, RUNNING };
    if (strcmp(row_text(job, "state"), "done") != 0)
        return strcmp(row_text(job, "state"), "running") == 0 ? RUNNING : OPEN;
    if (strcmp(row_text(job, "status"), "analysed") == 0)
        return row_text(job, "replaced_by_uid") ? REPLACED : ANALYSED;
    return strcmp(row_text(job, "status"), "failed") == 0 ? FAILED : SKIPPED;
}

// Of each analysis' newest job, the one that most needs a look. NULL if there is none.
static const json_t *leading_job(json_t *jobs)
{
    AUTO(json_t) newest = json_object();
    foreach (job, jobs)
        json_object_set(newest, row_text(job, "analysis"), job);
    const json_t *leading = NULL;
    foreach (job, jobs)
        if (job == json_object_get(newest, row_text(job, "analysis"))
            && (!leading || job_urgency(job) > job_urgency(leading)))
            leading = job;
    return leading;
}

// `job` is its leading one.
static const char *series_state(const json_t *series, const json_t *job)
{
    const char *study_state = row_text(series, "study_state");
    if (strcmp(study_state, "receiving") == 0)
        return "receiving";
    if (row_int(series, "corrected_in"))
        return "replaced";
    if (strcmp(row_text(series, "origin"), "sent") != 0 && (!job || row_int(job, "silent")))
        return "prior";
    if (!job)
        return strcmp(study_state, "settled") == 0 || row_text(series, "reason") ? "skipped" : "queued";
    if (strcmp(row_text(job, "state"), "running") == 0)
        return "analysing";
    if (strcmp(row_text(job, "state"), "done") != 0)
        return row_text(job, "state");
    const bool analysed = strcmp(row_text(job, "status"), "analysed") == 0;
    return analysed && row_text(job, "replaced_by_uid") ? "replaced" : row_text(job, "status");
}

json_t *status_of_study(Transaction *tx, const Config *config, int64_t study)
{
    json_t *rows = db_run(tx,
                          "SELECT r.id, s.state AS study_state, s.id AS study, s.uid AS study_instance_uid, patient_id,"
                          " accession_number, strftime('%Y-%m-%dT%H:%M:%SZ', received, 'unixepoch') AS received,"
                          " r.uid AS series_instance_uid, modality, description, calling_title AS source, origin,"
                          " (SELECT count(*) FROM instances WHERE series = r.id AND replaced_by IS NULL) AS instances,"
                          " (SELECT study FROM series WHERE id = r.corrected_by) AS corrected_in,"
                          " (SELECT group_concat(reason, '; ') FROM"
                          "  (SELECT DISTINCT reason FROM reasons WHERE series = r.id)) AS reason"
                          " FROM studies s JOIN series r ON r.study = s.id WHERE s.id = ? ORDER BY r.id",
                          db_int(study));
    foreach (series, rows) {
        json_t *jobs = list_jobs(tx, config, row_int(series, "id"));
        const json_t *leading = leading_job(jobs);
        json_object_set_new(series, "state", json_string(series_state(series, leading)));
        if (row_text(leading, "reason") || g_str_equal(row_text(series, "state"), "analysed"))
            json_object_set(series, "reason", json_object_get(leading, "reason"));
        if (row_int(series, "corrected_in"))
            json_object_set_new(
                series, "reason",
                json_sprintf("its images came again with other patient data, in study %" G_GINT64_FORMAT,
                             row_int(series, "corrected_in")));
        json_object_del(series, "corrected_in");
        json_object_set(series, "jobs", jobs);
        json_object_del(series, "id");
        json_object_del(series, "study_state");
    }
    return rows;
}

static json_t *list_recent(Transaction *tx)
{
    enum { DELETED_SHOWN = 100 };
    return db_run(
        tx,
        "SELECT id FROM studies WHERE folder IS NOT NULL UNION SELECT study FROM jobs WHERE folder IS NOT NULL"
        " UNION SELECT * FROM (SELECT id FROM studies ORDER BY id DESC LIMIT ?) ORDER BY 1",
        db_int(DELETED_SHOWN));
}

json_t *status_of_cluster(Transaction *tx, const Config *config)
{
    json_t *cluster = config->cluster.servers ? cluster_report_read(config->node.spool) : NULL;
    if (cluster)
        json_object_update(
            cluster, db_row(tx, "SELECT count(*) AS queued FROM jobs WHERE state != 'done' AND state = 'queued'"));
    return cluster;
}

// Leaves the studies that are to be shown in `studies`, for the caller.
static json_t *take_overview(const Spool *spool, const Config *config, char *const *names, json_t **studies,
                             Error *error)
{
    AUTO(Transaction) tx = db_begin(spool->db, DB_READ);
    *studies = json_incref(names ? studies_find(tx, names) : list_recent(tx));
    const bool running = spool_wake(spool);
    AUTO(json_t) cluster = running ? status_of_cluster(tx, config) : NULL;
    return db_commit(tx, error) ? json_pack("{sb sO*}", "running", running, "cluster", cluster) : NULL;
}

bool status_report(const Config *config, char *const *names, const StatusReader *reader, Error *error)
{
    const bool used = spool_exists(config->node.spool);
    AUTO(Spool) spool = used ? spool_visit(config->node.spool, error) : NULL;
    if (used && !spool)
        return false;
    AUTO(json_t) studies = NULL;
    AUTO(json_t) overview =
        used ? take_overview(spool, config, names, &studies, error) : json_pack("{sb}", "running", false);
    if (!overview)
        return false;
    reader->take_overview(reader->context, overview);
    foreach (study, studies) {
        AUTO(Transaction) tx = db_begin(spool->db, DB_READ);
        json_t *series = status_of_study(tx, config, row_int(study, "id"));
        if (!db_commit(tx, error))
            return false;
        if (json_array_size(series) > 0)
            reader->take_study(reader->context, series);
    }
    return true;
}
