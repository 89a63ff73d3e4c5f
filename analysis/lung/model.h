// What training learns about nodules.
#pragma once

#include "analysis/lung/feature_math.h"
#include "analysis/lung/network.h"

// What candidate_inputs lists. A model without networks weighs only the first two.
enum { INPUT_VOXEL_SCORE, INPUT_STRENGTH, INPUT_SIZE, INPUT_SCREEN, INPUT_JUDGE, FUSION_INPUTS };
enum { VOXEL_SVM_INPUTS = INPUT_SIZE };

// The log-odds that a candidate is a nodule.
typedef struct {
    float weights[FUSION_INPUTS];
    float bias;
} Fusion;

typedef struct LungModel {
    char name[64];
    VoxelClassifier classifiers[CANDIDATE_KINDS];
    Networks *networks; // NULL for the paper's method.
    Fusion fusions[CANDIDATE_KINDS];
    float threshold; // The probability from which a nodule is reported.
} LungModel;
