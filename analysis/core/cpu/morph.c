#include <string.h>

#include "analysis/core/cpu/cpu.h"

typedef struct {
    Volume *mask;
    Morph morph;
    uint8_t *distances; // Squared, within each slice.
} Morphing;

SHARED_INLINE void take_nearer(uint8_t *restrict best, const uint8_t *restrict other, int step, ptrdiff_t count)
{
    const uint8_t step_squared = (uint8_t)(step * step);
    for (ptrdiff_t i = 0; i < count; i++)
        best[i] = morph_nearer(best[i], other[i], step_squared);
}

// Lowers each of `count` distances by those a multiple of `stride` away.
SHARED_INLINE void spread(const uint8_t *from, uint8_t *to, ptrdiff_t count, ptrdiff_t stride, int radius)
{
    memcpy(to, from, count);
    for (int step = 1; step <= radius && step * stride < count; step++) {
        take_nearer(to, from + step * stride, step, count - step * stride);
        take_nearer(to + step * stride, from, step, count - step * stride);
    }
}

// A gap of far voxels after each row lets a whole slice be spread along x as one line.
static ptrdiff_t padded_width(const Volume *mask)
{
    return mask->grid.size[0] + MORPH_RADIUS_MOST;
}

VECTORISED static void measure_in_slice(const void *context, int z, void *scratch)
{
    const Morphing *job = context;
    const Morph morph = job->morph;
    const Int3 size = volume_size(job->mask);
    const ptrdiff_t width = padded_width(job->mask), area = width * size.y;
    uint8_t *restrict seeds = scratch, *restrict along_x = seeds + area;
    memset(seeds, MORPH_FAR, area);
    for (int y = 0; y < size.y; y++) {
        const uint8_t *restrict bits = job->mask->u8 + voxel_offset(size, 0, y, z);
        for (int x = 0; x < size.x; x++)
            seeds[y * width + x] = morph_seed(&morph, bits[x]);
    }
    spread(seeds, along_x, area, 1, morph.radius);
    spread(along_x, seeds, area, width, morph.radius);
    for (int y = 0; y < size.y; y++)
        memcpy(job->distances + voxel_offset(size, 0, y, z), seeds + y * width, size.x);
}

VECTORISED static void decide_slice(const void *context, int z, void *scratch)
{
    const Morphing *job = context;
    const Morph morph = job->morph;
    const Int3 size = volume_size(job->mask);
    const ptrdiff_t area = (ptrdiff_t)size.x * size.y;
    uint8_t *restrict best = scratch, *restrict bits = job->mask->u8 + area * z;
    memset(best, MORPH_FAR, area);
    for (int step = -morph.radius; step <= morph.radius; step++)
        if (z + step >= 0 && z + step < size.z)
            take_nearer(best, job->distances + area * (z + step), step, area);
    for (ptrdiff_t i = 0; i < area; i++)
        bits[i] = morph_result(&morph, bits[i], best[i]);
}

bool cpu_morph(UNUSED const Backend *backend, Volume *mask, const Morph *morph, Error *error)
{
    AUTO_FREE uint8_t *distances = cpu_allocate(volume_bytes(mask), error);
    const Morphing job = {mask, *morph, distances};
    const size_t area = padded_width(mask) * mask->grid.size[1];
    return distances && cpu_for_each(mask->grid.size[2], measure_in_slice, &job, 2 * area, error)
           && cpu_for_each(mask->grid.size[2], decide_slice, &job, area, error);
}
