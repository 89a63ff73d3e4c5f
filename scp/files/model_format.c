#include "scp/files/model_format.h"

#include <string.h>

Tensors *model_format_create(const ModelFormat *format)
{
    Tensors *tensors = tensors_create();
    tensors_set_note(tensors, "format", format->name);
    tensors_set_note(tensors, "version", format->version);
    return tensors;
}

static bool check_format(const ModelFormat *format, const Tensors *tensors, Error *error)
{
    const char *version = tensors_note(tensors, "version");
    if (strcmp(tensors_note(tensors, "format"), format->name) != 0)
        return FAIL(error, ERROR_INPUT, "it was not made by cadnode train %s", format->analysis);
    if (strcmp(version, format->version) != 0)
        return FAIL(error, ERROR_INPUT,
                    "it has format version %.10s, and this cadnode reads version %s; upgrade cadnode", version,
                    format->version);
    return true;
}

Tensors *model_format_load(const ModelFormat *format, const char *path, Error *error)
{
    AUTO(Tensors) tensors = tensors_load(path, error);
    return tensors && check_format(format, tensors, error) ? STEAL(tensors) : NULL;
}

void model_format_name(const Tensors *tensors, const char *method, char *name, size_t bytes)
{
    AUTO_FREE char *digest = tensors_digest(tensors);
    g_snprintf(name, bytes, "%s %.8s", method, digest);
}

void model_format_blame(const char *path, Error *error)
{
    error_set(error, ERROR_USAGE, "cannot use the model %s: %s", path, error->message);
}
