// Scores marks against annotations by the rules of LUNA16 (Setio et al. 2017).
#pragma once

#include "analysis/core/auto.h"
#include "analysis/core/error.h"
#include "analysis/core/vec3.h"

enum { FROC_MARKS_PER_SCAN = 100, FROC_RATE_COUNT = 7 };

// The false positives per scan over which the score averages sensitivity: 1/8 to 8.
extern const double FROC_RATES[FROC_RATE_COUNT];

#define FROC_MISSED (-INFINITY)

typedef struct {
    size_t scan; // Below the scan count.
    Vec3 centre_mm;
    double probability; // Any finite score will do: only the order matters.
} FrocMark;

typedef struct {
    size_t scan;
    Vec3 centre_mm;
    double diameter_mm; // Negative: not measured, and taken as 10 mm.
} FrocAnnotation;

// The arrays may be in any order.
typedef struct {
    size_t scan_count;
    const FrocMark *marks;
    size_t mark_count;
    const FrocAnnotation *nodules;
    size_t nodule_count;
    const FrocAnnotation *ignored; // A mark on one of these is no false positive.
    size_t ignored_count;
} FrocInput;

typedef struct {
    size_t scan_count;
    FrocMark *hits; // For each nodule, in the input's order, its best mark; probability FROC_MISSED if it has none.
    size_t nodule_count;
    FrocMark *false_marks; // Most probable first.
    size_t false_count;
} FrocOutcome;

// Whether a mark at this place lies on the annotation.
bool froc_covers(const FrocAnnotation *annotation, Vec3 position_mm);

FrocOutcome *froc_match(const FrocInput *input, Error *error);
void froc_outcome_destroy(FrocOutcome *outcome);
DEFINE_AUTO(FrocOutcome, froc_outcome_destroy)

// The lowest probability from which marks may be reported with at most `rate` false positives per scan. -DBL_MAX if
// all of them may.
double froc_threshold(const FrocOutcome *outcome, double rate);

typedef struct FrocCurve FrocCurve;

// Sensitivity over the nodules of `found`, against the false positives of `whole`. One outcome twice gives LUNA16's
// curve; that of crops with that of whole scans gives the pooled one.
FrocCurve *froc_curve_create(const FrocOutcome *found, const FrocOutcome *whole, Error *error);
void froc_curve_destroy(FrocCurve *curve);
DEFINE_AUTO(FrocCurve, froc_curve_destroy)

// How often each scan of either outcome was drawn for a bootstrap sample.
typedef struct {
    const unsigned *found, *whole;
} FrocDraw;

// Fills in the sensitivity at each of `rates`, which ascend. A NULL `draw` takes each scan once. Returns false, and
// fills in zeros, where there is no nodule.
bool froc_sensitivities(const FrocCurve *curve, const FrocDraw *draw, const double *rates, size_t count,
                        double *sensitivities);

// The mean sensitivity at FROC_RATES.
double froc_score(const FrocCurve *curve, const FrocDraw *draw);
