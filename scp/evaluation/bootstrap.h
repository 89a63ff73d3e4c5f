// A FROC curve with its 95% intervals.
#pragma once

#include "analysis/lung/froc.h"

// A curve is sampled at rates that are evenly spaced on a log scale, and that include FROC_RATES.
enum { SAMPLES_PER_DOUBLING = 48, CURVE_SAMPLES = SAMPLES_PER_DOUBLING * (FROC_RATE_COUNT - 1) + 1 };

typedef struct {
    double value, low, high;
} Estimate;

typedef struct {
    Estimate score;
    Estimate sensitivity[CURVE_SAMPLES];
} CurveEstimate;

// The sensitivity at FROC_RATES[rate].
static inline const Estimate *curve_estimate_at(const CurveEstimate *curve, int rate)
{
    return &curve->sensitivity[rate * SAMPLES_PER_DOUBLING];
}

// Whose the scans of an outcome are.
typedef struct {
    size_t count;
    const size_t *of_scan;
} Patients;

// The outcomes are those of froc_curve_create, and `found` has a nodule. The scans of `whole` are resampled, and so,
// apart from them, are the `patients` of `found`; without patients the two are one outcome. The seed is fixed.
bool bootstrap_curve(const FrocOutcome *found, const Patients *patients, const FrocOutcome *whole,
                     CurveEstimate *estimate, Error *error);
