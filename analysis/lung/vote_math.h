// How a point of the lung surface votes along its normal (Paik et al. 2004). For the CPU and for CUDA.
#pragma once

#include "analysis/lung/air_math.h"

// In voxels. Larger nodules on the pleura answer the dot enhancer.
enum { VOTE_REACH = 10 };

// The paper's lung volume is its interior together with its air, so its surface lies in the rim and off the interior.
SHARED_INLINE bool vote_zone(uint8_t bits)
{
    return (bits & (MASK_RIM | MASK_INTERIOR)) == MASK_RIM;
}

// An aerated inner voxel with tissue at one of its faces.
SHARED_INLINE bool vote_is_surface(const float *hu, ptrdiff_t row, ptrdiff_t slice)
{
    const float densest =
        greater(greater(greater(hu[-1], hu[1]), greater(hu[-row], hu[row])), greater(hu[-slice], hu[slice]));
    return (*hu < AERATED_BELOW_HU) & (densest >= AERATED_BELOW_HU);
}

// The voxels that the surface voxel's normal crosses on its way into the tissue, and their count.
SHARED_INLINE int vote_path(const float *scan, Int3 size, int x, int y, int z, size_t path[VOTE_REACH])
{
    float dx = 0, dy = 0, dz = 0; // Sobel's gradient.
    for (int k = -1; k <= 1; k++)
        for (int j = -1; j <= 1; j++)
            for (int i = -1; i <= 1; i++) {
                const float weighted =
                    scan[voxel_offset(size, x + i, y + j, z + k)] * (float)((2 - i * i) * (2 - j * j) * (2 - k * k));
                dx += (float)i * weighted;
                dy += (float)j * weighted;
                dz += (float)k * weighted;
            }
    const float per_length = 1 / greater(sqrtf(dx * dx + dy * dy + dz * dz), 1);
    int count = 0;
    for (int step = 1; step <= VOTE_REACH; step++) {
        const float along = (float)step * per_length;
        const int i = x + (int)rintf(dx * along), j = y + (int)rintf(dy * along), k = z + (int)rintf(dz * along);
        if (!voxel_is_inner(size, i, j, k))
            break;
        const size_t offset = voxel_offset(size, i, j, k);
        if (scan[offset] >= AERATED_BELOW_HU)
            path[count++] = offset;
        else if (step > 1)
            break;
    }
    return count;
}
