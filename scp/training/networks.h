// Has PyTorch train the networks, and reads them back.
#pragma once

#include "analysis/lung/network.h"
#include "scp/base/base.h"

// Whether `folder` holds the networks of an earlier run.
bool trained_networks_exist(const char *folder);

// Fails if this Python cannot start the trainer.
bool trainer_check(const char *python, Error *error);

// Runs the trainer that is installed beside the program, with this Python, on the tiles that case_export wrote into
// `examples`. It writes into `folder`.
bool trainer_run(const char *python, const char *examples, const char *folder, Error *error);

// An array of Networks: for each fold those that have not seen it, and last those that have seen all.
GPtrArray *trained_networks_load(const char *folder, int folds, const char *corpus_digest, Error *error);
