#include "scp/node/priors/errands.h"

#include "scp/dicom/uid.h"
#include "scp/node/priors/archive.h"
#include "scp/node/priors/search.h"
#include "scp/node/routes.h"
#include "scp/node/store/audit.h"
#include "scp/node/store/catalogue.h"
#include "scp/node/store/studies.h"

// So that an archive that is silent costs a queue of studies one wait, and not one each.
enum { RETRIES_PER_PAUSE = 60 };

typedef struct {
    const Site *site;
    json_t *pauses; // By the name of an archive, until when it is left alone.
} Asker;

// The oldest job with an errand of that kind, or NULL. The caller owns it.
static bool find_errand(const Site *site, bool asking, json_t **job, Error *error)
{
    AUTO(Transaction) tx = db_begin(site->spool->db, DB_READ);
    *job = json_incref(
        db_row(tx,
               "SELECT j.id, j.study, s.uid, c.patient_id, analysis, texts, errand,"
               " (SELECT min(archive) FROM archived_studies WHERE job = j.id AND uid = errand AND NOT tried) AS archive"
               " FROM job_inputs i CROSS JOIN jobs j ON j.id = i.job JOIN studies s ON s.id = j.study"
               " JOIN catalogue c ON c.series = j.series"
               " WHERE errand IS NOT NULL AND (errand = '" ERRAND_ASK "') = ? ORDER BY silent DESC, j.id LIMIT 1",
               db_int(asking)));
    return db_commit(tx, error);
}

static json_t *ask_archive(const Asker *asker, const Peer *archive, const json_t *job, const char *patient_id,
                           Error *error)
{
    const double began = spool_now();
    if (began < row_real(asker->pauses, archive->name)) {
        error_set(error, ERROR_SYSTEM, "it was silent a moment ago");
        return NULL;
    }
    json_t *studies = archive_list_studies(asker->site, archive, patient_id, error);
    if (!studies && spool_now() - began >= asker->site->config->priors.answer_seconds / 2)
        json_object_set_new(asker->pauses, archive->name,
                            json_real(spool_now() + RETRIES_PER_PAUSE * site_retry_seconds(asker->site, 1)));
    if (studies)
        audit(asker->site->spool, "asked", &(Party){.title = archive->ae_title, .host = archive->host},
              json_pack("{ss sI}", "study", row_text(job, "uid"), "matches", (json_int_t)json_array_size(studies)));
    return studies;
}

// Many archives leave the issuer out of their answers. The objects themselves are checked when they come.
static bool may_be_prior(const json_t *job, Patient patient, const json_t *study)
{
    Patient listed = patient_of_texts(study);
    if (!*listed.issuer)
        listed.issuer = patient.issuer;
    const char *modalities = catalogue_text(study, "ModalitiesInStudy");
    return patients_match(patient, listed) && uid_is_usable(catalogue_text(study, "StudyInstanceUID"))
           && (!*modalities || g_regex_match_simple("\\bCT\\b", modalities, 0, 0))
           && !describes_other_region(row_text(job, "analysis"), study);
}

static void record_studies(Transaction *tx, const json_t *job, Patient patient, const char *archive, json_t *studies)
{
    foreach (study, studies)
        if (may_be_prior(job, patient, study))
            db_run(tx,
                   "INSERT OR IGNORE INTO archived_studies (job, uid, archive, moment)"
                   " SELECT ?1, ?2, ?3, replace(?4, '.', '') || replace(?5, ':', '')"
                   " WHERE length(replace(?4, '.', '')) = 8",
                   db_int(row_int(job, "id")), db_text(catalogue_text(study, "StudyInstanceUID")), db_text(archive),
                   db_text(catalogue_text(study, "StudyDate")), db_text(catalogue_text(study, "StudyTime")));
}

// What the result is to say if no prior turns up, or NULL if the answers leave no doubt.
static const char *word_problem(bool answered, bool failed)
{
    if (failed)
        return answered ? "none was found, but not every archive could be asked" : "the archive could not be asked";
    return answered ? NULL : "the node holds none, and no archive takes its queries";
}

