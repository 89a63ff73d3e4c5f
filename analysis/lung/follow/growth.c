#include "analysis/lung/follow/growth.h"

#include "analysis/lung/follow/tissue.h"

// Fitted. A nodule that is this wide in both scans has an outline that the slices do not distort.
static const double SHARP_FROM_SLICES = 4, SHARP_FROM_MM = 8;
// Fitted. An outline's change stands if the tissue's is within this factor of it.
static const double AGREEING = 1.05;
// A change is confirmed by another measure that has this share of it, in doublings.
static const double CONFIRMING_SHARE = 0.5;
// Fitted. In thick slices, or where the outline has not changed likewise, the tissue must change by this factor.
static const double TISSUE_ALONE = 1.35;
// Fitted. Without the model, both other measures of a small nodule must change by this factor.
static const double WITHOUT_MODEL = 1.5;
// A change must exceed that of the lung around it by this factor.
static const double BEYOND_BREATH = 1.1;

static Change change_of(double volume_ratio)
{
    return fabs(volume_ratio - 1) < LEAST_VOLUME_CHANGE ? CHANGE_STABLE
           : volume_ratio > 1                           ? CHANGE_GROWN
                                                        : CHANGE_SHRUNK;
}

double doubling_days(double volume_ratio, int days)
{
    return change_of(volume_ratio) == CHANGE_STABLE ? 0 : days * M_LN2 / log(volume_ratio);
}

static bool differs(double ratio, double factor)
{
    return fabs(log(ratio)) >= log(factor);
}

static bool confirms(double other, double ratio)
{
    return log(fmax(other, 0)) / log(ratio) >= CONFIRMING_SHARE;
}

// A soft nodule swells with the lung around it.
static bool breath_explains(double ratio, const LocalMap *map)
{
    const Change change = change_of(ratio);
    const double beyond = ratio * local_map_stretch(map);
    return (change == CHANGE_GROWN && beyond < BEYOND_BREATH)
           || (change == CHANGE_SHRUNK && 1 / beyond < BEYOND_BREATH);
}

// The next three return the ratio that counts, or NAN if the measures allow no verdict.

static double ratio_by_model(double outline, Tissue tissue, bool thin)
{
    const Change change = change_of(tissue.ratio);
    if (change == CHANGE_STABLE)
        return change_of(outline) == CHANGE_STABLE ? outline : tissue.ratio;
    if (!confirms(tissue.subtracted_ratio, tissue.ratio))
        return NAN;
    const bool alone = change_of(outline) != change;
    if ((alone || !thin) && !differs(tissue.ratio, TISSUE_ALONE))
        return NAN;
    return alone || differs(outline / tissue.ratio, AGREEING) ? tissue.ratio : outline;
}

static double ratio_by_outline(double outline, double subtracted, bool wide)
{
    if (change_of(outline) == CHANGE_STABLE)
        return outline;
    if (isnan(subtracted))
        return wide ? outline : NAN;
    if (confirms(subtracted, outline))
        return wide || (differs(outline, WITHOUT_MODEL) && differs(subtracted, WITHOUT_MODEL)) ? outline : NAN;
    return !wide && change_of(subtracted) == CHANGE_STABLE ? subtracted : NAN;
}

// Ground glass can fill with tissue and keep its size, which the model, of one density, does not see.
static double ratio_of_filling(const Nodule *then, double subtracted)
{
    return nodule_ball_mm(then) >= SHARP_FROM_MM ? subtracted : NAN;
}

bool growth_judge(const Exam *current, const Nodule *now, const Exam *prior, const Nodule *then, const LocalMap *map,
                  int days, Track *track, Error *error)
{
    const double outline = now->volume_mm3 / then->volume_mm3,
                 smaller_mm = fmin(nodule_ball_mm(now), nodule_ball_mm(then));
    track->change = CHANGE_UNCERTAIN;
    if (!(smaller_mm > 0))
        return true;
    const bool wide = smaller_mm >= SHARP_FROM_MM;
    const bool thin = smaller_mm >= SHARP_FROM_SLICES * fmax(current->thickness_mm, prior->thickness_mm);
    const bool sharp = wide && thin;
    Tissue tissue = {NAN, NAN};
    if (!(sharp && change_of(outline) == CHANGE_STABLE)
        && !tissue_compare(current, now, prior, then, map, &tissue, error))
        return false;
    double ratio = sharp || isnan(tissue.ratio) ? ratio_by_outline(outline, tissue.subtracted_ratio, wide)
                                                : ratio_by_model(outline, tissue, thin);
    const bool more_solid = now->type < then->type && tissue.subtracted_ratio >= 1 + LEAST_VOLUME_CHANGE;
    if (more_solid && change_of(ratio) != CHANGE_GROWN)
        ratio = ratio_of_filling(then, tissue.subtracted_ratio);
    if (isnan(ratio) || breath_explains(ratio, map))
        return true;
    track->by_tissue = ratio != outline;
    track->change = change_of(ratio);
    track->volume_change = ratio - 1;
    track->diameter_change_mm = printed_gain_mm(then->diameter_mm, now->diameter_mm);
    track->doubling_days = doubling_days(ratio, days);
    return true;
}
