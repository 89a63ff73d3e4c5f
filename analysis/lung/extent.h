// Reads off a lung mask how far the lungs reach, and whether the scan holds all of them.
#pragma once

#include "analysis/lung/segment.h"

// Fills in what follows `host_mask`. `scanned` is the grid of the scan that the mask was made from.
bool lungs_measure_extent(Lungs *lungs, const Grid *scanned, Error *error);
