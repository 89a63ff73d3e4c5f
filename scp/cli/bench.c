#include "analysis/core/backend_open.h"
#include "analysis/core/quantile.h"
#include "scp/cli/command.h"
#include "scp/files/lung_model_file.h"
#include "scp/pipelines/inventory.h"

enum { RUNS = 9 };

// For each step and then for their total, the seconds of each run.
typedef struct {
    Steps first;
    float seconds[STEPS_MOST + 1][RUNS];
} Timings;

static bool time_runs(const Backend *backend, const LungModel *model, const Volume *scan, Timings *timings,
                      Error *error)
{
    for (int run = -1; run < RUNS; run++) {
        Steps steps = {0};
        AUTO(LungFindings) findings = lung_detect(backend, model, scan, &(LungSettings){0}, &steps, error);
        if (!findings)
            return false;
        if (!findings->lungs_found)
            return FAIL(error, ERROR_INPUT, "no lungs were found in it");
        if (run < 0)
            timings->first = steps;
        for (int i = 0; run >= 0 && i < steps.count; i++) {
            timings->seconds[i][run] = (float)steps.list[i].seconds;
            timings->seconds[timings->first.count][run] += (float)steps.list[i].seconds;
        }
    }
    return true;
}

static void print_timings(Timings *timings)
{
    printf("  %-10s %9s %9s\n", "step", "first ms", "warm ms");
    const Steps *first = &timings->first;
    double total = 0;
    for (int i = 0; i <= first->count; i++) {
        const bool last = i == first->count;
        const double seconds = last ? total : first->list[i].seconds;
        printf("  %-10s %9.1f %9.1f\n", last ? "total" : first->list[i].name, 1000 * seconds,
               1000 * quantile(timings->seconds[i], RUNS, 0.5));
        total += seconds;
    }
}

static bool bench(char *const *paths, const BackendSettings *settings, Error *error)
{
    AUTO(GPtrArray) strays = g_ptr_array_new_with_free_func(g_free);
    AUTO(GPtrArray) scans = inventory_take(paths, strays, error);
    AUTO(LungModel) model = scans ? lung_model_load(NULL, error) : NULL;
    AUTO(Backend) backend = model ? backend_open(settings, error) : NULL;
    if (!backend)
        return false;
    if (scans->len == 0)
        return FAIL(error, ERROR_INPUT, "%s holds no DICOM series, MetaImage or NIfTI file", paths[0]);
    command_print(stdout, "Back end: %s (%s)", backend_name(backend), backend_description(backend));
    for (guint i = 0; i < scans->len; i++) {
        const Scan *next = scans->pdata[i];
        AUTO(Volume) scan = scan_read(next, error);
        Timings timings = {0};
        if (!scan || !time_runs(backend, model, scan, &timings, error)) {
            error_prefix(error, "cannot time %s", next->series_uid);
            return false;
        }
        command_print(stdout, "%s: %d x %d x %d", next->series_uid, scan->grid.size[0], scan->grid.size[1],
                      scan->grid.size[2]);
        print_timings(&timings);
    }
    return true;
}

static ExitStatus run(char **arguments)
{
    AUTO(Strings) paths = NULL;
    AUTO_FREE char *backend = NULL;
    const GOptionEntry entries[] = {
        {"backend", 0, 0, G_OPTION_ARG_STRING, &backend, "auto, cpu or cuda", "NAME"},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &paths, NULL, "PATH..."},
        {0},
    };
    Error error = {0};
    BackendSettings settings = {0};
    const bool done =
        command_parse(
            arguments,
            "Times each step from a scan in memory to measured nodules: the first run, and the median of nine more.",
            entries, &error)
        && (paths || FAIL(&error, ERROR_USAGE, "name a scan to time; cadnode phantom writes one"))
        && (!backend || backend_choice_parse(backend, &settings.choice, &error)) && bench(paths, &settings, &error);
    return done ? EXIT_DONE : command_fail(&error);
}

const Command bench_command = {"bench", "Time the steps of the analysis", run};
