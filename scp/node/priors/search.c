#include "scp/node/priors/search.h"

#include "scp/node/store/catalogue.h"
#include "scp/node/store/jobs.h"
#include "scp/node/store/studies.h"
#include "scp/pipelines/follow_up.h"
#include "scp/pipelines/hints.h"

// A job that has broken down so often goes without its prior, which may be the cause.
enum { TRIES_WITH_PRIOR = 2, DATE_DIGITS = 8 };
#define BROKE_DOWN "the analysis broke down with it"

Patient patient_of_texts(const json_t *texts)
{
    return (Patient){catalogue_text(texts, "PatientID"), catalogue_text(texts, "IssuerOfPatientID"),
                     catalogue_text(texts, "PatientBirthDate")};
}

bool describes_other_region(const char *analysis_name, const json_t *texts)
{
    const Analysis *analysis = analysis_find(analysis_name, &(Error){0});
    const Instance words = {.series_description = (char *)catalogue_text(texts, "SeriesDescription"),
                            .study_description = (char *)catalogue_text(texts, "StudyDescription"),
                            .protocol = (char *)catalogue_text(texts, "ProtocolName"),
                            .body_part = (char *)catalogue_text(texts, "BodyPartExamined")};
    const RegionHint own = hint_of_series(&analysis->region, &words), shared = hint_of_study(&analysis->region, &words);
    return own != HINT_REGION && shared != HINT_REGION && (own == HINT_ELSEWHERE || shared == HINT_ELSEWHERE);
}

// Findings outlast their images, and serve again once the same series has been fetched.
json_t *priors_usable(Transaction *tx, int64_t study, const char *analysis)
{
    return db_run(
        tx,
        "SELECT j.series, j.id AS job, c.texts, c.study_date, iif(held, j.revision, s.revision) AS revision,"
        " document ->> '$.lung.lungs_ml' AS lungs_ml, document ->> '$.lung.cuts' AS cuts FROM"
        " (SELECT *, EXISTS (SELECT 1 FROM instances WHERE series = j.series AND id <= j.revision) AS held"
        "  FROM jobs j WHERE study = ? AND analysis = ? AND status = 'analysed') j"
        " JOIN series s ON s.id = j.series JOIN catalogue c ON c.series = s.id JOIN findings f ON f.job = j.id"
        " WHERE (held OR origin = 'fetched') AND corrected_by IS NULL"
        " AND NOT " IS_REPLACED " ORDER BY published DESC, j.id DESC",
        db_int(study), db_text(analysis));
}

// One look at a search, and what comes of it.
typedef struct {
    Transaction *tx;
    const Site *site;
    const json_t *job; // With its input, and its series' row of the catalogue.
    const json_t *texts;
    double overdue_seconds;

    bool waits;
    bool unusable; // There is an earlier CT that could not be analysed.
    const char *errand, *problem;
    const json_t *prior; // From priors_usable.
} Review;

// The latest first. Studies of the same day do not count: a repeated scan would hide the one of last year.
static json_t *list_earlier_studies(const Review *review)
{
    Transaction *tx = review->tx;
    const DbValue patient = db_text(row_text(review->job, "patient_id"));
    foreach (study, db_run(tx, "SELECT id FROM studies WHERE +patient_id = ? AND state != 'settled'", patient))
        catalogue_update(tx, review->site->spool, row_int(study, "id"));
    json_t *studies =
        db_run(tx,
               "SELECT uid, max(untried) AS untried FROM"
               " (SELECT uid, study_date || replace(ifnull(texts ->> 'StudyTime', ''), ':', '') AS moment, 0 AS untried"
               "   FROM catalogue c JOIN studies s ON s.id = c.study"
               "   WHERE c.patient_id = ?1 AND length(study_date) = 8 AND +study_date < ?2"
               "  UNION ALL SELECT uid, moment, NOT tried FROM archived_studies WHERE job = ?3 AND moment < ?2)"
               " WHERE uid != (SELECT uid FROM studies WHERE id = ?4) GROUP BY uid ORDER BY max(moment) DESC, uid",
               patient, db_text(row_text(review->job, "study_date")), db_int(row_int(review->job, "id")),
               db_int(row_int(review->job, "study")));
    foreach (study, studies) {
        const int64_t id = studies_identify(tx, row_text(study, "uid"), patient.text);
        json_object_update(study, db_row(tx, "SELECT id, state FROM studies WHERE id = ?", db_int(id)));
    }
    return studies;
}

