// What tells one kind of model file from another, and from one of a later release.
#pragma once

#include "scp/files/safetensors.h"

typedef struct {
    const char *name, *version;
    const char *analysis; // As `cadnode train` takes it.
} ModelFormat;

// No tensors yet, but marked as of this format.
Tensors *model_format_create(const ModelFormat *format);

// What results call a model: its method and the start of its digest.
void model_format_name(const Tensors *tensors, const char *method, char *name, size_t bytes);

// Makes an error in reading a model one of the configuration.
void model_format_blame(const char *path, Error *error);

// Refuses a file of another format or version.
Tensors *model_format_load(const ModelFormat *format, const char *path, Error *error);
