// The long and the short axis of a mask on its key slice.
#pragma once

#include "analysis/core/volume.h"

typedef struct {
    double length_mm;
    Vec3 ends_mm[2];
} Axis;

typedef struct {
    Axis long_axis;  // The longest line between two points of the outline.
    Axis short_axis; // The longest line across the section at right angles to it.
} Section;

// The key slice is the one with the most set voxels. An empty mask has axes of length 0.
Section section_measure(const Volume *mask);
