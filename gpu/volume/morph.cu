#include "gpu/volume/kernels.cuh"

namespace
{

template <int AXIS> __device__ int along(Int3 vector)
{
    return AXIS == 0 ? vector.x : AXIS == 1 ? vector.y : vector.z;
}

// Spreads squared distances along one axis. The pass along x makes them from the mask, and the one along z turns them
// into the mask's bit.
template <int AXIS>
__global__ void spread(const uint8_t *__restrict__ from, uint8_t *__restrict__ to, Int3 size, Morph morph)
{
    Int3 at;
    if (!thread_voxel(size, &at))
        return;
    const int place = along<AXIS>(at), count = along<AXIS>(size);
    const ptrdiff_t stride = voxel_offset(size, AXIS == 0, AXIS == 1, AXIS == 2), offset = voxel_offset(size, at);
    const int last = min(morph.radius, count - 1 - place);
    uint8_t best = MORPH_FAR;
    for (int step = max(-morph.radius, -place); step <= last; step++) {
        const uint8_t value = from[offset + step * stride];
        best = morph_nearer(best, AXIS == 0 ? morph_seed(&morph, value) : value, step * step);
    }
    to[offset] = AXIS == 2 ? morph_result(&morph, to[offset], best) : best;
}

} // namespace

bool cuda_morph(const Backend *backend, Volume *mask, const Morph *morph, Error *error)
{
    const Int3 size = volume_size(mask);
    Buffer<uint8_t> along_x(backend), in_slice(backend);
    return along_x.create(voxel_count(size), error) && in_slice.create(voxel_count(size), error)
           && launch(backend, error, per_voxel(size), spread<0>, mask->u8, along_x.get(), size, *morph)
           && launch(backend, error, per_voxel(size), spread<1>, along_x.get(), in_slice.get(), size, *morph)
           && launch(backend, error, per_voxel(size), spread<2>, in_slice.get(), mask->u8, size, *morph);
}
