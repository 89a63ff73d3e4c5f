#include "analysis/lung/measure/envelope.h"

#include "analysis/lung/measure/probe.h"

// Fitted. How far the hulls lie beyond the ends of the rays, and how far the inner one may stand out from an oval.
static const double OUTER_MARGIN_MM = 0.5;
static const double INNER_MARGIN_MM = 0.2;
static const double OVAL_LIMIT = 1.15;

// Shares of free rays. A flat wall gives about 0.35, half a ball on a wall 0.6, and a ball with vessels 0.9.
static const double SHAPELESS_FREE_SHARE = 0.5;
static const double ATTACHED_FREE_SHARE = 0.6;
static const double MASS_FREE_SHARE = 0.75;
static const double DETACHED_FREE_SHARE = 0.85;

static const double LEAST_GUESS_MM = 3;
static const double LARGE_MM = 20;
static const double MASS_MM = 30;
static const double LARGEST_MM = 120;
// A surface that is farther than this from the seed belongs to something else.
static const double STRAYED_MM = 5;

// Away from the side on which the rays are free.
static Vec3 inward(const Star *star)
{
    Vec3 sum = vec3(0, 0, 0);
    for (int r = 0; r < star->free_count; r++)
        sum = vec3_sub(sum, directions()->unit[star->free_direction[r]]);
    return vec3_unit(sum);
}

static bool strayed(const Probe *probe, Vec3 seed_mm)
{
    const Hull hull = star_hull(&probe->star, 0);
    return hull_distance_mm(&hull, seed_mm) > STRAYED_MM;
}

// From just under its surface, a mass looks like a wall with a bump on it. Seen from deeper down it ends on all sides,
// which a wall does not.
static void look_behind(Probe *probe, Vec3 seed_mm)
{
    static const double DEPTHS_MM[] = {5, 14};
    static const double GUESS_PER_DEPTH = 4;
    const Star *star = &probe->star;
    if (!star->free_count || star_free_share(star) >= ATTACHED_FREE_SHARE)
        return;
    for (size_t i = 0; i < COUNT_OF(DEPTHS_MM); i++) {
        Probe deeper;
        probe_begin(&deeper, star->scan, vec3_along(star->centre_mm, inward(star), DEPTHS_MM[i]),
                    GUESS_PER_DEPTH * DEPTHS_MM[i]);
        if (star_free_share(&deeper.star) < SHAPELESS_FREE_SHARE)
            continue;
        probe_settle(&deeper);
        if (star_free_share(&deeper.star) >= DETACHED_FREE_SHARE && deeper.radius_mm > probe->radius_mm
            && !strayed(&deeper, seed_mm)) {
            *probe = deeper;
            return;
        }
    }
}

static bool is_unbounded(const Probe *probe, Vec3 seed_mm, double guess_mm)
{
    const double free_share = star_free_share(&probe->star), width_mm = 2 * probe->radius_mm;
    return !probe->star.free_count || strayed(probe, seed_mm) || width_mm > LARGEST_MM
           || (width_mm > MASS_MM && free_share < MASS_FREE_SHARE)
           || (fmax(width_mm, guess_mm) > LARGE_MM && free_share < SHAPELESS_FREE_SHARE);
}

// Adds a box a little larger than a voxel, which holds a voxel's centre wherever it lies.
static void add_voxel(Hull *hull, const Grid *grid)
{
    const double half = 0.55;
    for (int corner = 0; corner < 8; corner++) {
        Vec3 point_mm = hull->origin_mm;
        for (int axis = 0; axis < 3; axis++)
            point_mm = vec3_along(point_mm, grid->step_mm[axis], corner >> axis & 1 ? half : -half);
        hull_add(hull, point_mm);
    }
}

Envelope envelope_find(const Volume *scan, Vec3 seed_mm, double guess_mm)
{
    guess_mm = fmin(fmax(guess_mm, LEAST_GUESS_MM), LARGEST_MM);
    Probe probe;
    probe_begin(&probe, scan, seed_mm, guess_mm);
    probe_widen(&probe);
    probe_settle(&probe);
    look_behind(&probe, seed_mm);
    probe_take_in_halo(&probe);

    Envelope envelope = {.levels = probe.levels, .unbounded = is_unbounded(&probe, seed_mm, guess_mm)};
    if (envelope.unbounded)
        star_move(&probe.star, seed_mm);
    envelope.outer = star_hull(&probe.star, OUTER_MARGIN_MM);
    star_round_off(&probe.star, OVAL_LIMIT);
    envelope.inner = star_hull(&probe.star, INNER_MARGIN_MM);
    add_voxel(&envelope.outer, &scan->grid);
    add_voxel(&envelope.inner, &scan->grid);
    return envelope;
}
