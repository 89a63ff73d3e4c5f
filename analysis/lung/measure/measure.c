#include "analysis/lung/measure.h"

#include "analysis/lung/measure/closeup.h"
#include "analysis/lung/measure/envelope.h"
#include "analysis/lung/measure/section.h"

// A blur of sigma puts the surface of a ball of radius r at the share 1/2 - sigma / (r * sqrt(2 pi)) of its contrast,
// and the shares 1/4 and 1/2 lie 0.674 sigma apart. This is 1 / (0.674 * sqrt(2 pi)).
static const double SHARE_PER_SPREAD = 0.59;
// In a still smaller ball the blur lowers the peak too, so the share falls no further.
static const double LEAST_BODY_SHARE = 0.38;

// Fitted. A solid nodule's mean density is at least SOLID_HU, less RIM_HU_MM / diameter for its blurred rim.
static const double SOLID_HU = -100;
static const double RIM_HU_MM = 2400;
// The thickest slices in that fit. Thicker ones blur the rim more.
static const double FITTED_SLICE_MM = 2.5;

// Halfway from ground glass to soft tissue.
static const double CORE_HU = -300;
// Anything smaller is noise or a small vessel.
static const double LEAST_CORE_MM = 3;

// The level that encloses the volume that the nodule had before the scanner blurred it.
static double body_level_hu(const Closeup *closeup, Levels levels)
{
    const double outer = cbrt(closeup_volume_mm3(closeup, levels_hu(levels, 0.25)));
    const double inner = cbrt(closeup_volume_mm3(closeup, levels_hu(levels, 0.5)));
    const double spread = outer > 0 ? 2 * (outer - inner) / (outer + inner) : 0;
    const double share = fmax(0.5 - SHARE_PER_SPREAD * spread, LEAST_BODY_SHARE);
    return fmin(levels_hu(levels, share), closeup_peak_hu(closeup));
}

// On the body's key slice, out to the visible edge.
static bool measure_axes(Volume *visible, const Volume *body, Nodule *nodule, Error *error)
{
    const size_t voxels = grid_voxels(&body->grid);
    for (size_t v = 0; v < voxels; v++) // They are different pieces where the seed lay among specks.
        visible->u8[v] |= body->u8[v];
    Section section;
    if (!section_measure(visible, section_key_slice(body), &section, error))
        return false;
    nodule->long_axis_mm = section.long_axis.length_mm;
    nodule->short_axis_mm = section.short_axis.length_mm;
    nodule->diameter_mm = section_diameter_mm(&section);
    for (int end = 0; end < 2; end++) {
        nodule->long_axis_ends_mm[end] = section.long_axis.ends_mm[end];
        nodule->short_axis_ends_mm[end] = section.short_axis.ends_mm[end];
    }
    return true;
}

static bool is_solid(const Nodule *nodule, double slice_mm)
{
    return nodule->mean_hu >= SOLID_HU - RIM_HU_MM * sqrt(fmax(slice_mm / FITTED_SLICE_MM, 1)) / nodule_ball_mm(nodule);
}

static bool find_type(const Closeup *closeup, double slice_mm, Nodule *nodule, Error *error)
{
    if (nodule->calcified || is_solid(nodule, slice_mm)) {
        nodule->type = NODULE_SOLID;
        nodule->core_diameter_mm = nodule->diameter_mm;
        return true;
    }
    AUTO(Volume) core = closeup_mask(closeup, CORE_HU, error);
    Section section;
    if (!core || !section_measure(core, section_key_slice(core), &section, error))
        return false;
    const double core_mm = fmin(section_diameter_mm(&section), nodule->diameter_mm);
    nodule->type = core_mm >= LEAST_CORE_MM ? NODULE_PART_SOLID : NODULE_GROUND_GLASS;
    nodule->core_diameter_mm = nodule->type == NODULE_PART_SOLID ? core_mm : 0;
    return true;
}

bool nodule_measure(const Volume *scan, Vec3 seed_mm, double guess_mm, Nodule *nodule, Error *error)
{
    const Envelope envelope = envelope_find(scan, seed_mm, guess_mm);
    AUTO(Closeup) closeup = closeup_sample(scan, &envelope.outer, error);
    if (!closeup)
        return false;
    AUTO(Volume) visible = closeup_mask(closeup, levels_hu(envelope.levels, VISIBLE_SHARE), error);
    if (!visible)
        return false;
    closeup_trim(closeup, &envelope.inner);
    const double body_hu = body_level_hu(closeup, envelope.levels);
    AUTO(Volume) body = closeup_mask(closeup, body_hu, error);
    if (!body)
        return false;

    closeup_average(closeup, body, &nodule->centre_mm, &nodule->mean_hu);
    nodule->volume_mm3 = closeup_volume_mm3(closeup, body_hu);
    nodule->calcified = envelope.levels.nodule_hu >= CALCIFIED_HU;
    nodule->unbounded = envelope.unbounded;
    if (!measure_axes(visible, body, nodule, error)
        || !find_type(closeup, vec3_length(scan->grid.step_mm[2]), nodule, error))
        return false;
    nodule->mask = STEAL(body);
    return true;
}
