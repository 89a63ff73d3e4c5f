#include "analysis/lung/measure/hull.h"

Hull hull_of_point(Vec3 point_mm)
{
    return (Hull){.origin_mm = point_mm};
}

static inline float along(const Directions *all, int direction, Vec3 v)
{
    return all->x[direction] * (float)v.x + all->y[direction] * (float)v.y + all->z[direction] * (float)v.z;
}

void hull_add(Hull *hull, Vec3 point_mm)
{
    const Directions *all = directions();
    const Vec3 offset = vec3_sub(point_mm, hull->origin_mm);
#pragma omp simd
    for (int d = 0; d < DIRECTIONS; d++) {
        const float reach_mm = along(all, d, offset);
        hull->support_mm[d] = reach_mm > hull->support_mm[d] ? reach_mm : hull->support_mm[d];
    }
}

Vec3 hull_centre(const Hull *hull)
{
    const Vec3 *unit = directions()->unit;
    Vec3 centre = hull->origin_mm;
    for (int d = 0; d < DIRECTIONS; d++)
        centre = vec3_along(centre, unit[d], 3 * hull->support_mm[d] / DIRECTIONS);
    return centre;
}

double hull_radius_mm(const Hull *hull)
{
    double sum_mm = 0;
    for (int d = 0; d < DIRECTIONS; d++)
        sum_mm += hull->support_mm[d];
    return sum_mm / DIRECTIONS;
}

double hull_distance_mm(const Hull *hull, Vec3 point_mm)
{
    const Directions *all = directions();
    double distance_mm = -INFINITY;
    for (int d = 0; d < DIRECTIONS; d++)
        distance_mm = fmax(distance_mm, along(all, d, vec3_sub(point_mm, hull->origin_mm)) - hull->support_mm[d]);
    return distance_mm;
}

void hull_cut_row(const Hull *hull, const Grid *grid, int j, int k, int *first, int *end)
{
    const Directions *all = directions();
    const Vec3 offset = vec3_sub(grid_position(grid, vec3(0, j, k)), hull->origin_mm), step = grid->step_mm[0];
    const float last = grid->size[0] - 1;
    float low = 0, high = last;
#pragma omp simd reduction(max : low) reduction(min : high)
    for (int d = 0; d < DIRECTIONS; d++) {
        const float rate_mm = along(all, d, step), crossing = (hull->support_mm[d] - along(all, d, offset)) / rate_mm;
        const float enters = rate_mm < 0 ? crossing : 0, leaves = rate_mm > 0 ? crossing : last;
        low = enters > low ? enters : low;
        high = leaves < high ? leaves : high;
    }
    *first = low <= high ? (int)ceilf(low) : 0;
    *end = low <= high ? (int)high + 1 : 0;
}
