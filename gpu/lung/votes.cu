#include "gpu/lung/kernels.cuh"

namespace
{

// Votes are small whole numbers, so their sum does not depend on the order of the atomic additions.
__global__ void vote(const float *__restrict__ scan, Int3 size, const uint8_t *__restrict__ mask, Int3 mask_size,
                     Int3 start, float *votes)
{
    Int3 at;
    if (!thread_voxel(size, &at) || !voxel_is_inner(size, at.x, at.y, at.z)
        || !vote_zone(mask[voxel_offset_clamped(mask_size, start.x + at.x / 2, start.y + at.y / 2, start.z + at.z / 2)])
        || !vote_is_surface(scan + voxel_offset(size, at), size.x, voxel_offset(size, 0, 0, 1)))
        return;
    size_t path[VOTE_REACH];
    const int count = vote_path(scan, size, at.x, at.y, at.z, path);
    for (int i = 0; i < count; i++)
        atomicAdd(&votes[path[i]], 1.0F);
}

} // namespace

bool cuda_vote_normals(const Backend *backend, const Volume *scan, const Volume *mask, Int3 mask_start, Volume *votes,
                       Error *error)
{
    const Int3 size = volume_size(scan);
    return set_to_zero(backend, votes->f32, voxel_count(size), error)
           && launch(backend, error, per_voxel(size), vote, scan->f32, size, mask->u8, volume_size(mask), mask_start,
                     votes->f32);
}
