#include "scp/cli/command.h"
#include "scp/cli/liver.h"
#include "scp/evaluation/marking.h"
#include "scp/evaluation/names.h"
#include "scp/evaluation/outputs.h"
#include "scp/evaluation/summary.h"

static const char OWN_LABEL[] = "cadnode";

typedef struct {
    char **paths, **crops, **candidates, **crop_candidates;
    char *nodules, *ignored, *scans, *out, *backend;
    gboolean pooled;
    EngineSettings engine_settings;

    Truth truth;
    GPtrArray *detectors; // The one that is run here comes first.
    GPtrArray *counted;   // The settled names of the scans that count.
    Engine *engine;
    size_t failures; // Scans, crops and files that should have been analysed and were not.
} Evaluation;

static void evaluation_destroy(Evaluation *run)
{
    char **const lists[] = {run->paths, run->crops, run->candidates, run->crop_candidates};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        g_strfreev(lists[i]);
    char *const words[] = {run->nodules, run->ignored, run->scans,
                           run->out,     run->backend, run->engine_settings.lung_model};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        g_free(words[i]);
    g_clear_pointer(&run->truth.nodules, g_array_unref);
    g_clear_pointer(&run->truth.ignored, g_array_unref);
    g_clear_pointer(&run->detectors, g_ptr_array_unref);
    g_clear_pointer(&run->counted, g_ptr_array_unref);
    g_clear_pointer(&run->engine, engine_destroy);
    g_free(run);
}

DEFINE_AUTO(Evaluation, evaluation_destroy)

static bool parse(Evaluation *run, char **arguments, Error *error)
{
    const GOptionArg one = G_OPTION_ARG_FILENAME, many = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionEntry options[] = {
        {"nodules", 0, 0, one, &run->nodules, "The nodules to be found, as a LUNA16 table", "FILE"},
        {"ignored", 0, 0, one, &run->ignored, "Findings on which a mark is no false positive", "FILE"},
        {"candidates", 0, 0, many, &run->candidates, "A detector's marks; repeat it to compare", "[LABEL=]FILE"},
        {"scans", 0, 0, one, &run->scans, "The scans that count (default: those given or marked)", "FILE"},
        {"pooled", 0, 0, G_OPTION_ARG_NONE, &run->pooled, "Also score over every nodule of the table", NULL},
        {"crops", 0, 0, many, &run->crops, "Analyse these crops of the nodules; implies --pooled", "PATH"},
        {"crop-candidates", 0, 0, many, &run->crop_candidates, "Marks on such crops; implies --pooled", "[LABEL=]FILE"},
        {"out", 0, 0, one, &run->out, "Write the plot, the scores, the misses and the false marks here", "DIR"},
        {"model", 0, 0, one, &run->engine_settings.lung_model,
         "network (the default), voxel-svm, or a file from cadnode train", "MODEL"},
        {"backend", 0, 0, G_OPTION_ARG_STRING, &run->backend, "Where to compute (default: auto)", "auto|cpu|cuda"},
        {G_OPTION_REMAINING, 0, 0, many, &run->paths, NULL, "[PATH...]"},
        {0},
    };
    if (!command_parse(arguments,
                       "Scores nodule detection by LUNA16's rules: that of cadnode on the DICOM, MetaImage or NIfTI\n"
                       "scans under each PATH, and that of any detector from a file of its marks.\n"
                       "For the liver, see cadnode evaluate liver --help.",
                       options, error))
        return false;
    if (!run->nodules)
        return FAIL(error, ERROR_USAGE, "name the table of nodules with --nodules");
    if (!run->paths && !run->candidates)
        return FAIL(error, ERROR_USAGE, "name scans to analyse, or a file of marks with --candidates");
    if (!run->paths && !run->crops && (run->engine_settings.lung_model || run->backend))
        return FAIL(error, ERROR_USAGE, "--model and --backend need scans or crops to analyse");
    run->pooled = run->pooled || run->crops || run->crop_candidates;
    return !run->backend || backend_choice_parse(run->backend, &run->engine_settings.backend.choice, error);
}

static bool read_truth(Evaluation *run, Error *error)
{
    run->truth.nodules = luna_table_read(run->nodules, "diameter_mm", error);
    if (!run->truth.nodules)
        return false;
    AUTO(GPtrArray) crops = names_of_crops(run->truth.nodules);
    if ((run->crops || run->crop_candidates) && !crops->len)
        return FAIL(error, ERROR_INPUT, "%s names no crop; it needs a column \"cube\" with each nodule's file",
                    run->nodules);
    run->truth.ignored = run->ignored ? luna_table_read(run->ignored, "diameter_mm", error) : luna_table_create();
    return run->truth.ignored;
}

