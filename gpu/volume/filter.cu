// Filters along z, then y, then x. The target goes slab by slab, so that what lies between the passes stays small.
#include <algorithm>

#include "gpu/volume/kernels.cuh"

namespace
{

constexpr size_t SLAB_BYTES = size_t{128} << 20;

// A thread makes a group of neighbouring outputs along y or z from one sweep over their inputs, on each of LINES lines.
// Along x its neighbours in the warp make the neighbouring outputs.
constexpr int GROUP = 4, LINES = 4;

// The weights of some groups.
struct Taps {
    const int *first;
    const float *weights;
    int span, weights_per_tap;
};

// An AxisFilter by groups, in device memory. Output k of group g weighs input first[g] + t by
// weights[(t * groups + g) * group + k].
class Groups
{
  public:
    explicit Groups(const Backend *backend) : first(backend), weights(backend)
    {
    }

    bool create_from(const AxisFilter &filter, int outputs, int group, Error *error)
    {
        const auto starts = [&](int g) {
            return std::minmax(filter.first[g * group], filter.first[std::min((g + 1) * group, outputs) - 1]);
        };
        count = static_cast<int>(blocks_for(outputs, group));
        low = std::min(filter.first[0], filter.first[outputs - 1]);
        inputs = std::abs(filter.first[outputs - 1] - filter.first[0]) + filter.taps;
        for (int g = 0; g < count; g++)
            span = std::max(span, starts(g).second - starts(g).first + filter.taps);

        const size_t size = size_t(span) * count * group;
        AUTO_FREE int *host_first = static_cast<int *>(allocate(count, sizeof(int), error));
        AUTO_FREE float *host_weights = static_cast<float *>(allocate(size, sizeof(float), error));
        if (!host_first || !host_weights)
            return false;
        for (int i = 0; i < outputs; i++) {
            const int start = host_first[i / group] = std::min(starts(i / group).first - low, inputs - span);
            for (int t = 0; t < filter.taps; t++)
                host_weights[size_t(filter.first[i] - low - start + t) * count * group + i] =
                    filter.weights[i * filter.taps + t];
        }
        return first.create_from(host_first, count, error) && weights.create_from(host_weights, size, error);
    }

    Taps taps(int group, int first_output = 0) const
    {
        return {first.get() + first_output / group, weights.get() + first_output, span, count * group};
    }

    Buffer<int> first;
    Buffer<float> weights;
    int count = 0, span = 0;
    int low = 0, inputs = 0; // The part of the source that is drawn on. `first` counts from its start.
};

struct Strides {
    size_t along, across; // Along the filter, and from line to line.
};

struct Pass : Taps {
    int width, outputs, lines; // Along x, along the filter, and along the third axis.
    Strides from, to;
};

template <typename T>
__global__ void filter_columns(const T *__restrict__ source, Pass pass, float *__restrict__ target)
{
    const int x = blockIdx.x * blockDim.x + threadIdx.x, group = blockIdx.y * blockDim.y + threadIdx.y;
    const int first_line = blockIdx.z * LINES;
    if (x >= pass.width || group * GROUP >= pass.outputs)
        return;
    const T *from = source + x + pass.first[group] * pass.from.along + first_line * pass.from.across;
    const float4 *weights = reinterpret_cast<const float4 *>(pass.weights) + group;
    float sums[LINES][GROUP] = {};
#pragma unroll 2
    for (int t = 0; t < pass.span; t++, from += pass.from.along, weights += pass.weights_per_tap / GROUP) {
        const float4 weight = *weights;
#pragma unroll
        for (int line = 0; line < LINES; line++) {
            const float value = first_line + line < pass.lines ? static_cast<float>(from[line * pass.from.across]) : 0;
            sums[line][0] += weight.x * value;
            sums[line][1] += weight.y * value;
            sums[line][2] += weight.z * value;
            sums[line][3] += weight.w * value;
        }
    }
#pragma unroll
    for (int i = 0; i < LINES * GROUP; i++) {
        const int line = first_line + i / GROUP, output = group * GROUP + i % GROUP;
        if (line < pass.lines && output < pass.outputs)
            target[x + output * pass.to.along + line * pass.to.across] = sums[i / GROUP][i % GROUP];
    }
}

constexpr int ROWS = 8;

__global__ void filter_rows(const float *__restrict__ source, Pass pass, float *__restrict__ target)
{
    const int x = blockIdx.x * blockDim.x + threadIdx.x, first_line = (blockIdx.y * blockDim.y + threadIdx.y) * ROWS;
    if (x >= pass.outputs || first_line >= pass.lines)
        return;
    source += blockIdx.z * pass.lines * pass.from.across;
    target += blockIdx.z * pass.lines * pass.to.across;
    const float *rows[ROWS];
#pragma unroll
    for (int line = 0; line < ROWS; line++)
        rows[line] = source + pass.first[x] + min(first_line + line, pass.lines - 1) * pass.from.across;
    float sums[ROWS] = {};
#pragma unroll 2
    for (int t = 0; t < pass.span; t++) {
        const float weight = pass.weights[t * pass.weights_per_tap + x];
#pragma unroll
        for (int line = 0; line < ROWS; line++)
            sums[line] += weight * rows[line][t];
    }
#pragma unroll
    for (int line = 0; line < ROWS; line++)
        if (first_line + line < pass.lines)
            target[x + (first_line + line) * pass.to.across] = sums[line];
}

const dim3 THREADS(32, 4);

Launch per_group(const Pass &pass)
{
    return {dim3(blocks_for(pass.width, THREADS.x), blocks_for(pass.outputs, THREADS.y * GROUP),
                 blocks_for(pass.lines, LINES)),
            THREADS};
}

} // namespace