static bool has_failed_as_prior(const Review *review, const json_t *study)
{
    return db_row(review->tx,
                  "SELECT 1 FROM job_inputs JOIN series s ON s.id = series"
                  " WHERE job = ? AND role = '" ROLE_FAILED_PRIOR "' AND study = ?",
                  db_int(row_int(review->job, "id")), db_int(row_int(study, "id")));
}

// A job only ever waits for one of an earlier date, so no two can wait for each other.
static bool is_in_progress(const Review *review, const json_t *study)
{
    if (g_strcmp0(row_text(study, "state"), "receiving") == 0)
        return review->overdue_seconds < review->site->config->node.quiet_seconds;
    return g_strcmp0(row_text(study, "state"), "undecided") == 0
           || db_row(review->tx,
                     "SELECT 1 FROM jobs j JOIN catalogue c ON c.series = j.series WHERE j.study = ? AND analysis = ?"
                     " AND status IS NULL AND skip_reason IS NULL AND +study_date < ?",
                     db_int(row_int(study, "id")), db_text(row_text(review->job, "analysis")),
                     db_text(row_text(review->job, "study_date")));
}

// The first of the rows, each with a series' texts and study_date, that is an earlier CT of this patient's chest.
static const json_t *find_earlier_chest(const Review *review, json_t *rows)
{
    foreach (row, rows) {
        AUTO(json_t) texts = row_json(row, "texts");
        if (patients_match(patient_of_texts(review->texts), patient_of_texts(texts))
            && !describes_other_region(row_text(review->job, "analysis"), texts)
            && strcmp(row_text(row, "study_date"), row_text(review->job, "study_date")) < 0)
            return row;
    }
    return NULL;
}

// The series that the analysis has failed on or passed over, unless pixels have shown another part of the body.
static json_t *list_unusable(const Review *review, const json_t *study)
{
    return db_run(review->tx,
                  "SELECT texts, study_date FROM catalogue c JOIN reasons USING (series)"
                  " WHERE study = ?1 AND analysis = ?2 AND NOT EXISTS (SELECT 1 FROM jobs WHERE study = ?1"
                  "  AND analysis = ?2 AND skip_reason IS NULL AND status != 'failed')",
                  db_int(row_int(study, "id")), db_text(row_text(review->job, "analysis")));
}

static Coverage coverage_of(const json_t *prior)
{
    return (Coverage){row_real(prior, "lungs_ml"), row_int(prior, "cuts") != 0};
}

// Takes the study as the prior if it is the best so far. Returns whether no older one need be looked at.
static bool consider(Review *review, const json_t *prior)
{
    if (!review->prior || coverage_is_fuller(coverage_of(prior), coverage_of(review->prior)))
        review->prior = prior;
    return !coverage_is_partial(coverage_of(prior));
}

// Not if its pixels have shown another part of the body, or it has been fetched already.
static bool is_worth_fetching(const Review *review, const json_t *study)
{
    const json_t *known = db_row(review->tx,
                                 "SELECT max(status = 'skipped') AND NOT max(status = 'analysed') OR EXISTS"
                                 "  (SELECT 1 FROM series s JOIN instances i ON i.series = s.id"
                                 "   WHERE study = ?1 AND origin = 'fetched') AS useless"
                                 " FROM jobs WHERE study = ?1 AND analysis = ?2 AND skip_reason IS NULL",
                                 db_int(row_int(study, "id")), db_text(row_text(review->job, "analysis")));
    return row_int(study, "untried") && !row_int(known, "useless");
}

// Past the deadline the errand stays, since it may yet be done before a worker is free. Returns whether the job waits.
static bool send_on_errand(Review *review, const char *errand)
{
    if (!review->errand)
        review->errand = errand;
    review->problem = "the archive did not answer in time";
    review->waits = review->overdue_seconds < 0;
    return review->waits;
}

static void look_for_prior(Review *review)
{
    if (!row_int(review->job, "asked") && send_on_errand(review, ERRAND_ASK))
        return;
    foreach (study, list_earlier_studies(review)) {
        if (has_failed_as_prior(review, study))
            continue;
        // A fetch that is under way is receiving too, and must keep its errand.
        const bool fetching =
            g_strcmp0(row_text(study, "uid"), row_text(review->job, "errand")) == 0 && row_int(study, "untried");
        review->waits = !fetching && is_in_progress(review, study);
        if (review->waits)
            return;
        const json_t *usable = find_earlier_chest(
            review, priors_usable(review->tx, row_int(study, "id"), row_text(review->job, "analysis")));
        if (usable ? consider(review, usable)
                   : is_worth_fetching(review, study) && send_on_errand(review, row_text(study, "uid")))
            return;
        review->unusable |= find_earlier_chest(review, list_unusable(review, study)) != NULL;
    }
}

