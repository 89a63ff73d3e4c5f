#include "analysis/lung/follow/look.h"

#include "analysis/core/quantile.h"
#include "analysis/lung/follow/comparison.h"
#include "analysis/lung/follow/tissue.h"
#include "analysis/lung/measure.h"
#include "analysis/lung/measure/directions.h"

// How far the registration may be off.
static const double PLACE_ERROR_MM = 2;
// The lung's own density is read this far outside the nodule.
static const double LUNG_BEYOND_MM = 3;
static const double DENSEST_LUNG_HU = -600;

// In the mean of the shares of the nodule's tissue and of its density, vessels that it has swallowed and the pleura's
// blur stay below this.
static const double CLEAR_BELOW = 0.3;
// Fitted. Shares of its tissue: by the model, and by a rougher measure.
static const double PRESENT_FROM = 0.28, SURELY_PRESENT_FROM = 0.5;
// Fitted. A vessel keeps this share of its density so far beyond both ends of its outline.
static const double VESSEL_FROM = 0.5, VESSEL_BEYOND_MM = 2;
// The detector rates nearly all vessels and scars lower than this.
static const double POSSIBLE_NODULE = 0.02;
static const double SMALLEST_NODULE_MM = 3;

static double lung_hu_around(const Volume *scan, Vec3 centre_mm, double radius_mm)
{
    float around[DIRECTIONS];
    for (int d = 0; d < DIRECTIONS; d++)
        around[d] =
            (float)volume_sample(scan, vec3_along(centre_mm, directions()->unit[d], radius_mm + LUNG_BEYOND_MM), 0);
    return fmin(quantile(around, DIRECTIONS, 0.3), DENSEST_LUNG_HU);
}

// How much denser than the lung a scan is under the nodule's mask, with that moved to a place.
static double excess_hu(const Volume *scan, const Nodule *nodule, Vec3 place_mm)
{
    const Volume *mask = nodule->mask;
    const Int3 size = volume_size(mask);
    const Vec3 shift_mm = vec3_sub(place_mm, nodule->centre_mm);
    double sum = 0;
    int count = 0;
    for (int z = 0; z < size.z; z++)
        for (int y = 0; y < size.y; y++)
            for (int x = 0; x < size.x; x++)
                if (mask->u8[voxel_offset(size, x, y, z)]) {
                    // Calcium counts as soft tissue, or it would outweigh all else.
                    sum +=
                        fmin(volume_sample(scan, vec3_add(grid_position(&mask->grid, vec3(x, y, z)), shift_mm), 0), 0);
                    count++;
                }
    return count ? sum / count - lung_hu_around(scan, place_mm, nodule->long_axis_mm / 2) : 0;
}

// How much of the density at a nodule's centre goes on to both sides, along the densest line through it. Near 1 for a
// piece of vessel.
static double passage_share(const Volume *scan, const Nodule *nodule)
{
    const double lung_hu = lung_hu_around(scan, nodule->centre_mm, nodule->long_axis_mm / 2);
    const int reach_mm = (int)ceil(nodule->long_axis_mm / 2 + VESSEL_BEYOND_MM);
    double densest_hu = lung_hu;
    for (int d = 0; d < DIRECTIONS; d++) {
        double least_hu = INFINITY;
        for (int mm = -reach_mm; mm <= reach_mm && least_hu > densest_hu; mm++)
            least_hu = fmin(least_hu, volume_sample(scan, vec3_along(nodule->centre_mm, directions()->unit[d], mm), 0));
        densest_hu = fmax(densest_hu, least_hu);
    }
    return (densest_hu - lung_hu) / fmax(volume_sample(scan, nodule->centre_mm, 0) - lung_hu, 1);
}

// What has not changed is the same thing, whatever it is. What has may be a vessel that the nodule lies on.
static bool is_the_nodule(const Volume *scan, const Nodule *there, double share, bool modelled)
{
    if (fabs(log(share)) < log(1 + LEAST_VOLUME_CHANGE))
        return true;
    return share >= (modelled ? PRESENT_FROM : SURELY_PRESENT_FROM) && passage_share(scan, there) < VESSEL_FROM;
}

// The most probable of the detector's marks around a place, if it may be a nodule.
static const Mark *mark_near(const LungFindings *findings, Vec3 place_mm, double within_mm)
{
    for (size_t i = 0; i < findings->mark_count && findings->marks[i].probability >= POSSIBLE_NODULE; i++)
        if (vec3_distance(findings->marks[i].centre_mm, place_mm) <= within_mm)
            return &findings->marks[i];
    return NULL;
}

bool nodule_look_for(const Exam *seen, const Nodule *nodule, const Exam *other, const LocalMap *map, Look *look,
                     Nodule *found, Error *error)
{
    const Vec3 place_mm = map->place_mm;
    *look = LOOK_UNCERTAIN;
    if (!nodule->mask || !grid_holds(&other->scan->grid, place_mm) || lies_in_nodule(other->findings, place_mm))
        return true;
    const double filled =
        excess_hu(other->scan, nodule, place_mm) / fmax(excess_hu(seen->scan, nodule, nodule->centre_mm), 1);
    const double within_mm = PLACE_ERROR_MM + nodule->diameter_mm / 4;
    const Mark *mark = mark_near(other->findings, place_mm, within_mm);
    Nodule there = *nodule;
    if (!nodule_measure(other->scan, mark ? mark->centre_mm : place_mm, nodule->diameter_mm, &there, error))
        return false;
    AUTO(Volume) mask = there.mask;
    const bool measured = !there.unbounded && there.diameter_mm >= SMALLEST_NODULE_MM
                          && vec3_distance(there.centre_mm, place_mm) <= within_mm
                          && !lies_in_nodule(other->findings, there.centre_mm);
    Nodule moved = *nodule;
    moved.centre_mm = place_mm;
    Tissue tissue;
    if (!tissue_compare(seen, nodule, other, measured ? &there : &moved, map, &tissue, error))
        return false;
    const bool modelled = !isnan(tissue.ratio);
    const double ratio = modelled ? tissue.ratio : tissue.subtracted_ratio;
    const double share = ratio > 0 ? 1 / ratio : filled; // Of the nodule's tissue, at the other place.
    if (measured && (mark || is_the_nodule(other->scan, &there, share, modelled))) {
        *look = LOOK_FOUND;
        *found = there;
        found->mask = STEAL(mask);
    } else if ((share + filled) / 2 < CLEAR_BELOW) {
        *look = LOOK_CLEAR;
    }
    return true;
}
