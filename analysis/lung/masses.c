#include "analysis/lung/masses.h"

#include "analysis/core/cpu/cpu.h"
#include "analysis/lung/air_math.h"

static const double APART_MM = 50;

// In mask voxels.
enum { LOOK_EVERY = 2, FAR_VOXELS = 35, CLOSE_VOXELS = 12, MEDIASTINUM_VOXELS = 18, CORE_LEAST_POINTS = 2 };
enum { ASKEW_VOXELS = 8 };

// Likewise. The radius is of a ball that is larger than fits into a healthy hilum.
enum { HILUM_FROM_VOXELS = 15, HILUM_REACH_VOXELS = 22, HILAR_MASS_RADIUS = 9 };

// Points of one mass's core.
typedef struct {
    Vec3 sum_mm;
    int count;
} Core;

typedef struct {
    Core list[MASSES_MOST];
    int count;
} Cores;

typedef struct {
    const Sides *sides;
    Cores *by_slice;
} Hunt;

static Vec3 core_centre(const Core *core)
{
    return vec3_scale(core->sum_mm, 1.0 / core->count);
}

static void cores_add(Cores *cores, Core part)
{
    int i = 0;
    while (i < cores->count && vec3_distance(core_centre(&cores->list[i]), core_centre(&part)) > APART_MM)
        i++;
    if (i < cores->count)
        cores->list[i] = (Core){vec3_add(cores->list[i].sum_mm, part.sum_mm), cores->list[i].count + part.count};
    else if (i < MASSES_MOST)
        cores->list[cores->count++] = part;
}

static bool meets_lung(const Volume *mask, Int3 from, Int3 step, int reach)
{
    for (int i = 1; i <= reach; i++)
        if (mask->u8[voxel_offset_clamped(volume_size(mask), from.x + i * step.x, from.y + i * step.y,
                                          from.z + i * step.z)]
            & MASK_LUNG)
            return true;
    return false;
}

// At the heart's level, which may be any if the apices are out of view.
static bool is_low(const Lungs *lungs, Int3 at)
{
    return (lungs->cuts & LUNGS_CUT_ABOVE) || 2 * at.z < lungs->first[2] + lungs->last[2];
}

// The chest wall lies outside the lung, which is convex there. The heart, the great vessels and the hila have no lung
// between them and the midline. The diaphragm has none below it, and its dome is broader than a mass that sits on it.
static bool is_surrounded(const Sides *sides, Int3 at)
{
    const Volume *mask = sides->lungs->host_mask;
    const int off_midline = abs(at.x - sides->midline), inwards = at.x > sides->midline ? -1 : 1;
    const Int3 medial = {inwards, 0, 0}, lateral = {-inwards, 0, 0}, back = {0, 1, 0}, front = {0, -1, 0},
               up = {0, 0, 1}, down = {0, 0, -1};
    if (off_midline <= MEDIASTINUM_VOXELS)
        return false;
    // In a patient who lies askew, the right lung reaches across the midline beside the heart.
    const bool by_heart = sides->paired && inwards < 0 && is_low(sides->lungs, at);
    const int medial_reach = off_midline - (by_heart ? ASKEW_VOXELS : 0);
    // With one lung in view the midline may be anywhere, so there must be lung on both sides.
    if (!meets_lung(mask, at, medial, medial_reach < FAR_VOXELS ? medial_reach : FAR_VOXELS)
        || (!sides->paired && !meets_lung(mask, at, lateral, FAR_VOXELS)))
        return false;
    if (meets_lung(mask, at, down, FAR_VOXELS)) {
        // Lung only above and below is a waist in the chest wall.
        const int more = meets_lung(mask, at, up, FAR_VOXELS) + meets_lung(mask, at, back, FAR_VOXELS)
                         + meets_lung(mask, at, front, FAR_VOXELS);
        return more >= 2;
    }
    return meets_lung(mask, at, medial, CLOSE_VOXELS) && meets_lung(mask, at, lateral, CLOSE_VOXELS)
           && meets_lung(mask, at, back, CLOSE_VOXELS) && meets_lung(mask, at, front, CLOSE_VOXELS);
}

static bool holds_airless_ball(const Volume *mask, Int3 at, int radius)
{
    for (int z = -radius; z <= radius; z++)
        for (int y = -radius; y <= radius; y++)
            for (int x = -radius; x <= radius; x++)
                if (x * x + y * y + z * z < radius * radius
                    && mask->u8[voxel_offset_clamped(volume_size(mask), at.x + x, at.y + y, at.z + z)] & MASK_AIR)
                    return false;
    return true;
}

// A hilum has lung on every side but the inner, and so has a mass in it. So may the heart, low and in front.
static bool is_hilar_mass(const Sides *sides, Int3 at)
{
    const Lungs *lungs = sides->lungs;
    const bool by_heart = is_low(lungs, at) && 2 * at.y < lungs->first[1] + lungs->last[1];
    if (!sides->paired || by_heart || abs(at.x - sides->midline) < HILUM_FROM_VOXELS)
        return false;
    const Int3 ways[] = {{at.x > sides->midline ? 1 : -1, 0, 0}, {0, 1, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1}};
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        if (!meets_lung(lungs->host_mask, at, ways[i], HILUM_REACH_VOXELS))
            return false;
    return holds_airless_ball(lungs->host_mask, at, HILAR_MASS_RADIUS);
}

static void hunt_in_slice(const void *context, int index, UNUSED void *scratch)
{
    const Hunt *hunt = context;
    const Lungs *lungs = hunt->sides->lungs;
    const Volume *mask = lungs->host_mask;
    const int z = lungs->first[2] + index * LOOK_EVERY;
    for (int y = lungs->first[1]; y <= lungs->last[1]; y += LOOK_EVERY)
        for (int x = lungs->first[0]; x <= lungs->last[0]; x += LOOK_EVERY)
            if (!(mask->u8[voxel_offset(volume_size(mask), x, y, z)] & (MASK_NEAR | MASK_AIR | MASK_OUTSIDE))
                && (is_surrounded(hunt->sides, int3_of(x, y, z)) || is_hilar_mass(hunt->sides, int3_of(x, y, z))))
                cores_add(&hunt->by_slice[index], (Core){grid_position(&mask->grid, vec3(x, y, z)), 1});
}

bool masses_find(const Sides *sides, Masses *masses, Error *error)
{
    *masses = (Masses){0};
    const Lungs *lungs = sides->lungs;
    const int slices = lungs->crop ? 0 : (lungs->last[2] - lungs->first[2]) / LOOK_EVERY + 1;
    AUTO_FREE Cores *by_slice = allocate(slices, sizeof *by_slice, error);
    if (!by_slice || !cpu_for_each(slices, hunt_in_slice, &(Hunt){sides, by_slice}, 0, error))
        return false;
    Cores all = {0};
    for (int slice = 0; slice < slices; slice++)
        for (int i = 0; i < by_slice[slice].count; i++)
            cores_add(&all, by_slice[slice].list[i]);
    for (int i = 0; i < all.count; i++)
        if (all.list[i].count >= CORE_LEAST_POINTS)
            masses->centres_mm[masses->count++] = core_centre(&all.list[i]);
    return true;
}
