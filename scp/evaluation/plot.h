// The FROC plot.
#pragma once

#include "scp/evaluation/score.h"

// Writes a PNG with a curve and its band for each Score in `scores`. All of them have this kind of score.
bool plot_write(const GPtrArray *scores, ScoreKind kind, const char *path, Error *error);
