// Connected pieces of a small mask.
#pragma once

#include "analysis/core/volume.h"

// Clears all but the largest set of voxels that are joined by their faces.
bool piece_keep_largest(Volume *mask, Error *error);
