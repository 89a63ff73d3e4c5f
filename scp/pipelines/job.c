// A job and its manifest.
#include "scp/pipelines/job_private.h"

#include "scp/pipelines/analysis.h"

enum { MANIFEST_VERSION = 1 };

static void input_destroy(void *item)
{
    Input *input = item;
    g_free(input->role);
    g_free(input->series_uid);
    g_ptr_array_unref(input->paths);
    json_decref(input->document);
    g_free(input);
}

static void add_field(Job *job, const char *role, char *path)
{
    AUTO(GPtrArray) paths = g_ptr_array_new();
    g_ptr_array_add(paths, path);
    if (path)
        job_add_input(job, role, "", paths);
}

Job *job_create(const char *analysis, const JobSettings *settings)
{
    Job *job = g_new0(Job, 1);
    job->analysis = g_strdup(analysis);
    job->settings = *settings;
    job->inputs = g_ptr_array_new_with_free_func(input_destroy);
    job->settings.profile = NULL;
    job->settings.scanners = NULL;
    const Scanner *scanner = analysis_derives(analysis) ? scanners_find(settings->scanners, settings->profile) : NULL;
    if (scanner) {
        job->scanner = scanner_to_json(&scanner->profile);
        add_field(job, ROLE_FLAT, scanner->profile.flat);
        add_field(job, ROLE_DARK, scanner->profile.dark);
    }
    return job;
}

void job_destroy(Job *job)
{
    if (!job)
        return;
    g_free(job->analysis);
    g_ptr_array_unref(job->inputs);
    g_free(job->why_no_prior);
    json_decref(job->scanner);
    json_decref(job->memo);
    g_free(job->folder);
    ct_files_close(job->files);
    ct_series_destroy(job->series);
    g_free(job);
}

static void add_input(Job *job, const char *role, const char *series_uid, const GPtrArray *paths, json_t *document)
{
    Input *input = g_new(Input, 1);
    *input = (Input){g_strdup(role), g_strdup(series_uid), g_ptr_array_new_full(paths->len, g_free),
                     json_deep_copy(document)};
    for (guint i = 0; i < paths->len; i++)
        g_ptr_array_add(input->paths, g_strdup(paths->pdata[i]));
    g_ptr_array_sort(input->paths, compare_string_items);
    g_ptr_array_add(job->inputs, input);
}

void job_add_input(Job *job, const char *role, const char *series_uid, const GPtrArray *paths)
{
    add_input(job, role, series_uid, paths, NULL);
}

void job_add_prior(Job *job, const char *series_uid, const GPtrArray *paths, json_t *document)
{
    add_input(job, ROLE_PRIOR, series_uid, paths, document);
}

void job_lack_prior(Job *job, const char *reason)
{
    g_free(job->why_no_prior);
    job->why_no_prior = g_utf8_make_valid(reason, -1);
}

void job_remember(Job *job, json_t *memo, bool again)
{
    json_decref(job->memo);
    job->memo = json_incref(memo);
    job->again = again;
}

void job_set_folder(Job *job, const char *folder)
{
    g_free(job->folder);
    job->folder = g_strdup(folder);
}

const Input *job_input(const Job *job, const char *role)
{
    for (guint i = 0; i < job->inputs->len; i++) {
        const Input *input = job->inputs->pdata[i];
        if (strcmp(input->role, role) == 0 && input->paths->len > 0)
            return input;
    }
    return NULL;
}

const GPtrArray *job_paths(const Job *job, const char *role)
{
    const Input *input = job_input(job, role);
    return input ? input->paths : NULL;
}

json_t *job_manifest(const Job *job)
{
    json_t *inputs = json_array();
    for (guint i = 0; i < job->inputs->len; i++) {
        const Input *input = job->inputs->pdata[i];
        json_t *paths = json_array();
        for (guint k = 0; k < input->paths->len; k++)
            json_array_append_new(paths, json_string(input->paths->pdata[k]));
        json_array_append_new(inputs, json_pack("{ss ss so sO*}", "role", input->role, "series_instance_uid",
                                                input->series_uid, "paths", paths, "findings", input->document));
    }
    json_t *settings = json_pack("{sf sb ss so* sO* so*}", "nodule_threshold", job->settings.nodule_threshold, "crops",
                                 job->settings.crops, "programme", programme_name(job->settings.programme), "strength",
                                 job->settings.strength ? json_real(job->settings.strength) : NULL, "scanner",
                                 job->scanner, "guess", job->settings.guess ? json_true() : NULL);
    return json_pack("{si ss so so ss* sO* so*}", "format_version", MANIFEST_VERSION, "analysis", job->analysis,
                     "settings", settings, "inputs", inputs, "why_no_prior", job->why_no_prior, "memo", job->memo,
                     "again", job->again ? json_true() : NULL);
}

static bool add_input_from_json(Job *job, json_t *input, Error *error)
{
    const char *role, *series_uid;
    json_t *list, *document = NULL;
    json_error_t cause;
    if (json_unpack_ex(input, &cause, 0, "{ss ss so s?o}", "role", &role, "series_instance_uid", &series_uid, "paths",
                       &list, "findings", &document))
        return FAIL(error, ERROR_INPUT, "the job's manifest is damaged: %s", cause.text);
    AUTO(GPtrArray) paths = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!json_is_string(json_array_get(list, i)))
            return FAIL(error, ERROR_INPUT, "the job's manifest is damaged: a path is not text");
        g_ptr_array_add(paths, (char *)json_string_value(json_array_get(list, i)));
    }
    add_input(job, role, series_uid, paths, document);
    return true;
}

Job *job_from_manifest(json_t *manifest, Error *error)
{
    const json_int_t version = json_integer_value(json_object_get(manifest, "format_version"));
    if (version > MANIFEST_VERSION) {
        error_set(error, ERROR_USAGE, "the job's manifest has format version %lld, from a later cadnode", version);
        return NULL;
    }
    const char *analysis, *programme = NULL, *why_no_prior = NULL;
    JobSettings settings = {0};
    int crops = 0, again = 0, guess = 0;
    json_t *inputs, *scanner = NULL, *memo = NULL;
    json_error_t cause;
    if (json_unpack_ex(manifest, &cause, 0, "{ss s{s?F s?b s?s s?F s?o s?b} so s?s s?o s?b}", "analysis", &analysis,
                       "settings", "nodule_threshold", &settings.nodule_threshold, "crops", &crops, "programme",
                       &programme, "strength", &settings.strength, "scanner", &scanner, "guess", &guess, "inputs",
                       &inputs, "why_no_prior", &why_no_prior, "memo", &memo, "again", &again)) {
        error_set(error, ERROR_INPUT, "the job's manifest is damaged: %s", cause.text);
        return NULL;
    }
    settings.crops = crops;
    settings.guess = guess;
    for (Programme each = PROGRAMME_NONE; each <= PROGRAMME_INCIDENTAL; each++)
        if (g_strcmp0(programme, programme_name(each)) == 0)
            settings.programme = each;
    AUTO(Job) job = job_create(analysis, &settings);
    job->why_no_prior = g_strdup(why_no_prior);
    job->scanner = json_incref(scanner);
    job_remember(job, memo, again);
    for (size_t i = 0; i < json_array_size(inputs); i++)
        if (!add_input_from_json(job, json_array_get(inputs, i), error))
            return NULL;
    return STEAL(job);
}
