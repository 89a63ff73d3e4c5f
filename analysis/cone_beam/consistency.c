#include "analysis/cone_beam/consistency.h"

#include <stdio.h>

#include "analysis/cone_beam/axis.h"

// Noise, scatter and movement spoil every geometry alike. So the stated one is doubted only where a rival's mismatch is
// below `rival_most`, its own is above `stated_least`, and the two differ so many `times`. A measured scan's moving
// mismatch is 0.05 to 0.1 with its own geometry, and 0.4 to 1 with a wrong one.
typedef struct {
    double rival_most, stated_least, times;
} Bar;

static const Bar DIRECTION_BAR = {0.2, 0.01, 2}, STEP_BAR = {0.2, 0.1, 3}, OFFSET_BAR = {0.2, 0.1, 3},
                 TURNING_BAR = {0.2, 0.15, 3};

// For the whole mismatch, which is all that a round object shows.
static const Bar STILL_OFFSET_BAR = {0.05, 0.1, 4}, STILL_TURNING_BAR = {0.05, 0.05, 4};

// A doubt is certain only by what moves, since a collimator's blades and a stack of discs have still edges that fit a
// wrong geometry. So can an object that moves, between few views or in the narrow overlap of a half fan.
static const Bar CERTAIN_BAR = {0.15, 0.2, 5}, CERTAIN_DIRECTION_BAR = {0.1, 0.05, 3};
enum { CERTAIN_VIEWS_LEAST = 40 };

// What moves about a lying axis, as a share of the contrast across the upright one.
static const double CERTAIN_TURNING_SHARE = 0.1;

// Faint lines show the flaws of the detector rather than the object. These are shares of the contrast across all of
// it, and the least contrast of an object's edges.
static const double MOVING_SHARE_LEAST = 0.01, WHOLE_SHARE_LEAST = 0.5, NEARLY_ALL_SHARE = 0.8;
static const double EDGES_LEAST = 0.03 * 0.03;

// Of moving mismatches.
static const double ALIKE_BELOW = 0.15, UNRELATED_ABOVE = 0.6, NOISE_ABOVE = 0.8;

// The steps between views that are tried are up to RIVAL_STEPS times this share wider and narrower.
static const double RIVAL_STEP = 0.02;
enum { RIVAL_STEPS = 12 };

// An axis that is off by less than one of these blurs the edges little.
static const double MISS_MOST_COLUMNS = 1.5, MISS_MOST_WIDTH = 1.0 / 256;

// Each is NAN where there is too little to go by.
typedef struct {
    double whole, moving;
} Mismatch;

typedef struct {
    const Sinogram *sinogram;
    Guess best; // With the stated angles.
    Comparison neighbours;
} Evidence;

static Evidence evidence_of(const Sinogram *sinogram)
{
    const Guess best = axis_guess(sinogram, 1);
    return (Evidence){sinogram, best, sinogram_compare_neighbours(sinogram, best)};
}

static Mismatch mismatch_of(const Evidence *evidence, Guess guess)
{
    const Comparison found = sinogram_compare(evidence->sinogram, guess);
    const double across = evidence->neighbours.whole.contrast;
    return (Mismatch){found.whole.contrast > fmax(WHOLE_SHARE_LEAST * across, EDGES_LEAST) ? found.whole.mismatch : NAN,
                      found.moving.contrast > MOVING_SHARE_LEAST * across ? found.moving.mismatch : NAN};
}

static Mismatch better(Mismatch one, Mismatch other)
{
    return (Mismatch){fmin(one.whole, other.whole), fmin(one.moving, other.moving)};
}

// False if either is NAN.
static bool beats(double rival, double stated, Bar bar)
{
    return rival < bar.rival_most && stated > bar.stated_least && rival * bar.times < stated;
}

// What moves decides, and the rest only if what moves does not bear out the stated geometry.
static bool beats_either_way(Mismatch rival, Mismatch stated, Bar moving, Bar still)
{
    return beats(rival.moving, stated.moving, moving)
           || (!(stated.moving < ALIKE_BELOW) && beats(rival.whole, stated.whole, still));
}

// With the axis at `usual`, and wherever it fits best.
static Mismatch mismatch_backwards(const Evidence *evidence, Guess usual)
{
    usual.angles = -1;
    return better(mismatch_of(evidence, usual), mismatch_of(evidence, axis_guess(evidence->sinogram, -1)));
}

static double mismatch_with_other_steps(const Evidence *evidence)
{
    double least = INFINITY, angles = 1;
    Guess guess = evidence->best;
    for (int i = -RIVAL_STEPS; i <= RIVAL_STEPS; i++) {
        guess.angles = 1 + i * RIVAL_STEP;
        const double mismatch = mismatch_of(evidence, guess).moving;
        if (mismatch < least) {
            least = mismatch;
            angles = guess.angles;
        }
    }
    // The wrong step has drawn the best axis aside.
    return fmin(least, mismatch_of(evidence, axis_guess(evidence->sinogram, angles)).moving);
}

