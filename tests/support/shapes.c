#include "tests/support/shapes.h"

#include "analysis/phantom/random.h"
#include "tests/support/check.h"

enum { BLUR_POINTS = 256 };
static const double PIXEL_MM = 0.7, SIGMA_WITHIN_MM = 0.5, SIGMA_ACROSS_MM = 0.3;

Grid shapes_grid(double side_mm, double slice_mm, uint32_t seed)
{
    const Vec3 spacing_mm = vec3(PIXEL_MM, PIXEL_MM, slice_mm);
    int size[3];
    Vec3 origin_mm;
    for (int axis = 0; axis < 3; axis++) {
        size[axis] = (int)ceil(side_mm / spacing_mm.at[axis]) + 1;
        origin_mm.at[axis] = -side_mm / 2 - random_share(3 * seed + axis) * spacing_mm.at[axis];
    }
    return grid_upright(size, origin_mm, spacing_mm);
}

// Negative inside.
static double distance_mm(const Shape *shape, Vec3 position_mm)
{
    const Vec3 offset = vec3_sub(position_mm, shape->point_mm);
    if (shape->kind == SHAPE_BALL)
        return vec3_length(offset) - shape->diameter_mm / 2;
    const Vec3 unit = vec3_unit(shape->direction);
    return shape->kind == SHAPE_ROD ? vec3_length(vec3_cross(offset, unit)) - shape->diameter_mm / 2
                                    : -vec3_dot(offset, unit);
}

static double sharp_hu(const Shape *shapes, size_t count, Vec3 position_mm)
{
    while (count--)
        if (distance_mm(&shapes[count], position_mm) < 0)
            return shapes[count].hu;
    return SHAPES_LUNG_HU;
}

// Evenly scattered points of the point spread function, in opposite pairs. Returns the distance of the farthest.
static double scatter_blur(const Grid *grid, Vec3 offsets_mm[BLUR_POINTS])
{
    const Vec3 right = vec3_unit(grid->step_mm[0]), down = vec3_unit(grid->step_mm[1]);
    const Vec3 normal = vec3_cross(right, down);
    double farthest_mm = 0;
    for (int p = 0; p < BLUR_POINTS; p += 2) {
        const double radius_mm = SIGMA_WITHIN_MM * sqrt(-2 * log((p + 1.0) / BLUR_POINTS)), angle = p * 1.19998;
        const double across_mm = (fmod(p * M_SQRT1_2, 1) - 0.5) * vec3_dot(grid->step_mm[2], normal)
                                 + SIGMA_ACROSS_MM * random_normal(p + 1);
        const Vec3 within = vec3_along(vec3_scale(right, radius_mm * cos(angle)), down, radius_mm * sin(angle));
        offsets_mm[p] = vec3_along(within, normal, across_mm);
        offsets_mm[p + 1] = vec3_scale(offsets_mm[p], -1);
        farthest_mm = fmax(farthest_mm, vec3_length(offsets_mm[p]));
    }
    return farthest_mm;
}

static double blurred_hu(const Shape *shapes, size_t count, Vec3 position_mm, const Vec3 *offsets_mm, double reach_mm)
{
    bool near_edge = false;
    for (size_t s = 0; s < count; s++)
        near_edge |= fabs(distance_mm(&shapes[s], position_mm)) <= reach_mm;
    const int points = near_edge ? BLUR_POINTS : 1;
    double sum_hu = 0;
    for (int p = 0; p < points; p++)
        sum_hu += sharp_hu(shapes, count, vec3_add(position_mm, offsets_mm[p]));
    return sum_hu / points;
}

Volume *shapes_scan(const Grid *grid, const Shape *shapes, size_t count, double noise_hu, uint32_t seed)
{
    Error error;
    Volume *scan = volume_create(NULL, grid, VOXEL_I16, &error);
    assert_ok(scan, error);
    Vec3 offsets_mm[BLUR_POINTS];
    const double reach_mm = scatter_blur(grid, offsets_mm);
    uint32_t at = 0;
    for (int k = 0; k < grid->size[2]; k++)
        for (int j = 0; j < grid->size[1]; j++)
            for (int i = 0; i < grid->size[0]; i++, at++) {
                const double hu = blurred_hu(shapes, count, grid_position(grid, vec3(i, j, k)), offsets_mm, reach_mm);
                scan->i16[at] = (int16_t)lround(hu + noise_hu * random_normal(random_bits(seed) + at));
            }
    return scan;
}