// Why the job has no prior, or NULL if it has one or waits.
static const char *conclude(Review *review)
{
    if (!*patient_of_texts(review->texts).id)
        return "the study has no patient ID";
    if (strlen(row_text(review->job, "study_date")) != DATE_DIGITS)
        return "the study has no date";
    const bool breaks_down = row_int(review->job, "tries") >= TRIES_WITH_PRIOR;
    if (breaks_down
        && db_row(review->tx, "DELETE FROM job_inputs WHERE job = ? AND role = '" ROLE_FAILED_PRIOR "' RETURNING 1",
                  db_int(row_int(review->job, "id"))))
        return BROKE_DOWN;
    look_for_prior(review);
    if (review->waits) {
        review->prior = NULL;
        return NULL;
    }
    if (review->prior && breaks_down) {
        review->prior = NULL;
        return BROKE_DOWN;
    }
    if (review->prior)
        return NULL;
    if (review->unusable)
        return "the patient's earlier CT could not be analysed";
    return review->problem ? review->problem : "no earlier chest CT of the patient was found";
}

static const json_t *load_search(Transaction *tx, int64_t job)
{
    return db_row(
        tx,
        "SELECT j.id, j.study, analysis, state, tries, asked, problem, errand, wait_until,"
        " patient_id, study_date, texts FROM jobs j JOIN job_inputs i ON i.job = j.id AND role = '" ROLE_PRIOR "'"
        " LEFT JOIN catalogue c ON c.series = j.series WHERE j.id = ? AND status IS NULL AND state != 'running'",
        db_int(job));
}

static bool review_job(Transaction *tx, const Site *site, int64_t id, bool *changed)
{
    const json_t *job = load_search(tx, id);
    if (!job)
        return false;
    AUTO(json_t) texts = row_json(job, "texts");
    Review review = {
        tx, site, job, texts, spool_now() - row_real(job, "wait_until"), .problem = row_text(job, "problem")};
    const char *reason = conclude(&review);
    const char *state = review.waits ? "waiting" : "queued";
    db_run(tx,
           "UPDATE job_inputs SET (series, revision, findings, reason, errand)"
           " = (nullif(?1, 0), ?2, nullif(?3, 0), ?4, ?5)"
           " WHERE job = ?6 AND role = '" ROLE_PRIOR "'"
           " AND (ifnull(series, 0), revision, ifnull(findings, 0), reason, errand) IS NOT (?1, ?2, ?3, ?4, ?5)",
           db_int(row_int(review.prior, "series")), db_int(row_int(review.prior, "revision")),
           db_int(row_int(review.prior, "job")), db_text(reason), db_text(review.errand), db_int(id));
    db_run(tx, "UPDATE jobs SET state = ?1 WHERE id = ?2 AND state != ?1", db_text(state), db_int(id));
    *changed |= !g_str_equal(state, row_text(job, "state")) || g_strcmp0(review.errand, row_text(job, "errand")) != 0;
    return review.waits;
}

bool priors_review(Transaction *tx, const Site *site, int64_t job)
{
    return review_job(tx, site, job, &(bool){false});
}

bool priors_review_waiting(Transaction *tx, const Site *site, double *rest_seconds)
{
    bool changed = false;
    // A job whose prior has failed begins to wait anew.
    db_run(tx,
           "UPDATE job_inputs SET wait_until = ? WHERE role = '" ROLE_PRIOR "' AND wait_until IS NULL"
           " AND job IN (SELECT id FROM jobs WHERE state != 'done' AND state = 'waiting')",
           db_real(spool_now() + site->config->priors.wait_seconds));
    foreach (job,
             db_run(tx, "SELECT id, wait_until FROM jobs CROSS JOIN job_inputs ON job = id AND role = '" ROLE_PRIOR "'"
                        " WHERE state != 'done' AND state = 'waiting'")) {
        const double left_seconds = row_real(job, "wait_until") - spool_now();
        const double next_seconds = left_seconds > 0 ? left_seconds : left_seconds + site->config->node.quiet_seconds;
        if (review_job(tx, site, row_int(job, "id"), &changed) && next_seconds > 0)
            *rest_seconds = fmin(*rest_seconds, next_seconds);
    }
    return changed;
}