static bool read_detectors(Evaluation *run, Error *error)
{
    run->detectors = detectors_create();
    if (run->paths && !detectors_add(run->detectors, OWN_LABEL, error))
        return false;
    for (char **file = run->candidates; file && *file; file++)
        if (!detectors_read_marks(run->detectors, *file, error))
            return false;
    for (char **file = run->crop_candidates; file && *file; file++)
        if (!detectors_read_crop_marks(run->detectors, *file, error))
            return false;
    const Detector *first = run->detectors->pdata[0];
    if (run->crops && (first->crop_marks || (!run->paths && run->detectors->len > 1)))
        return FAIL(error, ERROR_USAGE,
                    "--crops goes with scans to analyse or with one --candidates, and in place of "
                    "that detector's --crop-candidates");
    return true;
}

// A scan that could not be analysed has no line in a candidates file.
static void tell_of_unmarked_scans(const Evaluation *run)
{
    AUTO(GPtrArray) annotated = names_of_scans(run->truth.nodules);
    size_t left_out = 0;
    for (size_t i = 0; i < annotated->len; i++)
        left_out += !names_find(run->counted, annotated->pdata[i], NULL);
    if (left_out && !run->pooled)
        printf("Scans with nodules that do not count, because no mark names them: %zu. List them with --scans if the "
               "detector was given them.\n\n",
               left_out);
}

// Where scans are analysed and not listed, they are known only afterwards.
static bool choose_scans(Evaluation *run, Error *error)
{
    if (run->scans) {
        run->counted = luna_scans_read(run->scans, error);
        if (run->counted)
            names_settle(run->counted);
        return run->counted;
    }
    if (run->paths)
        return true;
    run->counted = detectors_scans(run->detectors, error);
    return run->counted;
}

static Marking *mark(Evaluation *run, const MarkingRequest *request, const char *file_name, Error *error)
{
    if (!run->engine && !(run->engine = engine_create(&run->engine_settings, error)))
        return NULL;
    AUTO(Marking) marking = marking_run(request, run->engine, error);
    if (!marking)
        return NULL;
    for (size_t i = 0; i < marking->passed_over->len; i++)
        command_print(stderr, "Left out: %s", (char *)marking->passed_over->pdata[i]);
    for (size_t i = 0; i < marking->failures->len; i++)
        command_print(stderr, "cadnode: %s", (char *)marking->failures->pdata[i]);
    run->failures += marking->failures->len;
    return !run->out || outputs_write_marks(marking->marks, run->out, file_name, error) ? STEAL(marking) : NULL;
}

static bool mark_scans(Evaluation *run, Detector *detector, Error *error)
{
    AUTO(GPtrArray) annotated = names_of_scans(run->truth.nodules);
    const MarkingRequest request = {.paths = run->paths, .wanted = run->counted, .annotated = annotated};
    AUTO(Marking) marking = mark(run, &request, "marks.csv", error);
    if (!marking)
        return false;
    detector->marks = g_array_ref(marking->marks);
    if (!run->counted)
        run->counted = g_ptr_array_ref(marking->scans);
    return true;
}

static bool mark_crops(Evaluation *run, Detector *detector, Error *error)
{
    AUTO(GPtrArray) crops = names_of_crops(run->truth.nodules);
    const MarkingRequest request = {.paths = run->crops, .crops = true, .wanted = crops};
    AUTO(Marking) marking = mark(run, &request, "crop-marks.csv", error);
    if (marking)
        detector->crop_marks = g_array_ref(marking->marks);
    return marking;
}

static bool report(const Evaluation *run, Error *error)
{
    AUTO(GPtrArray) scores = g_ptr_array_new_with_free_func((GDestroyNotify)score_destroy);
    for (size_t i = 0; i < run->detectors->len; i++) {
        Score *score = score_create(&run->truth, run->detectors->pdata[i], run->counted, run->pooled, error);
        if (!score)
            return false;
        g_ptr_array_add(scores, score);
        summary_print(score, stdout);
    }
    if (!run->paths && !run->scans)
        tell_of_unmarked_scans(run);
    if (!run->out)
        return true;
    if (!outputs_write(scores, run->out, error))
        return false;
    command_print(stdout, "The plot and the listings are in %s", run->out);
    return true;
}

// All that can be refused quickly is, before the first scan is analysed.
static bool evaluate(Evaluation *run, Error *error)
{
    if (!read_truth(run, error) || !read_detectors(run, error) || !choose_scans(run, error))
        return false;
    if (run->out && !command_make_folder(run->out, error))
        return false;
    Detector *first = run->detectors->pdata[0];
    if ((run->paths && !mark_scans(run, first, error)) || (run->crops && !mark_crops(run, first, error))
        || !report(run, error))
        return false;
    return !run->failures
           || FAIL(
               error, ERROR_INPUT,
               "%zu of the inputs could not be analysed; a scan or crop named above counts, with its nodules missed",
               run->failures);
}

static ExitStatus run_evaluate(char **arguments)
{
    if (liver_is_meant(arguments))
        return liver_evaluate_run(arguments);
    Error error = {0};
    AUTO(Evaluation) run = g_new0(Evaluation, 1);
    return parse(run, arguments, &error) && evaluate(run, &error) ? EXIT_DONE : command_fail(&error);
}

const Command evaluate_command = {"evaluate", "Score nodule detection or liver masks against annotations",
                                  run_evaluate};
