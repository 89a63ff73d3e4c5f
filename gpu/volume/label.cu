// Connected components by union-find with atomic minima (Playne and Hawick 2018). A voxel's label is the offset of its
// parent, which never lies after it, so a root is its component's first voxel whatever the order of the threads.
#include "gpu/volume/kernels.cuh"

namespace
{

constexpr unsigned WHOLE_WARP = 0xffffffff;

// Links each voxel to the first of its run within the warp.
__global__ void start_runs(const uint8_t *__restrict__ mask, uint8_t bit, int32_t *__restrict__ labels, Int3 size)
{
    Int3 at;
    const bool inside = thread_voxel(size, &at);
    const int32_t offset = inside ? voxel_offset(size, at) : 0;
    const bool set = inside && (mask[offset] & bit);
    const unsigned gaps_before = ~__ballot_sync(WHOLE_WARP, set) & ((1U << threadIdx.x) - 1);
    if (inside)
        labels[offset] = set ? offset - (static_cast<int>(threadIdx.x) - (32 - __clz(gaps_before))) : -1;
}

__device__ int32_t root_of(const volatile int32_t *labels, int32_t voxel)
{
    for (int32_t parent; (parent = labels[voxel]) != voxel;)
        voxel = parent;
    return voxel;
}

__device__ void unite(int32_t *labels, int32_t one, int32_t other)
{
    for (;;) {
        one = root_of(labels, one);
        other = root_of(labels, other);
        const int32_t low = min(one, other), high = max(one, other);
        if (low == high)
            return;
        one = atomicMin(&labels[high], low);
        if (one == high)
            return;
        other = low; // Another thread gave `high` a parent first, and that must be united too.
    }
}

// Two runs are united where their overlap begins.
__global__ void join_runs(const uint8_t *__restrict__ mask, uint8_t bit, int32_t *labels, Int3 size)
{
    Int3 at;
    if (!thread_voxel(size, &at))
        return;
    const int32_t offset = voxel_offset(size, at), row = size.x, slice = size.x * size.y;
    if (!(mask[offset] & bit))
        return;
    const bool continued = at.x > 0 && (mask[offset - 1] & bit);
    if (continued && threadIdx.x == 0)
        unite(labels, offset, offset - 1);
    if (at.y > 0 && (mask[offset - row] & bit) && !(continued && (mask[offset - row - 1] & bit)))
        unite(labels, offset, offset - row);
    if (at.z > 0 && (mask[offset - slice] & bit) && !(continued && (mask[offset - slice - 1] & bit)))
        unite(labels, offset, offset - slice);
}

// The totals of a component lie at its root: voxels in the low half, flagged voxels in the high.
using Totals = unsigned long long;

__global__ void flatten_and_count(const uint8_t *__restrict__ mask, uint8_t flag, int32_t *labels, Totals *totals,
                                  Int3 size)
{
    Int3 at;
    const int32_t offset = thread_voxel(size, &at) ? static_cast<int32_t>(voxel_offset(size, at)) : -1;
    const int32_t root = offset >= 0 && labels[offset] >= 0 ? root_of(labels, offset) : -1;
    const unsigned alike = __match_any_sync(WHOLE_WARP, root);
    const unsigned flagged = __ballot_sync(WHOLE_WARP, root >= 0 && (mask[offset] & flag));
    if (root < 0)
        return;
    labels[offset] = root;
    if (static_cast<int>(threadIdx.x) == __ffs(alike) - 1)
        atomicAdd(&totals[root], static_cast<Totals>(__popc(alike & flagged)) << 32 | __popc(alike));
}

__global__ void list_components(const Totals *__restrict__ totals, Int3 size, int least_voxels,
                                Appender<Component> components)
{
    Int3 at;
    if (!thread_voxel(size, &at))
        return;
    const int32_t offset = voxel_offset(size, at);
    const Component component = {offset, static_cast<int32_t>(totals[offset]),
                                 static_cast<int32_t>(totals[offset] >> 32)};
    if (component.voxels >= max(least_voxels, 1))
        components.append(component);
}

__global__ void select_voxels(const int32_t *__restrict__ labels, const int32_t *__restrict__ wanted, int count,
                              uint8_t bit, uint8_t *mask, Int3 size)
{
    Int3 at;
    if (!thread_voxel(size, &at))
        return;
    const size_t offset = voxel_offset(size, at);
    bool chosen = false;
    for (int i = 0; i < count; i++)
        chosen |= labels[offset] == wanted[i];
    mask[offset] = (mask[offset] & ~bit) | (chosen ? bit : 0);
}

} // namespace

bool cuda_label(const Backend *backend, const Volume *mask, uint8_t bit, uint8_t flag, int least_voxels, Volume *labels,
                Found *components, Error *error)
{
    const Int3 size = volume_size(mask);
    const Launch shape = per_voxel(size);
    Buffer<Totals> totals(backend);
    return totals.create_zeroed(voxel_count(size), error)
           && launch(backend, error, shape, start_runs, mask->u8, bit, labels->i32, size)
           && launch(backend, error, shape, join_runs, mask->u8, bit, labels->i32, size)
           && launch(backend, error, shape, flatten_and_count, mask->u8, flag, labels->i32, totals.get(), size)
           && gather<Component>(backend, components, error, [&](Appender<Component> list) {
                  return launch(backend, error, shape, list_components, totals.get(), size, least_voxels, list);
              });
}

bool cuda_select_labels(const Backend *backend, const Volume *labels, const int32_t *wanted, int count, uint8_t bit,
                        Volume *mask, Error *error)
{
    const Int3 size = volume_size(mask);
    Buffer<int32_t> list(backend);
    return list.create_from(wanted, count, error)
           && launch(backend, error, per_voxel(size), select_voxels, labels->i32, list.get(), count, bit, mask->u8,
                     size);
}
