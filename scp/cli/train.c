#include <string.h>

#include "analysis/core/backend_open.h"
#include "scp/cli/command.h"
#include "scp/cli/liver.h"
#include "scp/training/lung.h"

enum { FOLDS_DEFAULT = 4 };

typedef struct {
    char **operands, **crops, **unlabelled;
    char *nodules, *ignored, *out, *backend, *python;
    int folds;
    gboolean export_only;
} Options;

static void options_destroy(Options *options)
{
    g_strfreev(options->operands);
    g_strfreev(options->crops);
    g_strfreev(options->unlabelled);
    g_free(options->python);
    g_free(options->nodules);
    g_free(options->ignored);
    g_free(options->out);
    g_free(options->backend);
    g_free(options);
}

DEFINE_AUTO(Options, options_destroy)

static Options *options_parse(char **arguments, Error *error)
{
    AUTO(Options) options = g_new0(Options, 1);
    options->folds = FOLDS_DEFAULT;
    const GOptionEntry entries[] = {
        {"nodules", 0, 0, G_OPTION_ARG_FILENAME, &options->nodules, "The nodules, as a LUNA16 table", "FILE"},
        {"ignored", 0, 0, G_OPTION_ARG_FILENAME, &options->ignored, "Findings that are neither nodule nor normal",
         "FILE"},
        {"crops", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->crops,
         "More nodules, as crops that the table's column \"cube\" names", "PATH"},
        {"python", 0, 0, G_OPTION_ARG_FILENAME, &options->python,
         "Train the networks too, with this Python, which has PyTorch", "PROGRAM"},
        {"export-only", 0, 0, G_OPTION_ARG_NONE, &options->export_only,
         "Write the examples and stop, to train the networks on another machine", NULL},
        {"unlabelled", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->unlabelled,
         "Scans without annotations, to teach the networks normal anatomy", "PATH"},
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &options->out, "The folder for the models and their held-out marks",
         "DIR"},
        {"folds", 0, 0, G_OPTION_ARG_INT, &options->folds, "Groups of patients to hold out in turn (4)", "N"},
        {"backend", 0, 0, G_OPTION_ARG_STRING, &options->backend, "auto, cpu or cuda", "NAME"},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->operands, NULL, "lung-nodules PATH..."},
        {0},
    };
    if (!command_parse(arguments,
                       "Trains a model on the whole, annotated scans under the paths.\nFor the liver, see cadnode "
                       "train liver --help.",
                       entries, error))
        return NULL;
    if (!options->operands || strcmp(options->operands[0], "lung-nodules") != 0 || !options->operands[1]
        || !options->nodules || !options->out)
        error_set(error, ERROR_USAGE,
                  "usage: cadnode train lung-nodules PATH... --nodules FILE --out DIR, or cadnode train liver PATH... "
                  "--masks PATH --out DIR");
    else if (options->folds < 2)
        error_set(error, ERROR_USAGE, "--folds is %d; holding patients out takes at least 2", options->folds);
    else
        return STEAL(options);
    return NULL;
}

static bool train(const Options *options, Error *error)
{
    BackendSettings settings = {0};
    if (options->backend && !backend_choice_parse(options->backend, &settings.choice, error))
        return false;
    if (!command_make_folder(options->out, error))
        return false;
    const CorpusRequest request = {options->operands + 1, options->crops,   options->unlabelled,
                                   options->nodules,      options->ignored, options->folds};
    AUTO(Corpus) corpus = corpus_open(&request, error);
    AUTO(Backend) backend = corpus ? backend_open(&settings, error) : NULL;
    const LungTraining training = {corpus, backend, options->out, options->python};
    return backend && (options->export_only ? lung_training_export : lung_training_run)(&training, stdout, error);
}

static ExitStatus run(char **arguments)
{
    if (liver_is_meant(arguments))
        return liver_train_run(arguments);
    Error error = {0};
    AUTO(Options) options = options_parse(arguments, &error);
    return options && train(options, &error) ? EXIT_DONE : command_fail(&error);
}

const Command train_command = {"train", "Train a model on annotated scans", run};
