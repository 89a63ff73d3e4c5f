#include <errno.h>
#include <unistd.h>

#include "scp/base/progress.h"
#include "scp/base/text_file.h"
#include "scp/cli/command.h"
#include "scp/cli/dry_run.h"
#include "scp/config/config.h"
#include "scp/files/luna_table.h"
#include "scp/pipelines/analysis.h"
#include "scp/pipelines/batch.h"

static const char DESCRIPTION[] =
    "Analyses every DICOM series, MetaImage and NIfTI file under the paths, and writes findings.json,\n"
    "candidates.csv and DICOM results. Not a certified medical device.";

enum { STRAYS_LISTED = 5 };

typedef struct {
    char **paths;
    char *out, *only, *backend, *config, *model, *caller, *called;
    gboolean crops, best, dry_run;
} Options;

static void options_destroy(Options *options)
{
    g_strfreev(options->paths);
    g_free(options->out);
    g_free(options->only);
    g_free(options->backend);
    g_free(options->config);
    g_free(options->model);
    g_free(options->caller);
    g_free(options->called);
    g_free(options);
}

DEFINE_AUTO(Options, options_destroy)

// What the scans have given so far.
typedef struct {
    Progress progress;
    Engine *engine;
    const Analysis *analysis; // The one at work.
    json_t *entries;
    GString *candidates;
    int of_status[STATUS_FAILED + 1];
} Tally;

static bool parse(char **arguments, Options *options, Error *error)
{
    const GOptionEntry entries[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &options->out, "Where the results go; made if need be", "DIR"},
        {"only", 0, 0, G_OPTION_ARG_STRING, &options->only, "Run this analysis alone (all)", "ANALYSIS"},
        {"backend", 0, 0, G_OPTION_ARG_STRING, &options->backend, "Where to compute (auto)", "auto|cpu|cuda"},
        {"crops", 0, 0, G_OPTION_ARG_NONE, &options->crops, "Each volume is a small piece of lung: search it whole",
         NULL},
        {"best", 0, 0, G_OPTION_ARG_NONE, &options->best, "Take one series of each study, as the node does", NULL},
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &options->config, "Take the settings and kinds of result from here",
         "FILE"},
        {"model", 0, 0, G_OPTION_ARG_FILENAME, &options->model,
         "network (the default), voxel-svm, or a file from cadnode train", "MODEL"},
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &options->dry_run, "Only say what the node and its rules would do", NULL},
        {"caller", 0, 0, G_OPTION_ARG_STRING, &options->caller, "For the rules: the AE title that sent the scans",
         "TITLE"},
        {"called", 0, 0, G_OPTION_ARG_STRING, &options->called,
         "For the rules: the AE title that it called (the node's)", "TITLE"},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->paths, NULL, "PATH..."},
        {0},
    };
    if (!command_parse(arguments, DESCRIPTION, entries, error))
        return false;
    if (!options->paths || !(options->dry_run || (options->out && *options->out)))
        return FAIL(error, ERROR_USAGE,
                    "give the scans and a folder for the results: cadnode analyse PATH... --out DIR");
    return !options->only || analysis_find(options->only, error);
}

static Config *configure(const Options *options, Error *error)
{
    AUTO(Config) config = config_load(options->config, CONFIG_FOR_ANALYSIS, error);
    if (!config || (options->backend && !backend_choice_parse(options->backend, &config->engine.backend.choice, error)))
        return NULL;
    if (options->model) {
        g_free(config->engine.lung_model);
        config->engine.lung_model = g_strdup(options->model);
    }
    config->job.crops = options->crops;
    return STEAL(config);
}

static void print_findings(const Analysis *analysis, const Scan *scan, const Findings *findings, const char *results)
{
    const char *description = scan->instances ? ((const Instance *)scan->instances->pdata[0])->series_description : "";
    AUTO_FREE char *name = *description ? g_strdup_printf("%s (%s)", scan->series_uid, description) : NULL;
    AUTO_FREE char *headline = findings_headline(findings);
    command_print(stdout, "%s: %s", name ? name : scan->series_uid, headline);
    AUTO(GString) details = g_string_new(NULL);
    if (analysis->describe)
        analysis->describe(findings, details);
    AUTO(Strings) lines = g_strsplit(details->str, "\n", 0);
    for (char **line = lines; *line && **line; line++)
        command_print(stdout, "%s", *line);
    for (guint i = 0; i < findings->limits->len; i++)
        printf("  %s\n", (const char *)findings->limits->pdata[i]);
    if (results)
        command_print(stdout, "  %s: %s", findings->derived ? "New series" : "Report and pictures", results);
    fflush(stdout);
}

static void watch_step(void *watcher, const char *step, double share_done)
{
    progress_show(&((Tally *)watcher)->progress, step, share_done);
}

static void watch_findings(void *watcher, const Scan *scan, const Findings *findings, const char *results)
{
    Tally *tally = watcher;
    progress_clear(&tally->progress);
    tally->progress.done++;
    const Backend *backend = engine_backend(tally->engine);
    if (json_array_size(tally->entries) == 0)
        printf("Back end: %s (%s)\n", backend_name(backend), backend_description(backend));
    print_findings(tally->analysis, scan, findings, results);
    tally->of_status[findings->status]++;
    json_array_append_new(tally->entries, findings_entry(findings));
    if (tally->analysis->tabulate)
        tally->analysis->tabulate(findings, tally->candidates);
}

static bool write_tables(const char *folder, const Tally *tally, Error *error)
{
    AUTO(json_t) document = json_pack("{sO}", "results", tally->entries);
    AUTO_FREE char *json = json_dumps(document, JSON_INDENT(2) | JSON_REAL_PRECISION(10));
    AUTO_FREE char *text = g_strconcat(json, "\n", NULL);
    return text_file_write(folder, "findings.json", text, error)
           && text_file_write(folder, "candidates.csv", tally->candidates->str, error);
}

