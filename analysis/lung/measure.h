// Segments and measures one nodule, at the scan's own resolution.
#pragma once

#include "analysis/lung/findings.h"

// The mask and the volume end at the edge that the nodule had before the scanner blurred it. The axes reach the edge
// that a reader sees, about 0.3 mm farther out. docs/measurement.md has the method and its accuracy.
//
// `scan` is in host memory. `seed_mm` lies in the nodule, not always at its centre, and `guess_mm` is the detector's
// rough idea of the diameter, within a factor of two or so. Fills all of `nodule` but its probability and side,
// whatever lies at the seed; the caller then owns the mask. Several threads may measure at once.
bool nodule_measure(const Volume *scan, Vec3 seed_mm, double guess_mm, Nodule *nodule, Error *error);
