// A candidate's region on the host: what the CPU kernel scores, and what training learns from.
#pragma once

#include "analysis/core/cpu/cpu.h"
#include "analysis/lung/feature_math.h"

enum { REGION_VOXELS_MOST = REGION_SIDE * REGION_SIDE * REGION_SIDE };

typedef struct {
    float patch[PATCH_VOXELS + VECTOR_FLOATS]; // The tail lets a row be read as a whole vector.
    int count;
    int voxels[REGION_VOXELS_MOST]; // Offsets into the patch, rising. There is at least one.
} Region;

// `scan` is a VOXEL_F32 host volume.
void region_cut(const Volume *scan, Int3 site, Region *region);

void region_features(const Region *region, int index, float features[VOXEL_FEATURES]);
void region_mean_features(const Region *region, float means[VOXEL_FEATURES]);
