#include "analysis/lung/train/truth.h"

// A candidate this near to a finding sees it in its region, and is no example of normal lung.
static const double NORMAL_BEYOND_MM = 4;

static bool any_within(const FrocAnnotation *findings, size_t count, Vec3 position_mm, double margin_mm)
{
    for (size_t i = 0; i < count; i++) {
        const double distance_mm = vec3_distance(position_mm, findings[i].centre_mm);
        const Vec3 nearer_mm = vec3_along(findings[i].centre_mm, vec3(1, 0, 0), fmax(0, distance_mm - margin_mm));
        if (froc_covers(&findings[i], nearer_mm))
            return true;
    }
    return false;
}

Label truth_label(const ScanTruth *truth, Vec3 position_mm)
{
    if (any_within(truth->nodules, truth->nodule_count, position_mm, 0))
        return LABEL_NODULE;
    if (any_within(truth->nodules, truth->nodule_count, position_mm, NORMAL_BEYOND_MM)
        || any_within(truth->ignored, truth->ignored_count, position_mm, NORMAL_BEYOND_MM))
        return LABEL_UNSURE;
    return LABEL_NORMAL;
}
