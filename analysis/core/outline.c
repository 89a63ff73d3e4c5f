#include "analysis/core/outline.h"

#include <string.h>

enum { MOST_SAMPLES_ACROSS = 256, SMOOTHING_ROUNDS = 120 };

// Just under a half, so that a plane midway between two slices takes in both.
static const float LEVEL = 0.499F;

// Taubin's pair of steps, which smooths a curve without shrinking it.
static const double SHRINK = 0.5, SWELL = -0.5;

// The edge between an inside sample and the outside one next to it, in direction (di, dj).
typedef struct {
    int i, j, di, dj;
} Crack;

// A square grid in the plane that covers the mask, with a rim of samples beyond it. False if the plane misses the mask.
static bool cover(const Grid *mask, Vec3 point_mm, Vec3 normal, Grid *section)
{
    const Vec3 reference = fabs(normal.x) < 0.9 ? vec3(1, 0, 0) : vec3(0, 1, 0);
    const Vec3 across = vec3_unit(vec3_along(reference, normal, -vec3_dot(reference, normal)));
    const Vec3 axes[3] = {across, vec3_cross(normal, across), normal};
    const Vec3 middle =
        grid_position(mask, vec3((mask->size[0] - 1) / 2.0, (mask->size[1] - 1) / 2.0, (mask->size[2] - 1) / 2.0));
    double reach_mm[3] = {0}, finest_mm = INFINITY, coarsest_mm = 0;
    for (int edge = 0; edge < 3; edge++) {
        finest_mm = fmin(finest_mm, vec3_length(mask->step_mm[edge]));
        coarsest_mm = fmax(coarsest_mm, vec3_length(vec3_cross(mask->step_mm[edge], normal)));
        for (int axis = 0; axis < 3; axis++)
            reach_mm[axis] += fabs(vec3_dot(mask->step_mm[edge], axes[axis])) * mask->size[edge] / 2;
    }
    const double height_mm = vec3_dot(vec3_sub(point_mm, middle), normal);
    if (!(fabs(height_mm) <= reach_mm[2]))
        return false;

    // Smoothing reaches over a fixed number of samples, so across thick slices they are spread to span those steps.
    const double step_mm =
        fmax(fmax(finest_mm / 2, coarsest_mm / 4), 2 * fmax(reach_mm[0], reach_mm[1]) / MOST_SAMPLES_ACROSS);
    *section = (Grid){.size = {1, 1, 1}, .origin_mm = vec3_along(middle, normal, height_mm), .step_mm[2] = normal};
    for (int axis = 0; axis < 2; axis++) {
        section->size[axis] = 2 * (int)ceil(reach_mm[axis] / step_mm) + 2;
        section->step_mm[axis] = vec3_scale(axes[axis], step_mm);
        section->origin_mm = vec3_along(section->origin_mm, section->step_mm[axis], (1 - section->size[axis]) / 2.0);
    }
    return true;
}

static float *sample_at(const Volume *section, int i, int j)
{
    return &section->f32[i + (size_t)section->grid.size[0] * j];
}

static bool is_inside(const Volume *section, int i, int j)
{
    return *sample_at(section, i, j) > LEVEL;
}

static void sample(const Volume *mask, Volume *section)
{
    memset(section->voxels, 0, volume_bytes(section));
    for (int j = 1; j < section->grid.size[1] - 1; j++)
        for (int i = 1; i < section->grid.size[0] - 1; i++)
            *sample_at(section, i, j) = (float)volume_sample(mask, grid_position(&section->grid, vec3(i, j, 0)), 0);
}

// Samples that touch at a corner belong together.
static Crack next_crack(const Volume *section, Crack at)
{
    const int ti = -at.dj, tj = at.di;
    if (is_inside(section, at.i + ti + at.di, at.j + tj + at.dj))
        return (Crack){at.i + ti + at.di, at.j + tj + at.dj, -ti, -tj};
    if (is_inside(section, at.i + ti, at.j + tj))
        return (Crack){at.i + ti, at.j + tj, at.di, at.dj};
    return (Crack){at.i, at.j, ti, tj};
}

