#include "scp/cli/liver.h"

#include <errno.h>

#include "analysis/core/backend_open.h"
#include "scp/base/progress.h"
#include "scp/evaluation/liver.h"
#include "scp/files/liver_model_file.h"
#include "scp/training/liver.h"

typedef struct {
    char **operands, **masks;
    char *labels, *out, *model, *backend;
} Options;

static void options_destroy(Options *options)
{
    g_strfreev(options->operands);
    g_strfreev(options->masks);
    g_free(options->labels);
    g_free(options->out);
    g_free(options->model);
    g_free(options->backend);
    g_free(options);
}

DEFINE_AUTO(Options, options_destroy)

// With --nodules, "liver" is a folder of chest scans.
bool liver_is_meant(char **arguments)
{
    bool masks = false;
    for (char **word = arguments; *word; word++) {
        if (g_str_has_prefix(*word, "--nodules"))
            return false;
        masks |= g_str_has_prefix(*word, "--masks");
    }
    return masks || g_strcmp0(arguments[1], "liver") == 0;
}

static bool parse(Options *options, char **arguments, bool training, Error *error)
{
    GOptionEntry entries[] = {
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->operands, NULL, "liver PATH..."},
        {"masks", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->masks, "The masks, each named after its scan", "PATH"},
        {"labels", 0, 0, G_OPTION_ARG_STRING, &options->labels, "The liver's values in masks that hold several", "N,N"},
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &options->out,
         training ? "The folder for the model" : "Write the scores and the masks that were found here", "DIR"},
        // Training's options end here.
        {training ? NULL : "model", 0, 0, G_OPTION_ARG_FILENAME, &options->model, "A file from cadnode train", "FILE"},
        {"backend", 0, 0, G_OPTION_ARG_STRING, &options->backend, "Where to compute (default: auto)", "auto|cpu|cuda"},
        {0},
    };
    if (!command_parse(arguments,
                       training ? "Trains a liver model on the scans under the paths. A mask alone adds to the shape."
                                : "Scores the liver analysis on the scans under the paths against their masks.",
                       entries, error))
        return false;
    if (!options->operands || strcmp(options->operands[0], "liver") != 0 || !options->operands[1] || !options->masks
        || (training && !options->out))
        return FAIL(error, ERROR_USAGE, "usage: cadnode %s liver PATH... --masks PATH%s", arguments[0],
                    training ? " --out DIR" : "");
    return !options->out || command_make_folder(options->out, error);
}

static MaskSet *open_masks(const Options *options, const char *fate_of_lone_masks, Error *error)
{
    MaskSet *set = mask_set_open(&(MaskRequest){options->operands + 1, options->masks, options->labels}, error);
    for (guint i = 0; set && i < set->unnamed->len; i++)
        command_print(stderr, "Left out: no mask names the scan %s", ((Scan *)set->unnamed->pdata[i])->series_uid);
    for (guint i = set ? set->with_scan : 0; set && i < set->pairs->len; i++)
        command_print(stderr, "%s: the mask %s names no scan", fate_of_lone_masks,
                      g_array_index(set->pairs, MaskPair, i).mask->series_uid);
    return set;
}

static bool train(const Options *options, Error *error)
{
    AUTO(MaskSet) set = open_masks(options, "Shape only", error);
    AUTO_FREE char *path = g_build_filename(options->out, "liver.safetensors", NULL);
    Progress progress = progress_start(1);
    Steps steps = progress_steps(&progress);
    const bool trained = set && liver_training_run(set, path, &steps, error);
    progress_clear(&progress);
    if (trained)
        command_print(stdout, "Scans with a mask: %u. Masks alone: %u. The model is %s", set->with_scan,
                      set->pairs->len - set->with_scan, path);
    return trained;
}

static bool evaluate(const Options *options, Error *error)
{
    BackendSettings settings = {0};
    if (options->backend && !backend_choice_parse(options->backend, &settings.choice, error))
        return false;
    AUTO_FREE LiverModel *model = liver_model_load(options->model, error);
    AUTO(MaskSet) set = model ? open_masks(options, "Left out", error) : NULL;
    AUTO(Backend) backend = set ? backend_open(&settings, error) : NULL;
    return backend && liver_evaluation_run(&(LiverEvaluation){set, backend, model, options->out}, stdout, error);
}

ExitStatus liver_train_run(char **arguments)
{
    Error error = {0};
    AUTO(Options) options = g_new0(Options, 1);
    return parse(options, arguments, true, &error) && train(options, &error) ? EXIT_DONE : command_fail(&error);
}

ExitStatus liver_evaluate_run(char **arguments)
{
    Error error = {0};
    AUTO(Options) options = g_new0(Options, 1);
    return parse(options, arguments, false, &error) && evaluate(options, &error) ? EXIT_DONE : command_fail(&error);
}
