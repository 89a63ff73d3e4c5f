// Trains linear classifiers. An adapter over LIBLINEAR.
#pragma once

#include "analysis/core/error.h"

typedef enum { LINEAR_SVM, LINEAR_LOGISTIC } LinearLoss;

typedef struct {
    const float *features;
    bool positive;
} LinearSample;

typedef struct {
    LinearLoss loss;
    int feature_count;
    double cost;            // C, for features scaled to unit variance.
    double positive_weight; // How many negatives one positive counts for.
} LinearSettings;

// Fills in `weights` and `bias` for the features as they are given. Positives score high. Several threads may train at
// once.
bool linear_train(const LinearSample *samples, size_t count, const LinearSettings *settings, float *weights,
                  float *bias, Error *error);

double linear_score(const float *weights, float bias, const float *features, int count);
