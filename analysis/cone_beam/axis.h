// Finds where the axis falls on the detector.
#pragma once

#include "analysis/cone_beam/sinogram.h"

// The axis with which opposite views agree best, at a quick look, if the stated angles are multiplied by `angles`.
Guess axis_guess(const Sinogram *sinogram, double angles);

// The same at a close look and with the stated angles, as offset_mm[0].
bool axis_find(const Sinogram *sinogram, double *offset_mm, Error *error);