// A fetched prior needs one of its own only to carry on the numbers that the node has given before. It takes over the
// list and the deadline of the jobs that want it.
static void inherit_search(Transaction *tx, int64_t job, const char *study_uid)
{
    db_run(
        tx,
        "INSERT OR IGNORE INTO archived_studies SELECT ?1, a.uid, archive, moment, tried FROM archived_studies a"
        " WHERE job IN (SELECT job FROM archived_studies WHERE uid = ?2) AND EXISTS"
        "  (SELECT 1 FROM studies s JOIN jobs j ON j.study = s.id JOIN findings f ON f.job = j.id WHERE s.uid = a.uid)",
        db_int(job), db_text(study_uid));
    db_run(tx,
           "UPDATE job_inputs SET wait_until = ifnull((SELECT min(wait_until) FROM archived_studies JOIN job_inputs"
           " USING (job) WHERE uid = ?2), 0) WHERE job = ?1 AND role = '" ROLE_PRIOR "'",
           db_int(job), db_text(study_uid));
}

// Why no archive is to be asked, or NULL.
static const char *refuse_asking(const Site *site, const json_t *job, const json_t *texts)
{
    const PriorSettings *settings = &site->config->priors;
    if (row_int(job, "silent"))
        return "it was first analysed as the prior of a later study";
    if (settings->archives->len == 0 || settings->wait_seconds == 0)
        return NO_ARCHIVE_ASKED;
    // DICOM has no way to make these stand for themselves.
    if (strpbrk(patient_of_texts(texts).id, "*?\\"))
        return "the patient ID has a sign that an archive would take for a wildcard or a list";
    if (describes_other_region(row_text(job, "analysis"), texts))
        return "the study is not described as a chest CT, so no archive was asked";
    return NULL;
}

void priors_seek(Transaction *tx, const Site *site, int64_t id)
{
    const json_t *job = db_row(tx,
                               "SELECT analysis, silent, texts, s.uid FROM jobs j JOIN studies s ON s.id = j.study"
                               " LEFT JOIN catalogue c ON c.series = j.series WHERE j.id = ? AND skip_reason IS NULL",
                               db_int(id));
    const PriorSettings *settings = &site->config->priors;
    if (!job || !settings->compare || !analysis_find(row_text(job, "analysis"), &(Error){0})->compares)
        return;
    AUTO(json_t) texts = row_json(job, "texts");
    db_run(tx, "INSERT INTO job_inputs (job, role, wait_until, asked, problem) VALUES (?1, ?2, ?3, ?4 IS NOT NULL, ?4)",
           db_int(id), db_text(ROLE_PRIOR), db_real(spool_now() + settings->wait_seconds),
           db_text(refuse_asking(site, job, texts)));
    if (row_int(job, "silent"))
        inherit_search(tx, id, row_text(job, "uid"));
    priors_review(tx, site, id);
}

void priors_resume(Transaction *tx, const Config *config)
{
    db_run(tx,
           "UPDATE job_inputs SET wait_until = ? WHERE role = '" ROLE_PRIOR "'"
           " AND job IN (SELECT id FROM jobs WHERE state != 'done' AND status IS NULL)",
           db_real(spool_now() + config->priors.wait_seconds));
}

bool priors_are_wanted(const Spool *spool, const char *study_uid)
{
    AUTO(Transaction) tx = db_begin(spool->db, DB_READ);
    return db_row(tx,
                  "SELECT 1 FROM job_inputs WHERE errand IS NOT NULL AND errand != '" ERRAND_ASK
                  "' AND errand = ifnull(?, errand)",
                  db_text(study_uid));
}

bool priors_check_object(const Spool *spool, const Dataset *object, Error *error)
{
    AUTO(json_t) texts = json_object();
    catalogue_describe(object, LEVEL_PATIENT, LEVEL_STUDY, texts, NULL);
    const DbValue study = db_text(catalogue_text(texts, "StudyInstanceUID"));
    AUTO(Transaction) tx = db_begin(spool->db, DB_WRITE);
    json_t *wanting = db_run(tx,
                             "SELECT texts FROM job_inputs i JOIN jobs j ON j.id = i.job"
                             " JOIN catalogue c ON c.series = j.series WHERE errand = ? AND errand != '" ERRAND_ASK "'",
                             study);
    foreach (job, wanting) {
        AUTO(json_t) wanted = row_json(job, "texts");
        if (patients_match(patient_of_texts(wanted), patient_of_texts(texts)))
            return true;
    }
    db_run(tx, "UPDATE job_inputs SET problem = ? WHERE errand = ?", db_text(SENT_ANOTHER_PATIENT), study);
    return db_commit(tx, error)
           && FAIL(error, ERROR_INPUT, "it is not of %s",
                   json_array_size(wanting) ? "the patient whose prior is wanted"
                                            : "a study that is wanted as a prior");
}
