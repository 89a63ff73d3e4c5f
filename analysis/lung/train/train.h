// Completes a lung model from scored examples, and says how it does on patients that it has not seen.
#pragma once

#include "analysis/lung/model.h"
#include "analysis/lung/train/voxel_svm.h"

typedef struct {
    size_t nodules, with_candidate;
    double candidates_per_scan; // On whole scans.
} Coverage;

Coverage training_coverage(const TrainingSet *set);

typedef struct {
    LungModel model; // It borrows its networks.
    // For each scan of the set: its ranked marks from classifiers that did not see its fold.
    Candidates **held_out;
    size_t scan_count;
} Training;

// Adds the fusions and the threshold to a model that has its classifiers and any networks. The examples carry held-out
// scores from those. The set needs whole scans: they alone show how often a mark is false.
Training *lung_fuse(const TrainingSet *set, const LungModel *begun, Error *error);
void training_destroy(Training *training);
DEFINE_AUTO(Training, training_destroy)
