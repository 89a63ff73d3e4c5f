#include "scp/pipelines/follow_up.h"

#include "analysis/lung/follow/compare.h"
#include "scp/pipelines/analysis.h"
#include "scp/results/notes.h"

// A scan that cuts the lungs off and shows less than this may be of the heart, the spine or the abdomen.
static const double MOST_OF_THE_LUNGS_ML = 3500, FULLER = 1.6;

bool coverage_is_partial(Coverage coverage)
{
    return coverage.cut && coverage.lungs_ml < MOST_OF_THE_LUNGS_ML;
}

bool coverage_is_fuller(Coverage one, Coverage other)
{
    return one.lungs_ml > FULLER * other.lungs_ml;
}

static Coverage coverage_at(const GArray *priors, guint index)
{
    const json_t *lung = json_object_get(g_array_index(priors, Prior, index).document, "lung");
    return (Coverage){json_number_value(json_object_get(lung, "lungs_ml")),
                      json_integer_value(json_object_get(lung, "cuts")) != 0};
}

static bool gives_way(const GArray *priors, guint index)
{
    for (guint older = index + 1; older < priors->len && coverage_is_partial(coverage_at(priors, older - 1)); older++)
        if (coverage_is_fuller(coverage_at(priors, older), coverage_at(priors, index)))
            return true;
    return false;
}

static bool check_visits(const Visit *now, const Visit *then, Error *error)
{
    if (!visits_share_patient(now, then))
        return FAIL(error, ERROR_INPUT, "the other study's patient ID, issuer or birth date is not this patient's");
    if (!now->day || !then->day)
        return FAIL(error, ERROR_INPUT, "%s study has no date", now->day ? "the other" : "this");
    return (visit_order(then, now) < 0 && strcmp(then->study_uid, now->study_uid) != 0)
           || FAIL(error, ERROR_INPUT, "the other study is not an earlier one");
}

static Findings *findings_of(const FollowUp *request, const Prior *prior, Error *error)
{
    AUTO(Findings) findings = prior->document ? findings_from_json(prior->document, error)
                                              : job_analyse(prior->job, request->engine, NULL, error);
    if (findings && findings_outcome(findings) == OUTCOME_NOT_ANALYSED) {
        error_set(error, ERROR_INPUT, "%s", findings->reason ? findings->reason : "no search was made");
        return NULL;
    }
    return STEAL(findings);
}

static void number_images(Track *tracks, size_t count, const CtSeries *prior)
{
    for (Track *track = tracks; track < tracks + count; track++)
        if (track->prior_picture)
            track->prior_image_number = ct_series_nearest_slice(prior, track->prior_place_mm)->image_number;
}

static Comparison *compare_series(const FollowUp *request, Findings *findings, const Visit *visit,
                                  const CtSeries *series, const Findings *earlier, Error *error)
{
    const Exam now = {request->series->volume, request->series->thickness_mm, findings->lung};
    const Exam then = {series->volume, series->thickness_mm, earlier->lung};
    Comparison *comparison = lungs_compare(engine_backend(request->engine), &now, &then, earlier->comparison,
                                           request->visit->day - visit->day, error);
    if (!comparison)
        return NULL;
    g_strlcpy(comparison->prior_study_uid, visit->study_uid, sizeof comparison->prior_study_uid);
    g_strlcpy(comparison->prior_series_uid, earlier->series_uid, sizeof comparison->prior_series_uid);
    g_strlcpy(comparison->prior_date, visit->date, sizeof comparison->prior_date);
    comparison->kernel_changed = g_ascii_strcasecmp(visit->kernel, request->visit->kernel) != 0;
    number_images(comparison->tracks, comparison->track_count, series);
    number_images(comparison->absent, comparison->absent_count, series);
    return comparison;
}

static int numbers_used_by(const Prior *prior)
{
    return (int)json_integer_value(json_object_get(json_object_get(prior->document, "comparison"), "numbers_used"));
}

// Raises `numbers_used` to what earlier results have used, whether the prior can be compared or not.
static Comparison *try_prior(const FollowUp *request, const Prior *prior, Findings *findings, int *numbers_used,
                             Steps *steps, Error *error)
{
    steps_begin(steps, "prior", 0.86);
    AUTO(Visit) visit = job_visit(prior->job, error);
    if (!visit)
        error_prefix(error, "the earlier study could not be read");
    if (!visit || !check_visits(request->visit, visit, error))
        return NULL;
    AUTO(Findings) earlier = findings_of(request, prior, error);
    if (earlier && prior->document)
        *numbers_used = MAX(*numbers_used, earlier->comparison->numbers_used);
    const CtSeries *series = earlier ? job_series(prior->job, error) : NULL;
    steps_begin(steps, "compare", 0.88);
    Comparison *comparison = series ? compare_series(request, findings, visit, series, earlier, error) : NULL;
    AUTO_FREE char *date = date_for_people(visit->date);
    if (!comparison)
        error_prefix(error, "the scan of %s could not be %s", date,
                     series    ? "registered"
                     : earlier ? "read"
                               : "analysed");
    return comparison;
}

static char *reason_without_paths(const Prior *prior, Error *fault)
{
    const GPtrArray *paths = job_paths(prior->job, ROLE_CURRENT);
    for (guint i = 0; paths && i < paths->len; i++)
        analysis_hide_path(fault, paths->pdata[i], "one of its files");
    return g_strdup(fault->message);
}

bool follow_up(const FollowUp *request, Findings *findings, Steps *steps, Error *error)
{
    AUTO_FREE char *reason = NULL;
    int numbers_used = 0;
    for (guint i = 0; i < request->priors->len && !findings->comparison; i++) {
        const Prior *prior = &g_array_index(request->priors, Prior, i);
        if (gives_way(request->priors, i)) {
            numbers_used = MAX(numbers_used, numbers_used_by(prior));
            continue;
        }
        Error fault;
        findings->comparison = try_prior(request, prior, findings, &numbers_used, steps, &fault);
        if (!findings->comparison && !reason)
            reason = reason_without_paths(prior, &fault);
    }
    if (!findings->comparison) {
        findings->comparison = comparison_create(findings->lung->nodule_count, error);
        if (!findings->comparison)
            return false;
        findings->comparison->reason = g_strdup(reason ? reason : request->why_no_prior);
    }
    findings->comparison->numbers_used = MAX(findings->comparison->numbers_used, numbers_used);
    return findings_number_nodules(findings, error);
}
