// Builds a lung model from examples, and says how it does on patients that it has not seen.
#pragma once

#include "analysis/lung/model.h"
#include "analysis/lung/train/voxel_svm.h"

typedef struct {
    LungModel model;
    SvmChoice svm[CANDIDATE_KINDS];
    size_t nodules, nodules_with_candidate;
    double candidates_per_scan; // On whole scans.
    // For each scan of the set: its ranked marks from classifiers that did not see its fold.
    Candidates **held_out;
    size_t scan_count;
} Training;

// The set needs whole scans: they alone show how often a mark is false.
Training *lung_train(const TrainingSet *set, Error *error);
void training_destroy(Training *training);
DEFINE_AUTO(Training, training_destroy)
