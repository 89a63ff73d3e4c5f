#include "scp/files/lung_model_file.h"

#include <string.h>

#include "analysis/core/beside.h"
#include "analysis/lung/model.h"
#include "scp/files/model_format.h"
#include "scp/files/networks_file.h"

#define NETWORK "network"
#define VOXEL_SVM "voxel-svm"
static const ModelFormat FORMAT = {"cadnode-lung-nodules", "1", "lung-nodules"};

typedef struct {
    const char *name;
    float *values;
    int count;
} Field;

enum { FIELD_COUNT = 9 };

static void list_fields(LungModel *model, Field fields[FIELD_COUNT])
{
    VoxelClassifier *voxels = model->classifiers;
    Fusion *fusions = model->fusions;
    const Field all[FIELD_COUNT] = {
        {"dot.voxels.weight", voxels[CANDIDATE_DOT].weights, VOXEL_FEATURES},
        {"dot.voxels.bias", &voxels[CANDIDATE_DOT].bias, 1},
        {"dot.fusion.weight", fusions[CANDIDATE_DOT].weights, FUSION_INPUTS},
        {"dot.fusion.bias", &fusions[CANDIDATE_DOT].bias, 1},
        {"pleural.voxels.weight", voxels[CANDIDATE_PLEURAL].weights, VOXEL_FEATURES},
        {"pleural.voxels.bias", &voxels[CANDIDATE_PLEURAL].bias, 1},
        {"pleural.fusion.weight", fusions[CANDIDATE_PLEURAL].weights, FUSION_INPUTS},
        {"pleural.fusion.bias", &fusions[CANDIDATE_PLEURAL].bias, 1},
        {"threshold", &model->threshold, 1},
    };
    memcpy(fields, all, sizeof all);
}

static bool read_model(const char *path, LungModel *model, Error *error)
{
    AUTO(Tensors) tensors = model_format_load(&FORMAT, path, error);
    if (!tensors)
        return false;
    Field fields[FIELD_COUNT];
    list_fields(model, fields);
    for (const Field *field = fields; field < fields + FIELD_COUNT; field++)
        if (!tensors_get(tensors, field->name, field->values, field->count, error))
            return false;
    if (!(model->threshold > 0 && model->threshold < 1))
        return FAIL(error, ERROR_INPUT, "its threshold %g is no probability", model->threshold);
    if (strcmp(tensors_note(tensors, "method"), VOXEL_SVM) != 0 && !(model->networks = networks_get(tensors, error)))
        return false;
    model_format_name(tensors, lung_model_method(model), model->name, sizeof model->name);
    return true;
}

static bool is_shipped(const char *name)
{
    return strcmp(name, NETWORK) == 0 || strcmp(name, VOXEL_SVM) == 0;
}

LungModel *lung_model_load(const char *path, Error *error)
{
    const char *name = path ? path : NETWORK;
    AUTO_FREE char *shipped = g_strdup_printf("models/lung-%s.safetensors", name);
    AUTO_FREE char *file = is_shipped(name) ? beside_program(shipped, error) : g_strdup(name);
    AUTO(LungModel) model = file ? allocate(1, sizeof *model, error) : NULL;
    if (!model)
        return NULL;
    if (read_model(file, model, error))
        return STEAL(model);
    model_format_blame(file, error);
    return NULL;
}

void lung_model_destroy(LungModel *model)
{
    if (model)
        networks_destroy(model->networks);
    free(model);
}

const char *lung_model_method(const LungModel *model)
{
    return model->networks ? NETWORK : VOXEL_SVM;
}

const char *lung_model_name(const LungModel *model)
{
    return model->name;
}

bool lung_model_save(const LungModel *model, const char *path, Error *error)
{
    AUTO(Tensors) tensors = model_format_create(&FORMAT);
    tensors_set_note(tensors, "method", lung_model_method(model));
    LungModel copy = *model;
    Field fields[FIELD_COUNT];
    list_fields(&copy, fields);
    for (const Field *field = fields; field < fields + FIELD_COUNT; field++)
        tensors_put(tensors, field->name, &(TensorShape){1, {field->count}}, field->values);
    if (model->networks)
        networks_put(tensors, model->networks);
    return tensors_save(tensors, path, error);
}
