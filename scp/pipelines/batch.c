#include "scp/pipelines/batch.h"

#include <unistd.h>

#include "scp/pipelines/analysis.h"
#include "scp/pipelines/result_folder.h"

// The scans of one study, or one volume file.
typedef struct {
    const Batch *batch;
    GHashTable *folders; // Those that the batch has written to.
    Scan *const *scans;
    size_t count;
    StudySeries *series;
    GPtrArray *skipped; // Of Findings or NULL, per scan: held back, as one of them may have to answer for the study.
    bool answered;

    Visit *visit;             // NULL for a volume file.
    const GPtrArray *fellows; // Of Study: all with this patient ID, by date.
    GPtrArray *analysed;      // Of Findings or NULL, per scan.
    int best;                 // The analysed scan that later studies are compared with, or -1.
} Study;

static GPtrArray *findings_slots(size_t count)
{
    GPtrArray *slots = g_ptr_array_new_with_free_func((GDestroyNotify)findings_destroy);
    g_ptr_array_set_size(slots, (int)count);
    return slots;
}

static Facts *facts_of(const Batch *batch, const Scan *scan)
{
    return batch->policy.rules && batch->policy.rules->len ? facts_gather(scan->instances, batch->titles) : NULL;
}

static bool concerns(const Batch *batch, const Scan *scan)
{
    AUTO(Facts) facts = facts_of(batch, scan);
    return policy_concerns(&batch->policy, batch->analysis, scan->instances, facts);
}

static char *study_key(const Scan *scan)
{
    return scan->instances ? scan->study_uid : scan->paths->pdata[0];
}

GPtrArray *batch_select(const Batch *batch, const GPtrArray *scans)
{
    AUTO(GHashTable) concerned = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < scans->len; i++)
        if (concerns(batch, scans->pdata[i]))
            g_hash_table_add(concerned, study_key(scans->pdata[i]));
    GPtrArray *selected = g_ptr_array_new();
    for (guint i = 0; i < scans->len; i++) {
        Scan *scan = scans->pdata[i];
        const bool guess = !g_hash_table_contains(batch->chests, study_key(scan))
                           && policy_may_guess(&batch->policy, batch->analysis, scan->instances);
        if (g_hash_table_contains(concerned, study_key(scan)) ? concerns(batch, scan) : guess)
            g_ptr_array_add(selected, scan);
    }
    return selected;
}

static Study *study_create(const Batch *batch, GHashTable *folders, Scan *const *scans, size_t count,
                           const GPtrArray *fellows)
{
    Error ignored;
    Study *study = g_new(Study, 1);
    *study = (Study){.batch = batch,
                     .folders = folders,
                     .scans = scans,
                     .count = count,
                     .series = g_new(StudySeries, count),
                     .skipped = findings_slots(count),
                     .visit = scans[0]->instances ? visit_read(scans[0]->paths->pdata[0], &ignored) : NULL,
                     .fellows = fellows,
                     .analysed = findings_slots(count),
                     .best = -1};
    for (size_t i = 0; i < count; i++) {
        AUTO(Facts) facts = facts_of(batch, scans[i]);
        study->series[i] =
            (StudySeries){.series_uid = scans[i]->series_uid,
                          .instances = scans[i]->instances,
                          .guess = !policy_concerns(&batch->policy, batch->analysis, scans[i]->instances, facts),
                          .ruling = rules_apply(batch->policy.rules, facts, batch->analysis, batch->policy.settings)};
    }
    return study;
}

static void study_destroy(void *item)
{
    Study *study = item;
    g_free(study->series);
    g_ptr_array_unref(study->skipped);
    visit_destroy(study->visit);
    g_ptr_array_unref(study->analysed);
    g_free(study);
}

static char *folder_for(const Study *study, const Scan *scan, Error *error)
{
    return result_folder_make(study->batch->folder, study->batch->analysis, scan->series_uid, study->folders, error);
}

static Job *job_for(const Study *study, size_t index)
{
    const Scan *scan = study->scans[index];
    JobSettings settings = study->series[index].ruling.settings;
    settings.guess = study->series[index].guess;
    Job *job = job_create(study->batch->analysis, &settings);
    job_add_input(job, ROLE_CURRENT, scan->series_uid, scan->paths);
    return job;
}