static Titles titles_of(const Options *options, const Config *config)
{
    return (Titles){options->caller, options->called ? options->called : config->node.ae_title};
}

static bool run_each(Batch batch, const GPtrArray *scans, Tally *tally, Error *error)
{
    AUTO(GHashTable) chests = g_hash_table_new(g_str_hash, g_str_equal);
    batch.chests = chests;
    for (size_t i = 0; (tally->analysis = analysis_at(i)); i++) {
        batch.analysis = tally->analysis->name;
        AUTO(GPtrArray) selected = batch_select(&batch, scans);
        if (selected->len == 0)
            continue;
        tally->progress = progress_start(selected->len);
        const bool done = batch_run(&batch, selected, error);
        progress_clear(&tally->progress);
        if (!done)
            return false;
    }
    return true;
}

static bool run_analyses(const Options *options, const Config *config, const GPtrArray *scans, Tally *tally,
                         Error *error)
{
    AUTO(GPtrArray) fed = g_ptr_array_new_with_free_func(g_free);
    Batch batch = {.engine = tally->engine,
                   .policy = {config->rules, &config->job, options->only},
                   .titles = titles_of(options, config),
                   .fed = fed,
                   .kinds = config_result_kinds(config->destinations),
                   .best_only = options->best,
                   .folder = options->out,
                   .watcher = tally,
                   .watch_step = watch_step,
                   .watch_findings = watch_findings};
    if (!run_each(batch, scans, tally, error))
        return false;
    if (fed->len == 0 || options->only)
        return true;
    g_ptr_array_add(fed, NULL);
    batch.fed = NULL;
    AUTO(GPtrArray) strays = g_ptr_array_new_with_free_func(g_free);
    AUTO(GPtrArray) made = inventory_take((char *const *)fed->pdata, strays, error);
    return made && run_each(batch, made, tally, error);
}

static void print_problems(const GPtrArray *strays, const GPtrArray *unreadable)
{
    for (guint i = 0; i < unreadable->len; i++)
        command_print(stderr, "cadnode: %s", (const char *)unreadable->pdata[i]);
    for (guint i = 0; i < MIN(strays->len, STRAYS_LISTED); i++)
        command_print(stderr, "Ignored: %s", (const char *)strays->pdata[i]);
    if (strays->len > STRAYS_LISTED)
        fprintf(stderr, "Ignored: %u more such files\n", strays->len - STRAYS_LISTED);
}

static bool judge(const Options *options, const Tally *tally, guint unreadable, Error *error)
{
    const int analysed = tally->of_status[STATUS_ANALYSED], failed = tally->of_status[STATUS_FAILED];
    if (json_array_size(tally->entries) == 0)
        return FAIL(error, ERROR_INPUT, "nothing to analyse: no DICOM series, MetaImage or NIfTI file in %s",
                    options->paths[1] ? "these paths" : options->paths[0]);
    printf("%d analysed, %d skipped, %d failed; see %s/findings.json\n", analysed, tally->of_status[STATUS_SKIPPED],
           failed, options->out);
    fflush(stdout);
    // The cause goes to standard error too, where a script's log keeps it.
    const char *wanted = findings_status_name(failed ? STATUS_FAILED : STATUS_SKIPPED);
    for (size_t i = 0; (failed || !analysed) && i < json_array_size(tally->entries); i++) {
        json_t *entry = json_array_get(tally->entries, i);
        const char *reason = json_string_value(json_object_get(entry, "reason"));
        if (strcmp(json_string_value(json_object_get(entry, "status")), wanted) == 0)
            return failed ? FAIL(error, ERROR_INPUT, "%d series could not be analysed%s because %s", failed,
                                 failed > 1 ? ", the first" : ",", reason)
                          : FAIL(error, ERROR_INPUT, "nothing was analysed; %s was skipped because %s",
                                 json_array_size(tally->entries) > 1 ? "the first series" : "the series", reason);
    }
    return !unreadable
           || FAIL(error, ERROR_INPUT, "%u %s could not be read", unreadable, unreadable > 1 ? "files" : "file");
}

static bool analyse(char **arguments, Error *error)
{
    AUTO(Options) options = g_new0(Options, 1);
    AUTO(Config) config = parse(arguments, options, error) ? configure(options, error) : NULL;
    if (!config)
        return false;
    AUTO(Engine) engine = options->dry_run ? NULL : engine_start(&config->engine);
    AUTO(GPtrArray) strays = g_ptr_array_new_with_free_func(g_free);
    AUTO(GPtrArray) unreadable = g_ptr_array_new_with_free_func(g_free);
    AUTO(GPtrArray) scans = inventory_survey(options->paths, strays, unreadable, error);
    if (!scans)
        return false;
    print_problems(strays, unreadable);
    if (options->dry_run)
        return dry_run(config, scans, titles_of(options, config), options->only, error);
    if (!command_make_folder(options->out, error))
        return false;

    AUTO(json_t) entries = json_array();
    AUTO(GString) candidates = luna_marks_begin();
    Tally tally = {.engine = engine, .entries = entries, .candidates = candidates};
    return run_analyses(options, config, scans, &tally, error) && write_tables(options->out, &tally, error)
           && judge(options, &tally, unreadable->len, error);
}

static ExitStatus run(char **arguments)
{
    Error error = {0};
    return analyse(arguments, &error) ? EXIT_DONE : command_fail(&error);
}

const Command analyse_command = {"analyse", "Analyse scans in files and folders", run};
