// The scores of one detector.
#pragma once

#include "scp/evaluation/bootstrap.h"
#include "scp/evaluation/detectors.h"
#include "scp/evaluation/matching.h"

typedef enum { SCORE_LUNA16, SCORE_POOLED, SCORE_KINDS } ScoreKind;

// "luna16" or "pooled".
const char *score_kind_name(ScoreKind kind);

typedef struct {
    const Detector *detector;
    Matching *whole; // On the scans that count.
    // What sensitivity is taken over: `whole` for LUNA16's score, the crops or all scans with a nodule for the pooled
    // one. NULL where that score was not asked for or has no nodule.
    Matching *found[SCORE_KINDS];
    CurveEstimate curves[SCORE_KINDS];
    size_t pooled_patients;
    double threshold; // The lowest probability that gives at most one false positive per scan.
} Score;

// `scans` are the settled names of the scans that count. The truth and the detector must outlive the result.
Score *score_create(const Truth *truth, const Detector *detector, GPtrArray *scans, bool pooled, Error *error);
void score_destroy(Score *score);
DEFINE_AUTO(Score, score_destroy)

// The nodules of one size, texture or slice thickness.
typedef struct {
    const char *property, *range;
    size_t nodules, found; // At the score's threshold.
} Subgroup;

// An array of the Subgroup that have a nodule.
GArray *score_subgroups(const Score *score, ScoreKind kind);
