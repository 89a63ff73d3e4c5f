// Local maxima, in an order that does not depend on the threads that found them.
#pragma once

#include "analysis/core/backend.h"

// The peaks of a VOXEL_F32 response from `least` up, in memory order. The caller frees them.
Peak *volume_find_peaks(const Backend *backend, const Volume *response, float least, int *count, Error *error);
