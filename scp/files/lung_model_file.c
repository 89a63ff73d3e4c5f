#include "scp/files/lung_model_file.h"

#include <string.h>

#include "analysis/core/beside.h"
#include "analysis/lung/model.h"
#include "scp/files/safetensors.h"

#define SHIPPED_MODEL "models/lung-nodules.safetensors"
#define FORMAT "cadnode-lung-nodules"
#define FORMAT_VERSION "1"

typedef struct {
    const char *name;
    size_t offset;
    int count;
} Field;

#define FIELD(name, member)                                                                 \
    {                                                                                       \
        name, offsetof(LungModel, member), sizeof(((LungModel *)0)->member) / sizeof(float) \
    }

static const Field FIELDS[] = {
    FIELD("dot.voxels.weight", classifiers[CANDIDATE_DOT].weights),
    FIELD("dot.voxels.bias", classifiers[CANDIDATE_DOT].bias),
    FIELD("dot.calibration.weight", calibrations[CANDIDATE_DOT].weights),
    FIELD("dot.calibration.bias", calibrations[CANDIDATE_DOT].bias),
    FIELD("pleural.voxels.weight", classifiers[CANDIDATE_PLEURAL].weights),
    FIELD("pleural.voxels.bias", classifiers[CANDIDATE_PLEURAL].bias),
    FIELD("pleural.calibration.weight", calibrations[CANDIDATE_PLEURAL].weights),
    FIELD("pleural.calibration.bias", calibrations[CANDIDATE_PLEURAL].bias),
    FIELD("threshold", threshold),
};

static bool read_model(const char *path, LungModel *model, Error *error)
{
    AUTO(Tensors) tensors = tensors_load(path, error);
    if (!tensors)
        return false;
    if (strcmp(tensors_note(tensors, "format"), FORMAT) != 0)
        return FAIL(error, ERROR_INPUT, "it was not made by cadnode train lung-nodules");
    if (strcmp(tensors_note(tensors, "version"), FORMAT_VERSION) != 0)
        return FAIL(error, ERROR_INPUT,
                    "it has format version %.10s, and this cadnode reads version " FORMAT_VERSION "; upgrade cadnode",
                    tensors_note(tensors, "version"));
    for (const Field *field = FIELDS; field < FIELDS + COUNT_OF(FIELDS); field++)
        if (!tensors_get(tensors, field->name, (float *)((char *)model + field->offset), field->count, error))
            return false;
    AUTO_FREE char *digest = tensors_digest(tensors);
    snprintf(model->name, sizeof model->name, "voxel-svm %.8s", digest);
    return true;
}

LungModel *lung_model_load(const char *path, Error *error)
{
    AUTO_FREE char *file = path ? g_strdup(path) : beside_program(SHIPPED_MODEL, error);
    AUTO(LungModel) model = file ? allocate(1, sizeof *model, error) : NULL;
    if (!model)
        return NULL;
    if (read_model(file, model, error))
        return STEAL(model);
    error_set(error, ERROR_USAGE, "cannot use the model %s: %s", file, error->message);
    return NULL;
}

void lung_model_destroy(LungModel *model)
{
    free(model);
}

const char *lung_model_name(const LungModel *model)
{
    return model->name;
}

bool lung_model_save(const LungModel *model, const char *path, Error *error)
{
    AUTO(Tensors) tensors = tensors_create();
    tensors_set_note(tensors, "format", FORMAT);
    tensors_set_note(tensors, "version", FORMAT_VERSION);
    for (const Field *field = FIELDS; field < FIELDS + COUNT_OF(FIELDS); field++)
        tensors_put(tensors, field->name, &(TensorShape){1, {field->count}},
                    (const float *)((const char *)model + field->offset));
    return tensors_save(tensors, path, error);
}
