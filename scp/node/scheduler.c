// A decision follows from the database alone, so making it again changes nothing. It is made whenever a study has
// become quiet, and whenever one of its jobs has its findings.
#include "scp/node/scheduler.h"

#include "scp/node/priors/search.h"
#include "scp/node/routes.h"
#include "scp/node/store/catalogue.h"
#include "scp/node/store/corrections.h"
#include "scp/node/store/jobs.h"
#include "scp/node/store/standing.h"
#include "scp/node/store/studies.h"
#include "scp/pipelines/analysis.h"
#include "scp/pipelines/choice.h"

// A series of the study that has images.
typedef struct {
    const json_t *row;
    GPtrArray *instances;
    Facts *facts;
} Member;

// One analysis of one study: of the series that were sent, or else of those that were fetched as a prior.
typedef struct {
    Transaction *tx;
    const Site *site;
    bool fetched;
    bool guess; // See policy_may_guess.
    int64_t study;
    const char *analysis;
    json_t *rows; // Of the series that concern it, each with what a job has shown about these very images.
    StudySeries *series;
    char **reasons;
    size_t count;
} Decision;

static void decision_destroy(Decision *decision)
{
    for (size_t i = 0; i < decision->count; i++)
        g_free(decision->reasons[i]);
    json_decref(decision->rows);
    g_free(decision->series);
    g_free(decision->reasons);
    g_free(decision);
}
DEFINE_AUTO(Decision, decision_destroy)

static bool has_status(const json_t *job, FindingsStatus status)
{
    return g_strcmp0(row_text(job, "status"), findings_status_name(status)) == 0;
}

static void member_clear(void *item)
{
    Member *member = item;
    g_ptr_array_unref(member->instances);
    g_clear_pointer(&member->facts, facts_destroy);
}

// Rows with the id, uid and revision of each series that the analyses may take. One that the node has made counts only
// if it was fed to them, and only as it was then. So nothing follows when the PACS sends it back.
static json_t *list_series(Transaction *tx, int64_t study)
{
    return db_run(
        tx,
        "WITH s AS (SELECT id, uid, origin, coalesce("
        "  (SELECT iif(id IN (SELECT id FROM standing_jobs WHERE study = ?1), coalesce(fed_revision, 0), 0) FROM jobs"
        "   WHERE study IN " NAMESAKES " AND derived_uid = series.uid), revision) AS revision"
        "  FROM series WHERE study = ?1 AND origin != 'fetching' AND corrected_by IS NULL)"
        " SELECT id, uid, revision, origin = 'fetched' AS fetched,"
        // When it first came with its present patient ID; see StudySeries.
        "  (SELECT min(id) FROM instances WHERE series = s.id AND json_extract(header, '$.patient_id') ="
        "   (SELECT json_extract(header, '$.patient_id') FROM instances WHERE id = s.revision)) AS arrival"
        " FROM s WHERE EXISTS (SELECT 1 FROM instances WHERE series = s.id AND id <= s.revision) ORDER BY uid",
        db_int(study));
}

static GArray *members_load(Transaction *tx, const Site *site, const Config *config, int64_t study)
{
    GArray *members = g_array_new(FALSE, FALSE, sizeof(Member));
    g_array_set_clear_func(members, member_clear);
    foreach (row, list_series(tx, study)) {
        const int64_t id = row_int(row, "id"), revision = row_int(row, "revision");
        const Member member = {row, studies_headers(tx, site->spool, id, revision),
                               routes_facts(tx, site->spool, config, id, revision)};
        g_array_append_val(members, member);
    }
    return members;
}

// The member's row, with what the last job has shown if it had these very images.
static json_t *row_with_job(const Decision *decision, const Member *member)
{
    json_t *row = json_deep_copy(member->row);
    json_object_set_new(row, "instances", json_integer(member->instances->len));
    json_object_update(
        row,
        db_row(decision->tx,
               "SELECT id AS job, status, reason, " IS_REPLACED " AS replaced FROM jobs j"
               " WHERE revision = ? AND NOT rerun AND NOT unfinished AND id ="
               "  (SELECT max(id) FROM jobs WHERE series = ? AND analysis = ? AND skip_reason IS NULL AND silent = ?)",
               db_int(row_int(row, "revision")), db_int(row_int(row, "id")), db_text(decision->analysis),
               db_int(decision->fetched)));
    return row;
}

