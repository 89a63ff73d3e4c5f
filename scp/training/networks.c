#include "scp/training/networks.h"

#include <string.h>

#include "analysis/core/beside.h"
#include "scp/files/networks_file.h"

#define TRAINER "network-trainer"
#define LAST_FILE "all.safetensors"

bool trained_networks_exist(const char *folder)
{
    AUTO_FREE char *path = g_build_filename(folder, LAST_FILE, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool spawn_trainer(const char *python, const char *const arguments[3], GSpawnFlags flags, Error *error)
{
    AUTO_FREE char *trainer = beside_program(TRAINER, error);
    if (!trainer)
        return false;
    const char *words[] = {python, "-B", trainer, arguments[0], arguments[1], arguments[2], NULL};
    GError *cause = NULL;
    int status = 0;
    if (g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH | flags, NULL, NULL, NULL, NULL, &status, &cause)
        && g_spawn_check_wait_status(status, &cause))
        return true;
    error_take(error, ERROR_USAGE, cause);
    error_prefix(error, "%s, which needs PyTorch, NumPy and safetensors, did not train the networks", python);
    return false;
}

bool trainer_check(const char *python, Error *error)
{
    return spawn_trainer(python, (const char *[3]){"--help"}, G_SPAWN_STDOUT_TO_DEV_NULL, error);
}

bool trainer_run(const char *python, const char *examples, const char *folder, Error *error)
{
    return spawn_trainer(python, (const char *[3]){"--", examples, folder}, G_SPAWN_DEFAULT, error);
}

static Networks *load(const char *path, const char *corpus_digest, Error *error)
{
    AUTO(Tensors) tensors = tensors_load(path, error);
    if (!tensors)
        return NULL;
    if (strcmp(tensors_note(tensors, "corpus"), corpus_digest) == 0)
        return networks_get(tensors, error);
    error_set(error, ERROR_USAGE, "it was trained on other scans, nodules or folds; remove its folder to train anew");
    return NULL;
}

GPtrArray *trained_networks_load(const char *folder, int folds, const char *corpus_digest, Error *error)
{
    AUTO(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)networks_destroy);
    for (int fold = 0; fold <= folds; fold++) {
        AUTO_FREE char *path = fold < folds ? g_strdup_printf("%s/without-%d.safetensors", folder, fold)
                                            : g_build_filename(folder, LAST_FILE, NULL);
        Networks *networks = load(path, corpus_digest, error);
        if (!networks) {
            error_prefix(error, "cannot use %s", path);
            return NULL;
        }
        g_ptr_array_add(all, networks);
    }
    return STEAL(all);
}
