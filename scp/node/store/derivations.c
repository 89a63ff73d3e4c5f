#include "scp/node/store/derivations.h"

#include "scp/node/store/studies.h"

// The earlier jobs with the same source and analysis as job ?1, as `e`.
#define EARLIER(table) " FROM jobs j JOIN " table " e USING (series, analysis) WHERE j.id = ?1 AND e.id < j.id"

void derivations_remind(Transaction *tx, int64_t id, Job *job)
{
    AUTO(json_t) memo =
        row_json(db_row(tx, "SELECT e.memo" EARLIER("jobs") " AND e.memo IS NOT NULL", db_int(id)), "memo");
    const json_t *last =
        db_row(tx, "SELECT e.rerun AND e.status = 'analysed' AS again" EARLIER("jobs") " ORDER BY e.id DESC LIMIT 1",
               db_int(id));
    job_remember(job, memo, row_int(last, "again"));
}

const json_t *derivations_find_replaced(Transaction *tx, int64_t id, const Findings *findings)
{
    const Derived *derived = findings->derived;
    return db_row(
        tx,
        "SELECT e.id, e.findings_uid" EARLIER(
            "standing_jobs") " AND iif(e.status = 'failed', ?2, e.derived_uid != ?3) ORDER BY e.id DESC LIMIT 1",
        db_int(id), db_int(!derived || !derived->shortfall), db_text(derived ? derived->series_uid : NULL));
}

bool derivations_have_said(Transaction *tx, int64_t id, const char *reason)
{
    return db_row(tx, "SELECT 1" EARLIER("standing_jobs") " AND e.reason = ?2", db_int(id), db_text(reason));
}

void derivations_record(Transaction *tx, int64_t id, const Derived *derived)
{
    AUTO_FREE char *memo = json_dumps(derived->memo, JSON_COMPACT);
    db_run(tx, "UPDATE jobs SET memo = NULL WHERE id IN (SELECT e.id" EARLIER("jobs") " AND e.memo IS NOT NULL)",
           db_int(id));
    db_run(tx, "UPDATE jobs SET derived_uid = ?, memo = ?, unfinished = ? WHERE id = ?", db_text(derived->series_uid),
           db_text(memo), db_int(derived->shortfall != NULL), db_int(id));
    // A series that this one supersedes may have been made by several jobs, and a job names only one as replaced.
    db_run(
        tx,
        "UPDATE jobs SET published = 0 WHERE id IN (SELECT e.id" EARLIER("standing_jobs") " AND e.derived_uid != ?2)",
        db_int(id), db_text(derived->series_uid));
}

void derivations_feed(Transaction *tx, int64_t id, const char *folder, const GPtrArray *instances)
{
    const json_t *source =
        db_row(tx, "SELECT s.* FROM jobs j JOIN series s ON s.id = j.series WHERE j.id = ?", db_int(id));
    for (guint i = 0; i < instances->len; i++) {
        const Instance *instance = instances->pdata[i];
        AUTO_FREE char *name = g_path_get_basename(instance->path);
        AUTO_FREE char *file = g_build_filename(folder, name, NULL);
        studies_add(tx, row_int(source, "study"),
                    &(Arrival){instance, file, "", .calling_title = row_text(source, "calling_title"),
                               .called_title = row_text(source, "called_title")});
    }
    db_run(tx,
           "UPDATE jobs AS j SET fed_revision = (SELECT revision FROM series WHERE study = j.study"
           " AND uid = j.derived_uid) WHERE id = ?",
           db_int(id));
    studies_reopen(tx, row_int(source, "study"));
}
