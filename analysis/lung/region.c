#include "analysis/lung/region.h"

#include <string.h>

VECTORISED static void cut_patch(const Volume *scan, Int3 site, float *restrict patch)
{
    const Int3 size = volume_size(scan);
    const bool whole_rows = site.x >= PATCH_REACH && site.x - PATCH_REACH + VECTOR_FLOATS <= size.x;
    for (int z = 0; z < PATCH_ROW; z++)
        for (int y = 0; y < PATCH_ROW; y++) {
            float *out = patch + patch_step(0, y, z);
            const float *row =
                scan->f32
                + voxel_offset_clamped(size, site.x - PATCH_REACH, site.y + y - PATCH_REACH, site.z + z - PATCH_REACH);
            for (int x = 0; whole_rows && x < VECTOR_FLOATS; x++)
                out[x] = patch_value(row[x]);
            for (int x = 0; !whole_rows && x < PATCH_ROW; x++)
                out[x] = patch_voxel(scan->f32, size, site, x, y, z);
        }
    memset(patch + PATCH_VOXELS, 0, sizeof(float) * VECTOR_FLOATS);
}

void region_cut(const Volume *scan, Int3 site, Region *region)
{
    cut_patch(scan, site, region->patch);
    float darkest = INFINITY, brightest = -INFINITY;
    int in_ball = 0;
    for (int z = -REGION_RADIUS; z <= REGION_RADIUS; z++)
        for (int y = -REGION_RADIUS; y <= REGION_RADIUS; y++)
            for (int x = -REGION_RADIUS; x <= REGION_RADIUS; x++)
                if (region_ball_holds(x, y, z)) {
                    const int voxel = region->voxels[in_ball++] = PATCH_CENTRE + patch_step(x, y, z);
                    darkest = lesser(darkest, region->patch[voxel]);
                    brightest = greater(brightest, region->patch[voxel]);
                }
    const float threshold = region_threshold(darkest, brightest);
    region->count = 0;
    for (int i = 0; i < in_ball; i++) {
        region->voxels[region->count] = region->voxels[i];
        region->count += region->patch[region->voxels[i]] >= threshold;
    }
}

void region_features(const Region *region, int index, float features[VOXEL_FEATURES])
{
    const float *at = region->patch + region->voxels[index];
    for (int i = 0; i < INTENSITY_FEATURES; i++)
        features[i] = at[intensity_step(i)];
    const ShapeFeatures shape = shape_features(at);
    memcpy(features + INTENSITY_FEATURES, &shape, sizeof shape);
}

// Adds the features of VECTOR_FLOATS voxels in a row, each in its own lane and by its own weight.
VECTORISED static void add_vector(const float *restrict first, const float *restrict weights,
                                  float sums[restrict VOXEL_FEATURES][VECTOR_FLOATS])
{
    for (int f = 0; f < INTENSITY_FEATURES; f++)
#pragma omp simd
        for (int i = 0; i < VECTOR_FLOATS; i++)
            sums[f][i] += weights[i] * first[intensity_step(f) + i];
    float(*shapes)[VECTOR_FLOATS] = sums + INTENSITY_FEATURES;
    for (int i = 0; i < VECTOR_FLOATS; i++) {
        const ShapeFeatures shape = shape_features(first + i);
        shapes[0][i] += weights[i] * shape.gradient.low;
        shapes[1][i] += weights[i] * shape.gradient.middle;
        shapes[2][i] += weights[i] * shape.gradient.high;
        shapes[3][i] += weights[i] * shape.hessian.low;
        shapes[4][i] += weights[i] * shape.hessian.middle;
        shapes[5][i] += weights[i] * shape.hessian.high;
    }
}

void region_mean_features(const Region *region, float means[VOXEL_FEATURES])
{
    float sums[VOXEL_FEATURES][VECTOR_FLOATS] = {0};
    for (int i = 0; i < region->count;) {
        const int first = region->voxels[i];
        float weights[VECTOR_FLOATS] = {0};
        for (; i < region->count && region->voxels[i] < first + VECTOR_FLOATS; i++)
            weights[region->voxels[i] - first] = 1 / (float)region->count;
        add_vector(region->patch + first, weights, sums);
    }
    for (int f = 0; f < VOXEL_FEATURES; f++) {
        means[f] = 0;
        for (int i = 0; i < VECTOR_FLOATS; i++)
            means[f] += sums[f][i];
    }
}
