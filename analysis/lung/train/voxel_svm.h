// Trains the paper's voxel classifier.
#pragma once

#include "analysis/lung/train/examples.h"

// The scans and crops to learn from, in `folds` groups of patients.
typedef struct {
    Examples *const *scans;
    size_t count;
    int folds;
} TrainingSet;

size_t training_example_count(const TrainingSet *set);

// As the fold to hold out: none.
enum { NO_FOLD = -1 };

typedef struct {
    double cost; // The C that was chosen.
    double auc;  // Of candidates, with their patients held out.
} SvmChoice;

// Chooses C by the area under the ROC curve on held-out patients, and trains on all with it. Leaves in each example of
// the kind the `voxel_score` of the classifier that did not see its fold.
bool voxel_svm_train(const TrainingSet *set, CandidateKind kind, VoxelClassifier *classifier, SvmChoice *choice,
                     Error *error);
