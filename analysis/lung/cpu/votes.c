#include "analysis/lung/cpu/cpu.h"

typedef struct {
    const Volume *scan, *mask;
    Int3 mask_start;
    Volume *votes;
    int parity;
} Voting;

// Slabs of one parity vote at once: they lie too far apart to reach the same voxel.
enum { SLAB_SLICES = 2 * VOTE_REACH };

static void clear_slice(const void *context, int z, UNUSED void *scratch)
{
    const Volume slice = volume_slices(((const Voting *)context)->votes, z, 1);
    memset(slice.voxels, 0, volume_bytes(&slice));
}

VECTORISED static void vote_in_row(const Voting *job, int y, int z, uint8_t *restrict surface)
{
    const Int3 size = volume_size(job->scan), start = job->mask_start;
    const float *restrict hu = job->scan->f32 + voxel_offset(size, 0, y, z);
    const uint8_t *bits =
        job->mask->u8 + voxel_offset_clamped(volume_size(job->mask), 0, start.y + y / 2, start.z + z / 2);
    for (int x = 1; x < size.x - 1; x++)
        surface[x] = vote_is_surface(hu + x, size.x, (ptrdiff_t)size.x * size.y);
    for (const uint8_t *at = surface; (at = memchr(at + 1, 1, surface + size.x - 2 - at));) {
        const int x = (int)(at - surface);
        if (!vote_zone(bits[clamp_index(start.x + x / 2, job->mask->grid.size[0])]))
            continue;
        size_t path[VOTE_REACH];
        const int count = vote_path(job->scan->f32, size, x, y, z, path);
        for (int i = 0; i < count; i++)
            job->votes->f32[path[i]] += 1;
    }
}

static void vote_in_slab(const void *context, int index, void *scratch)
{
    const Voting *job = context;
    const Int3 size = volume_size(job->scan);
    const int first = 1 + (2 * index + job->parity) * SLAB_SLICES;
    for (int z = first; z < first + SLAB_SLICES && z < size.z - 1 && size.x > 2; z++)
        for (int y = 1; y < size.y - 1; y++)
            vote_in_row(job, y, z, scratch);
}

bool cpu_vote_normals(UNUSED const Backend *backend, const Volume *scan, const Volume *mask, Int3 mask_start,
                      Volume *votes, Error *error)
{
    const Int3 size = volume_size(scan);
    const int slab_pairs = size.z / (2 * SLAB_SLICES) + 1;
    const Voting even = {scan, mask, mask_start, votes, 0}, odd = {scan, mask, mask_start, votes, 1};
    return cpu_for_each(size.z, clear_slice, &even, 0, error)
           && cpu_for_each(slab_pairs, vote_in_slab, &even, size.x, error)
           && cpu_for_each(slab_pairs, vote_in_slab, &odd, size.x, error);
}
