#include "analysis/liver/train/example.h"

#include "analysis/core/resample.h"
#include "analysis/liver/distance.h"
#include "analysis/liver/overlap.h"
#include "analysis/liver/settle.h"
#include "analysis/liver/shape.h"

static const double MARGIN_MM = 70, DOME_MM = 60;
static const double LIVER_LEAST_ML = 300, LIVER_MOST_ML = 6000;

// Soft tissue, whatever the contrast.
static const float TONE_LEAST_HU = -45;

static Grid grid_of_example(const Volume *mask, Int3 first, Int3 last)
{
    const Grid box = grid_part(&mask->grid, (int[]){first.x, first.y, first.z},
                               (int[]){last.x - first.x + 1, last.y - first.y + 1, last.z - first.z + 1});
    Vec3 corners_mm[2];
    grid_bounds(&box, &corners_mm[0], &corners_mm[1]);
    return grid_around(corners_mm, 2, MARGIN_MM, SETTLE_VOXEL_MM, &mask->grid);
}

static Volume *mask_on(const Volume *mask, const Grid *grid, Error *error)
{
    Volume *moved = volume_create(NULL, grid, VOXEL_U8, error);
    if (!moved)
        return NULL;
    const Int3 size = volume_size(moved);
    // The outermost voxels may lie just beyond the mask, where its edge is to repeat.
    const IndexMap map = index_map_between(grid, &mask->grid);
#pragma omp parallel for
    for (int z = 0; z < size.z; z++)
        for (int y = 0; y < size.y; y++)
            for (int x = 0; x < size.x; x++) {
                Vec3 index;
                for (int c = 0; c < 3; c++)
                    index.at[c] = between(index_map_apply(&map, c, x, y, z), 0, (float)mask->grid.size[c] - 1);
                moved->u8[voxel_offset(size, x, y, z)] =
                    volume_sample(mask, grid_position(&mask->grid, index), 0) > 0.5;
            }
    return moved;
}

static bool describe(LiverExample *example, const Volume *mask, Error *error)
{
    const Int3 size = volume_size(mask);
    Int3 first, last;
    mask_extent(mask, &first, &last);
    Vec3 sum = {0};
    double dome = 0, total = 0, hu = 0;
    for (int z = first.z; z <= last.z; z++)
        for (int y = first.y; y <= last.y; y++)
            for (int x = first.x; x <= last.x; x++) {
                if (!mask->u8[voxel_offset(size, x, y, z)])
                    continue;
                total++;
                hu += example->scan ? example->scan->f32[voxel_offset(size, x, y, z)] : 0;
                example->cut_mm2 += z == 0 || z == size.z - 1 ? SETTLE_VOXEL_MM * SETTLE_VOXEL_MM : 0;
                if ((last.z - z) * SETTLE_VOXEL_MM < DOME_MM) {
                    sum = vec3_add(sum, vec3(x, y, last.z));
                    dome++;
                }
            }
    const double ml = total * grid_voxel_mm3(&mask->grid) / 1000;
    if (ml < LIVER_LEAST_ML || ml > LIVER_MOST_ML)
        return FAIL(error, ERROR_INPUT, "the mask marks %.0f ml, and a liver to learn from has %g to %g", ml,
                    LIVER_LEAST_ML, LIVER_MOST_ML);
    if (hu / total < TONE_LEAST_HU)
        return FAIL(error, ERROR_INPUT, "the scan has %.0f HU under the mask, so the two do not belong together",
                    hu / total);
    example->dome_mm = grid_position(&mask->grid, vec3_scale(sum, 1 / dome));
    return true;
}

LiverExample *liver_example_create(const Backend *cpu, const Volume *scan, const Volume *mask, Error *error)
{
    Int3 first, last;
    if (!mask_extent(mask, &first, &last)) {
        error_set(error, ERROR_INPUT, "the mask marks no liver");
        return NULL;
    }
    const Grid grid = grid_of_example(mask, first, last);
    AUTO(Volume) upright = mask_on(mask, &grid, error);
    AUTO(LiverExample) example = upright ? allocate(1, sizeof *example, error) : NULL;
    if (!example)
        return NULL;
    if (scan
        && (!(example->scan = volume_resample(cpu, scan, &grid, error))
            || !(example->survey = survey_take(cpu, scan, error))))
        return NULL;
    return describe(example, upright, error) && (example->shape = distance_signed(upright, error)) ? STEAL(example)
                                                                                                   : NULL;
}

void liver_example_destroy(LiverExample *example)
{
    volume_destroy(example->shape);
    volume_destroy(example->scan);
    if (example->survey)
        survey_destroy(example->survey);
    free(example);
}

Volume liver_example_standard_shape(const LiverExample *example)
{
    const BodyFrame inverse = frame_inverse(&example->frame);
    Volume shape = volume_slices(example->shape, 0, example->shape->grid.size[2]);
    shape.grid = frame_grid(&inverse, &shape.grid);
    return shape;
}

bool liver_example_place(const LiverExample *example, const LiverModel *model, Placing *placing, Error *error)
{
    *placing = (Placing){.model = model, .scan = example->scan, .frame = example->frame};
    return shape_tone(example->shape, example->survey, &placing->tone_hu, error)
           && (!isnan(placing->tone_hu) || FAIL(error, ERROR_INPUT, "a mask lies on no soft tissue of its scan"));
}
