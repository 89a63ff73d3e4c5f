#include "gpu/lung/kernels.cuh"

namespace
{

__global__ void grade_voxels(const float *__restrict__ scan, uint8_t *__restrict__ mask, Int3 size)
{
    Int3 at;
    if (thread_voxel(size, &at))
        mask[voxel_offset(size, at)] = density_bits(scan[voxel_offset(size, at)]);
}

// For each slice, its columns and then its rows. `line_grid` is (columns + rows, slices, 1).
__global__ void walk_lines(const uint8_t *__restrict__ mask, Int3 size, AirLine *__restrict__ lines, Int3 line_grid)
{
    Int3 at;
    if (!thread_voxel(line_grid, &at))
        return;
    const uint8_t *slice = mask + voxel_offset(size, 0, 0, at.y);
    lines[voxel_offset(line_grid, at)] =
        at.x < size.x ? air_line(slice + at.x, size.x, size.y) : air_line(slice + (at.x - size.x) * size.x, 1, size.x);
}

__global__ void enclose_voxels(uint8_t *mask, Int3 size, const AirLine *__restrict__ lines)
{
    Int3 at;
    if (!thread_voxel(size, &at))
        return;
    const AirLine *columns = lines + at.z * (size.x + size.y), *rows = columns + size.x;
    uint8_t &bits = mask[voxel_offset(size, at)];
    bits = enclosed_bits(bits, at.x, at.y, rows[at.y], columns[at.x]);
}

} // namespace

bool cuda_grade_density(const Backend *backend, const Volume *scan, Volume *mask, Error *error)
{
    const Int3 size = volume_size(scan);
    return launch(backend, error, per_voxel(size), grade_voxels, scan->f32, mask->u8, size);
}

bool cuda_enclose_air(const Backend *backend, Volume *mask, Error *error)
{
    const Int3 size = volume_size(mask), line_grid = {size.x + size.y, size.z, 1};
    Buffer<AirLine> lines(backend);
    return lines.create(voxel_count(line_grid), error)
           && launch(backend, error, per_voxel(line_grid), walk_lines, mask->u8, size, lines.get(), line_grid)
           && launch(backend, error, per_voxel(size), enclose_voxels, mask->u8, size, lines.get());
}
