// The multi-scale dot enhancer.
#pragma once

#include "analysis/core/volume.h"

// The highest response over the scales, each tagged with its index as dot_tag says. `blurred_by` is the sigma of any
// smoothing that `scan` has had already: it counts towards each scale. Sigmas are in voxels, and at most 8.
Volume *dots_enhance(const Backend *backend, const Volume *scan, const double *sigmas, int count, double blurred_by,
                     Error *error);
