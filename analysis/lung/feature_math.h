// A candidate's region, and the 131 features of each of its voxels. For the CPU and for CUDA.
#pragma once

#include "analysis/core/eigen.h"

enum {
    REGION_RADIUS = 5, // In voxels.
    REGION_SIDE = 2 * REGION_RADIUS + 1,
    NEIGHBOURHOOD_REACH = 2,
    NEIGHBOURHOOD_SIDE = 2 * NEIGHBOURHOOD_REACH + 1,
    INTENSITY_FEATURES = NEIGHBOURHOOD_SIDE * NEIGHBOURHOOD_SIDE * NEIGHBOURHOOD_SIDE,
    VOXEL_FEATURES = INTENSITY_FEATURES + 6,

    // A patch is the cube around a site that the features of its region draw on.
    PATCH_REACH = REGION_RADIUS + NEIGHBOURHOOD_REACH,
    PATCH_ROW = 2 * PATCH_REACH + 1,
    PATCH_SLICE = PATCH_ROW * PATCH_ROW,
    PATCH_VOXELS = PATCH_SLICE * PATCH_ROW,
    PATCH_CENTRE = PATCH_VOXELS / 2,
};

typedef struct {
    float weights[VOXEL_FEATURES];
    float bias;
} VoxelClassifier;

// Air is -1 and water 1. Beyond the limits lie only padding, bone and metal.
SHARED_INLINE float patch_value(float hu)
{
    return (lesser(greater(hu, -1024), 600) + 500) * (1.0F / 500);
}

SHARED_INLINE float patch_voxel(const float *scan, Int3 size, Int3 site, int x, int y, int z)
{
    return patch_value(
        scan[voxel_offset_clamped(size, site.x + x - PATCH_REACH, site.y + y - PATCH_REACH, site.z + z - PATCH_REACH)]);
}

SHARED_INLINE bool region_ball_holds(int x, int y, int z)
{
    return x * x + y * y + z * z <= REGION_RADIUS * REGION_RADIUS;
}

// The region is the voxels of the ball from this value up.
SHARED_INLINE float region_threshold(float darkest, float brightest)
{
    return brightest - (brightest - darkest) * (1.0F / 3);
}

SHARED_INLINE int patch_step(int x, int y, int z)
{
    return x + y * PATCH_ROW + z * PATCH_SLICE;
}

// Feature i below INTENSITY_FEATURES is the patch's value this far from the voxel.
SHARED_INLINE int intensity_step(int i)
{
    const int side = NEIGHBOURHOOD_SIDE, reach = NEIGHBOURHOOD_REACH;
    return patch_step(i % side - reach, i / side % side - reach, i / (side * side) - reach);
}

// The last six features, in this order.
typedef struct {
    Eigenvalues gradient, hessian;
} ShapeFeatures;

SHARED_INLINE ShapeFeatures shape_features(const float *at)
{
    enum { X = 1, Y = PATCH_ROW, Z = PATCH_SLICE };
    Symmetric3 products = {0, 0, 0, 0, 0, 0};
    UNROLL(27)
    for (int neighbour = 0; neighbour < 27; neighbour++) {
        const float *v = at + patch_step(neighbour % 3 - 1, neighbour / 3 % 3 - 1, neighbour / 9 - 1);
        const float dx = v[X] - v[-X], dy = v[Y] - v[-Y], dz = v[Z] - v[-Z];
        products.xx += dx * dx;
        products.yy += dy * dy;
        products.zz += dz * dz;
        products.xy += dx * dy;
        products.xz += dx * dz;
        products.yz += dy * dz;
    }
    const Symmetric3 hessian = {
        at[X] + at[-X] - 2 * *at,
        at[Y] + at[-Y] - 2 * *at,
        at[Z] + at[-Z] - 2 * *at,
        (at[X + Y] + at[-X - Y] - at[X - Y] - at[Y - X]) / 4,
        (at[X + Z] + at[-X - Z] - at[X - Z] - at[Z - X]) / 4,
        (at[Y + Z] + at[-Y - Z] - at[Y - Z] - at[Z - Y]) / 4,
    };
    // Roots of the mean put the gradient's eigenvalues on the scale of the other features. The floor keeps rounding
    // error in a zero eigenvalue from growing under the root.
    const Eigenvalues squared = eigenvalues(products);
    const float floor = 1e-3F;
    const ShapeFeatures features = {{sqrtf(greater(squared.low, 0) / 27 + floor),
                                     sqrtf(greater(squared.middle, 0) / 27 + floor),
                                     sqrtf(greater(squared.high, 0) / 27 + floor)},
                                    eigenvalues(hessian)};
    return features;
}

SHARED_INLINE float voxel_score(const float *at, const VoxelClassifier *classifier)
{
    const ShapeFeatures shape = shape_features(at);
    const float *w = classifier->weights + INTENSITY_FEATURES;
    float score = classifier->bias + w[0] * shape.gradient.low + w[1] * shape.gradient.middle
                  + w[2] * shape.gradient.high + w[3] * shape.hessian.low + w[4] * shape.hessian.middle
                  + w[5] * shape.hessian.high;
    UNROLL(125)
    for (int i = 0; i < INTENSITY_FEATURES; i++)
        score += classifier->weights[i] * at[intensity_step(i)];
    return score;
}