// Walks once around from the right edge of sample (i, j), and returns the number of cracks. `points_mm` may be NULL.
static size_t walk(const Volume *section, int i, int j, bool *walked, Vec3 *points_mm)
{
    size_t count = 0;
    Crack at = {i, j, 1, 0};
    do {
        const float *inside = sample_at(section, at.i, at.j);
        const double share = (*inside - LEVEL) / (*inside - *sample_at(section, at.i + at.di, at.j + at.dj));
        if (points_mm)
            points_mm[count] = grid_position(&section->grid, vec3(at.i + share * at.di, at.j + share * at.dj, 0));
        if (at.di == 1)
            walked[inside - section->f32] = true;
        count++;
        at = next_crack(section, at);
    } while (at.i != i || at.j != j || at.di != 1);
    return count;
}

static void relax(Loop *loop, double weight)
{
    Vec3 *points = loop->points_mm;
    const Vec3 first = points[0];
    Vec3 before = points[loop->count - 1];
    for (size_t i = 0; i < loop->count; i++) {
        const Vec3 here = points[i], after = i + 1 < loop->count ? points[i + 1] : first;
        points[i] = vec3_along(here, vec3_sub(vec3_scale(vec3_add(before, after), 0.5), here), weight);
        before = here;
    }
}

// Negative around a hole.
static double signed_area_mm2(const Loop *loop, Vec3 normal)
{
    const Vec3 *points = loop->points_mm;
    double twice = 0;
    for (size_t i = 2; i < loop->count; i++)
        twice += vec3_dot(normal, vec3_cross(vec3_sub(points[i - 1], points[0]), vec3_sub(points[i], points[0])));
    return twice / 2;
}

static bool add_loop(Outline *outline, const Volume *section, int i, int j, bool *walked, Error *error)
{
    Loop loop = {.count = walk(section, i, j, walked, NULL)};
    AUTO_FREE Vec3 *points_mm = loop.points_mm = allocate(loop.count, sizeof(Vec3), error);
    if (!points_mm)
        return false;
    walk(section, i, j, walked, points_mm);
    // Smoothing would collapse a loop of a few points.
    for (size_t round = 0; round < SMOOTHING_ROUNDS && round < loop.count; round++) {
        relax(&loop, SHRINK);
        relax(&loop, SWELL);
    }
    loop.area_mm2 = signed_area_mm2(&loop, section->grid.step_mm[2]);
    if (loop.area_mm2 <= 0)
        return true;

    if (!array_grow(&outline->loops, outline->count + 1, sizeof loop, error))
        return false;
    loop.points_mm = STEAL(points_mm);
    outline->loops[outline->count++] = loop;
    return true;
}

static int larger_first(const void *a, const void *b)
{
    const double first = ((const Loop *)a)->area_mm2, second = ((const Loop *)b)->area_mm2;
    return (first < second) - (first > second);
}

Outline *outline_trace(const Volume *mask, Vec3 point_mm, Vec3 normal, Error *error)
{
    AUTO(Outline) outline = allocate(1, sizeof *outline, error);
    Grid grid;
    if (!outline || !cover(&mask->grid, point_mm, vec3_unit(normal), &grid))
        return STEAL(outline);
    AUTO(Volume) section = volume_create(NULL, &grid, VOXEL_F32, error);
    AUTO_FREE bool *walked = allocate(grid_voxels(&grid), sizeof *walked, error);
    if (!section || !walked)
        return NULL;

    sample(mask, section);
    for (int j = 1; j < grid.size[1] - 1; j++)
        for (int i = 1; i < grid.size[0] - 1; i++)
            if (is_inside(section, i, j) && !is_inside(section, i + 1, j) && !walked[i + grid.size[0] * j]
                && !add_loop(outline, section, i, j, walked, error))
                return NULL;
    if (outline->loops)
        qsort(outline->loops, outline->count, sizeof(Loop), larger_first);
    return STEAL(outline);
}

void outline_destroy(Outline *outline)
{
    if (!outline)
        return;
    for (size_t i = 0; i < outline->count; i++)
        free(outline->loops[i].points_mm);
    free(outline->loops);
    free(outline);
}
