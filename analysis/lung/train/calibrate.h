// Makes a model's probability mean what it says, and sets its threshold.
#pragma once

#include "analysis/lung/model.h"
#include "analysis/lung/train/voxel_svm.h"

// Fits a line to the log-odds of the `held_out` marks, one list per scan of the set, so that a probability is the share
// of such marks on whole scans that are nodules. Applies it to the model and to the marks.
bool model_calibrate(const TrainingSet *set, Candidates *const *held_out, LungModel *model, Error *error);
