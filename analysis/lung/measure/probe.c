#include "analysis/lung/measure/probe.h"

#include "analysis/core/quantile.h"

// Fitted. Rays end at this share of the contrast: just inside the visible edge, where fewer things have run together.
static const double EDGE_SHARE = 0.3;
// What is denser than this share is tissue, neither lung nor ground glass.
static const double TISSUE_SHARE = 0.6;

// Rays go this many radii, and a voxel or so more.
static const double REACH_RADII = 1.9;
static const double REACH_EXTRA_MM = 1;
static const double FARTHEST_REACH_MM = 80;
// With a smaller share of free rays than this, the centre lies deeper in tissue than the rays reach.
static const double BURIED_FREE_SHARE = 0.25;

// A probe goes on past the least number of rounds while the radius grows by this factor.
enum { LEAST_ROUNDS = 2, MOST_ROUNDS = 6 };
static const double STILL_GROWING = 1.06;

// Along the rays, this quantile is the peak of a small nodule and the plateau of a large one.
static const double NODULE_QUANTILE = 0.8;
// The lung is read from this far beyond the surface to twice as far; around a halo, from farther.
static const double LUNG_BEYOND_MM = 2;
static const double LUNG_BEYOND_HALO_MM = 6;

// Fitted. There is a halo if, this far from the core, most directions are still this much denser than the lung.
static const double HALO_BEYOND_MM = 2.5;
static const double HALO_STEP_HU = 175;
// Fitted. A halo fades outward, so its contrast is taken to be this much more than was read there.
static const double HALO_GAIN = 1.5;

static void cast(Probe *probe, double share)
{
    const double reach_mm = fmin(REACH_RADII * probe->radius_mm + REACH_EXTRA_MM, FARTHEST_REACH_MM);
    star_cast(&probe->star, levels_hu(probe->levels, share), probe->radius_mm, reach_mm);
}

// These serve the first cast only: a dense value from a small ball at the seed, and a light one from a sphere that
// clears the nodule even if the guess is half its size.
static Levels guess_levels(const Star *star, double guess_mm)
{
    enum { SHELLS = 4, DENSEST_LUNG_HU = -700 };
    const double ball_mm = fmax(1.2, guess_mm / 5), sphere_mm = guess_mm + LUNG_BEYOND_MM;
    float inside[DIRECTIONS], around[DIRECTIONS];
    for (int d = 0; d < DIRECTIONS; d++) {
        inside[d] = star_hu(star, d, ball_mm * (d % SHELLS + 1) / SHELLS);
        around[d] = star_hu(star, d, sphere_mm);
    }
    return (Levels){.lung_hu = fmin(fmax(quantile(around, DIRECTIONS, 0.2), AIR_HU), DENSEST_LUNG_HU),
                    .nodule_hu = quantile(inside, DIRECTIONS, 0.7)};
}

// The median of what is not tissue, from `near_mm` to `far_mm` beyond the ends of the free rays.
static double hu_beyond(const Probe *probe, double near_mm, double far_mm)
{
    enum { SHELLS = 3 };
    const Star *star = &probe->star;
    const double tissue_hu = levels_hu(probe->levels, TISSUE_SHARE);
    float around[DIRECTIONS];
    int count = 0;
    for (int r = 0; r < star->free_count; r++) {
        const double beyond_mm = near_mm + (far_mm - near_mm) * (r % SHELLS) / (SHELLS - 1);
        const float hu = star_hu(star, star->free_direction[r], star->free_mm[r] + beyond_mm);
        if (hu < tissue_hu)
            around[count++] = hu;
    }
    return count ? fmax(quantile(around, count, 0.5), AIR_HU) : probe->levels.lung_hu;
}

static void read_levels(Probe *probe)
{
    enum { SHELLS = 8 };
    const Star *star = &probe->star;
    if (!star->free_count)
        return;
    float inside[DIRECTIONS];
    for (int r = 0; r < star->free_count; r++)
        inside[r] = star_hu(star, star->free_direction[r], star->free_mm[r] * (r % SHELLS + 0.5) / SHELLS);
    probe->levels = (Levels){.lung_hu = hu_beyond(probe, LUNG_BEYOND_MM, 2 * LUNG_BEYOND_MM),
                             .nodule_hu = quantile(inside, star->free_count, NODULE_QUANTILE)};
}

// Casts again from the middle of the last cast. False, with nothing changed, if the probe has settled.
static bool recentre(Probe *probe, int round)
{
    if (round >= MOST_ROUNDS || !probe->star.free_count)
        return false;
    const Hull hull = star_hull(&probe->star, 0);
    const double radius_mm = hull_radius_mm(&hull);
    if (round >= LEAST_ROUNDS && radius_mm < STILL_GROWING * probe->radius_mm)
        return false;
    probe->radius_mm = radius_mm;
    star_move(&probe->star, hull_centre(&hull));
    cast(probe, EDGE_SHARE);
    return true;
}

void probe_begin(Probe *probe, const Volume *scan, Vec3 seed_mm, double guess_mm)
{
    star_begin(&probe->star, scan, seed_mm);
    probe->levels = guess_levels(&probe->star, guess_mm);
    probe->radius_mm = guess_mm * 2 / 3; // Rays that are too long do less harm than rays that are too short.
    cast(probe, EDGE_SHARE);
}

void probe_widen(Probe *probe)
{
    while (star_free_share(&probe->star) < BURIED_FREE_SHARE && REACH_RADII * probe->radius_mm < FARTHEST_REACH_MM) {
        probe->radius_mm *= 1.5;
        cast(probe, EDGE_SHARE);
    }
}

void probe_settle(Probe *probe)
{
    int round = 0;
    do
        read_levels(probe);
    while (recentre(probe, round++));
}

void probe_take_in_halo(Probe *probe)
{
    if (probe->levels.nodule_hu >= CALCIFIED_HU)
        return;
    Probe core = *probe;
    cast(&core, TISSUE_SHARE);
    // A thick slice blurs a solid edge over its own thickness.
    const double beyond_mm = fmax(HALO_BEYOND_MM, vec3_length(core.star.scan->grid.step_mm[2]));
    const double lung_hu = hu_beyond(probe, LUNG_BEYOND_HALO_MM, 2 * LUNG_BEYOND_HALO_MM);
    const double step_hu = hu_beyond(&core, beyond_mm, beyond_mm) - lung_hu;
    if (step_hu < HALO_STEP_HU)
        return;
    probe->levels = (Levels){lung_hu, lung_hu + HALO_GAIN * step_hu};
    probe->radius_mm += beyond_mm;
    cast(probe, EDGE_SHARE);
    probe_widen(probe);
    for (int round = 0; recentre(probe, round);)
        round++;
}
