// Finds places inside the rib cage where lung should be and is not: an effusion, or an airless lobe.
#pragma once

#include "analysis/lung/side.h"

enum { AIRLESS_MOST = 2 }; // One on each side.

typedef struct {
    Vec3 centres_mm[AIRLESS_MOST];
    int count;
} Airless;

// `scan` is the one that the lungs were found in, in host memory. A collapsed lobe whose room the others have taken
// leaves no such place.
bool airless_find(const Sides *sides, const Volume *scan, Airless *airless, Error *error);
