// The CUDA back end's state, and what its kernels share: launching, error checks and short-lived buffers.
#pragma once

#include <cuda_runtime.h>
#include <unordered_map>

#include "gpu/staging.cuh"

// All work goes into one stream, in order.
struct Device : Backend {
    cudaStream_t stream;
    cudaMemPool_t pool;
    Staging host;
    size_t shared_bytes; // The most that a block may ask for.
    size_t budget_bytes;
    mutable size_t used_bytes;
    mutable std::unordered_map<void *, size_t> sizes;
};

inline cudaStream_t stream_of(const Backend *backend)
{
    return static_cast<const Device *>(backend)->stream;
}

// `doing` completes "the GPU failed while ...".
bool cuda_ok(cudaError_t status, const char *doing, Error *error);

template <typename T> bool set_to_zero(const Backend *backend, T *items, size_t count, Error *error)
{
    return cuda_ok(cudaMemsetAsync(items, 0, count * sizeof(T), stream_of(backend)), "clearing memory", error);
}

// Device memory for one scope. Releasing it waits, in the stream, for the kernels that use it.
template <typename T> class Buffer
{
  public:
    explicit Buffer(const Backend *backend) : backend_(backend)
    {
    }
    Buffer(const Buffer &) = delete;
    Buffer &operator=(const Buffer &) = delete;
    ~Buffer()
    {
        if (items_)
            backend_->release(backend_, items_);
    }

    bool create(size_t count, Error *error)
    {
        items_ = static_cast<T *>(backend_->allocate(backend_, count * sizeof(T), error));
        return items_ != nullptr;
    }
    bool create_zeroed(size_t count, Error *error)
    {
        return create(count, error) && set_to_zero(backend_, items_, count, error);
    }
    bool create_from(const T *host, size_t count, Error *error)
    {
        return create(count, error) && backend_->upload(backend_, items_, host, count * sizeof(T), error);
    }
    bool download(T *host, size_t count, Error *error) const
    {
        return backend_->download(backend_, host, items_, count * sizeof(T), error);
    }
    T *get() const
    {
        return items_;
    }

  private:
    const Backend *backend_;
    T *items_ = nullptr;
};

// The device's side of a Found.
template <typename T> struct Appender {
    T *items;
    int *count;
    int capacity;

    __device__ void append(const T &item) const
    {
        const int place = atomicAdd(count, 1);
        if (place < capacity)
            items[place] = item;
    }
};

// Calls `fill` with an Appender, and brings what it appended into `found`.
template <typename T, typename Fill> bool gather(const Backend *backend, Found *found, Error *error, Fill fill)
{
    Buffer<T> items(backend);
    Buffer<int> count(backend);
    return items.create(found->capacity, error) && count.create_zeroed(1, error)
           && fill(Appender<T>{items.get(), count.get(), found->capacity}) && count.download(&found->count, 1, error)
           && items.download(static_cast<T *>(found->items),
                             found->count < found->capacity ? found->count : found->capacity, error);
}

inline unsigned blocks_for(size_t count, unsigned per_block)
{
    return static_cast<unsigned>((count + per_block - 1) / per_block);
}

struct Launch {
    dim3 blocks, threads;
    size_t shared_bytes = 0;
};

// One thread per voxel, a warp along x.
inline Launch per_voxel(Int3 size)
{
    const dim3 threads(32, 8);
    return {dim3(blocks_for(size.x, threads.x), blocks_for(size.y, threads.y), size.z), threads};
}

// This thread's voxel in a per_voxel launch; false beyond the volume.
__device__ inline bool thread_voxel(Int3 size, Int3 *voxel)
{
    *voxel = int3_of(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y, blockIdx.z);
    return voxel->x < size.x && voxel->y < size.y;
}

__device__ inline size_t voxel_offset(Int3 size, Int3 voxel)
{
    return voxel_offset(size, voxel.x, voxel.y, voxel.z);
}

inline size_t voxel_count(Int3 size)
{
    return voxel_offset(size, 0, 0, size.z);
}

template <typename... Parameters, typename... Arguments>
bool launch(const Backend *backend, Error *error, const Launch &shape, void (*kernel)(Parameters...),
            Arguments... arguments)
{
    kernel<<<shape.blocks, shape.threads, shape.shared_bytes, stream_of(backend)>>>(arguments...);
    return cuda_ok(cudaGetLastError(), "starting a kernel", error);
}
