// CT volumes in MetaImage (.mha, .mhd) and NIfTI (.nii, .nii.gz) files.
#pragma once

#include "analysis/core/volume.h"

// The file's name without its folder and ending, which stands for a series UID; NULL if the ending is none of these.
// The caller frees it.
char *volume_file_name(const char *path);

// A VOXEL_I16 host volume in patient coordinates (LPS).
Volume *volume_file_read(const char *path, Error *error);

// Writes a host volume of any type as MetaImage.
bool volume_file_write(const Volume *volume, const char *path, Error *error);
