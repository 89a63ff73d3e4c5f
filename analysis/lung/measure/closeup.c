#include "analysis/lung/measure/closeup.h"

#include "analysis/lung/measure/piece.h"
#include "analysis/lung/measure/sampler.h"

enum { OUTSIDE_HU = INT16_MIN, MOST_DIVISIONS = 4 };

// Samples across the hull's width, within and between the slices, as far as MOST_DIVISIONS allows.
static const double PIXELS_ACROSS = 48;
static const double SLICES_ACROSS = 16;

static int divisions(Vec3 step_mm, double wanted_mm)
{
    return (int)fmin(ceil(vec3_length(step_mm) / wanted_mm), MOST_DIVISIONS);
}

// The scan's voxels around the hull; at least one.
static void find_box(const Grid *scan, const Hull *hull, int first[3], int size[3])
{
    const Vec3 *unit = directions()->unit;
    Vec3 low = grid_index(scan, hull->origin_mm), high = low;
    for (int d = 0; d < DIRECTIONS; d++) {
        const Vec3 index = grid_index(scan, vec3_along(hull->origin_mm, unit[d], hull->support_mm[d]));
        for (int axis = 0; axis < 3; axis++) {
            low.at[axis] = fmin(low.at[axis], index.at[axis]);
            high.at[axis] = fmax(high.at[axis], index.at[axis]);
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        const int last = scan->size[axis] - 1;
        first[axis] = (int)fmin(fmax(floor(low.at[axis]), 0), last);
        size[axis] = (int)fmin(fmax(ceil(high.at[axis]), 0), last) - first[axis] + 1;
    }
}

static int16_t *row_of(const Volume *hu, int j, int k)
{
    return hu->i16 + ((size_t)k * hu->grid.size[1] + j) * hu->grid.size[0];
}

static void clear_outside(int16_t *row, int width, int first, int end)
{
    for (int i = 0; i < first; i++)
        row[i] = OUTSIDE_HU;
    for (int i = end; i < width; i++)
        row[i] = OUTSIDE_HU;
}

static void sample_row(Volume *hu, int j, int k, const Volume *scan, const Hull *hull)
{
    const Grid *grid = &hu->grid;
    int16_t *row = row_of(hu, j, k);
    int first, end;
    hull_cut_row(hull, grid, j, k, &first, &end);
    clear_outside(row, grid->size[0], first, end);
    const Vec3 start = grid_index(&scan->grid, grid_position(grid, vec3(0, j, k)));
    const double step = vec3_length(grid->step_mm[0]) / vec3_length(scan->grid.step_mm[0]);
    for (int i = first; i < end; i++)
        row[i] = (int16_t)scan_hu(scan, vec3(start.x + i * step, start.y, start.z));
}

Closeup *closeup_sample(const Volume *scan, const Hull *hull, Error *error)
{
    AUTO(Closeup) closeup = allocate(1, sizeof *closeup, error);
    if (!closeup)
        return NULL;
    int first[3], size[3];
    find_box(&scan->grid, hull, first, size);
    Grid grid = grid_part(&scan->grid, first, size);
    const double width_mm = 2 * hull_radius_mm(hull);
    closeup->sub_slices = divisions(grid.step_mm[2], width_mm / SLICES_ACROSS);
    for (int axis = 0; axis < 3; axis++) {
        const int parts = axis < 2 ? divisions(grid.step_mm[axis], width_mm / PIXELS_ACROSS) : closeup->sub_slices;
        grid.size[axis] = (size[axis] - 1) * parts + 1;
        grid.step_mm[axis] = vec3_scale(grid.step_mm[axis], 1.0 / parts);
    }
    closeup->hu = volume_create(NULL, &grid, VOXEL_I16, error);
    if (!closeup->hu)
        return NULL;
    for (int k = 0; k < grid.size[2]; k++)
        for (int j = 0; j < grid.size[1]; j++)
            sample_row(closeup->hu, j, k, scan, hull);
    return STEAL(closeup);
}

void closeup_destroy(Closeup *closeup)
{
    if (!closeup)
        return;
    volume_destroy(closeup->hu);
    free(closeup);
}

void closeup_trim(Closeup *closeup, const Hull *hull)
{
    const Grid *grid = &closeup->hu->grid;
    for (int k = 0; k < grid->size[2]; k++)
        for (int j = 0; j < grid->size[1]; j++) {
            int first, end;
            hull_cut_row(hull, grid, j, k, &first, &end);
            clear_outside(row_of(closeup->hu, j, k), grid->size[0], first, end);
        }
}

double closeup_volume_mm3(const Closeup *closeup, double level_hu)
{
    const int level = (int)ceil(level_hu);
    const size_t voxels = grid_voxels(&closeup->hu->grid);
    size_t count = 0;
    for (size_t v = 0; v < voxels; v++)
        count += closeup->hu->i16[v] >= level;
    return count * grid_voxel_mm3(&closeup->hu->grid);
}

static size_t slice_pixels(const Closeup *closeup)
{
    return (size_t)closeup->hu->grid.size[0] * closeup->hu->grid.size[1];
}

static int scan_slices(const Closeup *closeup)
{
    return (closeup->hu->grid.size[2] - 1) / closeup->sub_slices + 1;
}

static const int16_t *scan_slice(const Closeup *closeup, int k)
{
    return closeup->hu->i16 + slice_pixels(closeup) * closeup->sub_slices * k;
}

Volume *closeup_mask(const Closeup *closeup, double level_hu, Error *error)
{
    Grid grid = closeup->hu->grid;
    grid.size[2] = scan_slices(closeup);
    grid.step_mm[2] = vec3_scale(grid.step_mm[2], closeup->sub_slices);
    AUTO(Volume) mask = volume_create(NULL, &grid, VOXEL_U8, error);
    if (!mask)
        return NULL;
    const int level = (int)ceil(level_hu);
    const size_t pixels = slice_pixels(closeup);
    for (int k = 0; k < grid.size[2]; k++) {
        const int16_t *hu = scan_slice(closeup, k);
        uint8_t *inside = mask->u8 + k * pixels;
        for (size_t p = 0; p < pixels; p++)
            inside[p] = hu[p] >= level;
    }
    return piece_keep_largest(mask, error) ? STEAL(mask) : NULL;
}

double closeup_peak_hu(const Closeup *closeup)
{
    int peak = OUTSIDE_HU;
    for (int k = 0; k < scan_slices(closeup); k++) {
        const int16_t *hu = scan_slice(closeup, k);
        for (size_t p = 0; p < slice_pixels(closeup); p++)
            peak = hu[p] > peak ? hu[p] : peak;
    }
    return peak;
}

void closeup_average(const Closeup *closeup, const Volume *mask, Vec3 *centre_mm, double *mean_hu)
{
    const uint8_t *inside = mask->u8;
    Vec3 sum = vec3(0, 0, 0);
    double sum_hu = 0, count = 0;
    for (int k = 0; k < mask->grid.size[2]; k++) {
        const int16_t *hu = scan_slice(closeup, k);
        for (int j = 0; j < mask->grid.size[1]; j++)
            for (int i = 0; i < mask->grid.size[0]; i++, hu++)
                if (*inside++) {
                    sum = vec3_add(sum, vec3(i, j, k));
                    sum_hu += *hu;
                    count++;
                }
    }
    *centre_mm = grid_position(&mask->grid, vec3_scale(sum, 1 / count));
    *mean_hu = sum_hu / count;
}
