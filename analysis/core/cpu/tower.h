// Runs a Tower on the CPU. An adapter over oneDNN.
#pragma once

#include "analysis/core/auto.h"
#include "analysis/core/error.h"
#include "analysis/core/tower.h"

// Writes the cube with this index.
typedef void CubeSource(const void *context, int index, float *cube);

// Each thread takes a few cubes through all layers, so that their values stay in its cache.
bool cpu_tower_run(const Tower *tower, CubeSource *source, const void *context, int count, float *outputs,
                   Error *error);
