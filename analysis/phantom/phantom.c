#include "analysis/phantom/phantom.h"

#include <omp.h>

#include "analysis/phantom/anatomy.h"
#include "analysis/phantom/random.h"

static const double SECTION_GAP_MOST_MM = 1.25; // A slice is the mean of sections at most this far apart.
static const float LUNG_HU = -855;
static const float LUNG_HU_PER_MM = 0.25F;   // The lung is denser towards the table.
static const float BLUR_NOISE_GAIN = 0.375F; // What blurring leaves of white noise.
static const float LOWEST_HU = -1024, HIGHEST_HU = 3071;

// One thread's planes.
typedef struct {
    float *tissue_hu, *lung_share, *slice_hu;
} Planes;

PhantomOptions phantom_options(double scale)
{
    PhantomOptions options = {.scale = scale, .pixel_mm = 0.75, .slice_mm = 2, .noise_hu = 18, .seed = 1};
    options.matrix = (int)lround(PHANTOM_FIELD_MM * scale / options.pixel_mm);
    options.nodule_count = anatomy_nodules(scale, options.nodules);
    return options;
}

static bool within(const char *what, double value, double low, double high, Error *error)
{
    return (value >= low && value <= high)
           || FAIL(error, ERROR_USAGE, "the phantom's %s is %g; it must be from %g to %g", what, value, low, high);
}

static bool check_options(const PhantomOptions *options, Error *error)
{
    bool valid = within("scale", options->scale, 0.3, 1.25, error)
                 && within("pixel size in mm", options->pixel_mm, 0.1, 10, error)
                 && within("matrix", options->matrix, 16, SCENE_COLUMNS_MOST, error)
                 && within("slice spacing in mm", options->slice_mm, 0.05, 20, error)
                 && within("noise in HU", options->noise_hu, 0, 500, error)
                 && within("number of nodules", options->nodule_count, 0, PHANTOM_NODULES_MOST, error);
    for (size_t i = 0; valid && i < options->nodule_count; i++) {
        const PhantomNodule *nodule = &options->nodules[i];
        valid = within("nodule diameter in mm", nodule->diameter_mm, 1, 100, error)
                && within("nodule density in HU", nodule->hu, AIR_HU, HIGHEST_HU, error)
                && within("nodule distance from the origin in mm", vec3_length(nodule->centre_mm), 0,
                          PHANTOM_FIELD_MM * options->scale, error);
    }
    return valid;
}

static Grid phantom_grid(const PhantomOptions *options)
{
    const int size[3] = {options->matrix, options->matrix,
                         (int)ceil(ANATOMY_LENGTH_MM * options->scale / options->slice_mm)};
    const Vec3 spacing_mm = vec3(options->pixel_mm, options->pixel_mm, options->slice_mm);
    Vec3 origin_mm;
    for (int axis = 0; axis < 3; axis++)
        origin_mm.at[axis] = -spacing_mm.at[axis] * (size[axis] - 1) / 2;
    return grid_upright(size, origin_mm, spacing_mm);
}

static void add_section(const Grid *grid, Planes planes, float weight)
{
    const size_t width = grid->size[0];
    for (size_t row = 0; row < (size_t)grid->size[1]; row++) {
        const float lung_hu = LUNG_HU + LUNG_HU_PER_MM * (float)(grid->origin_mm.y + row * grid->step_mm[1].y);
        for (size_t i = row * width; i < (row + 1) * width; i++)
            planes.slice_hu[i] +=
                weight * (planes.tissue_hu[i] + planes.lung_share[i] * (lung_hu - planes.tissue_hu[i]));
    }
}

static inline int16_t stored_hu(float hu)
{
    hu = hu < LOWEST_HU ? LOWEST_HU : hu;
    hu = hu > HIGHEST_HU ? HIGHEST_HU : hu;
    return (int16_t)((int)(hu - LOWEST_HU + 0.5F) + (int)LOWEST_HU); // NOLINT(bugprone-incorrect-roundings): positive
}

// The scanner's blur, 1-2-1 along rows and columns. It also gives the noise its grain.
static void blur_and_store(const float *slice_hu, int width, int height, int16_t *stored)
{
    float sums[SCENE_COLUMNS_MOST + 2] = {0};
    for (int row = 0; row < height; row++) {
        const float *here = slice_hu + (size_t)row * width;
        const float *before = row > 0 ? here - width : here, *after = row < height - 1 ? here + width : here;
        for (int i = 0; i < width; i++)
            sums[i + 1] = before[i] + 2 * here[i] + after[i];
        sums[0] = sums[1];
        sums[width + 1] = sums[width];
        for (int i = 0; i < width; i++)
            stored[(size_t)row * width + i] = stored_hu((sums[i] + 2 * sums[i + 1] + sums[i + 2]) / 16);
    }
}

static void scan_slice(const Scene *scene, const PhantomOptions *options, Planes planes, int slice, Volume *scan)
{
    const Grid *grid = &scan->grid;
    const uint32_t pixels = grid->size[0] * grid->size[1], stream = random_bits(random_bits(options->seed) + slice);
    const float white_hu = (float)options->noise_hu / BLUR_NOISE_GAIN;
    for (size_t i = 0; i < pixels; i++)
        planes.slice_hu[i] = white_hu * random_normal(stream + (uint32_t)i);

    const int sections = (int)ceil(options->slice_mm / SECTION_GAP_MOST_MM);
    for (int section = 0; section < sections; section++) {
        const double z_mm = grid_position(grid, vec3(0, 0, slice - 0.5 + (section + 0.5) / sections)).z;
        scene_draw(scene, grid, z_mm, planes.tissue_hu, planes.lung_share);
        add_section(grid, planes, 1.0F / sections);
    }
    blur_and_store(planes.slice_hu, grid->size[0], grid->size[1], scan->i16 + (size_t)slice * pixels);
}

Volume *phantom_create(const PhantomOptions *options, Error *error)
{
    if (!check_options(options, error))
        return NULL;
    AUTO_FREE Scene *scene = allocate(1, sizeof *scene, error);
    if (!scene || !anatomy_build(scene, options, error))
        return NULL;
    const Grid grid = phantom_grid(options);
    const size_t pixels = (size_t)grid.size[0] * grid.size[1];
    AUTO_FREE float *scratch = allocate(3 * pixels * omp_get_max_threads(), sizeof *scratch, error);
    AUTO(Volume) scan = scratch ? volume_create(NULL, &grid, VOXEL_I16, error) : NULL;
    if (!scan)
        return NULL;
#pragma omp parallel for schedule(dynamic)
    for (int slice = 0; slice < grid.size[2]; slice++) {
        float *own = scratch + 3 * pixels * omp_get_thread_num();
        scan_slice(scene, options, (Planes){own, own + pixels, own + 2 * pixels}, slice, scan);
    }
    return STEAL(scan);
}
