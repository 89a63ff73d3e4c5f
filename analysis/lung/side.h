// Tells the right lung from the left.
#pragma once

#include "analysis/lung/segment.h"

typedef struct {
    const Lungs *lungs;
    bool paired;    // Both lungs are in view.
    int midline;    // The mask's column between them, or else that of the body's centre.
    double balance; // As LungFindings has it.
    Side lone_side; // If not: that of the one lung, or SIDE_UNKNOWN where the field of view gives no clue.
} Sides;

bool sides_find(const Lungs *lungs, Sides *sides, Error *error);

// The side of the lung that holds a position, also where that lung reaches across the midline.
bool sides_at(const Sides *sides, Vec3 position_mm, Side *side, Error *error);
