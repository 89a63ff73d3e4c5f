#include "scp/files/liver_model_file.h"

#include "analysis/core/beside.h"
#include "scp/files/model_format.h"

static const ModelFormat FORMAT = {"cadnode-liver", "1", "liver"};

// The large ones are stored in 16 bits.
typedef struct {
    const char *name;
    size_t offset, bytes;
    int rows;
    bool coarse;
} Field;

#define FIELD(member, rows, coarse)                                                          \
    {                                                                                        \
#member, offsetof(LiverModel, member), sizeof((LiverModel *)0)->member, rows, coarse \
    }

static const Field FIELDS[] = {
    FIELD(atlas, ATLAS_CELLS, true),
    FIELD(shape_mm, SHAPE_Z, true),
    FIELD(mean_mm, LIVER_POINTS, false),
    FIELD(normal, LIVER_POINTS, false),
    FIELD(deviation_mm, LIVER_POINTS, false),
    FIELD(neighbours, LIVER_POINTS, false),
    FIELD(spring_deviation_mm, LIVER_POINTS, false),
    FIELD(appearance, LIVER_POINTS, true),
    FIELD(judges, SETTLE_ROUNDS, false),
};

static bool all_within(const void *values, size_t bytes, float least, float most)
{
    for (const float *value = values; value < (const float *)values + bytes / sizeof(float); value++)
        if (*value < least || *value > most)
            return false;
    return true;
}

// These values become indices and sizes.
static bool is_sound(const LiverModel *model)
{
    return all_within(model->mean_mm, sizeof model->mean_mm, -300, 300)
           && all_within(model->normal, sizeof model->normal, -1, 1)
           && all_within(model->neighbours, sizeof model->neighbours, 0, LIVER_POINTS - 1)
           && all_within(model->deviation_mm, sizeof model->deviation_mm, 0.01F, 1000)
           && all_within(model->spring_deviation_mm, sizeof model->spring_deviation_mm, 0.01F, 1000)
           && all_within(&model->atlas, sizeof model->atlas, -100, 100);
}

static bool read_model(const char *path, LiverModel *model, Error *error)
{
    AUTO(Tensors) tensors = model_format_load(&FORMAT, path, error);
    if (!tensors)
        return false;
    for (const Field *field = FIELDS; field < FIELDS + COUNT_OF(FIELDS); field++)
        if (!tensors_get(tensors, field->name, (float *)model + field->offset / sizeof(float),
                         field->bytes / sizeof(float), error))
            return false;
    model_format_name(tensors, "shape", model->name, sizeof model->name);
    return is_sound(model) || FAIL(error, ERROR_INPUT, "it is damaged: it holds values that no training gives");
}

LiverModel *liver_model_load(const char *path, Error *error)
{
    AUTO_FREE char *file = path ? g_strdup(path) : beside_program("models/liver.safetensors", error);
    AUTO_FREE LiverModel *model = file ? allocate(1, sizeof *model, error) : NULL;
    if (!model)
        return NULL;
    if (read_model(file, model, error))
        return STEAL(model);
    model_format_blame(file, error);
    return NULL;
}

bool liver_model_save(const LiverModel *model, const char *path, Error *error)
{
    AUTO(Tensors) tensors = model_format_create(&FORMAT);
    for (const Field *field = FIELDS; field < FIELDS + COUNT_OF(FIELDS); field++) {
        const TensorShape shape = {2, {field->rows, (int)(field->bytes / sizeof(float)) / field->rows}};
        (field->coarse ? tensors_put_bf16 : tensors_put)(tensors, field->name, &shape,
                                                         (const float *)model + field->offset / sizeof(float));
    }
    return tensors_save(tensors, path, error);
}
