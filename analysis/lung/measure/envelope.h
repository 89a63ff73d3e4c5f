// Parts a nodule from the vessels and the pleura that it touches.
#pragma once

#include "analysis/core/volume.h"
#include "analysis/lung/measure/hull.h"
#include "analysis/lung/measure/levels.h"

// Both hulls go around the nodule's free surface and cut across what is attached to it.
typedef struct {
    Hull outer;    // With lobes and the roots of spicules.
    Hull inner;    // Without the stumps of vessels. It lies in the outer hull, and holds a piece of one slice at least.
    Levels levels; // Those of the ground glass, where that surrounds a denser core.
    bool unbounded; // No hull can be trusted, so these hold only the voxels at the seed.
} Envelope;

Envelope envelope_find(const Volume *scan, Vec3 seed_mm, double guess_mm);
