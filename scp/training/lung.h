// Trains the lung models on a corpus, and writes them with their held-out marks.
#pragma once

#include "scp/training/corpus.h"

typedef struct {
    const Corpus *corpus;
    const Backend *backend;
    const char *folder;
    const char *python; // With PyTorch. NULL: no networks are trained.
    // Told of each scan before it is read, and with `done` at `total` when all are.
    void (*watch)(void *watcher, const char *step, size_t done, size_t total);
    void *watcher;
} LungTraining;

// Writes what the networks' trainer reads, and trains nothing.
bool lung_training_export(const LungTraining *request, FILE *summary, Error *error);

// Prints what it found to `summary`.
bool lung_training_run(const LungTraining *request, FILE *summary, Error *error);
