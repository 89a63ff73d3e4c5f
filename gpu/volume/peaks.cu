#include "gpu/volume/kernels.cuh"

namespace
{

__global__ void test_voxels(const float *__restrict__ response, Int3 size, float least, Appender<Peak> peaks)
{
    Int3 at;
    Peak peak;
    if (thread_voxel(size, &at) && voxel_is_inner(size, at.x, at.y, at.z) && response[voxel_offset(size, at)] >= least
        && peak_at(response, size, at.x, at.y, at.z, &peak))
        peaks.append(peak);
}

} // namespace

bool cuda_find_peaks(const Backend *backend, const Volume *response, float least, Found *peaks, Error *error)
{
    const Int3 size = volume_size(response);
    return gather<Peak>(backend, peaks, error, [&](Appender<Peak> list) {
        return launch(backend, error, per_voxel(size), test_voxels, response->f32, size, least, list);
    });
}
