#include "gpu/volume/kernels.cuh"

namespace
{

// An AxisFilter in device memory.
struct DeviceFilter {
    Buffer<int> first;
    Buffer<float> weights;
    AxisFilter filter = {};

    explicit DeviceFilter(const Backend *backend) : first(backend), weights(backend)
    {
    }

    bool create_from(const AxisFilter &host, size_t samples, Error *error)
    {
        if (!first.create_from(host.first, samples, error)
            || !weights.create_from(host.weights, samples * host.taps, error))
            return false;
        filter = {host.taps, first.get(), weights.get()};
        return true;
    }
};

// All three axes at once: the filters are short, and nothing in between needs memory.
template <typename T>
__global__ void filter_voxels(const T *__restrict__ source, Int3 from, AxisFilter fx, AxisFilter fy, AxisFilter fz,
                              float *__restrict__ target, Int3 to)
{
    Int3 at;
    if (!thread_voxel(to, &at))
        return;
    const float *wx = fx.weights + at.x * fx.taps, *wy = fy.weights + at.y * fy.taps, *wz = fz.weights + at.z * fz.taps;
    const T *corner = source + voxel_offset(from, fx.first[at.x], fy.first[at.y], fz.first[at.z]);
    float sum = 0;
    for (int k = 0; k < fz.taps; k++)
        for (int j = 0; j < fy.taps; j++) {
            const float weight = wz[k] * wy[j];
            if (weight == 0)
                continue;
            const T *row = corner + voxel_offset(from, 0, j, k);
            float along = 0;
            for (int i = 0; i < fx.taps; i++)
                along += wx[i] * static_cast<float>(row[i]);
            sum += weight * along;
        }
    target[voxel_offset(to, at)] = sum;
}

__global__ void warp_voxels(const float *__restrict__ source, Int3 from, IndexMap map, float *__restrict__ target,
                            Int3 to)
{
    Int3 at;
    if (thread_voxel(to, &at))
        target[voxel_offset(to, at)] = warp_voxel(source, from, &map, at.x, at.y, at.z);
}

} // namespace

bool cuda_filter_axes(const Backend *backend, const Volume *source, const AxisFilter filters[3], Volume *target,
                      Error *error)
{
    const Int3 from = volume_size(source), to = volume_size(target);
    DeviceFilter x(backend), y(backend), z(backend);
    if (!x.create_from(filters[0], to.x, error) || !y.create_from(filters[1], to.y, error)
        || !z.create_from(filters[2], to.z, error))
        return false;
    if (source->type == VOXEL_I16)
        return launch(backend, error, per_voxel(to), filter_voxels<int16_t>, source->i16, from, x.filter, y.filter,
                      z.filter, target->f32, to);
    return launch(backend, error, per_voxel(to), filter_voxels<float>, source->f32, from, x.filter, y.filter, z.filter,
                  target->f32, to);
}

bool cuda_warp(const Backend *backend, const Volume *source, const IndexMap *map, Volume *target, Error *error)
{
    const Int3 to = volume_size(target);
    return launch(backend, error, per_voxel(to), warp_voxels, source->f32, volume_size(source), *map, target->f32, to);
}
