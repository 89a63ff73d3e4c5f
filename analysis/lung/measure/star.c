#include "analysis/lung/measure/star.h"

#include "analysis/core/quantile.h"
#include "analysis/lung/measure/sampler.h"

static const double LEAST_STEP_MM = 0.4;
static const double STEPS_PER_RADIUS = 10;
// Fitted. Air within this share of the radius is a cavity or a bronchus, if tissue follows it.
static const double CAVITY_RADII = 0.4;

// Fitted. A ray has left the nodule if it is this much longer than the median of its neighbours, or of all rays.
static const double NEIGHBOUR_LIMIT = 1.25;
static const double OVERALL_LIMIT = 1.7;
// A ray that ends among so few others has found a gap in the wall, not the nodule's surface.
enum { LEAST_ENDED_NEIGHBOURS = 6 };

// How far one ray may pull the oval outward or inward in one round, as the logarithm of a ratio of lengths. What is
// attached can only lengthen a ray, so long rays count for less.
static const double OVAL_PULL_OUT = 0.05;
static const double OVAL_PULL_IN = 0.3;
enum { OVAL_ROUNDS = 10 };

void star_begin(Star *star, const Volume *scan, Vec3 centre_mm)
{
    star->scan = scan;
    for (int d = 0; d < DIRECTIONS; d++)
        star->index_per_mm[d] = grid_index(&scan->grid, vec3_add(scan->grid.origin_mm, directions()->unit[d]));
    star_move(star, centre_mm);
}

void star_move(Star *star, Vec3 centre_mm)
{
    const Grid *grid = &star->scan->grid;
    const Vec3 index = grid_index(grid, centre_mm);
    for (int axis = 0; axis < 3; axis++)
        star->centre_index.at[axis] = fmin(fmax(index.at[axis], 0), grid->size[axis] - 1);
    star->centre_mm = grid_position(grid, star->centre_index);
    star->free_count = 0;
}

float star_hu(const Star *star, int direction, double distance_mm)
{
    return scan_hu(star->scan, vec3_along(star->centre_index, star->index_per_mm[direction], distance_mm));
}

// Infinite if the ray does not end.
static float ray_length_mm(const Star *star, int direction, double edge_hu, double radius_mm, double reach_mm)
{
    const double step_mm = fmax(LEAST_STEP_MM, radius_mm / STEPS_PER_RADIUS);
    double before_hu = star_hu(star, direction, 0), end_mm = before_hu < edge_hu ? 0 : INFINITY;
    for (int step = 1; step * step_mm <= reach_mm; step++) {
        const double at_mm = step * step_mm, hu = star_hu(star, direction, at_mm);
        if (hu >= edge_hu)
            end_mm = INFINITY;
        else if (before_hu >= edge_hu)
            end_mm = at_mm - step_mm * (edge_hu - hu) / (before_hu - hu);
        if (hu < edge_hu && at_mm > (end_mm > 0 ? CAVITY_RADII : 1) * radius_mm)
            break;
        before_hu = hu;
    }
    return end_mm;
}

// Whether a ray that ends is no longer than those around it allow.
static bool agrees_with_neighbours(const float *length_mm, int direction)
{
    const float least_mm = length_mm[direction] / NEIGHBOUR_LIMIT;
    int ended = 0, shorter = 0;
    for (int n = 0; n < NEIGHBOURS; n++) {
        const float other_mm = length_mm[directions()->neighbours[direction][n]];
        ended += other_mm < INFINITY;
        shorter += other_mm < least_mm;
    }
    return ended >= LEAST_ENDED_NEIGHBOURS && 2 * shorter <= ended;
}

void star_cast(Star *star, double edge_hu, double radius_mm, double reach_mm)
{
    float length_mm[DIRECTIONS], ended_mm[DIRECTIONS];
    int ended = 0;
    for (int d = 0; d < DIRECTIONS; d++) {
        length_mm[d] = ray_length_mm(star, d, edge_hu, radius_mm, reach_mm);
        if (length_mm[d] < INFINITY)
            ended_mm[ended++] = length_mm[d];
    }
    const double longest_mm = ended ? OVERALL_LIMIT * quantile(ended_mm, ended, 0.5) : 0;
    star->free_count = 0;
    for (int d = 0; d < DIRECTIONS; d++)
        if (length_mm[d] <= longest_mm && agrees_with_neighbours(length_mm, d)) {
            star->free_direction[star->free_count] = d;
            star->free_mm[star->free_count++] = length_mm[d];
        }
}

enum { HARMONICS = 4 + OVAL_HARMONICS };

// The spherical harmonics up to the second order, each with a mean square of 1.
static void find_harmonics(Vec3 unit, double harmonics[HARMONICS])
{
    harmonics[0] = 1;
    for (int c = 0; c < 3; c++)
        harmonics[1 + c] = sqrt(3) * unit.at[c];
    oval_harmonics(unit, harmonics + 4);
}

// The oval is a sum of those harmonics, fitted to the logarithm of the lengths.
void star_round_off(Star *star, double limit)
{
    const int count = star->free_count;
    double harmonics[DIRECTIONS][HARMONICS], excess[DIRECTIONS], mean = 0;
    for (int r = 0; r < count; r++) {
        find_harmonics(directions()->unit[star->free_direction[r]], harmonics[r]);
        excess[r] = log(fmax(star->free_mm[r], LEAST_STEP_MM));
        mean += excess[r] / count;
    }
    for (int r = 0; r < count; r++)
        excess[r] -= mean;
    for (int round = 0; round < OVAL_ROUNDS; round++) {
        double change[HARMONICS] = {0};
        for (int r = 0; r < count; r++) {
            const double pull = fmax(fmin(excess[r], OVAL_PULL_OUT), -OVAL_PULL_IN);
            for (int h = 0; h < HARMONICS; h++)
                change[h] += pull * harmonics[r][h] / DIRECTIONS;
        }
        for (int r = 0; r < count; r++)
            for (int h = 0; h < HARMONICS; h++)
                excess[r] -= change[h] * harmonics[r][h];
    }
    for (int r = 0; r < count; r++)
        star->free_mm[r] *= fmin(limit * exp(-excess[r]), 1);
}

Hull star_hull(const Star *star, double margin_mm)
{
    Hull hull = hull_of_point(star->centre_mm);
    for (int r = 0; r < star->free_count; r++) {
        const Vec3 unit = directions()->unit[star->free_direction[r]];
        hull_add(&hull, vec3_along(star->centre_mm, unit, star->free_mm[r] + margin_mm));
    }
    return hull;
}
