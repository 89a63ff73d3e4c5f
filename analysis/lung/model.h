// What training learns about nodules.
#pragma once

#include "analysis/lung/candidates.h"
#include "analysis/lung/feature_math.h"

enum { CALIBRATION_INPUTS = 2 };

// The log-odds that a candidate is a nodule, from candidate_inputs.
typedef struct {
    float weights[CALIBRATION_INPUTS];
    float bias;
} Calibration;

typedef struct LungModel {
    char name[64];
    VoxelClassifier classifiers[CANDIDATE_KINDS];
    Calibration calibrations[CANDIDATE_KINDS];
    float threshold; // The probability from which a nodule is reported.
} LungModel;
