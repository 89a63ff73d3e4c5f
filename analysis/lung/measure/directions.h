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

enum { OVAL_HARMONICS = 5 };

// The spherical harmonics of the second order, which make an oval of a ball. Each has a mean square of 1.
static inline void oval_harmonics(Vec3 unit, double harmonics[OVAL_HARMONICS])
{
    harmonics[0] = sqrt(15) * unit.x * unit.y;
    harmonics[1] = sqrt(15) * unit.x * unit.z;
    harmonics[2] = sqrt(15) * unit.y * unit.z;
    harmonics[3] = sqrt(15) / 2 * (unit.x * unit.x - unit.y * unit.y);
    harmonics[4] = sqrt(5) / 2 * (3 * unit.z * unit.z - 1);
}