// This needs no rival, so it takes a clear case: across the detector, and with neighbouring views that are alike.
static bool opposites_are_unrelated(const Evidence *evidence, Mismatch own)
{
    const double contrast = sinogram_compare(evidence->sinogram, evidence->best).whole.contrast;
    return own.moving > UNRELATED_ABOVE && own.whole > STEP_BAR.stated_least
           && evidence->neighbours.moving.mismatch < ALIKE_BELOW
           && contrast > NEARLY_ALL_SHARE * evidence->neighbours.whole.contrast;
}

static const char BACKWARDS[] = "the projections turn the other way than the geometry says: change the sign of its "
                                "angles, or detector.mirrored. The two give mirror images, so check left and right in "
                                "the result";
static const char STEPPED[] = "projections that the geometry puts opposite each other do not show the same: the step "
                              "between its angles is wrong, or the object moved";
static const char LYING[] = "the projections fit an axis of rotation at a right angle to the geometry's: state "
                            "detector.axis = \"horizontal\", or take that out if it is there; failing that, check the "
                            "angles";

static Doubt doubt_of(const char *text, bool certain)
{
    Doubt doubt = {.certain = certain};
    snprintf(doubt.text, sizeof doubt.text, "%s", text);
    return doubt;
}

static Doubt doubt_rotation(const Evidence *upright, const Evidence *turned, Guess stated)
{
    const Mismatch own = better(mismatch_of(upright, upright->best), mismatch_of(upright, stated));
    Mismatch lying = better(mismatch_of(turned, turned->best), mismatch_backwards(turned, turned->best));
    // Along the axis little moves, so here even faint movement counts. Where the upright band shows only noise, though,
    // the object may just lie beside it.
    const double faint = fmin(own.moving, sinogram_compare(upright->sinogram, upright->best).moving.mismatch);
    if (upright->neighbours.moving.mismatch > NOISE_ABOVE)
        lying.moving = NAN;
    const bool lies =
        !isnan(own.whole) && beats_either_way(lying, (Mismatch){own.whole, faint}, TURNING_BAR, STILL_TURNING_BAR);
    const double backwards = mismatch_backwards(upright, stated).moving, stepped = mismatch_with_other_steps(upright);
    if (beats(backwards, own.moving, DIRECTION_BAR) && !(lies && lying.moving < backwards))
        return doubt_of(BACKWARDS, beats(backwards, own.moving, CERTAIN_DIRECTION_BAR));
    if (beats(stepped, own.moving, STEP_BAR) && !(lies && lying.moving < stepped))
        return doubt_of(STEPPED, upright->sinogram->orbit->full && beats(stepped, own.moving, CERTAIN_BAR));
    const bool turns = turned->neighbours.moving.contrast > CERTAIN_TURNING_SHARE * upright->neighbours.whole.contrast;
    if (lies)
        return doubt_of(LYING, turns && beats(lying.moving, faint, CERTAIN_BAR));
    return doubt_of(opposites_are_unrelated(upright, own) ? STEPPED : "", false);
}

static Doubt doubt_offset(const Evidence *evidence, Guess stated)
{
    const ConeGeometry *geometry = &evidence->sinogram->geometry;
    const Mismatch best = mismatch_of(evidence, evidence->best), own = mismatch_of(evidence, stated);
    double offset_mm;
    if (fabs(evidence->best.axis - stated.axis) <= fmax(MISS_MOST_COLUMNS, MISS_MOST_WIDTH * geometry->columns)
        || !beats_either_way(best, own, OFFSET_BAR, STILL_OFFSET_BAR)
        || !axis_find(evidence->sinogram, &offset_mm, &(Error){0}))
        return (Doubt){0};
    // A short scan compares only its two ends, and an object that has shifted between them looks just the same.
    // Where the edges show no air, blades may lie there, and they are symmetric about the detector's centre.
    const bool telling = evidence->sinogram->orbit->full && !sinogram_is_truncated(evidence->sinogram, geometry);
    Doubt doubt = {.certain = telling && beats(best.moving, own.moving, CERTAIN_BAR)};
    snprintf(doubt.text, sizeof doubt.text,
             "the projections show the axis %.1f pixels from where the geometry has it, which doubles every edge: "
             "unless the object moved, state detector.offset_mm = [%.3f, %.3f], or detector.find_axis = true",
             fabs(offset_mm - geometry->offset_mm[0]) / geometry->pixel_mm[0], offset_mm, geometry->offset_mm[1]);
    return doubt;
}

Doubt consistency_doubt(const Sinogram *upright, const Sinogram *turned, bool to_be_found)
{
    // Away from the source's plane, no line is measured twice.
    const double plane = cone_geometry_centre(&upright->geometry, 1);
    if (plane < 0 || plane > upright->geometry.rows - 1)
        return (Doubt){0};
    const Evidence own = evidence_of(upright), other = evidence_of(turned);
    Guess stated = own.best;
    if (!to_be_found)
        stated.axis = sinogram_column(upright, upright->geometry.offset_mm[0]);
    Doubt doubt = doubt_rotation(&own, &other, stated);
    if (!doubt.text[0])
        doubt = doubt_offset(&own, stated);
    doubt.certain &=
        upright->geometry.views >= CERTAIN_VIEWS_LEAST && !orbit_is_half_fan(upright->orbit, &upright->geometry);
    return doubt;
}
