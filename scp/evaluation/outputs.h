// The files that an evaluation leaves in its folder.
#pragma once

#include "scp/evaluation/score.h"

// The plots, scores.json and the listings. `scores` is an array of Score.
bool outputs_write(const GPtrArray *scores, const char *folder, Error *error);

// An array of LunaRow as a candidates file.
bool outputs_write_marks(const GArray *marks, const char *folder, const char *name, Error *error);
