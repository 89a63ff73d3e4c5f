// Which voxels a network sees of a candidate. For the CPU and for CUDA.
#pragma once

#include "analysis/core/voxel_math.h"

// The cube around a voxel, mirrored along the axes whose bits are set: 1 for x, 2 for y, 4 for z.
typedef struct {
    Int3 site;
    int mirrors;
} View;

// Where voxel (x, y, z) of the view lies in the scan, whose edge repeats.
SHARED_INLINE size_t view_offset(Int3 size, View view, int side, int x, int y, int z)
{
    const int reach = side / 2;
    return voxel_offset_clamped(size, view.site.x + (view.mirrors & 1 ? reach - x : x - reach),
                                view.site.y + (view.mirrors & 2 ? reach - y : y - reach),
                                view.site.z + (view.mirrors & 4 ? reach - z : z - reach));
}
