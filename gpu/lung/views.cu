// A convolution is one cuBLAS product of its weights with the unfolded windows of a batch of views.
#include <algorithm>

#include "gpu/lung/kernels.cuh"

namespace
{

constexpr size_t BATCH_BYTES = size_t{256} << 20;
constexpr unsigned THREADS = 256;

Launch per_item(size_t count)
{
    return {blocks_for(count, THREADS), THREADS};
}

__device__ unsigned thread_item()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void cut_views(const float *__restrict__ scan, Int3 size, const View *__restrict__ views, unsigned side,
                          float *__restrict__ cubes, unsigned count)
{
    const unsigned i = thread_item(), row = i / side, slice = row / side;
    if (i < count)
        cubes[i] = patch_value(scan[view_offset(size, views[slice / side], side, i % side, row % side, slice % side)]);
}

// In units of Item, which is four channels where they divide so.
struct Windows {
    unsigned from_side, to_side, stride, kernel, channels;
};

template <typename Item>
__global__ void unfold(const Item *__restrict__ values, Windows w, Item *__restrict__ windows, unsigned count)
{
    const unsigned i = thread_item();
    if (i >= count)
        return;
    // Along x, a window's voxels with their channels lie together in both arrays.
    const unsigned run = w.kernel * w.channels, line = i / run, plane = line / w.kernel, window = plane / w.kernel;
    const unsigned row = window / w.to_side, slice = row / w.to_side, view = slice / w.to_side;
    const unsigned x = window % w.to_side * w.stride, y = row % w.to_side * w.stride + line % w.kernel,
                   z = slice % w.to_side * w.stride + plane % w.kernel;
    windows[i] = values[(((view * w.from_side + z) * w.from_side + y) * w.from_side + x) * w.channels + i % run];
}

__global__ void activate(float *values, const float *__restrict__ bias, unsigned channels, unsigned count)
{
    const unsigned i = thread_item();
    if (i < count)
        values[i] = greater(values[i] + bias[i % channels], 0);
}

size_t window_values(const Tower *tower, int layer)
{
    return tower_values(tower, layer + 1) / tower->layers[layer].outputs * convolution_inputs(&tower->layers[layer]);
}

class TowerRun
{
  public:
    TowerRun(const Backend *backend, const Tower *tower)
        : backend_(backend), tower_(tower), parameters_(backend), values_(backend), windows_(backend)
    {
    }

    bool prepare(int views, Error *error)
    {
        size_t parameters = 0, values = tower_values(tower_, 0), windows = 0;
        for (int i = 0; i < tower_->count; i++) {
            start_[i] = parameters;
            parameters += (convolution_inputs(&tower_->layers[i]) + 1) * tower_->layers[i].outputs;
            values = std::max(values, tower_values(tower_, i + 1));
            windows = std::max(windows, window_values(tower_, i));
        }
        if (!parameters_.create(parameters, error))
            return false;
        for (int i = 0; i < tower_->count; i++) {
            const Convolution &layer = tower_->layers[i];
            if (!backend_->upload(backend_, weights(i), layer.weights, (bias(i) - weights(i)) * sizeof(float), error)
                || !backend_->upload(backend_, bias(i), layer.bias, layer.outputs * sizeof(float), error))
                return false;
        }
        const size_t room = std::min(BATCH_BYTES, backend_->room_bytes(backend_));
        batch = std::clamp(static_cast<int>(room / sizeof(float) / (values + windows)), 1, views);
        return values_.create(values * batch, error) && windows_.create(windows * batch, error);
    }

    // `views` and `features` are in device memory.
    bool run(const Volume *scan, const View *views, size_t count, float *features, Error *error) const
    {
        const size_t voxels = count * tower_values(tower_, 0);
        bool done = launch(backend_, error, per_item(voxels), cut_views, scan->f32, volume_size(scan), views,
                           tower_side(tower_, 0), values_.get(), voxels);
        for (int i = 0; done && i < tower_->count; i++)
            done = unfold_windows(i, count, error)
                   && convolve(i, count, i == tower_->count - 1 ? features : values_.get(), error);
        return done;
    }

    int batch = 0;

  private:
    float *weights(int layer) const
    {
        return parameters_.get() + start_[layer];
    }
    float *bias(int layer) const
    {
        return weights(layer) + convolution_inputs(&tower_->layers[layer]) * tower_->layers[layer].outputs;
    }

    bool unfold_windows(int index, size_t views, Error *error) const
    {
        const Convolution &layer = tower_->layers[index];
        const int width = layer.inputs % 4 ? 1 : 4;
        const Windows shape = {unsigned(tower_side(tower_, index)), unsigned(tower_side(tower_, index + 1)),
                               unsigned(layer.stride), unsigned(layer.kernel), unsigned(layer.inputs / width)};
        const size_t count = views * window_values(tower_, index) / width;
        if (width == 1)
            return launch(backend_, error, per_item(count), unfold<float>, values_.get(), shape, windows_.get(), count);
        return launch(backend_, error, per_item(count), unfold<float4>, reinterpret_cast<const float4 *>(values_.get()),
                      shape, reinterpret_cast<float4 *>(windows_.get()), count);
    }

    bool convolve(int index, size_t views, float *outputs, Error *error) const
    {
        const Convolution &layer = tower_->layers[index];
        const size_t count = views * tower_values(tower_, index + 1);
        return multiply_rows(backend_, windows_.get(), count / layer.outputs, weights(index), layer.outputs,
                             convolution_inputs(&layer), outputs, error)
               && launch(backend_, error, per_item(count), activate, outputs, bias(index), layer.outputs, count);
    }

    const Backend *backend_;
    const Tower *tower_;
    Buffer<float> parameters_, values_, windows_;
    size_t start_[TOWER_LAYERS_MOST] = {};
};

} // namespace

bool cuda_describe_views(const Backend *backend, const Volume *scan, const View *views, int count, const Tower *tower,
                         float *features, Error *error)
{
    const size_t width = tower_values(tower, tower->count);
    Buffer<View> places(backend);
    Buffer<float> results(backend);
    TowerRun run(backend, tower);
    if (!places.create_from(views, count, error) || !results.create(count * width, error) || !run.prepare(count, error))
        return false;
    for (int first = 0; first < count; first += run.batch)
        if (!run.run(scan, places.get() + first, std::min(run.batch, count - first), results.get() + first * width,
                     error))
            return false;
    return results.download(features, count * width, error);
}