// The latest first. Only those that have been run have a best scan.
static void add_priors(const Study *study, Job *job)
{
    if (!analysis_find(study->batch->analysis, &(Error){0})->compares)
        return;
    for (guint i = study->fellows->len, added = 0; study->visit && i > 0 && added < PRIORS_MOST; i--) {
        const Study *earlier = study->fellows->pdata[i - 1];
        if (earlier->best < 0 || !visits_share_patient(earlier->visit, study->visit))
            continue;
        const Scan *scan = earlier->scans[earlier->best];
        AUTO(json_t) document = findings_to_json(earlier->analysed->pdata[earlier->best]);
        job_add_prior(job, scan->series_uid, scan->paths, document);
        added++;
    }
}

// `made_in` is the folder that a job which derives a series was given, or NULL.
static bool publish(Study *study, size_t index, Job *job, const char *made_in, Findings *findings, Steps *steps,
                    Error *error)
{
    const Batch *batch = study->batch;
    const Scan *scan = study->scans[index];
    const Ruling *ruling = &study->series[index].ruling;
    AUTO_FREE char *folder = made_in || !scan->instances ? g_strdup(made_in) : folder_for(study, scan, error);
    if (scan->instances) {
        AUTO(GPtrArray) files = result_files_create();
        steps_begin(steps, "write", 0.9);
        if (!folder
            || !job_render(job, findings, (ruling->kinds ? ruling->kinds : batch->kinds) | RESULT_DERIVED, folder,
                           files, error))
            return false;
        if (steps)
            job_record_seconds(findings, steps);
    }
    if (findings->derived && ruling->feed && batch->fed)
        g_ptr_array_add(batch->fed, g_strdup(folder));
    batch->watch_findings(batch->watcher, scan, findings, folder);
    study->answered = true;
    return true;
}

static Findings *refusal(const Study *study, size_t index, FindingsStatus status, const char *reason)
{
    Findings *findings = findings_create(study->batch->analysis, study->scans[index]->series_uid);
    findings->backend = g_strdup(backend_name(engine_backend(study->batch->engine)));
    findings_refuse(findings, status, "%s", reason);
    job_record_seconds(findings, &(Steps){0});
    return findings;
}

static bool pass_over(Study *study, size_t index, const char *reason, Error *error)
{
    if (!engine_await(study->batch->engine, error))
        return false;
    study->skipped->pdata[index] = refusal(study, index, STATUS_SKIPPED, reason);
    return true;
}

// Leaves what it has shown in the flags of the study's series.
static bool try_scan(Study *study, size_t index, Error *error)
{
    const Batch *batch = study->batch;
    const Scan *scan = study->scans[index];
    AUTO(Job) job = job_for(study, index);
    add_priors(study, job);
    Steps steps = {.watch = batch->watch_step, .watcher = batch->watcher};
    steps_begin(&steps, "read", 0);
    job_read_ahead(job);
    if (!engine_await(batch->engine, error))
        return false;
    const bool derives = scan->instances && analysis_derives(batch->analysis);
    AUTO_FREE char *folder = derives ? folder_for(study, scan, error) : NULL;
    if (derives && !folder)
        return false;
    job_set_folder(job, folder);
    Error fault;
    AUTO(Findings) findings = job_analyse(job, batch->engine, &steps, &fault);
    if (!findings)
        findings = refusal(study, index, STATUS_FAILED, fault.message);
    if (findings->derived && findings->derived->shortfall)
        findings_refuse(findings, STATUS_FAILED, "%s", findings->derived->shortfall);
    if (findings->chest_scan)
        g_hash_table_add(batch->chests, study_key(scan));
    study->series[index].failed = findings->status == STATUS_FAILED;
    study->series[index].wrong_content = findings->status == STATUS_SKIPPED;
    if (findings->status == STATUS_SKIPPED) {
        if (folder)
            rmdir(folder);
        study->skipped->pdata[index] = STEAL(findings);
        return true;
    }
    if (!publish(study, index, job, folder, findings, &steps, error))
        return false;
    if (findings->status == STATUS_ANALYSED)
        study->analysed->pdata[index] = STEAL(findings);
    return true;
}

