#include "scp/node/store/jobs.h"

#include <math.h>

#include "scp/node/review/reviews.h"
#include "scp/node/store/derivations.h"
#include "scp/node/store/standing.h"
#include "scp/node/store/studies.h"
#include "scp/pipelines/analysis.h"

// A job that derives a series may have been interrupted with half of it written.
static void discard_folders(Transaction *tx, json_t *dropped_jobs)
{
    foreach (job, dropped_jobs)
        if (analysis_derives(row_text(job, "analysis")))
            db_run(tx, "INSERT INTO trash VALUES ('" SPOOL_RESULTS "/' || ?)", db_int(row_int(job, "id")));
}

void jobs_drop_corrected(Transaction *tx, int64_t study)
{
    discard_folders(tx, db_run(tx,
                               "DELETE FROM jobs AS j WHERE study IN " NAMESAKES
                               " AND status IS NULL AND state != 'running'"
                               " AND (SELECT corrected_by FROM series WHERE id = j.series) RETURNING id, analysis",
                               db_int(study)));
}

int64_t jobs_request(Transaction *tx, const JobRequest *request)
{
    const DbValue study = db_int(request->study), analysis = db_text(request->analysis),
                  silent = db_int(request->silent), series = db_int(request->series),
                  revision = db_int(request->revision);
    // An analysis that derives series has a line of jobs for each series, and the others have one for the study.
    const DbValue by_series = db_int(analysis_derives(request->analysis));
    discard_folders(tx,
                    db_run(tx,
                           "DELETE FROM jobs WHERE study = ? AND analysis = ? AND status IS NULL AND state != 'running'"
                           " AND silent >= ? AND (series, revision, silent) != (?, ?, ?3) AND (NOT ? OR series = ?4)"
                           " RETURNING id, analysis",
                           study, analysis, silent, series, revision, by_series));
    if (db_row(tx, "SELECT 1 FROM jobs WHERE study = ? AND analysis = ? AND status IS NULL AND (NOT ? OR series = ?)",
               study, analysis, by_series, series))
        return 0;
    const json_t *job =
        db_row(tx,
               "INSERT INTO jobs (study, series, revision, instances, analysis, skip_reason, silent, guess, state)"
               " VALUES (?, ?, ?, ?, ?, ?, ?, ?,  'queued') RETURNING id",
               study, series, revision, db_int(request->instances), analysis, db_text(request->skip_reason), silent,
               db_int(request->guess));
    db_run(tx, "INSERT INTO job_inputs (job, role, series, revision) VALUES (?, ?, ?, ?)", db_int(row_int(job, "id")),
           db_text(ROLE_CURRENT), series, revision);
    return row_int(job, "id");
}

// Studies between the prior and this one have been passed over, and the numbers that they gave are taken all the same.
static void reserve_numbers(Transaction *tx, int64_t job, int64_t prior_series, json_t *document)
{
    const json_t *between =
        db_row(tx,
               "SELECT max(document ->> '$.comparison.numbers_used') AS used"
               " FROM catalogue own, catalogue prior, catalogue c"
               " JOIN jobs j ON j.study = c.study AND j.series = c.series JOIN findings f ON f.job = j.id"
               " WHERE own.series = (SELECT series FROM jobs WHERE id = ?) AND prior.series = ?"
               "  AND c.patient_id = own.patient_id AND +c.study_date > prior.study_date"
               "  AND +c.study_date < own.study_date AND json_valid(document)",
               db_int(job), db_int(prior_series));
    json_t *used = json_object_get(json_object_get(document, "comparison"), "numbers_used");
    json_integer_set(used, MAX(json_integer_value(used), row_int(between, "used")));
}

static json_t *make_manifest(Transaction *tx, const Spool *spool, const Claim *claim, const JobSettings *settings)
{
    AUTO(Job) job = job_create(claim->analysis, settings);
    if (claim->derives)
        derivations_remind(tx, claim->id, job);
    foreach (input, db_run(tx,
                           "SELECT role, uid, series, i.revision, reason,"
                           " coalesce(r.document, f.document) AS document FROM job_inputs i"
                           " LEFT JOIN series s ON s.id = series LEFT JOIN findings f ON f.job = i.findings"
                           " LEFT JOIN reviewed_findings r ON r.job = f.job"
                           " WHERE i.job = ? ORDER BY role = '" ROLE_PRIOR "', i.rowid",
                           db_int(claim->id))) {
        AUTO(GPtrArray) paths = studies_paths(tx, spool, row_int(input, "series"), row_int(input, "revision"));
        AUTO(json_t) document = row_json(input, "document");
        if (document)
            reserve_numbers(tx, claim->id, row_int(input, "series"), document);
        if (row_text(input, "reason"))
            job_lack_prior(job, row_text(input, "reason"));
        else if (document)
            job_add_prior(job, row_text(input, "uid"), paths, document);
        else if (row_text(input, "uid"))
            job_add_input(job, row_text(input, "role"), row_text(input, "uid"), paths);
    }
    return job_manifest(job);
}

