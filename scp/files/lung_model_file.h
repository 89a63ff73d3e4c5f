// The lung model on disk.
#pragma once

#include "analysis/lung/detect.h"

// NULL for `path` loads the shipped model.
LungModel *lung_model_load(const char *path, Error *error);
void lung_model_destroy(LungModel *model);
DEFINE_AUTO(LungModel, lung_model_destroy)

// Identifies the model in results: its method and a digest of its file.
const char *lung_model_name(const LungModel *model);

bool lung_model_save(const LungModel *model, const char *path, Error *error);
