// A healthy lung lies against the ribs at its back and its side, and its apex is level with the other's.
#include "analysis/lung/airless.h"

#include <string.h>

#include "analysis/core/cpu/cpu.h"
#include "analysis/lung/air_math.h"

static const double BONE_ABOVE_HU = 150, FAT_BELOW_HU = -20;

// In mask voxels.
enum {
    SPINE_VOXELS = 15,    // Beside the midline.
    TRACHEA_VOXELS = 10,  // Likewise.
    TOUCH_VOXELS = 7,     // A rib this near lies on the lung.
    GAP_MOST_VOXELS = 60, // One beyond this is not looked for.
    WINDOW_REACH = 10,    // A window on the lung's surface is wider than the ribs are apart.
    RAY_EVERY = 2,
    WINDOW_EVERY = 4,
    APEX_LEAST_VOXELS = 75, // In a slice.
    APICES_APART_VOXELS = 15,
};

// Of a window's rays. In healthy lungs about half touch a rib, and noise makes a few seem to.
enum {
    RAYS = (2 * WINDOW_REACH / RAY_EVERY + 1) * (2 * WINDOW_REACH / RAY_EVERY + 1),
    TOUCHING_MOST = RAYS / 20,
    REACHING_LEAST = RAYS / 5,
};

// Soft tissue between a window on the lung and the ribs.
typedef struct {
    double voxels; // The mean depth; 0 for none.
    Vec3 middle;   // As an index into the mask.
} Gap;

// One lung, seen from the back or from its side.
typedef struct {
    const Volume *mask, *scan;
    IndexMap halves_to_scan; // From half voxels of the mask.
    int first[3], last[3];   // The lung's box.
    int axis, outwards;      // Rays run along this axis, with a step of 1 or -1.
    Gap *by_level;
} Wall;

static bool is_lung(const Volume *mask, const int at[3])
{
    return mask->u8[voxel_offset(volume_size(mask), at[0], at[1], at[2])] & MASK_LUNG;
}

// The mean over a cube of 3 mm: less of a sharp, low-dose scan can pass for bone.
static double density_at(const Wall *wall, const int at[3])
{
    enum { SAMPLES = 27 };
    const IndexMap map = wall->halves_to_scan;
    int sum = 0;
    for (int i = 0; i < SAMPLES; i++) {
        const int x = 2 * at[0] + i % 3 - 1, y = 2 * at[1] + i / 3 % 3 - 1, z = 2 * at[2] + i / 9 - 1;
        int voxel[3];
        for (int c = 0; c < 3; c++)
            voxel[c] = (int)(index_map_apply(&map, c, x, y, z) + 0.5F);
        sum += wall->scan->i16[voxel_offset_clamped(volume_size(wall->scan), voxel[0], voxel[1], voxel[2])];
    }
    return (double)sum / SAMPLES;
}

// Moves `at` along its ray to the outermost voxel of the lung. False if the ray misses it.
static bool find_surface(const Wall *wall, int at[3])
{
    const int first = wall->first[wall->axis], last = wall->last[wall->axis];
    int *along = &at[wall->axis];
    for (*along = wall->outwards > 0 ? last : first; *along >= first && *along <= last; *along -= wall->outwards)
        if (is_lung(wall->mask, at))
            return true;
    return false;
}

typedef struct {
    int steps;      // From the lung to bone, or 0 if there is none within reach.
    double mean_hu; // On the way.
} Ray;

static Ray cast(const Wall *wall, const int surface[3], int reach)
{
    int at[3] = {surface[0], surface[1], surface[2]};
    double sum = 0;
    for (int steps = 1; steps <= reach; steps++) {
        at[wall->axis] += wall->outwards;
        const double hu = density_at(wall, at);
        if (hu > BONE_ABOVE_HU)
            return (Ray){steps, sum / fmax(steps - 2, 1)};
        sum += steps > 1 ? hu : 0; // The first step is blurred with lung.
    }
    return (Ray){0};
}

// Gives the window's points on the lung, or false if it reaches beyond the lung or lies on ribs.
static bool is_detached(const Wall *wall, int across, int z, int surface[RAYS][3])
{
    int count = 0, touching = 0;
    for (int i = -WINDOW_REACH; i <= WINDOW_REACH; i += RAY_EVERY)
        for (int k = -WINDOW_REACH; k <= WINDOW_REACH; k += RAY_EVERY) {
            int *at = surface[count++];
            at[1 - wall->axis] = across + i;
            at[2] = z + k;
            if (!find_surface(wall, at))
                return false;
            touching += cast(wall, at, TOUCH_VOXELS).steps > 0;
            if (touching > TOUCHING_MOST)
                return false;
        }
    return true;
}

