// NIfTI-1 and NIfTI-2 in a single file, gzipped or not.
#pragma once

#include "analysis/core/volume.h"

// `data` is the content of the file at `path`.
Volume *nifti_read(const char *path, const char *data, size_t length, Error *error);
