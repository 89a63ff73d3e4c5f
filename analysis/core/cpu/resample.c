#include <string.h>

#include "analysis/core/cpu/cpu.h"

typedef struct {
    const Volume *source;
    const AxisFilter *filters;
    Volume *target;
    int first_row, rows; // Of the source: those that the target draws on.
} Filtering;

VECTORISED static void add_i16(float *restrict sum, const int16_t *restrict values, float weight, int count)
{
    for (int i = 0; i < count; i++)
        sum[i] += weight * (float)values[i];
}

VECTORISED static void add_f32(float *restrict sum, const float *restrict values, float weight, int count)
{
    for (int i = 0; i < count; i++)
        sum[i] += weight * values[i];
}

// Adds up the rows `stride` apart that sample `index` of the filter weighs.
static void blend_rows(const Volume *rows, size_t start, size_t stride, const AxisFilter *filter, int index, float *sum)
{
    const int width = rows->grid.size[0];
    memset(sum, 0, sizeof(float) * width);
    for (int t = 0; t < filter->taps; t++) {
        const float weight = filter->weights[index * filter->taps + t];
        if (weight != 0 && rows->type == VOXEL_I16)
            add_i16(sum, rows->i16 + start + stride * t, weight, width);
        else if (weight != 0)
            add_f32(sum, rows->f32 + start + stride * t, weight, width);
    }
}

VECTORISED static void filter_row(const float *restrict row, const AxisFilter *filter, float *restrict out, int count)
{
    const int taps = filter->taps;
    const int *first = filter->first;
    const float *weights = filter->weights;
    if (taps == 2) {
        for (ptrdiff_t i = 0; i < count; i++)
            out[i] = weights[2 * i] * row[first[i]] + weights[2 * i + 1] * row[first[i] + 1];
        return;
    }
    for (int i = 0; i < count; i++) {
        float sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(4)
        for (int t = 0; t < taps; t++)
            sum += weights[i * taps + t] * row[first[i] + t];
        out[i] = sum;
    }
}

static void filter_slice(const void *context, int z, void *scratch)
{
    const Filtering *job = context;
    const Int3 from = volume_size(job->source), to = volume_size(job->target);
    const Volume plane = {.grid = job->source->grid, .type = VOXEL_F32, .f32 = scratch};
    float *row = plane.f32 + (size_t)from.x * job->rows;
    for (int y = 0; y < job->rows; y++)
        blend_rows(job->source, voxel_offset(from, 0, job->first_row + y, job->filters[2].first[z]),
                   (size_t)from.x * from.y, &job->filters[2], z, plane.f32 + (size_t)y * from.x);
    for (int y = 0; y < to.y; y++) {
        blend_rows(&plane, (size_t)(job->filters[1].first[y] - job->first_row) * from.x, from.x, &job->filters[1], y,
                   row);
        filter_row(row, &job->filters[0], job->target->f32 + voxel_offset(to, 0, y, z), to.x);
    }
}

bool cpu_filter_axes(UNUSED const Backend *backend, const Volume *source, const AxisFilter filters[3], Volume *target,
                     Error *error)
{
    const int one_end = filters[1].first[0], other_end = filters[1].first[target->grid.size[1] - 1];
    const Filtering job = {source, filters, target, one_end < other_end ? one_end : other_end,
                           abs(other_end - one_end) + filters[1].taps};
    return cpu_for_each(target->grid.size[2], filter_slice, &job, sizeof(float) * source->grid.size[0] * (job.rows + 1),
                        error);
}

typedef struct {
    const Volume *source;
    const IndexMap *map;
    Volume *target;
} Warping;

VECTORISED static void warp_slice(const void *context, int z, UNUSED void *scratch)
{
    const Warping *job = context;
    const Int3 from = volume_size(job->source), to = volume_size(job->target);
    const IndexMap map = *job->map;
    for (int y = 0; y < to.y; y++) {
        float *restrict row = job->target->f32 + voxel_offset(to, 0, y, z);
        for (int x = 0; x < to.x; x++)
            row[x] = warp_voxel(job->source->f32, from, &map, x, y, z);
    }
}

bool cpu_warp(UNUSED const Backend *backend, const Volume *source, const IndexMap *map, Volume *target, Error *error)
{
    return cpu_for_each(target->grid.size[2], warp_slice, &(Warping){source, map, target}, 0, error);
}