// Where the field of view cuts the ribs off, or fat lines them, there is no gap.
static Gap gap_behind(const Wall *wall, int across, int z)
{
    int surface[RAYS][3];
    if (!is_detached(wall, across, z, surface))
        return (Gap){0};
    Gap sum = {0};
    int reaching = 0;
    for (int i = 0; i < RAYS; i++) {
        const Ray ray = cast(wall, surface[i], GAP_MOST_VOXELS);
        if (ray.steps <= TOUCH_VOXELS || ray.mean_hu < FAT_BELOW_HU)
            continue;
        reaching++;
        sum.voxels += ray.steps;
        sum.middle = vec3_add(sum.middle, vec3(surface[i][0], surface[i][1], surface[i][2]));
        sum.middle.at[wall->axis] += wall->outwards * ray.steps / 2.0;
    }
    return reaching < REACHING_LEAST ? (Gap){0} : (Gap){sum.voxels / reaching, vec3_scale(sum.middle, 1.0 / reaching)};
}

static Gap deeper(Gap one, Gap other)
{
    return other.voxels > one.voxels ? other : one;
}

static void search_level(const void *context, int level, UNUSED void *scratch)
{
    const Wall *wall = context;
    const int z = wall->first[2] + WINDOW_REACH + level * WINDOW_EVERY, first = wall->first[1 - wall->axis],
              last = wall->last[1 - wall->axis];
    if (z + WINDOW_REACH > wall->last[2])
        return;
    for (int across = first + WINDOW_REACH; across + WINDOW_REACH <= last; across += WINDOW_EVERY)
        wall->by_level[level] = deeper(wall->by_level[level], gap_behind(wall, across, z));
}

// `outwards` is -1 for the right lung and 1 for the left.
static bool find_deepest_gap(const Sides *sides, const Volume *scan, int outwards, Gap *gap, Error *error)
{
    const Lungs *lungs = sides->lungs;
    const int levels = (lungs->last[2] - lungs->first[2]) / WINDOW_EVERY + 1;
    AUTO_FREE Gap *by_level = allocate(levels, sizeof *by_level, error);
    Grid halves = lungs->host_mask->grid;
    for (int c = 0; c < 3; c++)
        halves.step_mm[c] = vec3_scale(halves.step_mm[c], 0.5);
    Wall wall = {.mask = lungs->host_mask,
                 .scan = scan,
                 .halves_to_scan = index_map_between(&halves, &scan->grid),
                 .by_level = by_level};
    memcpy(wall.first, lungs->first, sizeof wall.first);
    memcpy(wall.last, lungs->last, sizeof wall.last);
    (outwards > 0 ? wall.first : wall.last)[0] = sides->midline + outwards * SPINE_VOXELS;
    for (wall.axis = 0; wall.axis < 2; wall.axis++) {
        wall.outwards = wall.axis == 0 ? outwards : 1;
        if (!by_level || !cpu_for_each(levels, search_level, &wall, 0, error))
            return false;
    }
    *gap = (Gap){0};
    for (int level = 0; level < levels; level++)
        *gap = deeper(*gap, by_level[level]);
    return true;
}

// Counts one lung's voxels in a slice, and gives their centre.
static int section_of(const Sides *sides, int outwards, int z, Vec3 *centre)
{
    const Lungs *lungs = sides->lungs;
    int count = 0;
    Vec3 sum = {0};
    for (int y = lungs->first[1]; y <= lungs->last[1]; y++)
        for (int x = sides->midline + outwards * TRACHEA_VOXELS; x >= lungs->first[0] && x <= lungs->last[0];
             x += outwards)
            if (is_lung(lungs->host_mask, (int[]){x, y, z})) {
                count++;
                sum = vec3_add(sum, vec3(x, y, z));
            }
    *centre = vec3_scale(sum, 1 / fmax(count, 1));
    return count;
}

static int apex_of(const Sides *sides, int outwards)
{
    Vec3 centre;
    int z = sides->lungs->last[2];
    while (z > sides->lungs->first[2] && section_of(sides, outwards, z, &centre) < APEX_LEAST_VOXELS)
        z--;
    return z;
}

// The mirror image of the other lung, above this one's apex.
static bool lacks_apex(const Sides *sides, int outwards, Vec3 *middle)
{
    const int own = apex_of(sides, outwards), other = apex_of(sides, -outwards);
    if (other - own < APICES_APART_VOXELS || !section_of(sides, -outwards, (own + other) / 2, middle))
        return false;
    middle->x = 2 * sides->midline - middle->x;
    return true;
}

bool airless_find(const Sides *sides, const Volume *scan, Airless *airless, Error *error)
{
    *airless = (Airless){0};
    for (int outwards = -1; sides->paired && outwards <= 1; outwards += 2) {
        Gap gap;
        if (!find_deepest_gap(sides, scan, outwards, &gap, error))
            return false;
        if (gap.voxels > 0 || lacks_apex(sides, outwards, &gap.middle))
            airless->centres_mm[airless->count++] = grid_position(&sides->lungs->host_mask->grid, gap.middle);
    }
    return true;
}
