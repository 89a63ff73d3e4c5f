// Reads a job's inputs, analyses them and renders the findings.
#include "scp/pipelines/job_private.h"

#include "scp/files/volume_file.h"
#include "scp/pipelines/analysis.h"

static const Input *current_input(const Job *job, Error *error)
{
    const Input *input = job_input(job, ROLE_CURRENT);
    if (!input)
        error_set(error, ERROR_USAGE, "the job has no current series");
    return input;
}

static bool open_files(Job *job, Error *error)
{
    const Input *input = current_input(job, error);
    if (input && !job->files)
        job->files = ct_files_open(input->paths, error);
    return job->files != NULL;
}

const CtSeries *job_series(Job *job, Error *error)
{
    if (!job->series && open_files(job, error))
        job->series = ct_files_decode(job->files, error);
    return job->series;
}

// A series may have failed because of a damaged file, and its result still needs the patient.
static const char *first_readable(const GPtrArray *paths, Error *error)
{
    for (guint i = 0; i < paths->len; i++) {
        AUTO(Dataset) dataset = dataset_load(paths->pdata[i], error);
        if (dataset)
            return paths->pdata[i];
    }
    return NULL;
}

Visit *job_visit(const Job *job, Error *error)
{
    const Input *input = current_input(job, error);
    const char *path = input ? first_readable(input->paths, error) : NULL;
    return path ? visit_read(path, error) : NULL;
}

static void prior_clear(void *prior)
{
    job_destroy(((Prior *)prior)->job);
}

static GArray *priors_of(const Job *job)
{
    GArray *priors = g_array_new(FALSE, FALSE, sizeof(Prior));
    g_array_set_clear_func(priors, prior_clear);
    for (guint i = 0; i < job->inputs->len; i++) {
        const Input *input = job->inputs->pdata[i];
        if (strcmp(input->role, ROLE_PRIOR) != 0)
            continue;
        const Prior prior = {job_create(job->analysis, &job->settings), input->document};
        job_add_input(prior.job, ROLE_CURRENT, input->series_uid, input->paths);
        g_array_append_val(priors, prior);
    }
    return priors;
}

static bool is_volume_file(const Input *input)
{
    AUTO_FREE char *name = volume_file_name(input->paths->pdata[0]);
    return name != NULL;
}

// Takes over the reason, and tells whether there was one.
static bool skip_for(Findings *findings, char *reason)
{
    AUTO_FREE char *owned = reason;
    if (owned)
        findings_refuse(findings, STATUS_SKIPPED, "%s", owned);
    return owned != NULL;
}

static char *refuse_files(const Analysis *analysis, const Job *job)
{
    return analysis_refuse_series(analysis, ct_files_instances(job->files), ct_files_stack(job->files));
}

void job_read_ahead(Job *job)
{
    Error met_again;
    const Analysis *analysis = analysis_find(job->analysis, &met_again);
    const Input *input = analysis ? current_input(job, &met_again) : NULL;
    if (!input || analysis->derive || is_volume_file(input) || !open_files(job, &met_again))
        return;
    AUTO_FREE char *refusal = refuse_files(analysis, job);
    if (!refusal)
        job_series(job, &met_again);
}

// One analysis in progress.
typedef struct {
    const Analysis *analysis;
    AnalysisInput input;
    Findings *findings;
    Steps *steps;
} Run;

static bool run_on_series(Run *run, Job *job, Error *error)
{
    if (!open_files(job, error))
        return false;
    run->input.thickness_mm = ct_files_stack(job->files)->greatest_thickness_mm;
    if (skip_for(run->findings, refuse_files(run->analysis, job)))
        return true;
    if (!job_series(job, error))
        return false;
    for (guint i = 0; i < job->series->limits->len; i++)
        g_ptr_array_add(run->findings->limits, g_strdup(job->series->limits->pdata[i]));
    run->input.series = run->input.follow_up.series = job->series;
    run->input.scan = job->series->volume;
    return run->analysis->run(&run->input, run->findings, run->steps, error);
}

// Label maps often lie beside the scans that they describe.
static bool is_label_map(const Volume *volume)
{
    for (size_t i = 0, count = grid_voxels(&volume->grid); i < count; i++)
        if (volume->i16[i] < 0 || volume->i16[i] > UINT8_MAX)
            return false;
    return true;
}

static bool run_on_volume_file(Run *run, const char *path, Error *error)
{
    AUTO(Volume) scan = volume_file_read(path, error);
    if (!scan)
        return false;
    const Vec3 *step_mm = scan->grid.step_mm;
    const double thickness_mm = fmax(vec3_length(step_mm[0]), fmax(vec3_length(step_mm[1]), vec3_length(step_mm[2])));
    if (skip_for(run->findings, is_label_map(scan)
                                    ? g_strdup("it is a mask or a picture, not CT: its values all lie from 0 to 255")
                                    : analysis_refuse_thickness(run->analysis, thickness_mm)))
        return true;
    if (!ct_check_units(scan, error))
        return false;
    run->input.thickness_mm = thickness_mm;
    run->input.scan = scan;
    return run->analysis->run(&run->input, run->findings, run->steps, error);
}