// Each answer has the name of its `archive`, and either `studies` or a `fault` and whether it is `lasting`.
static void record_answers(Transaction *tx, const json_t *job, Patient patient, json_t *answers)
{
    bool answered = false, failed = false;
    foreach (answer, answers) {
        record_studies(tx, job, patient, row_text(answer, "archive"), json_object_get(answer, "studies"));
        answered |= !row_text(answer, "fault");
        failed |= row_text(answer, "fault") && !row_int(answer, "lasting");
        if (row_text(answer, "fault"))
            spool_event(tx, row_int(job, "study"), "prior", "cannot ask %s for priors: %s", row_text(answer, "archive"),
                        row_text(answer, "fault"));
    }
    db_run(tx, "UPDATE job_inputs SET asked = 1, problem = ? WHERE job = ? AND role = '" ROLE_PRIOR "'",
           db_text(json_array_size(answers) > 0 ? word_problem(answered, failed) : NO_ARCHIVE_ASKED),
           db_int(row_int(job, "id")));
}

// A destination learns nothing of a patient whose results the rules keep from it. The list borrows the peers.
static GPtrArray *choose_archives(const Site *site, const json_t *job, Error *error)
{
    const Config *config = site->config;
    AUTO(Transaction) tx = db_begin(site->spool->db, DB_READ);
    const Ruling ruling = routes_ruling(tx, site->spool, config, row_int(job, "id"));
    if (!db_commit(tx, error))
        return NULL;
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = 0; i < config->priors.archives->len; i++) {
        Peer *archive = config->priors.archives->pdata[i];
        if (!g_ptr_array_find(config->destinations, archive, NULL) || ruling_sends_to(&ruling, archive->name))
            g_ptr_array_add(chosen, archive);
    }
    return chosen;
}

static bool ask_next(void *context, G_GNUC_UNUSED double *rest_seconds, Error *error)
{
    const Asker *asker = context;
    const Site *site = asker->site;
    AUTO(json_t) job = NULL;
    if (!find_errand(site, true, &job, error) || !job)
        return !error->kind;
    AUTO(json_t) texts = row_json(job, "texts");
    const Patient patient = patient_of_texts(texts);
    AUTO(json_t) answers = json_array();
    AUTO(GPtrArray) archives = choose_archives(site, job, error);
    if (!archives)
        return false;
    for (guint i = 0; i < archives->len; i++) {
        const Peer *archive = archives->pdata[i];
        Error fault = {0};
        json_t *studies = ask_archive(asker, archive, job, patient.id, &fault);
        AUTO_FREE char *message = studies ? NULL : g_utf8_make_valid(fault.message, -1);
        json_array_append_new(answers, json_pack("{ss so* ss* si}", "archive", archive->name, "studies", studies,
                                                 "fault", message, "lasting", fault.kind == ERROR_USAGE));
    }
    if (bell_draining(site->bell))
        return true;
    AUTO(Transaction) tx = db_begin(site->spool->db, DB_WRITE);
    // Meanwhile the job may have begun, or given way to another.
    if (db_row(tx, "SELECT 1 FROM job_inputs WHERE job = ? AND errand = '" ERRAND_ASK "'", db_int(row_int(job, "id"))))
        record_answers(tx, job, patient, answers);
    priors_review(tx, site, row_int(job, "id"));
    return site_commit(site, tx, error);
}

void *errands_ask(void *context)
{
    const Site *site = context;
    AUTO(json_t) pauses = json_object();
    bell_repeat(site->bell, ask_next, &(Asker){site, pauses});
    return NULL;
}

