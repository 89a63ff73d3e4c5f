// Per-voxel arithmetic of the volume kernels, for the CPU and for CUDA.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "analysis/core/inline.h"

// Unlike fminf and fmaxf, these are single vector instructions on every CPU.
SHARED_INLINE float lesser(float a, float b)
{
    return a < b ? a : b;
}

SHARED_INLINE float greater(float a, float b)
{
    return a > b ? a : b;
}

SHARED_INLINE int clamp_index(int index, int size)
{
    return index < 0 ? 0 : index < size ? index : size - 1;
}

typedef struct {
    int x, y, z;
} Int3;

SHARED_INLINE Int3 int3_of(int x, int y, int z)
{
    const Int3 made = {x, y, z};
    return made;
}

SHARED_INLINE size_t voxel_offset(Int3 size, int x, int y, int z)
{
    return ((size_t)z * size.y + y) * size.x + x;
}

// The edge repeats beyond the volume.
SHARED_INLINE size_t voxel_offset_clamped(Int3 size, int x, int y, int z)
{
    return voxel_offset(size, clamp_index(x, size.x), clamp_index(y, size.y), clamp_index(z, size.z));
}

SHARED_INLINE bool voxel_is_inner(Int3 size, int x, int y, int z)
{
    return x > 0 && y > 0 && z > 0 && x < size.x - 1 && y < size.y - 1 && z < size.z - 1;
}

// Index c in one grid is row[c] . (x, y, z, 1) for an index in another.
typedef struct {
    float row[3][4];
} IndexMap;

SHARED_INLINE float index_map_apply(const IndexMap *map, int c, int x, int y, int z)
{
    return map->row[c][0] * (float)x + map->row[c][1] * (float)y + map->row[c][2] * (float)z + map->row[c][3];
}

SHARED_INLINE float warp_voxel(const float *source, Int3 size, const IndexMap *map, int x, int y, int z)
{
    int below[3];
    float share[3];
    for (int c = 0; c < 3; c++) {
        const float at = index_map_apply(map, c, x, y, z);
        below[c] = (int)floorf(at);
        share[c] = at - (float)below[c];
    }
    float value = 0;
    for (int corner = 0; corner < 8; corner++) {
        const int i = corner & 1, j = corner >> 1 & 1, k = corner >> 2;
        const float weight =
            (i ? share[0] : 1 - share[0]) * (j ? share[1] : 1 - share[1]) * (k ? share[2] : 1 - share[2]);
        value += weight * source[voxel_offset_clamped(size, below[0] + i, below[1] + j, below[2] + k)];
    }
    return value;
}

// Dilation or erosion by a ball, between the bits of a VOXEL_U8 mask. What lies beyond the volume has no say.
typedef struct {
    uint8_t from;   // The set is the voxels with any of these bits.
    uint8_t to;     // The bit that is set or cleared.
    uint8_t within; // The result is cut to the voxels with all of these bits.
    bool erode;
    int radius; // In voxels, at most MORPH_RADIUS_MOST.
} Morph;

// The kernels take squared distances to the nearest seed, axis by axis, in one byte.
enum { MORPH_RADIUS_MOST = 15, MORPH_FAR = 255 };

SHARED_INLINE uint8_t morph_seed(const Morph *morph, uint8_t bits)
{
    return ((bits & morph->from) != 0) != morph->erode ? 0 : MORPH_FAR;
}

SHARED_INLINE uint8_t morph_nearer(uint8_t best, uint8_t distance, uint8_t step_squared)
{
    const uint8_t room = MORPH_FAR - step_squared;
    const uint8_t through = (uint8_t)((distance < room ? distance : room) + step_squared);
    return through < best ? through : best;
}

SHARED_INLINE uint8_t morph_result(const Morph *morph, uint8_t bits, uint8_t distance)
{
    const bool reached = distance <= morph->radius * morph->radius;
    const bool set = (reached != morph->erode) & ((bits & morph->within) == morph->within);
    return (uint8_t)((bits & ~morph->to) | (set ? morph->to : 0));
}

// A voxel above its 26 neighbours.
typedef struct {
    Int3 voxel;
    float shift[3]; // From the voxel's centre to the top of a parabola through it, in voxels.
    float value;
} Peak;

SHARED_INLINE float parabola_top(float before, float at, float after)
{
    return (after - before) / (2 * greater(2 * at - before - after, 1e-20F));
}

// For an inner voxel. Of equal neighbours the first in memory is the peak.
SHARED_INLINE bool peak_at(const float *response, Int3 size, int x, int y, int z, Peak *peak)
{
    const float *at = response + voxel_offset(size, x, y, z);
    const ptrdiff_t stride[3] = {1, size.x, (ptrdiff_t)size.x * size.y};
    for (int neighbour = 14; neighbour < 27; neighbour++) {
        const ptrdiff_t step =
            (neighbour % 3 - 1) + (neighbour / 3 % 3 - 1) * stride[1] + (neighbour / 9 - 1) * stride[2];
        if (at[-step] >= *at || at[step] > *at)
            return false;
    }
    peak->voxel = int3_of(x, y, z);
    peak->value = *at;
    for (int c = 0; c < 3; c++)
        peak->shift[c] = parabola_top(at[-stride[c]], *at, at[stride[c]]);
    return true;
}
