// Reads a scan between its voxels, in the inner loops where volume_sample's change of coordinates would cost too much.
#pragma once

#include "analysis/core/volume.h"

// The trilinear value at a voxel index. Beyond the scan, its outermost voxels go on.
static inline float scan_hu(const Volume *scan, Vec3 index)
{
    const int16_t *voxel = scan->i16;
    size_t next[3], stride = 1;
    float weight[3];
    for (int axis = 0; axis < 3; axis++) {
        const int last = scan->grid.size[axis] - 1;
        const double at = index.at[axis] > 0 ? (index.at[axis] < last ? index.at[axis] : last) : 0;
        const int below = (int)at;
        weight[axis] = at - below;
        next[axis] = below < last ? stride : 0;
        voxel += stride * below;
        stride *= last + 1;
    }
    float rows[4];
    for (int row = 0; row < 4; row++) {
        const int16_t *first = voxel + (row & 1) * next[1] + (row >> 1) * next[2];
        rows[row] = first[0] + weight[0] * (first[next[0]] - first[0]);
    }
    const float below = rows[0] + weight[1] * (rows[1] - rows[0]), above = rows[2] + weight[1] * (rows[3] - rows[2]);
    return below + weight[2] * (above - below);
}
