#include "gpu/device.cuh"

#include <algorithm>
#include <cstdio>
#include <memory>
#include <new>

#include "gpu/cone_beam/kernels.cuh"
#include "gpu/despeckle/kernels.cuh"
#include "gpu/liver/kernels.cuh"
#include "gpu/lung/kernels.cuh"
#include "gpu/volume/kernels.cuh"

bool cuda_ok(cudaError_t status, const char *doing, Error *error)
{
    if (status == cudaSuccess)
        return true;
    cudaGetLastError(); // Else the next launch would report it again.
    return FAIL(error, ERROR_DEVICE, "the GPU failed while %s: %s", doing, cudaGetErrorString(status));
}

namespace
{

// Left to the driver, and to the pool's rounding.
constexpr size_t RESERVE_BYTES = size_t{128} << 20;

const Device &device_of(const Backend *backend)
{
    return *static_cast<const Device *>(backend);
}

void *allocate_memory(const Backend *backend, size_t bytes, Error *error)
{
    const Device &device = device_of(backend);
    if (bytes > device.budget_bytes - device.used_bytes) {
        error_set(error, ERROR_DEVICE, "the analysis needs more than the %zu MiB of GPU memory that it may use",
                  device.budget_bytes >> 20);
        return nullptr;
    }
    void *memory = nullptr;
    if (!cuda_ok(cudaMallocFromPoolAsync(&memory, std::max<size_t>(bytes, 1), device.pool, device.stream),
                 "allocating memory", error))
        return nullptr;
    try {
        device.sizes[memory] = bytes;
    } catch (const std::bad_alloc &) {
        cudaFreeAsync(memory, device.stream);
        error_set(error, ERROR_SYSTEM, "out of memory");
        return nullptr;
    }
    device.used_bytes += bytes;
    return memory;
}

void release_memory(const Backend *backend, void *memory)
{
    const Device &device = device_of(backend);
    const auto entry = device.sizes.find(memory);
    if (entry == device.sizes.end())
        return;
    device.used_bytes -= entry->second;
    device.sizes.erase(entry);
    cudaFreeAsync(memory, device.stream);
}

// Asked anew each time, since other programs may share the device.
size_t room_bytes(const Backend *backend)
{
    const Device &device = device_of(backend);
    size_t free_bytes = 0, total_bytes = 0;
    uint64_t pooled_bytes = 0;
    cudaMemGetInfo(&free_bytes, &total_bytes);
    cudaMemPoolGetAttribute(device.pool, cudaMemPoolAttrReservedMemCurrent, &pooled_bytes);
    const size_t reachable =
        std::min(device.budget_bytes, std::max(free_bytes + pooled_bytes, RESERVE_BYTES) - RESERVE_BYTES);
    return reachable - std::min(reachable, device.used_bytes);
}

bool finish(const Backend *backend, Error *error)
{
    return cuda_ok(cudaStreamSynchronize(stream_of(backend)), "running a kernel", error);
}

// A copy from pageable memory returns once it has read the source.
bool upload(const Backend *backend, void *target, const void *source, size_t bytes, Error *error)
{
    return cuda_ok(cudaMemcpyAsync(target, source, bytes, cudaMemcpyHostToDevice, stream_of(backend)), "receiving data",
                   error);
}

bool download(const Backend *backend, void *target, const void *source, size_t bytes, Error *error)
{
    return cuda_ok(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDeviceToHost, stream_of(backend)), "returning data",
                   error)
           && finish(backend, error);
}

void close_device(Backend *backend)
{
    const std::unique_ptr<Device> device(static_cast<Device *>(backend));
    staging_drop_unused(&device->host);
    if (device->stream)
        cudaStreamDestroy(device->stream);
    if (device->pool)
        cudaMemPoolDestroy(device->pool);
}

__global__ void do_nothing()
{
}

// The pool keeps what it has been given, so that a second scan allocates nothing from the driver.
bool start(Device *device, int index, Error *error)
{
    const cudaError_t status = cudaGetDeviceCount(&device->device_count);
    if (status == cudaErrorInsufficientDriver)
        return FAIL(error, ERROR_DEVICE, "no NVIDIA driver for CUDA %d is installed", CUDART_VERSION / 1000);
    if (status != cudaSuccess)
        return FAIL(error, ERROR_DEVICE, "no GPU can be used: %s", cudaGetErrorString(status));
    if (index < 0 || index >= device->device_count)
        return FAIL(error, ERROR_USAGE, "there is no GPU %d; this machine has %d, numbered from 0", index,
                    device->device_count);

    cudaDeviceProp properties;
    cudaMemPoolProps pool = {};
    pool.allocType = cudaMemAllocationTypePinned;
    pool.location = {cudaMemLocationTypeDevice, index};
    uint64_t keep_bytes = UINT64_MAX;
    if (!cuda_ok(cudaSetDevice(index), "starting", error)
        || !cuda_ok(cudaGetDeviceProperties(&properties, index), "starting", error)
        || !cuda_ok(cudaStreamCreateWithFlags(&device->stream, cudaStreamNonBlocking), "starting", error)
        || !cuda_ok(cudaMemPoolCreate(&device->pool, &pool), "starting", error)
        || !cuda_ok(cudaMemPoolSetAttribute(device->pool, cudaMemPoolAttrReleaseThreshold, &keep_bytes), "starting",
                    error))
        return false;
    device->shared_bytes = properties.sharedMemPerBlockOptin;
    staging_start(&device->host, device->stream);
    device->staging = &device->host;
    snprintf(device->description, sizeof device->description, "%s", properties.name);
    // A GPU that is older than the module's code shows it only when a kernel is started.
    return launch(device, error, {1, 1}, do_nothing) && finish(device, error);
}

} // namespace

extern "C" __attribute__((visibility("default"))) BackendModuleOpen cadnode_cuda_open;

Backend *cadnode_cuda_open(const BackendSettings *settings, Error *error)
{
    static const VolumeKernels volume = {cuda_filter_axes, cuda_warp,          cuda_morph,
                                         cuda_label,       cuda_select_labels, cuda_find_peaks};
    Device *device = new (std::nothrow) Device();
    if (!device) {
        error_set(error, ERROR_SYSTEM, "out of memory");
        return nullptr;
    }
    device->name = "cuda";
    device->allocate = allocate_memory;
    device->release = release_memory;
    device->room_bytes = room_bytes;
    device->upload = upload;
    device->download = download;
    device->finish = finish;
    device->close = close_device;
    device->cone_beam = &CUDA_CONE_BEAM_KERNELS;
    device->despeckle = &CUDA_DESPECKLE_KERNELS;
    device->volume = &volume;
    device->liver = &CUDA_LIVER_KERNELS;
    device->lung = &CUDA_LUNG_KERNELS;
    device->budget_bytes = settings->device_memory_bytes ? settings->device_memory_bytes : SIZE_MAX;
    if (start(device, settings->device, error))
        return device;
    close_device(device);
    return nullptr;
}
