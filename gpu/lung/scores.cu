#include <cub/block/block_reduce.cuh>

#include "gpu/lung/kernels.cuh"

namespace
{

constexpr int THREADS = 256;

struct Widen {
    __device__ float2 operator()(float2 a, float2 b) const
    {
        return {lesser(a.x, b.x), greater(a.y, b.y)};
    }
};

struct Add {
    __device__ float2 operator()(float2 a, float2 b) const
    {
        return {a.x + b.x, a.y + b.y};
    }
};

// Calls `visit` with this thread's share of the ball's voxels.
template <typename Visit> __device__ void for_ball(const float *patch, Visit visit)
{
    for (int i = threadIdx.x; i < REGION_SIDE * REGION_SIDE * REGION_SIDE; i += THREADS) {
        const int x = i % REGION_SIDE - REGION_RADIUS, y = i / REGION_SIDE % REGION_SIDE - REGION_RADIUS,
                  z = i / (REGION_SIDE * REGION_SIDE) - REGION_RADIUS;
        if (region_ball_holds(x, y, z))
            visit(patch + PATCH_CENTRE + patch_step(x, y, z));
    }
}

// A block scores a site.
__global__ void score_sites(const float *__restrict__ scan, Int3 size, const Int3 *__restrict__ sites,
                            const __grid_constant__ VoxelClassifier classifier, float *__restrict__ scores)
{
    using Reduce = cub::BlockReduce<float2, THREADS>;
    __shared__ Reduce::TempStorage storage;
    __shared__ float patch[PATCH_VOXELS], threshold;
    for (int i = threadIdx.x; i < PATCH_VOXELS; i += THREADS)
        patch[i] =
            patch_voxel(scan, size, sites[blockIdx.x], i % PATCH_ROW, i / PATCH_ROW % PATCH_ROW, i / PATCH_SLICE);
    __syncthreads();

    float2 range = {INFINITY, -INFINITY};
    for_ball(patch, [&](const float *voxel) { range = Widen()(range, {*voxel, *voxel}); });
    range = Reduce(storage).Reduce(range, Widen());
    if (threadIdx.x == 0)
        threshold = region_threshold(range.x, range.y);
    __syncthreads();

    float2 sum_and_count = {0, 0};
    for_ball(patch, [&](const float *voxel) {
        if (*voxel >= threshold)
            sum_and_count = Add()(sum_and_count, {voxel_score(voxel, &classifier), 1});
    });
    sum_and_count = Reduce(storage).Reduce(sum_and_count, Add());
    if (threadIdx.x == 0)
        scores[blockIdx.x] = sum_and_count.x / sum_and_count.y;
}

} // namespace

bool cuda_score_regions(const Backend *backend, const Volume *scan, const Int3 *sites, int count,
                        const VoxelClassifier *classifier, float *scores, Error *error)
{
    Buffer<Int3> places(backend);
    Buffer<float> results(backend);
    return count == 0
           || (places.create_from(sites, count, error) && results.create(count, error)
               && launch(backend, error, {dim3(count), dim3(THREADS)}, score_sites, scan->f32, volume_size(scan),
                         places.get(), *classifier, results.get())
               && results.download(scores, count, error));
}
