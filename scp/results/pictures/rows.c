#include "scp/results/pictures/rows.h"

// In voxels: a row that strays less from an axis over its whole length counts as running along it.
static const double MOST_DRIFT = 0.01;

struct Rows {
    const Volume *scan;
    Vec3 step_mm, step;
    int count;
    int axis;    // Along which the rows run, or -1.
    float *line; // The scan along one row, a value for each voxel and one to spare.
};

Rows *rows_create(const Volume *scan, Vec3 step_mm, int count)
{
    const Grid *grid = &scan->grid;
    Rows *rows = g_new(Rows, 1);
    *rows = (Rows){scan, step_mm, grid_index(grid, vec3_add(grid->origin_mm, step_mm)), count, .axis = -1};
    for (int axis = 0; axis < 3; axis++)
        if (hypot(rows->step.at[(axis + 1) % 3], rows->step.at[(axis + 2) % 3]) * count < MOST_DRIFT)
            rows->axis = axis;
    rows->line = rows->axis < 0 ? NULL : g_new0(float, grid->size[rows->axis] + 1);
    return rows;
}

void rows_destroy(Rows *rows)
{
    if (!rows)
        return;
    g_free(rows->line);
    g_free(rows);
}

static inline float mix(float from, float to, float share)
{
    return from + (to - from) * share;
}

// Blends the four lines of voxels around the row into one. False if the row passes the scan by.
static bool blend_line(Rows *rows, Vec3 first)
{
    const int *size = rows->scan->grid.size;
    const size_t strides[3] = {1, size[0], (size_t)size[0] * size[1]};
    const int16_t *near = rows->scan->i16;
    size_t next[2];
    float share[2];
    for (int i = 0; i < 2; i++) {
        const int axis = (rows->axis + 1 + i) % 3, last = size[axis] - 1;
        const double at = fmin(fmax(first.at[axis], 0), last);
        if (!(fabs(first.at[axis] - at) <= 0.5))
            return false;
        near += (int)at * strides[axis];
        next[i] = at < last ? strides[axis] : 0;
        share[i] = at - (int)at;
    }
    const int16_t *far = near + next[1];
    const size_t stride = strides[rows->axis], length = size[rows->axis];
    for (size_t i = 0; i < length; i++)
        rows->line[i] = mix(mix(near[i * stride], near[i * stride + next[0]], share[0]),
                            mix(far[i * stride], far[i * stride + next[0]], share[0]), share[1]);
    return true;
}

void rows_add(Rows *rows, Vec3 first_mm, float *sums)
{
    if (rows->axis < 0) {
        for (int i = 0; i < rows->count; i++)
            sums[i] += volume_sample(rows->scan, vec3_along(first_mm, rows->step_mm, i), OUTSIDE_HU);
        return;
    }
    const Vec3 first = grid_index(&rows->scan->grid, first_mm);
    const bool meets_scan = blend_line(rows, first);
    const float start = first.at[rows->axis], step = rows->step.at[rows->axis];
    const float last = rows->scan->grid.size[rows->axis] - 1;
    for (int i = 0; i < rows->count; i++) {
        const float index = start + step * i, at = index > 0 ? MIN(index, last) : 0;
        const int below = (int)at;
        sums[i] += meets_scan && fabsf(index - at) <= 0.5F ? mix(rows->line[below], rows->line[below + 1], at - below)
                                                           : OUTSIDE_HU;
    }
}
