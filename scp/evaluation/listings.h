// Each nodule and each false mark as CSV, the worst first. `scores` is an array of Score.
#pragma once

#include "scp/evaluation/score.h"

GString *listing_of_nodules(const GPtrArray *scores);
GString *listing_of_false_marks(const GPtrArray *scores);
