// The rows of studies, series and jobs stay, so that a series that comes again years later is still known.
#include "scp/node/retention.h"

#include "scp/node/store/audit.h"
#include "scp/node/store/corrections.h"
#include "scp/node/store/disk.h"
#include "scp/node/store/studies.h"
#include "scp/pipelines/analysis.h"

enum { DAY_SECONDS = 86400, ROUND_SECONDS = 5 };

// Results follow their images, but for those that a destination declined: they can be sent once it takes them.
static bool discard_results(Transaction *tx)
{
    const json_t *job =
        db_row(tx, "SELECT j.id, j.folder FROM jobs j CROSS JOIN studies s ON s.id = j.study"
                   " WHERE j.folder IS NOT NULL AND s.folder IS NULL"
                   " AND NOT EXISTS (SELECT 1 FROM deliveries WHERE job = j.id AND state != 'delivered') LIMIT 1");
    if (!job)
        return false;
    const DbValue id = db_int(row_int(job, "id"));
    db_run(tx, "INSERT INTO trash VALUES (?)", db_text(row_text(job, "folder")));
    db_run(tx, "UPDATE jobs SET folder = NULL WHERE id = ?", id);
    db_run(tx, "DELETE FROM results WHERE job = ?", id);
    db_run(tx, "DELETE FROM catalogue WHERE job = ?", id);
    return true;
}

// The findings that count stay, since they hold each nodule's number and UID for the patient's next study. The pieces
// of a prior's images in them do not.
static void discard_findings(Transaction *tx, int64_t study, bool compared_later)
{
    db_run(tx,
           "UPDATE findings SET document = r.document FROM reviewed_findings r"
           " WHERE r.job = findings.job AND r.job IN (SELECT id FROM jobs WHERE study = ?)",
           db_int(study));
    db_run(tx, "DELETE FROM reviewed_findings WHERE job IN (SELECT id FROM jobs WHERE study = ?)", db_int(study));
    for (size_t i = 0; analysis_at(i); i++)
        db_run(tx,
               "DELETE FROM findings WHERE job IN (SELECT id FROM jobs j WHERE study = ? AND analysis = ?"
               " AND (NOT ? OR status != 'analysed' OR " IS_REPLACED "))",
               db_int(study), db_text(analysis_at(i)->name), db_int(compared_later && analysis_at(i)->compares));
    foreach (picture,
             db_run(tx,
                    "SELECT job, t.fullkey AS path FROM jobs j JOIN findings ON job = j.id, json_tree(document) t"
                    " WHERE study = ? AND json_valid(document) AND t.key = 'prior_picture'",
                    db_int(study)))
        db_run(tx, "UPDATE findings SET document = json_remove(document, ?) WHERE job = ?",
               db_text(row_text(picture, "path")), db_int(row_int(picture, "job")));
}

static void discard_images(Transaction *tx, const Site *site, json_t **deleted, double received_before)
{
    const json_t *study = db_row(
        tx,
        "SELECT id, uid, folder FROM studies s WHERE folder IS NOT NULL AND received < ? AND state = 'settled'"
        " AND NOT EXISTS (SELECT 1 FROM series r JOIN job_inputs i ON i.series = r.id JOIN jobs j ON j.id = i.job"
        "  WHERE r.study = s.id AND j.state != 'done')"
        " AND NOT EXISTS (SELECT 1 FROM jobs j JOIN deliveries d ON d.job = j.id"
        "  WHERE j.study = s.id AND d.state IN ('held', 'pending'))"
        // It may be the prior that a job is waiting for.
        " AND NOT EXISTS (SELECT 1 FROM jobs j CROSS JOIN studies w ON w.id = j.study"
        "  WHERE j.state != 'done' AND j.state = 'waiting' AND w.patient_id = s.patient_id)"
        " ORDER BY received LIMIT 1",
        db_real(received_before));
    if (!study)
        return;
    const DbValue id = db_int(row_int(study, "id"));
    db_run(tx, "INSERT INTO trash VALUES (?)", db_text(row_text(study, "folder")));
    db_run(tx, "UPDATE studies SET folder = NULL WHERE id = ?", id);
    corrections_keep_samples(tx, site->spool, id.integer);
    db_run(tx, "DELETE FROM instances WHERE series IN (SELECT id FROM series WHERE study = ?)", id);
    db_run(tx, "DELETE FROM catalogue WHERE study = ? AND series IS NOT NULL", id);
    discard_findings(tx, id.integer, site->config->priors.compare);
    db_run(tx, "DELETE FROM events WHERE study = ?", id);
    studies_forget_patient(tx, id.integer);
    *deleted = json_pack("{ss}", "study", row_text(study, "uid"));
    spool_event(tx, id.integer, "deleted", "deleted its images");
}

// Finds a folder that is in the trash, after putting one there if need be. The caller frees its name.
static bool find_trash(const Site *site, char **folder, Error *error)
{
    const NodeSettings *settings = &site->config->node;
    spool_tend_reserve(site->spool);
    // Room is made well before instances would be refused for the lack of it.
    const bool roomy = disk_has_room(site->spool->folder, 2 * settings->min_free_bytes) && !spool_is_full(site->spool);
    const double received_before = spool_now() - (roomy ? settings->keep_days * DAY_SECONDS : 0);
    AUTO(json_t) deleted = NULL;
    AUTO(Transaction) tx = db_begin(site->spool->db, DB_DURABLE);
    if (!db_row(tx, "SELECT 1 FROM trash LIMIT 1") && !discard_results(tx))
        discard_images(tx, site, &deleted, received_before);
    *folder = g_strdup(row_text(db_row(tx, "SELECT folder FROM trash LIMIT 1"), "folder"));
    if (!db_commit(tx, error))
        return false;
    if (deleted)
        audit(site->spool, "deleted", NULL, STEAL(deleted));
    return true;
}

static bool delete_next(void *context, double *rest_seconds, Error *error)
{
    const Site *site = context;
    AUTO_FREE char *folder = NULL;
    if (!find_trash(site, &folder, error))
        return false;
    *rest_seconds = folder ? 0 : CLAMP(site->config->node.keep_days * DAY_SECONDS, 1, ROUND_SECONDS);
    if (!folder)
        return true;
    AUTO_FREE char *path = spool_path(site->spool, folder);
    if (!disk_remove_folder(path, error))
        return false;
    AUTO(Transaction) tx = db_begin(site->spool->db, DB_WRITE);
    db_run(tx, "DELETE FROM trash WHERE folder = ?", db_text(folder));
    return db_commit(tx, error);
}

void *retention_run(void *context)
{
    Site *site = context;
    bell_repeat(site->bell, delete_next, site);
    return NULL;
}
