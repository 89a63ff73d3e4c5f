// The fifteen one-dimensional passes of a scale take two kernels: three passes along z into device memory, then six
// along y into shared memory and six along x straight into the response. They go through the scan slab by slab.
#include <algorithm>

#include "gpu/lung/kernels.cuh"

namespace
{

// Outputs per block of the second kernel.
constexpr int TILE_X = 64, TILE_Y = 8;

// A slab's three planes stay in the L2 cache between the kernels, and need little memory.
constexpr size_t SLAB_VOXELS = size_t{2} << 20;

struct Derivatives {
    float smooth, slope, curve;
};

// Filters the line through `first` at its sample `at`. What the caller does not use is not computed.
__device__ Derivatives filter_line(const float *__restrict__ first, ptrdiff_t stride, int at, int count,
                                   const DotScale &scale)
{
    const float centre = first[stride * at];
    Derivatives sum = {scale.smooth[0] * centre, 0, scale.curve[0] * centre};
    for (int t = 1; t <= scale.reach; t++) {
        const float before = first[stride * max(at - t, 0)], after = first[stride * min(at + t, count - 1)];
        sum.smooth += scale.smooth[t] * (after + before);
        sum.slope += scale.slope[t] * (after - before);
        sum.curve += scale.curve[t] * (after + before);
    }
    return sum;
}

struct Slab {
    Int3 size;
    int first_slice;
    float *smooth, *slope, *curve; // Along z.
};

__global__ void pass_z(const float *__restrict__ scan, int slices, Slab slab, const __grid_constant__ DotScale scale)
{
    Int3 at;
    if (!thread_voxel(slab.size, &at))
        return;
    const Derivatives z = filter_line(scan + voxel_offset(slab.size, at.x, at.y, 0), voxel_offset(slab.size, 0, 0, 1),
                                      slab.first_slice + at.z, slices, scale);
    const size_t offset = voxel_offset(slab.size, at);
    slab.smooth[offset] = z.smooth;
    slab.slope[offset] = z.slope;
    slab.curve[offset] = z.curve;
}

__global__ void pass_y_and_x(Slab slab, const __grid_constant__ DotScale scale, int index, float *__restrict__ response)
{
    // Named by the entry of the Hessian that each becomes.
    enum { XX, YY, ZZ, XY, XZ, YZ, ENTRIES };
    __shared__ float rows[TILE_Y][ENTRIES][TILE_X + 2 * DOT_REACH_MOST];
    auto &row = rows[threadIdx.y];
    const Int3 size = slab.size;
    const int left = blockIdx.x * TILE_X, y = blockIdx.y * TILE_Y + threadIdx.y, width = TILE_X + 2 * scale.reach;
    if (y >= size.y)
        return;

    // A warp owns a row.
    for (int i = threadIdx.x; i < width; i += blockDim.x) {
        const size_t column = voxel_offset(size, clamp_index(left + i - scale.reach, size.x), 0, blockIdx.z);
        const Derivatives z0 = filter_line(slab.smooth + column, size.x, y, size.y, scale);
        const Derivatives z1 = filter_line(slab.slope + column, size.x, y, size.y, scale);
        row[XX][i] = z0.smooth;
        row[XY][i] = z0.slope;
        row[YY][i] = z0.curve;
        row[XZ][i] = z1.smooth;
        row[YZ][i] = z1.slope;
        row[ZZ][i] = filter_line(slab.curve + column, size.x, y, size.y, scale).smooth;
    }
    __syncwarp();

    for (int i = threadIdx.x; i < TILE_X && left + i < size.x; i += blockDim.x) {
        const auto along_x = [&](int entry) { return filter_line(row[entry], 1, i + scale.reach, width, scale); };
        const Symmetric3 hessian = {along_x(XX).curve, along_x(YY).smooth, along_x(ZZ).smooth,
                                    along_x(XY).slope, along_x(XZ).slope,  along_x(YZ).smooth};
        float &best = response[voxel_offset(size, left + i, y, slab.first_slice + blockIdx.z)];
        best = greater(index == 0 ? 0 : best, dot_tag(dot_response(hessian, scale.gain), index));
    }
}

} // namespace

bool cuda_enhance_dots(const Backend *backend, const Volume *scan, const DotScale *scales, int count, Volume *response,
                       Error *error)
{
    const Int3 size = volume_size(scan);
    const size_t area = voxel_offset(size, 0, 0, 1);
    const size_t slab_voxels = std::min(SLAB_VOXELS, backend->room_bytes(backend) / (3 * sizeof(float)));
    const int slab_slices = std::clamp(static_cast<int>(slab_voxels / area), 1, size.z);
    const size_t plane = area * slab_slices;
    Buffer<float> planes(backend);
    if (!planes.create(3 * plane, error))
        return false;
    for (int first = 0; first < size.z; first += slab_slices) {
        const Slab slab = {{size.x, size.y, std::min(slab_slices, size.z - first)},
                           first,
                           planes.get(),
                           planes.get() + plane,
                           planes.get() + 2 * plane};
        const Launch tiles = {dim3(blocks_for(size.x, TILE_X), blocks_for(size.y, TILE_Y), slab.size.z),
                              dim3(32, TILE_Y)};
        for (int index = 0; index < count; index++)
            if (!launch(backend, error, per_voxel(slab.size), pass_z, scan->f32, size.z, slab, scales[index])
                || !launch(backend, error, tiles, pass_y_and_x, slab, scales[index], index, response->f32))
                return false;
    }
    return true;
}
