// The densities of a nodule and of the lung around it, and the grey levels that follow from them.
#pragma once

#include <math.h>

typedef struct {
    double lung_hu, nodule_hu;
} Levels;

// Fitted. Whatever is denser is as white in a lung window, so its edge is seen at the same level.
static const double WHITE_HU = 400;
// Fitted. A nodule this dense is calcified.
static const double CALCIFIED_HU = 270;
// Keeps every level above the lung where the seed lies in nothing.
static const double LEAST_CONTRAST_HU = 80;
// Fitted. The share of the contrast at which a reader sees the edge.
static const double VISIBLE_SHARE = 0.25;

// The level that lies `share` of the way from the lung to the nodule.
static inline double levels_hu(Levels levels, double share)
{
    return levels.lung_hu + share * fmax(fmin(levels.nodule_hu, WHITE_HU) - levels.lung_hu, LEAST_CONTRAST_HU);
}
