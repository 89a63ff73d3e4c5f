// Finds what is too large for the nodule detector, from the hole that it leaves in the lungs' air.
#pragma once

#include "analysis/lung/side.h"

enum { MASSES_MOST = 8 };

typedef struct {
    Vec3 centres_mm[MASSES_MOST];
    int count;
} Masses;

// Solid tissue over 2 cm across with lung around it, in the lung or on its outer wall, or over 4 cm in a hilum. A
// mass that merges broadly with the mediastinum or the diaphragm looks like them, and is not found.
bool masses_find(const Sides *sides, Masses *masses, Error *error);
