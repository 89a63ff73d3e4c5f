// The lung model on disk.
#pragma once

#include "analysis/lung/detect.h"

// `path` may also name a shipped model: "network", for which NULL stands too, or "voxel-svm".
LungModel *lung_model_load(const char *path, Error *error);
void lung_model_destroy(LungModel *model);
DEFINE_AUTO(LungModel, lung_model_destroy)

const char *lung_model_method(const LungModel *model);

// Identifies the model in results: its method and a digest of its file.
const char *lung_model_name(const LungModel *model);

bool lung_model_save(const LungModel *model, const char *path, Error *error);
