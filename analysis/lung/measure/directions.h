// Directions spread evenly over the sphere.
#pragma once

#include "analysis/core/vec3.h"

enum { DIRECTIONS = 256, NEIGHBOURS = 19 };

typedef struct {
    Vec3 unit[DIRECTIONS];
    float x[DIRECTIONS], y[DIRECTIONS], z[DIRECTIONS]; // The same, laid out for vector instructions.
    int neighbours[DIRECTIONS][NEIGHBOURS]; // The direction itself and the two rings around it: out to 32 degrees.
} Directions;

const Directions *directions(void);
