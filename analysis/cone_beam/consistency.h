// Whether the projections contradict a geometry. What they cannot show passes: a wrong scale or first angle, and
// anything about an object that looks the same from all sides.
#pragma once

#include "analysis/cone_beam/sinogram.h"

typedef struct {
    char text[256]; // The likely mistake and its remedy, worded as an Error is. Empty if there is no doubt.
    bool certain;   // A moving object or a still edge would hardly look like this.
} Doubt;

// Both sinograms are of the same views. The stated offset_mm counts unless the axis is yet `to_be_found`.
Doubt consistency_doubt(const Sinogram *upright, const Sinogram *turned, bool to_be_found);