static char *field_path(const Job *job, const char *role)
{
    const GPtrArray *paths = job_paths(job, role);
    return paths ? g_strdup(paths->pdata[0]) : NULL;
}

static bool derive(const Run *run, const Job *job, const Input *current, Error *error)
{
    if (skip_for(run->findings, is_volume_file(current) ? g_strdup("it is not DICOM") : NULL))
        return true;
    if (!job->folder)
        return FAIL(error, ERROR_USAGE, "the job has no folder for its series");
    AUTO(ScannerProfile) scanner = scanner_from_json(job->scanner, error);
    if (!scanner)
        return false;
    scanner->flat = field_path(job, ROLE_FLAT);
    scanner->dark = field_path(job, ROLE_DARK);
    AUTO(json_t) chapters = json_object();
    const DerivationInput input = {.backend = run->input.backend,
                                   .backend_settings = engine_backend_settings(run->input.follow_up.engine),
                                   .settings = &job->settings,
                                   .scanner = scanner,
                                   .paths = current->paths,
                                   .folder = job->folder,
                                   .memo = &(Memo){job->memo, chapters, job->again}};
    if (!run->analysis->derive(&input, run->findings, run->steps, error)) {
        derivation_hide_paths(&input, error);
        return false;
    }
    if (run->findings->derived)
        run->findings->derived->memo = STEAL(chapters);
    return true;
}

static bool run_analysis(Run *run, Job *job, const Input *input, Error *error)
{
    if (run->analysis->derive)
        return derive(run, job, input, error);
    return is_volume_file(input) ? run_on_volume_file(run, input->paths->pdata[0], error)
                                 : run_on_series(run, job, error);
}

Findings *job_analyse(Job *job, Engine *engine, Steps *steps, Error *error)
{
    const Analysis *analysis = analysis_find(job->analysis, error);
    const Input *input = analysis ? current_input(job, error) : NULL;
    const void *model;
    if (!input || !engine_model(engine, analysis, &model, error))
        return NULL;
    AUTO(Findings) findings = findings_create(analysis->name, input->series_uid);
    findings->backend = g_strdup(backend_name(engine_backend(engine)));
    Steps unwatched = {0};
    Error ignored;
    AUTO(Visit) visit = is_volume_file(input) || analysis->derive ? NULL : job_visit(job, &ignored);
    AUTO(GArray) priors = priors_of(job);
    if (!visit)
        g_array_set_size(priors, 0);
    Run run = {
        .analysis = analysis,
        .input = {.backend = engine_backend(engine),
                  .model = model,
                  .settings = &job->settings,
                  .follow_up = {.engine = engine, .visit = visit, .priors = priors, .why_no_prior = job->why_no_prior}},
        .findings = findings,
        .steps = steps ? steps : &unwatched,
    };
    steps_begin(run.steps, "read", 0);
    const bool done = run_analysis(&run, job, input, error);
    job_record_seconds(findings, run.steps);
    if (!done && error->kind != ERROR_INPUT)
        return NULL;
    if (!done)
        findings_refuse(findings, STATUS_FAILED, "%s", error->message);
    if (findings->status == STATUS_FAILED && job->settings.guess)
        findings->status = STATUS_SKIPPED;
    if (findings->status != STATUS_ANALYSED)
        g_ptr_array_set_size(findings->limits, 0);
    if (analysis->advise)
        analysis->advise(&job->settings, visit ? visit->age_years : AGE_UNKNOWN, findings);
    return STEAL(findings);
}

static json_t *seconds_to_json(double seconds)
{
    return json_real(round(seconds * 1e4) / 1e4);
}

void job_record_seconds(Findings *findings, Steps *steps)
{
    steps_end(steps);
    json_object_clear(findings->seconds);
    double total = 0;
    for (int i = 0; i < steps->count; i++) {
        json_object_set_new(findings->seconds, steps->list[i].name, seconds_to_json(steps->list[i].seconds));
        total += steps->list[i].seconds;
    }
    json_object_set_new(findings->seconds, "total", seconds_to_json(total));
}

bool job_render(Job *job, const Findings *findings, unsigned kinds, const char *folder, GPtrArray *files, Error *error)
{
    const Analysis *analysis = analysis_find(job->analysis, error);
    const Input *input = analysis ? current_input(job, error) : NULL;
    if (!input)
        return false;
    if (findings->derived)
        derived_list_files(findings->derived, folder, files);
    if (is_volume_file(input) || (findings->derived && findings->status == STATUS_ANALYSED))
        return true;
    if (findings->status != STATUS_ANALYSED) {
        const char *source = first_readable(input->paths, error);
        return source && results_write(findings, source, NULL, kinds, folder, files, error);
    }
    return job_series(job, error)
           && results_write(findings, g_array_index(job->series->slices, CtSlice, 0).path, job->series,
                            kinds | analysis->kept_kinds, folder, files, error);
}
