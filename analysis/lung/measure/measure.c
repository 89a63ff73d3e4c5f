#include "analysis/lung/measure.h"

#include "analysis/lung/measure/section.h"

enum { FINE = 2, LUNG_HU = -850, SOLID_HU = -400, LARGEST_MM = 60 };

static Grid mask_grid(const Grid *scan, Vec3 seed_mm, double reach_mm)
{
    const Vec3 seed = grid_index(scan, seed_mm);
    int first[3], size[3];
    for (int axis = 0; axis < 3; axis++) {
        const int reach = (int)ceil(reach_mm / vec3_length(scan->step_mm[axis])) + 1;
        first[axis] = (int)lround(seed.at[axis]) - reach;
        size[axis] = 2 * reach + 1;
    }
    Grid grid = grid_part(scan, first, size);
    for (int axis = 0; axis < 2; axis++) {
        grid.size[axis] *= FINE;
        grid.step_mm[axis] = vec3_scale(grid.step_mm[axis], 1.0 / FINE);
    }
    return grid;
}

// Takes what lies near the seed and is nearer in density to it than to lung.
bool nodule_measure(const Volume *scan, Vec3 seed_mm, double guess_mm, Nodule *nodule, Error *error)
{
    const double reach_mm = 0.7 * fmin(fmax(guess_mm, 3), LARGEST_MM);
    const Grid grid = mask_grid(&scan->grid, seed_mm, reach_mm);
    Volume *mask = volume_create(NULL, &grid, VOXEL_U8, error);
    if (!mask)
        return false;
    const double seed_hu = volume_sample(scan, seed_mm, AIR_HU), edge_hu = (fmin(seed_hu, 0) + LUNG_HU) / 2;
    const size_t middle = grid.size[0] / 2 + grid.size[0] * (grid.size[1] / 2 + grid.size[1] * (grid.size[2] / 2));
    size_t at = 0, count = 0;
    double sum_hu = 0;
    Vec3 sum_mm = vec3(0, 0, 0);
    for (int k = 0; k < grid.size[2]; k++)
        for (int j = 0; j < grid.size[1]; j++)
            for (int i = 0; i < grid.size[0]; i++, at++) {
                const Vec3 position = grid_position(&grid, vec3(i, j, k));
                const double hu = volume_sample(scan, position, AIR_HU);
                mask->u8[at] = at == middle || (hu >= edge_hu && vec3_distance(position, seed_mm) <= reach_mm);
                if (mask->u8[at]) {
                    count++;
                    sum_hu += hu;
                    sum_mm = vec3_add(sum_mm, position);
                }
            }
    const Section section = section_measure(mask);
    nodule->centre_mm = vec3_scale(sum_mm, 1.0 / count);
    nodule->long_axis_mm = section.long_axis.length_mm;
    nodule->short_axis_mm = section.short_axis.length_mm;
    nodule->diameter_mm = (nodule->long_axis_mm + nodule->short_axis_mm) / 2;
    for (int end = 0; end < 2; end++) {
        nodule->long_axis_ends_mm[end] = section.long_axis.ends_mm[end];
        nodule->short_axis_ends_mm[end] = section.short_axis.ends_mm[end];
    }
    nodule->volume_mm3 = count * grid_voxel_mm3(&grid);
    nodule->mean_hu = sum_hu / count;
    nodule->type = seed_hu > SOLID_HU ? NODULE_SOLID : NODULE_GROUND_GLASS;
    nodule->core_diameter_mm = nodule->type == NODULE_SOLID ? nodule->diameter_mm : 0;
    nodule->calcified = nodule->mean_hu > 200;
    nodule->unbounded = guess_mm > LARGEST_MM;
    nodule->mask = mask;
    return true;
}
