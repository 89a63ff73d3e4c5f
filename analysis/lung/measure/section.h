// The long and the short axis of a mask on one of its slices.
#pragma once

#include "analysis/core/volume.h"

typedef struct {
    double length_mm;
    Vec3 ends_mm[2];
} Axis;

typedef struct {
    Axis long_axis;  // The longest line between two points of the outline.
    Axis short_axis; // The longest such line at right angles to it.
} Section;

// The slice with the most set voxels.
int section_key_slice(const Volume *mask);

// An empty slice has axes of length 0.
bool section_measure(const Volume *mask, int slice, Section *section, Error *error);

static inline double section_diameter_mm(const Section *section)
{
    return (section->long_axis.length_mm + section->short_axis.length_mm) / 2;
}
