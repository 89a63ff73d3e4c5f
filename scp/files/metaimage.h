// MetaImage, the format of ITK's MetaIO: lines of "Key = value", then the voxels or the name of their file.
#pragma once

#include "analysis/core/volume.h"

// `data` is the content of the file at `path`.
Volume *metaimage_read(const char *path, const char *data, size_t length, Error *error);
