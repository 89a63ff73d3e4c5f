#include "analysis/lung/extent.h"

#include <limits.h>

#include "analysis/core/cpu/cpu.h"
#include "analysis/lung/air_math.h"

// Lung on the scan's edge, or open to the outside, over this area counts as cut off. Less is the tip of a recess.
static const double CUT_LEAST_MM2 = 300;

// Running totals, for one slice or for all.
typedef struct {
    int search_first[3], search_last[3], lung_first[3], lung_last[3];
    long lung_voxels, cut_above, cut_below, cut_at_side;
} Tally;

typedef struct {
    const Volume *mask;
    Grid scanned;
    IndexMap to_scanned;
    Tally *slices;
} Survey;

static const Tally EMPTY = {.search_first = {INT_MAX, INT_MAX, INT_MAX},
                            .search_last = {-1, -1, -1},
                            .lung_first = {INT_MAX, INT_MAX, INT_MAX},
                            .lung_last = {-1, -1, -1}};

static void box_include(int first[3], int last[3], const int other_first[3], const int other_last[3])
{
    for (int c = 0; c < 3; c++) {
        first[c] = other_first[c] < first[c] ? other_first[c] : first[c];
        last[c] = other_last[c] > last[c] ? other_last[c] : last[c];
    }
}

// Widens a box by the voxels of a row that have the bit. False if there are none.
SHARED_INLINE bool box_include_row(int first[3], int last[3], const uint8_t *bits, uint8_t bit, int width, int y, int z)
{
    int low = INT_MAX, high = -1;
    for (int x = 0; x < width; x++) {
        const int as_low = bits[x] & bit ? x : INT_MAX, as_high = bits[x] & bit ? x : -1;
        low = as_low < low ? as_low : low;
        high = as_high > high ? as_high : high;
    }
    if (high >= 0)
        box_include(first, last, (int[]){low, y, z}, (int[]){high, y, z});
    return high >= 0;
}

// 1 if the mask voxel lies in the scan.
SHARED_INLINE int is_scanned(const IndexMap *map, const float limit[3], int x, int y, int z)
{
    int inside = 1;
    UNROLL(3)
    for (int c = 0; c < 3; c++) {
        const float at = index_map_apply(map, c, x, y, z);
        inside &= (at >= -0.5F) & (at <= limit[c]);
    }
    return inside;
}

VECTORISED static void tally_slice(const void *context, int z, UNUSED void *scratch)
{
    const Survey *survey = context;
    const IndexMap map = survey->to_scanned;
    const Int3 size = volume_size(survey->mask);
    const int *scanned = survey->scanned.size;
    const float limit[3] = {(float)scanned[0] - 0.5F, (float)scanned[1] - 0.5F, (float)scanned[2] - 0.5F};
    Tally tally = EMPTY;
    for (int y = 1; y < size.y - 1; y++) {
        const uint8_t *bits = survey->mask->u8 + voxel_offset(size, 0, y, z);
        if (!box_include_row(tally.search_first, tally.search_last, bits, MASK_SEARCH, size.x, y, z)
            || !box_include_row(tally.lung_first, tally.lung_last, bits, MASK_LUNG, size.x, y, z))
            continue;
        int voxels = 0, above = 0, below = 0, at_side = 0;
        for (int x = 1; x < size.x - 1; x++) {
            const int in_scan = is_scanned(&map, limit, x, y, z);
            const int tissue = in_scan & ((bits[x] & (MASK_LUNG | MASK_PARENCHYMA)) == (MASK_LUNG | MASK_PARENCHYMA));
            const int open = ((bits[x - 1] | bits[x + 1] | bits[x - size.x] | bits[x + size.x]) & MASK_OUTSIDE) != 0;
            voxels += in_scan & ((bits[x] & (MASK_LUNG | MASK_INTERIOR)) != 0);
            above += tissue & ((z == size.z - 1) | !is_scanned(&map, limit, x, y, z + 1));
            below += tissue & ((z == 0) | !is_scanned(&map, limit, x, y, z - 1));
            at_side += tissue & (open | (x == 1) | (x == size.x - 2) | (y == 1) | (y == size.y - 2));
        }
        tally.lung_voxels += voxels;
        tally.cut_above += above;
        tally.cut_below += below;
        tally.cut_at_side += at_side;
    }
    survey->slices[z] = tally;
}

static void tally_add(Tally *total, const Tally *part)
{
    box_include(total->search_first, total->search_last, part->search_first, part->search_last);
    box_include(total->lung_first, total->lung_last, part->lung_first, part->lung_last);
    total->lung_voxels += part->lung_voxels;
    total->cut_above += part->cut_above;
    total->cut_below += part->cut_below;
    total->cut_at_side += part->cut_at_side;
}

static unsigned cut_if(long voxels, LungCut cut)
{
    return (double)voxels * LUNG_MASK_VOXEL_MM * LUNG_MASK_VOXEL_MM >= CUT_LEAST_MM2 ? cut : 0;
}

bool lungs_measure_extent(Lungs *lungs, const Grid *scanned, Error *error)
{
    const Grid *grid = &lungs->host_mask->grid;
    Tally total = EMPTY;
    if (lungs->crop) {
        const int last[3] = {grid->size[0] - 1, grid->size[1] - 1, grid->size[2] - 1};
        box_include(total.search_first, total.search_last, (int[3]){0}, last);
        box_include(total.lung_first, total.lung_last, (int[3]){0}, last);
    } else {
        AUTO_FREE Tally *slices = allocate(grid->size[2], sizeof *slices, error);
        const Survey survey = {lungs->host_mask, *scanned, index_map_between(grid, scanned), slices};
        if (!slices || !cpu_for_each(grid->size[2], tally_slice, &survey, 0, error))
            return false;
        for (int z = 0; z < grid->size[2]; z++)
            tally_add(&total, &slices[z]);
    }
    lungs->found = total.lung_last[0] >= 0;
    for (int c = 0; c < 3; c++) {
        lungs->first[c] = total.search_first[c];
        lungs->last[c] = total.search_last[c];
    }
    lungs->low_mm = grid_position(grid, vec3(total.lung_first[0], total.lung_first[1], total.lung_first[2]));
    lungs->high_mm = grid_position(grid, vec3(total.lung_last[0], total.lung_last[1], total.lung_last[2]));
    lungs->volume_ml = (double)total.lung_voxels * grid_voxel_mm3(grid) / 1000;
    lungs->cuts = cut_if(total.cut_above, LUNGS_CUT_ABOVE) | cut_if(total.cut_below, LUNGS_CUT_BELOW)
                  | cut_if(total.cut_at_side, LUNGS_CUT_AT_SIDE);
    return true;
}