// Rows with the uid of each series to fetch. One that the node has findings of is all that it needs. One that a source
// has sent is left as it is, since more of it would cause a result.
static json_t *choose_series(const Site *site, const json_t *job, const json_t *listed, Error *error)
{
    AUTO_FREE char *list = json_dumps(listed, JSON_COMPACT);
    AUTO(Transaction) tx = db_begin(site->spool->db, DB_READ);
    json_t *series =
        db_run(tx,
               "WITH listed AS (SELECT DISTINCT l.uid, EXISTS (SELECT 1 FROM jobs j JOIN findings f ON f.job = j.id"
               "   WHERE series = s.id AND analysis = ? AND status = 'analysed'"
               "   AND NOT " IS_REPLACED ") AS known"
               "  FROM (SELECT value ->> 'SeriesInstanceUID' AS uid FROM json_each(?)"
               "   WHERE ifnull(value ->> 'Modality', 'CT') = 'CT') l"
               "  LEFT JOIN series s ON s.uid = l.uid AND study = ?"
               "  WHERE l.uid NOT GLOB '*[^0-9.]*'"
               "  AND NOT EXISTS (SELECT 1 FROM instances WHERE series = s.id AND origin = 'sent'))"
               " SELECT uid FROM listed WHERE known = (SELECT max(known) FROM listed)",
               db_text(row_text(job, "analysis")), db_text(list),
               db_int(studies_identify(tx, row_text(job, "errand"), row_text(job, "patient_id"))));
    return db_commit(tx, error) ? json_incref(series) : NULL;
}

// Adds the rows of the series that have come whole to `fetched`. What goes wrong is put into `fault`.
static void fetch_study(const Site *site, const json_t *job, json_t *fetched, Error *fault)
{
    const char *study_uid = row_text(job, "errand");
    const Peer *archive = config_archive(site->config, row_text(job, "archive"));
    if (!archive) {
        error_set(fault, ERROR_USAGE, "it is no longer configured");
        return;
    }
    AUTO(json_t) listed = archive_list_series(site, archive, study_uid, fault);
    AUTO(json_t) chosen = listed ? choose_series(site, job, listed, fault) : NULL;
    foreach (series, chosen) {
        Error cause = {0};
        if (archive_fetch_series(site, archive, row_text(job, "patient_id"), study_uid, row_text(series, "uid"),
                                 &cause))
            json_array_append(fetched, series);
        else
            *fault = cause;
    }
}

static void record_fetch(Transaction *tx, const Site *site, const json_t *job, json_t *fetched, const Error *fault)
{
    const char *uid = row_text(job, "errand"), *archive = row_text(job, "archive");
    foreach (series, fetched)
        studies_complete_fetch(tx, studies_identify(tx, uid, row_text(job, "patient_id")), row_text(series, "uid"));
    if (fault->kind)
        spool_event(tx, row_int(job, "study"), "prior", "cannot fetch study %s from %s: %s", uid, archive,
                    fault->message);
    else if (json_array_size(fetched) > 0)
        spool_event(tx, row_int(job, "study"), "prior", "fetched study %s from %s", uid, archive);
    foreach (wanting,
             db_run(tx,
                    "UPDATE job_inputs SET errand = NULL, problem = iif(problem = ?, problem, ifnull(?, problem))"
                    " WHERE errand = ? RETURNING job",
                    db_text(SENT_ANOTHER_PATIENT),
                    db_text(fault->kind ? "the archive did not send the earlier study" : NULL), db_text(uid))) {
        db_run(tx, "UPDATE archived_studies SET tried = 1 WHERE job = ? AND uid = ? AND archive = ?",
               db_int(row_int(wanting, "job")), db_text(uid), db_text(archive));
        priors_review(tx, site, row_int(wanting, "job"));
    }
}

static bool fetch_next(void *context, G_GNUC_UNUSED double *rest_seconds, Error *error)
{
    const Site *site = context;
    AUTO(json_t) job = NULL;
    if (!find_errand(site, false, &job, error) || !job)
        return !error->kind;
    AUTO(json_t) fetched = json_array();
    Error fault = {0};
    fetch_study(site, job, fetched, &fault);
    if (bell_draining(site->bell))
        return true;
    AUTO(Transaction) tx = db_begin(site->spool->db, DB_DURABLE);
    record_fetch(tx, site, job, fetched, &fault);
    return site_commit(site, tx, error);
}

void *errands_fetch(void *context)
{
    Site *site = context;
    bell_repeat(site->bell, fetch_next, site);
    return NULL;
}
