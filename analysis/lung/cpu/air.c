#include "analysis/lung/cpu/cpu.h"

typedef struct {
    const Volume *scan;
    Volume *mask;
} Grading;

VECTORISED static void grade_slice(const void *context, int z, UNUSED void *scratch)
{
    const Grading *job = context;
    const size_t area = (size_t)job->scan->grid.size[0] * job->scan->grid.size[1];
    const float *restrict hu = job->scan->f32 + area * z;
    uint8_t *restrict bits = job->mask->u8 + area * z;
    for (size_t i = 0; i < area; i++)
        bits[i] = density_bits(hu[i]);
}

bool cpu_grade_density(UNUSED const Backend *backend, const Volume *scan, Volume *mask, Error *error)
{
    return cpu_for_each(scan->grid.size[2], grade_slice, &(Grading){scan, mask}, 0, error);
}

VECTORISED static void enclose_in_slice(const void *mask, int z, void *scratch)
{
    const Int3 size = volume_size(mask);
    uint8_t *slice = ((const Volume *)mask)->u8 + voxel_offset(size, 0, 0, z);
    AirLine *restrict columns = scratch;
    for (int x = 0; x < size.x; x++)
        columns[x] = air_line(slice + x, size.x, size.y);
    for (int y = 0; y < size.y; y++) {
        uint8_t *restrict bits = slice + (size_t)y * size.x;
        const AirLine row = air_line(bits, 1, size.x);
        for (int x = 0; x < size.x; x++)
            bits[x] = enclosed_bits(bits[x], x, y, row, columns[x]);
    }
}

bool cpu_enclose_air(UNUSED const Backend *backend, Volume *mask, Error *error)
{
    return cpu_for_each(mask->grid.size[2], enclose_in_slice, mask, sizeof(AirLine) * mask->grid.size[0], error);
}
