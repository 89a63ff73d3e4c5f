// A thread sums a short column of voxels in registers. They share one detector column and one weight, and step evenly
// down the rows. The block's shadow is copied to shared memory while the view before is summed, and is interpolated
// there in full precision, which is faster than the texture units are.
#include <cuda_pipeline_primitives.h>

#include "gpu/cone_beam/kernels.cuh"

namespace
{

// The voxels of a block, and the room for their shadow. A warp covers a patch of columns, whose shadow is narrow. Rows
// of the right pitch then put it in different banks.
template <int side, int slices, int window_pitch, int window_rows> struct Tile {
    static constexpr int SIDE = side, SLICES = slices, THREADS = SIDE * SIDE, BLOCKS_AT_ONCE = 1024 / THREADS;
    static constexpr int PITCH = window_pitch, ROWS = window_rows, PIXELS = PITCH * ROWS;
    static constexpr size_t SHARED_BYTES = 2 * PIXELS * sizeof(float);
    static_assert(CONE_SLICE_GROUP % SLICES == 0);
};

// For voxels of up to about two pixels, and of up to about four. Those need a wide block, or copying would take
// longest.
using NarrowTile = Tile<16, 32, 48, 80>;
using WideTile = Tile<32, 16, 208, 100>;

constexpr int WARP_WIDTH = 8;

// Adding this to a small number leaves its whole part in the low bits.
constexpr float WHOLE_BIAS = 12582912;
constexpr int WHOLE_BIAS_BITS = 0x4B400000;

struct Views {
    const float *filtered;
    int count, first_row, rows;
    ConeAngle angles[CONE_VIEWS_MOST];
};

// The pixels that a block's shadow covers.
struct __align__(16) Window
{
    int column;
    int biased_row;  // Plus WHOLE_BIAS_BITS. Added later, the compiler would add them anew for each voxel.
    int quads, rows; // Four columns are copied at a time. No rows: it does not fit.
};

template <typename T> __device__ Window find_window(const Cone &cone, ConeAngle angle, Int3 first, float z_mm)
{
    float left = INFINITY, right = -INFINITY, top = INFINITY, bottom = -INFINITY;
    bool in_front = true;
    for (int corner = 0; corner < 4; corner++) {
        const ConeShadow shadow = cone_shadow(&cone, angle, cone_x_mm(&cone, first.x + corner % 2 * (T::SIDE - 1)),
                                              cone_y_mm(&cone, first.y + corner / 2 * (T::SIDE - 1)), z_mm);
        left = fminf(left, shadow.column);
        right = fmaxf(right, shadow.column);
        top = fminf(top, shadow.row + (T::SLICES - 1) * shadow.row_step);
        bottom = fmaxf(bottom, shadow.row);
        in_front &= shadow.row_step < 0;
    }
    constexpr float ROUNDING = 0.05f, FAR = 1e5f;
    if (!(in_front && left > -FAR && right < FAR && top > -FAR && bottom < FAR))
        return {};
    const int column = __float2int_rd(left - ROUNDING) & ~3, row = __float2int_rd(top - ROUNDING);
    const int quads = (__float2int_rd(right + ROUNDING) + 1 - column) / 4 + 1;
    const int rows = __float2int_rd(bottom + ROUNDING) + 2 - row;
    return {column, row + WHOLE_BIAS_BITS, quads, 4 * quads <= T::PITCH && rows <= T::ROWS ? rows : 0};
}

// Pixels beyond the batch are filled from its edge. Only voxels that are not kept read them.
template <typename T>
__device__ void start_copy(const Cone &cone, const Views &views, int view, Window window, float *pixels)
{
    constexpr int DOWN = 16, ACROSS = T::THREADS / DOWN;
    static_assert(T::PITCH <= 4 * ACROSS);
    const int quad = threadIdx.x % ACROSS, top = window.biased_row - WHOLE_BIAS_BITS - views.first_row;
    const float *column = views.filtered + size_t(view) * views.rows * cone.columns
                          + clamp_index(window.column + 4 * quad, cone.columns - 3);
#pragma unroll 1
    for (int row = threadIdx.x / ACROSS; quad < window.quads && row < window.rows; row += DOWN)
        __pipeline_memcpy_async(pixels + row * T::PITCH + 4 * quad,
                                column + clamp_index(top + row, views.rows) * cone.columns, sizeof(float4));
    __pipeline_commit();
}

// `rows_at` gives, for a row's index plus WHOLE_BIAS_BITS, the pixel left of the shadow. The next row is `pitch` on.
template <typename T, typename RowsAt>
__device__ void add_view(const ConeShadow &shadow, float rightward, int pitch, float (&sums)[T::SLICES], RowsAt rows_at)
{
    const float right_weight = rightward * shadow.weight, left_weight = shadow.weight - right_weight;
#pragma unroll
    for (int k = 0; k < T::SLICES; k++) {
        const float row = fmaf(k, shadow.row_step, shadow.row), biased = __fadd_rd(row, WHOLE_BIAS);
        const float downward = row - (biased - WHOLE_BIAS);
        const float *at = rows_at(__float_as_uint(biased));
        sums[k] = fmaf(left_weight, fmaf(downward, at[pitch] - at[0], at[0]), sums[k]);
        sums[k] = fmaf(right_weight, fmaf(downward, at[pitch + 1] - at[1], at[1]), sums[k]);
    }
}

template <typename T>
__device__ void add_from_window(const ConeShadow &shadow, Window window, const float *pixels, float (&sums)[T::SLICES])
{
    const int left = __float2int_rd(shadow.column);
    // In bytes and modulo 2^32, so that each row's address is one multiply-add.
    constexpr unsigned ROW_BYTES = T::PITCH * sizeof(float);
    const unsigned origin =
        unsigned(__cvta_generic_to_shared(pixels + (left - window.column))) - window.biased_row * ROW_BYTES;
    add_view<T>(shadow, shadow.column - left, T::PITCH, sums, [&](unsigned biased_row) {
        return static_cast<const float *>(__cvta_shared_to_generic(origin + biased_row * ROW_BYTES));
    });
}

// For voxels so much larger than the pixels that their shadow fits no window.
template <typename T>
__device__ void add_from_batch(const Cone &cone, const Views &views, int view, const ConeShadow &shadow,
                               float (&sums)[T::SLICES])
{
    const int left = clamp_index(__float2int_rd(shadow.column), cone.columns - 1);
    const float *column = views.filtered + size_t(view) * views.rows * cone.columns + left;
    add_view<T>(shadow, shadow.column - left, cone.columns, sums, [&](unsigned biased_row) {
        return column + min(biased_row - (WHOLE_BIAS_BITS + views.first_row), unsigned(views.rows - 2)) * cone.columns;
    });
}

template <typename T>
__global__ void __launch_bounds__(T::THREADS, T::BLOCKS_AT_ONCE)
    project_views(const __grid_constant__ Cone cone, const __grid_constant__ Views views, ConeSlab slab, float *volume)
{
    __shared__ Window windows[CONE_VIEWS_MOST];
    extern __shared__ float4 room[];
    const auto pixels = reinterpret_cast<float(*)[T::PIXELS]>(room);
    const Int3 first =
        int3_of(blockIdx.x * T::SIDE, blockIdx.y * T::SIDE, (slab.first / T::SLICES + blockIdx.z) * T::SLICES);
    if (cone_misses(&cone, first, int3_of(first.x + T::SIDE - 1, first.y + T::SIDE - 1, first.z)))
        return;
    const float z_mm = cone_z_mm(&cone, slab.bed, first.z);
    if (threadIdx.x < views.count)
        windows[threadIdx.x] = find_window<T>(cone, views.angles[threadIdx.x], first, z_mm);
    __syncthreads();
    start_copy<T>(cone, views, 0, windows[0], pixels[0]);

    const int x = first.x + threadIdx.x / (WARP_WIDTH * T::SIDE) * WARP_WIDTH + threadIdx.x % WARP_WIDTH;
    const int y = first.y + threadIdx.x / WARP_WIDTH % T::SIDE;
    // Slices below the slab wrap around, and so count as above it.
    const unsigned kept = x < cone.size.x && y < cone.size.y ? slab.slices : 0, bottom = first.z - slab.first;
    const size_t start = voxel_offset(cone.size, x, y, 0), area = voxel_offset(cone.size, 0, 0, 1);
    float sums[T::SLICES];
#pragma unroll
    for (int k = 0; k < T::SLICES; k++)
        sums[k] = !slab.fresh && bottom + k < kept ? volume[start + (bottom + k) * area] : 0;

    const float x_mm = cone_x_mm(&cone, x), y_mm = cone_y_mm(&cone, y);
    for (int view = 0; view < views.count; view++) {
        __pipeline_wait_prior(0);
        __syncthreads();
        if (view + 1 < views.count)
            start_copy<T>(cone, views, view + 1, windows[view + 1], pixels[(view + 1) % 2]);
        const ConeShadow shadow = cone_shadow(&cone, views.angles[view], x_mm, y_mm, z_mm);
        if (windows[view].rows)
            add_from_window<T>(shadow, windows[view], pixels[view % 2], sums);
        else
            add_from_batch<T>(cone, views, view, shadow, sums);
    }
#pragma unroll
    for (int k = 0; k < T::SLICES; k++)
        if (bottom + k < kept)
            volume[start + (bottom + k) * area] = sums[k];
}

__global__ void add_bed(const __grid_constant__ Cone cone, ConeSlab slab, const float *sums, int16_t *hu)
{
    Int3 voxel;
    if (!thread_voxel(cone.size, &voxel))
        return;
    const size_t at = voxel_offset(cone.size, voxel);
    const int16_t before = slab.fresh ? int16_t{AIR_HU} : hu[at];
    voxel.z += slab.first;
    hu[at] = cone_misses(&cone, voxel, voxel) ? before : cone_add_bed(&cone, slab.bed, voxel, sums[at], before);
}

// Judged on the axis, for a block that the rays cross diagonally.
template <typename T> bool fits(const Cone &cone)
{
    constexpr float SPARE_PIXELS = 5;
    const float columns = hypotf(cone.voxel_mm[0], cone.voxel_mm[1]) * cone.focal_columns / cone.source_mm;
    const float rows = cone.voxel_mm[2] * cone.focal_rows / cone.source_mm;
    return (T::SIDE - 1) * columns + SPARE_PIXELS <= T::PITCH && (T::SLICES - 1) * rows + SPARE_PIXELS <= T::ROWS;
}

template <typename T>
bool project(const Backend *backend, const Cone &cone, const Views &views, const ConeSlab &slab, float *sums,
             Error *error)
{
    const dim3 blocks(blocks_for(cone.size.x, T::SIDE), blocks_for(cone.size.y, T::SIDE),
                      blocks_for(slab.first % T::SLICES + slab.slices, T::SLICES));
    return cuda_ok(cudaFuncSetAttribute(project_views<T>, cudaFuncAttributeMaxDynamicSharedMemorySize, T::SHARED_BYTES),
                   "starting a kernel", error)
           && launch(backend, error, {blocks, T::THREADS, T::SHARED_BYTES}, project_views<T>, cone, views, slab, sums);
}

} // namespace

bool cuda_back_project(const Backend *backend, const Cone *cone, const ConeBatch *batch, const float *filtered,
                       const ConeSlab *slab, float *sums, Error *error)
{
    Views views = {filtered, batch->views, batch->first_row, batch->rows, {}};
    memcpy(views.angles, batch->angles, batch->views * sizeof *batch->angles);
    const bool has_room =
        static_cast<const Device *>(backend)->shared_bytes >= WideTile::SHARED_BYTES + CONE_VIEWS_MOST * sizeof(Window);
    return !fits<NarrowTile>(*cone) && fits<WideTile>(*cone) && has_room
               ? project<WideTile>(backend, *cone, views, *slab, sums, error)
               : project<NarrowTile>(backend, *cone, views, *slab, sums, error);
}

bool cuda_add_bed(const Backend *backend, const Cone *cone, const ConeSlab *slab, const float *sums, int16_t *hu,
                  Error *error)
{
    return launch(backend, error, per_voxel(int3_of(cone->size.x, cone->size.y, slab->slices)), add_bed, *cone, *slab,
                  sums, hu);
}
