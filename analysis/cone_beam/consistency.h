// Refuses a geometry that the projections contradict. What they cannot show passes: a wrong scale or first angle, and
// anything about an object that looks the same from all sides.
#pragma once

#include "analysis/cone_beam/sinogram.h"

// Both sinograms are of the same views. The stated offset_mm counts unless the axis is yet `to_be_found`.
bool consistency_check(const Sinogram *upright, const Sinogram *turned, bool to_be_found, Error *error);