bool cuda_filter_axes(const Backend *backend, const Volume *source, const AxisFilter filters[3], Volume *target,
                      Error *error)
{
    const Int3 from = volume_size(source), to = volume_size(target);
    Groups x(backend), y(backend), z(backend);
    if (!x.create_from(filters[0], to.x, 1, error) || !y.create_from(filters[1], to.y, GROUP, error)
        || !z.create_from(filters[2], to.z, GROUP, error))
        return false;
    const size_t width = x.inputs, wide_area = width * y.inputs, narrow_area = width * to.y;
    const size_t group_bytes = GROUP * (wide_area + narrow_area) * sizeof(float);
    const int slab =
        GROUP * std::clamp<int>(std::min(SLAB_BYTES, backend->room_bytes(backend)) / group_bytes, 1, z.count);
    Buffer<float> wide(backend), narrow(backend);
    bool done = wide.create(slab * wide_area, error) && narrow.create(slab * narrow_area, error);

    const size_t corner = voxel_offset(from, x.low, y.low, z.low);
    const Strides source_strides = {voxel_offset(from, 0, 0, 1), size_t(from.x)};
    for (int first = 0; done && first < to.z; first += slab) {
        const int slices = std::min(slab, to.z - first);
        const Pass along_z = {z.taps(GROUP, first), x.inputs, slices, y.inputs, source_strides, {wide_area, width}};
        const Pass along_y = {y.taps(GROUP), x.inputs, to.y, slices, {width, wide_area}, {width, narrow_area}};
        const Pass along_x = {x.taps(1), to.x, to.x, to.y, {1, width}, {1, size_t(to.x)}};
        const Launch per_row = {dim3(blocks_for(to.x, THREADS.x), blocks_for(to.y, THREADS.y * ROWS), slices), THREADS};
        done = (source->type == VOXEL_I16 ? launch(backend, error, per_group(along_z), filter_columns<int16_t>,
                                                   source->i16 + corner, along_z, wide.get())
                                          : launch(backend, error, per_group(along_z), filter_columns<float>,
                                                   source->f32 + corner, along_z, wide.get()))
               && launch(backend, error, per_group(along_y), filter_columns<float>, wide.get(), along_y, narrow.get())
               && launch(backend, error, per_row, filter_rows, narrow.get(), along_x,
                         target->f32 + voxel_offset(to, 0, 0, first));
    }
    return done;
}