// Rules are not asked about priors.
static Decision *decision_create(Decision frame, const Config *config, const Member *members, size_t count)
{
    Decision *decision = g_memdup2(&frame, sizeof frame);
    decision->rows = json_array();
    decision->series = g_new0(StudySeries, count);
    decision->reasons = g_new0(char *, count);
    const Policy policy = {frame.fetched ? NULL : config->rules, &config->job, NULL};
    for (const Member *member = members; member < members + count; member++) {
        if ((bool)row_int(member->row, "fetched") != frame.fetched
            || !(frame.guess ? policy_may_guess(&policy, frame.analysis, member->instances)
                             : policy_concerns(&policy, frame.analysis, member->instances, member->facts)))
            continue;
        json_t *row = row_with_job(decision, member);
        json_array_append_new(decision->rows, row);
        decision->series[decision->count++] =
            (StudySeries){.series_uid = row_text(row, "uid"),
                          .instances = member->instances,
                          .arrival = row_int(row, "arrival"),
                          .wrong_content = has_status(row, STATUS_SKIPPED),
                          .failed = has_status(row, STATUS_FAILED),
                          .guess = frame.guess,
                          .ruling = rules_apply(policy.rules, member->facts, frame.analysis, policy.settings)};
    }
    return decision;
}

static void want_job(const Decision *decision, int index, const char *skip_reason)
{
    const json_t *row = json_array_get(decision->rows, index);
    const JobRequest request = {.study = decision->study,
                                .series = row_int(row, "id"),
                                .revision = row_int(row, "revision"),
                                .instances = row_int(row, "instances"),
                                .analysis = decision->analysis,
                                .skip_reason = skip_reason,
                                .silent = decision->fetched,
                                .guess = decision->guess};
    const int64_t job = jobs_request(decision->tx, &request);
    if (!job)
        return;
    spool_event(decision->tx, decision->study, "queued", "queued series %s for %s", row_text(row, "uid"),
                decision->analysis);
    priors_seek(decision->tx, decision->site, job);
}

// Once the images behind a result are deleted, other series can no longer be compared with them. A few key images, or
// the thick series sent again, must not replace that result.
static bool is_outdone_by_deleted_series(const Decision *decision, const json_t *row)
{
    return db_row(decision->tx,
                  "SELECT 1 FROM standing_jobs j WHERE study = ? AND analysis = ? AND status = 'analysed'"
                  " AND NOT EXISTS (SELECT 1 FROM instances WHERE series = j.series AND id <= j.revision)"
                  " AND (SELECT corrected_by FROM series WHERE id = j.series) IS NULL"
                  " AND j.instances + (j.series != ?) > ?",
                  db_int(decision->study), db_text(decision->analysis), db_int(row_int(row, "id")),
                  db_int(row_int(row, "instances")));
}

static void take_series(const Decision *decision, int index)
{
    const json_t *row = json_array_get(decision->rows, index);
    const bool has_rivals = !decision->fetched && !analysis_derives(decision->analysis);
    if (has_status(row, STATUS_ANALYSED) && !row_int(row, "replaced")) {
        // Only a new result can tell the PACS that another no longer counts.
        if (!has_rivals || !standing_is_outdated(decision->tx, decision->study, decision->analysis))
            return;
        db_run(decision->tx, "UPDATE jobs SET rerun = 1 WHERE id = ?", db_int(row_int(row, "job")));
    }
    if (has_rivals && is_outdone_by_deleted_series(decision, row))
        decision->reasons[index] = g_strdup("the study has a result from a fuller series, whose images were deleted");
    else
        want_job(decision, index, NULL);
}

// A study of the analysis' region never goes without any result. It gets one such answer, which only new input of its
// series replaces. What a correction has left behind under the wrong patient, such as a scout, gets none.
static void answer_study(const Decision *decision)
{
    for (size_t i = 0; i < decision->count; i++)
        if (decision->series[i].failed)
            return;
    const int index = study_needs_answer(decision->analysis, decision->series, decision->count);
    if (index < 0)
        return;
    const json_t *row = json_array_get(decision->rows, index);
    const bool answered = db_row(decision->tx,
                                 "SELECT 1 FROM standing_jobs WHERE study = ?1 AND analysis = ?"
                                 " AND (skip_reason IS NULL OR series != ? OR revision = ?)"
                                 " UNION ALL SELECT 1 FROM series s JOIN series c ON c.id = s.corrected_by"
                                 " WHERE s.study = ?1 AND c.study != ?1",
                                 db_int(decision->study), db_text(decision->analysis), db_int(row_int(row, "id")),
                                 db_int(row_int(row, "revision")));
    if (!answered)
        want_job(decision, index,
                 decision->series[index].wrong_content ? row_text(row, "reason") : decision->reasons[index]);
}

