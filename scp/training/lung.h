// Trains the lung models on a corpus, and writes them with their held-out marks.
#pragma once

#include "scp/training/corpus.h"

typedef struct {
    const Corpus *corpus;
    const Backend *backend;
    const char *folder;
    const char *python; // With PyTorch. NULL: no networks are trained.
} LungTraining;

// Both show their progress on a terminal, and print what they found to `summary`. The first writes what the networks'
// trainer reads, and trains nothing.
bool lung_training_export(const LungTraining *request, FILE *summary, Error *error);
bool lung_training_run(const LungTraining *request, FILE *summary, Error *error);