// The job before this one that had the same task with the same series.
static const json_t *find_earlier(Transaction *tx, const Claim *claim)
{
    return db_row(tx,
                  "SELECT e.*, e.revision = j.revision AS same_revision,"
                  "  e.status = 'analysed' AND NOT e.silent"
                  "  AND NOT EXISTS (SELECT 1 FROM standing_jobs WHERE id = e.id) AS withdrawn"
                  " FROM jobs j JOIN jobs e ON e.series = j.series AND e.analysis = j.analysis AND e.id < j.id"
                  "  AND (e.skip_reason IS NULL) = (j.skip_reason IS NULL) AND e.silent = j.silent"
                  " WHERE j.id = ? ORDER BY e.id DESC LIMIT 1",
                  db_int(claim->id));
}

// A later study may have taken its nodules' numbers and UIDs from these findings, so the result must have the same.
static void adopt_silent_findings(Transaction *tx, Claim *claim, int64_t series)
{
    const json_t *silent =
        db_row(tx,
               "SELECT id, fingerprint FROM jobs j WHERE series = ? AND analysis = ? AND silent"
               " AND EXISTS (SELECT 1 FROM job_inputs WHERE findings = j.id) ORDER BY id DESC LIMIT 1",
               db_int(series), db_text(claim->analysis));
    claim->known_findings = reviews_findings(tx, row_int(silent, "id"), EDITION_FOUND);
    if (claim->known_findings)
        claim->known_fingerprint = g_strdup(row_text(silent, "fingerprint"));
}

int64_t jobs_next(Transaction *tx, double *rest_seconds)
{
    const double now = spool_now();
    // While more of its study is coming, a job would give a result only to have it replaced.
    const json_t *job = db_row(tx,
                               "SELECT id, not_before FROM jobs j"
                               " WHERE state != 'done' AND state = 'queued'"
                               " AND (status IS NOT NULL OR (SELECT state FROM studies WHERE id = j.study) = 'settled')"
                               " ORDER BY max(not_before, ?), j.id LIMIT 1",
                               db_real(now));
    if (job)
        *rest_seconds = fmin(*rest_seconds, row_real(job, "not_before") - now);
    return row_real(job, "not_before") > now ? 0 : row_int(job, "id");
}

Claim *jobs_claim(Transaction *tx, const Spool *spool, int64_t id, const JobSettings *settings)
{
    const json_t *job =
        db_row(tx, "SELECT j.*, s.uid FROM jobs j JOIN series s ON s.id = series WHERE j.id = ?", db_int(id));
    if (!job)
        return NULL;
    Claim *claim = g_new(Claim, 1);
    *claim = (Claim){.id = row_int(job, "id"),
                     .study = row_int(job, "study"),
                     .tries = row_int(job, "tries"),
                     .silent = row_int(job, "silent"),
                     .derives = analysis_derives(row_text(job, "analysis")),
                     .folder = g_strdup_printf(SPOOL_RESULTS "/%" G_GINT64_FORMAT, id),
                     .analysis = g_strdup(row_text(job, "analysis")),
                     .series_uid = g_strdup(row_text(job, "uid")),
                     .skip_reason = g_strdup(row_text(job, "skip_reason"))};
    JobSettings own = *settings;
    own.guess = row_int(job, "guess");
    claim->manifest = make_manifest(tx, spool, claim, &own);
    // A document that cannot be read is as good as none: the analysis runs again.
    claim->findings = reviews_findings(tx, claim->id, EDITION_FOUND);
    const json_t *earlier = find_earlier(tx, claim);
    if (!row_int(earlier, "rerun") && !row_int(earlier, "withdrawn"))
        claim->known_fingerprint = g_strdup(row_text(earlier, "fingerprint"));
    if (!earlier && !claim->silent && !claim->skip_reason)
        adopt_silent_findings(tx, claim, row_int(job, "series"));
    db_run(tx, "UPDATE job_inputs SET errand = NULL WHERE job = ?", db_int(claim->id));
    db_run(tx, "UPDATE jobs SET state = 'running' WHERE id = ?", db_int(claim->id));
    return claim;
}

void claim_destroy(Claim *claim)
{
    g_free(claim->folder);
    g_free(claim->analysis);
    g_free(claim->series_uid);
    g_free(claim->skip_reason);
    g_free(claim->known_fingerprint);
    json_decref(claim->manifest);
    g_clear_pointer(&claim->known_findings, findings_destroy);
    g_clear_pointer(&claim->findings, findings_destroy);
    g_free(claim);
}

void jobs_merge(Transaction *tx, const Claim *claim)
{
    db_run(
        tx,
        "UPDATE jobs SET revision = (SELECT revision FROM jobs WHERE id = ?), rerun = 0, unfinished = 0 WHERE id = ?",
        db_int(claim->id), db_int(row_int(find_earlier(tx, claim), "id")));
    db_run(tx, "DELETE FROM jobs WHERE id = ?", db_int(claim->id));
    studies_reopen(tx, claim->study);
    spool_event(tx, claim->study, "unchanged", "series %s has its result already", claim->series_uid);
}