static void record_reason(const Decision *decision, size_t index)
{
    Transaction *tx = decision->tx;
    const json_t *row = json_array_get(decision->rows, index);
    const DbValue series = db_int(row_int(row, "id")), analysis = db_text(decision->analysis);
    const char *reason = decision->reasons[index];
    if (!reason)
        db_run(tx, "DELETE FROM reasons WHERE series = ? AND analysis = ?", series, analysis);
    else if (db_row(tx,
                    "INSERT INTO reasons VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET reason = ?3 WHERE reason != ?3"
                    " RETURNING 1",
                    series, analysis, db_text(reason)))
        spool_event(tx, decision->study, "skipped", "series %s is not for %s, because %s", row_text(row, "uid"),
                    decision->analysis, reason);
}

// Returns whether any series concerned the analysis.
static bool decide(Decision frame, const Config *config, const Member *members, size_t count)
{
    AUTO(Decision) decision = decision_create(frame, config, members, count);
    if (decision->count == 0 || db_failed(frame.tx))
        return false;
    const int chosen = study_choose(frame.analysis, decision->series, decision->count, decision->reasons);
    if (chosen >= 0)
        take_series(decision, chosen);
    else if (!frame.fetched)
        answer_study(decision);
    for (size_t i = 0; !frame.guess && i < decision->count; i++)
        record_reason(decision, i);
    return true;
}

// The other analyses have had their say, and found no chest scan.
static bool is_worth_a_guess(Decision frame)
{
    return !db_row(frame.tx, "SELECT 1 FROM jobs WHERE study = ? AND analysis != ? AND (status IS NULL OR chest_scan)",
                   db_int(frame.study), db_text(frame.analysis));
}

static void decide_analysis(Decision frame, const Analysis *analysis, const Config *config, const GArray *members)
{
    const Member *list = (const Member *)members->data;
    if (analysis->derive) {
        for (guint i = 0; i < members->len; i++)
            decide(frame, config, list + i, 1);
        return;
    }
    frame.guess = !decide(frame, config, list, members->len) && is_worth_a_guess(frame);
    if (frame.guess)
        decide(frame, config, list, members->len);
    frame.guess = false;
    frame.fetched = true;
    if (analysis->compares && json_array_size(priors_usable(frame.tx, frame.study, analysis->name)) == 0)
        decide(frame, config, list, members->len);
}

static void decide_study(Transaction *tx, const Site *site, int64_t study)
{
    catalogue_update(tx, site->spool, study);
    corrections_update(tx, site->spool, study);
    jobs_drop_corrected(tx, study);
    const Config *config = site->config;
    AUTO(GArray) members = members_load(tx, site, config, study);
    for (size_t i = 0; members->len > 0 && analysis_at(i); i++)
        decide_analysis((Decision){.tx = tx, .site = site, .study = study, .analysis = analysis_at(i)->name},
                        analysis_at(i), config, members);
    db_run(tx,
           "INSERT OR IGNORE INTO reasons SELECT s.id, j.analysis, 'it is a result of this node' FROM jobs j"
           " JOIN series s ON s.study = ?1 AND s.uid = j.derived_uid"
           " WHERE j.study IN " NAMESAKES " AND (fed_revision IS NULL OR j.study != ?1)",
           db_int(study));
    studies_settle(tx, study);
}

static bool decide_next_study(void *context, double *rest_seconds, Error *error)
{
    const Site *site = context;
    // Durable, which makes the rows of the study's instances so too. With nothing to decide it writes nothing.
    AUTO(Transaction) tx = db_begin(site->spool->db, DB_DURABLE);
    const int64_t study = studies_next_due(tx, site->config->node.quiet_seconds, rest_seconds);
    if (study)
        decide_study(tx, site, study);
    const bool changed = study || priors_review_waiting(tx, site, rest_seconds);
    return changed ? site_commit(site, tx, error) : db_commit(tx, error);
}

void *scheduler_run(void *context)
{
    Site *site = context;
    bell_repeat(site->bell, decide_next_study, site);
    return NULL;
}