// Tries the series from `first` to before `end`, best first, until one is analysed; the rest are skipped.
static bool analyse_best(Study *study, size_t first, size_t end, Error *error)
{
    const size_t count = end - first;
    const StudySeries *series = study->series + first;
    for (;;) {
        AUTO(GPtrArray) reasons = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_set_size(reasons, (int)count);
        const int chosen = study_choose(study->batch->analysis, series, count, (char **)reasons->pdata);
        if (chosen >= 0 && !try_scan(study, first + (size_t)chosen, error))
            return false;
        if (chosen >= 0 && (series[chosen].failed || series[chosen].wrong_content))
            continue;
        for (size_t i = 0; i < count; i++)
            if (reasons->pdata[i] && !pass_over(study, first + i, reasons->pdata[i], error))
                return false;
        return true;
    }
}

static bool publish_skipped(Study *study, Error *error)
{
    const Batch *batch = study->batch;
    const bool unanswered = !study->answered && study->scans[0]->instances;
    const int answer = unanswered ? study_needs_answer(batch->analysis, study->series, study->count) : -1;
    for (size_t i = 0; i < study->count; i++) {
        Findings *findings = study->skipped->pdata[i];
        if ((int)i == answer) {
            AUTO(Job) job = job_for(study, i);
            if (!publish(study, i, job, NULL, findings, NULL, error))
                return false;
        } else if (findings && !study->series[i].guess) {
            batch->watch_findings(batch->watcher, study->scans[i], findings, NULL);
        }
    }
    return true;
}

// The one that the node would have taken.
static int best_analysed(const Study *study)
{
    AUTO(GPtrArray) reasons = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(reasons, (int)study->count);
    const int best = study_choose(study->batch->analysis, study->series, study->count, (char **)reasons->pdata);
    return best >= 0 && study->analysed->pdata[best] ? best : -1;
}

static bool try_volume_file(Study *study, Error *error)
{
    AUTO_FREE char *reason = ruling_refusal(&study->series[0].ruling);
    return reason ? pass_over(study, 0, reason, error) : try_scan(study, 0, error);
}

static bool run_study(Study *study, Error *error)
{
    const size_t rivals = study->batch->best_only && !analysis_derives(study->batch->analysis) ? study->count : 1;
    for (size_t first = 0; first < study->count; first += rivals)
        if (!(study->scans[first]->instances ? analyse_best(study, first, first + rivals, error)
                                             : try_volume_file(study, error)))
            return false;
    if (study->visit && study->fellows->len > 1 && !analysis_derives(study->batch->analysis))
        study->best = best_analysed(study);
    return publish_skipped(study, error);
}

static bool same_patient_id(const Scan *a, const Scan *b)
{
    return a->instances && b->instances && *a->patient_id && strcmp(a->patient_id, b->patient_id) == 0;
}

static int compare_studies(const void *one, const void *other)
{
    const Visit *a = (*(Study *const *)one)->visit, *b = (*(Study *const *)other)->visit;
    return a && b ? visit_order(a, b) : ORDER(a != NULL, b != NULL);
}

bool batch_run(const Batch *batch, const GPtrArray *scans, Error *error)
{
    AUTO(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    AUTO(GPtrArray) fellows = g_ptr_array_new_with_free_func(study_destroy);
    Scan *const *list = (Scan *const *)scans->pdata;
    for (size_t first = 0, end = 1; first < scans->len; first = end++) {
        while (end < scans->len && scans_share_study(list[first], list[end]))
            end++;
        g_ptr_array_add(fellows, study_create(batch, folders, list + first, end - first, fellows));
        if (end < scans->len && same_patient_id(list[first], list[end]))
            continue;
        g_ptr_array_sort(fellows, compare_studies);
        for (guint i = 0; i < fellows->len; i++)
            if (!run_study(fellows->pdata[i], error))
                return false;
        g_ptr_array_set_size(fellows, 0);
    }
    return true;
}