// A rerun that fails as before has nothing new to send.
static bool repeats_refusal(Transaction *tx, const Claim *claim, const Findings *findings, const char *fingerprint)
{
    const json_t *earlier = find_earlier(tx, claim);
    if (claim->derives && earlier && findings->status == STATUS_SKIPPED)
        return true;
    return !claim->findings && findings->status != STATUS_ANALYSED
           && g_strcmp0(row_text(earlier, "reason"), findings->reason) == 0
           && (row_int(earlier, "same_revision")
               || (fingerprint && g_strcmp0(row_text(earlier, "fingerprint"), fingerprint) == 0));
}

// If the job's prior has not served, sets that aside and lets the job wait for the next one. It stays an input, as the
// result is to say what was wrong with it and must not use its nodules' numbers.
static bool wants_another_prior(Transaction *tx, const Claim *claim, const Findings *findings)
{
    const DbValue id = db_int(claim->id);
    const bool adopted = db_row(tx, "SELECT 1 FROM jobs WHERE study = ? AND findings_uid = ?", db_int(claim->study),
                                db_text(findings->uid));
    if (findings->status != STATUS_ANALYSED || !findings->comparison || findings->comparison->compared || adopted
        || !db_row(tx,
                   "INSERT INTO job_inputs (job, role, series, revision, findings)"
                   " SELECT job, '" ROLE_FAILED_PRIOR "', series, revision, findings FROM job_inputs"
                   " WHERE job = ?1 AND role = '" ROLE_PRIOR "' AND series IS NOT NULL"
                   " AND (SELECT count(*) FROM job_inputs WHERE job = ?1 AND role != '" ROLE_CURRENT
                   "') < ?2 RETURNING 1",
                   id, db_int(PRIORS_MOST)))
        return false;
    db_run(tx, "UPDATE job_inputs SET wait_until = NULL WHERE job = ?", id);
    db_run(tx, "UPDATE jobs SET state = 'waiting' WHERE id = ?", id);
    spool_event(tx, claim->study, "prior", "looking for another prior, because %s", findings->comparison->reason);
    return true;
}

bool jobs_record(Transaction *tx, const Claim *claim, Findings *findings, const char *fingerprint)
{
    if (repeats_refusal(tx, claim, findings, fingerprint)) {
        jobs_merge(tx, claim);
        return false;
    }
    if (wants_another_prior(tx, claim, findings))
        return false;
    const DbValue id = db_int(claim->id);
    const bool published = standing_enter(tx, claim, findings);
    db_run(tx, "DELETE FROM archived_studies WHERE job = ?", id);

    AUTO(json_t) document = findings_to_json(findings);
    AUTO_FREE char *text = json_dumps(document, JSON_COMPACT);
    AUTO_FREE char *headline = findings_headline(findings);
    db_run(tx, "INSERT OR REPLACE INTO findings VALUES (?, ?)", id, db_text(text));
    db_run(tx,
           "UPDATE jobs SET state = iif(published, state, 'done'), fingerprint = ?,"
           " status = ?, reason = ?, findings_uid = ?, headline = ?, backend = ?, chest_scan = ? WHERE id = ?",
           db_text(fingerprint), db_text(findings_status_name(findings->status)), db_text(findings->reason),
           db_text(findings->uid), db_text(headline), db_text(findings->backend), db_int(findings->chest_scan), id);
    if (findings->derived)
        derivations_record(tx, claim->id, findings->derived);
    studies_reopen(tx, claim->study);
    spool_event(tx, claim->study, findings_status_name(findings->status), "series %s, %s%s%s%s: %s", claim->series_uid,
                claim->analysis, findings->backend ? " on " : "", findings->backend ? findings->backend : "",
                claim->silent ? ", as a prior" : "", headline);
    const Comparison *comparison = published ? findings->comparison : NULL;
    if (comparison && comparison->compared)
        spool_event(tx, claim->study, "prior", "compared with study %s", comparison->prior_study_uid);
    else if (comparison && comparison->reason)
        spool_event(tx, claim->study, "prior", "no prior was compared, because %s", comparison->reason);
    return published;
}

void jobs_finish(Transaction *tx, const Claim *claim)
{
    db_run(tx, "UPDATE jobs SET state = 'done', folder = ? WHERE id = ?", db_text(claim->folder), db_int(claim->id));
}

void jobs_put_back(Transaction *tx, const Claim *claim, const char *message, double until)
{
    db_run(tx,
           "UPDATE jobs SET state = iif(state = 'running', 'queued', state), error = ?, not_before = ? WHERE id = ?",
           db_text(message), db_real(until), db_int(claim->id));
}

void jobs_postpone(Transaction *tx, const Claim *claim, const char *message, double until)
{
    jobs_put_back(tx, claim, message, until);
    db_run(tx, "UPDATE jobs SET tries = tries + 1 WHERE id = ?", db_int(claim->id));
}

void jobs_requeue(Transaction *tx)
{
    db_run(tx, "UPDATE jobs SET state = 'queued', not_before = 0 WHERE state != 'done' AND state != 'waiting'");
}
