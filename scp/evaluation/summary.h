// Scores as a person and as a program reads them.
#pragma once

#include "scp/evaluation/score.h"

void summary_print(const Score *score, FILE *stream);

// `scores` is an array of Score.
json_t *summary_json(const GPtrArray *scores);
