// One kernel takes a tile of one slice through all fifteen passes of a scale: three along z and six along y into shared
// memory, and six along x into registers.
#include "gpu/lung/kernels.cuh"

namespace
{

// In samples of the source. A thread filters a run of them from one window in its registers.
constexpr int TILE_X = 32, TILE_Y = 16, RUN = 4;

// Named by the entry of the Hessian that each becomes.
enum { XX, YY, ZZ, XY, XZ, YZ, ENTRIES };

struct Derivatives {
    float smooth, slope, curve;
};

// `sample` takes the distance from the output's own. What the caller does not use is not computed.
template <int REACH, typename Sample> __device__ Derivatives filter(const DotScale &scale, int phase, Sample sample)
{
    const DotTaps &taps = scale.phases[phase];
    Derivatives sum = {};
#pragma unroll
    for (int k = 0; k <= REACH; k++) {
        const float before = sample(-k), after = sample(k + phase);
        sum.smooth += taps.smooth[k] * (after + before);
        sum.slope += taps.slope[k] * (after - before);
        sum.curve += taps.curve[k] * (after + before);
    }
    return sum;
}

// A sample of the source gives STEP outputs along each axis.
template <int STEP, int REACH> struct Tile {
    static constexpr int HALO = REACH + STEP - 1, WIDE = TILE_X + 2 * HALO, HIGH = TILE_Y + 2 * HALO;
    static constexpr int WINDOW = RUN + 2 * HALO, OUTPUTS = RUN * STEP, THREADS = TILE_X / RUN * TILE_Y * STEP;
    static_assert(WINDOW % 4 == 0, "a window is read as float4");

    alignas(16) float rows[ENTRIES][TILE_Y * STEP][WIDE];
    float planes[3][HIGH][WIDE]; // By the order of the derivative along z.

    __device__ static Derivatives output(const DotScale &scale, const float (&window)[WINDOW], int i)
    {
        return filter<REACH>(scale, i % STEP, [&](int k) { return window[HALO + i / STEP + k]; });
    }

    __device__ void pass_z(const float *__restrict__ source, Int3 size, const DotScale &scale)
    {
        const int margin = dot_margin(STEP), slice = blockIdx.z / STEP + margin, phase = blockIdx.z % STEP;
        const int left = blockIdx.x * TILE_X + margin - HALO, top = blockIdx.y * TILE_Y + margin - HALO;
        const ptrdiff_t area = voxel_offset(size, 0, 0, 1);
#pragma unroll 4
        for (int i = threadIdx.x; i < HIGH * WIDE; i += THREADS) {
            const int x = i % WIDE, y = i / WIDE;
            const float *line = source + voxel_offset_clamped(size, left + x, top + y, 0);
            const Derivatives z =
                filter<REACH>(scale, phase, [&](int k) { return line[area * clamp_index(slice + k, size.z)]; });
            planes[0][y][x] = z.smooth;
            planes[1][y][x] = z.slope;
            planes[2][y][x] = z.curve;
        }
    }

    __device__ void pass_y(const DotScale &scale)
    {
        for (int item = threadIdx.x; item < TILE_Y / RUN * WIDE; item += THREADS) {
            const int x = item % WIDE, first = item / WIDE * RUN;
            float windows[3][WINDOW];
#pragma unroll
            for (int i = 0; i < 3 * WINDOW; i++)
                windows[i / WINDOW][i % WINDOW] = planes[i / WINDOW][first + i % WINDOW][x];
#pragma unroll
            for (int i = 0; i < OUTPUTS; i++) {
                const Derivatives z0 = output(scale, windows[0], i), z1 = output(scale, windows[1], i);
                const int y = first * STEP + i;
                rows[XX][y][x] = z0.smooth;
                rows[XY][y][x] = z0.slope;
                rows[YY][y][x] = z0.curve;
                rows[XZ][y][x] = z1.smooth;
                rows[YZ][y][x] = z1.slope;
                rows[ZZ][y][x] = output(scale, windows[2], i).smooth;
            }
        }
    }

    __device__ void pass_x(int first, int y, const DotScale &scale, Symmetric3 (&hessians)[OUTPUTS]) const
    {
#pragma unroll
        for (int entry = 0; entry < ENTRIES; entry++) {
            alignas(16) float window[WINDOW];
#pragma unroll
            for (int i = 0; i < WINDOW; i += 4)
                *reinterpret_cast<float4 *>(&window[i]) = *reinterpret_cast<const float4 *>(&rows[entry][y][first + i]);
#pragma unroll
            for (int i = 0; i < OUTPUTS; i++) {
                const Derivatives x = output(scale, window, i);
                Symmetric3 &h = hessians[i];
                float *const entries[ENTRIES] = {&h.xx, &h.yy, &h.zz, &h.xy, &h.xz, &h.yz};
                *entries[entry] = entry == XX ? x.curve : entry == XY || entry == XZ ? x.slope : x.smooth;
            }
        }
    }
};

// Few voxels respond, so the others touch no memory. Floats above zero are ordered as their bits are.
template <int STEP, int REACH>
__global__ void __launch_bounds__(Tile<STEP, REACH>::THREADS, 3)
    respond(const float *__restrict__ source, Int3 from, const __grid_constant__ DotScale scale, int index,
            float *response, Int3 size)
{
    using Shape = Tile<STEP, REACH>;
    __shared__ Shape tile;
    tile.pass_z(source, from, scale);
    __syncthreads();
    tile.pass_y(scale);
    __syncthreads();

    const int first = threadIdx.x % (TILE_X / RUN) * RUN, row = threadIdx.x / (TILE_X / RUN);
    const int x = (blockIdx.x * TILE_X + first) * STEP, y = blockIdx.y * TILE_Y * STEP + row;
    if (x >= size.x || y >= size.y)
        return;
    Symmetric3 hessians[Shape::OUTPUTS];
    tile.pass_x(first, row, scale, hessians);
    int *best = reinterpret_cast<int *>(response + voxel_offset(size, x, y, blockIdx.z));
#pragma unroll
    for (int i = 0; i < Shape::OUTPUTS; i++)
        if (x + i < size.x && is_negative_definite(hessians[i]))
            atomicMax(best + i, __float_as_int(dot_tag(dot_response(hessians[i], scale.gain), index)));
}

template <int STEP, int REACH>
bool add_scale(const Backend *backend, const Volume *source, const DotScale &scale, int index, Volume *response,
               Error *error)
{
    const Int3 size = volume_size(response);
    const Launch tiles = {dim3(blocks_for(size.x, TILE_X * STEP), blocks_for(size.y, TILE_Y * STEP), size.z),
                          Tile<STEP, REACH>::THREADS};
    return launch(backend, error, tiles, respond<STEP, REACH>, source->f32, volume_size(source), scale, index,
                  response->f32, size);
}

} // namespace

bool cuda_enhance_dots(const Backend *backend, const Volume *scan, const DotScale *scales, int count, Volume *response,
                       Error *error)
{
    bool done = set_to_zero(backend, response->f32, voxel_count(volume_size(scan)), error);
    for (int index = 0; done && index < count; index++) {
        const DotScale &scale = scales[index];
        const auto add = scale.coarse        ? add_scale<2, DOT_COARSE_REACH>
                         : scale.reach <= 4  ? add_scale<1, 4>
                         : scale.reach <= 6  ? add_scale<1, 6>
                         : scale.reach <= 10 ? add_scale<1, 10>
                                             : add_scale<1, DOT_REACH_MOST>;
        done = add(backend, scale.coarse ? scale.coarse : scan, scale, index, response, error);
    }
    return done;
}
