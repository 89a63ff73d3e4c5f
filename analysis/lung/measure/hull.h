// A convex body, as the distance from a point to its tangent plane in each of the directions.
#pragma once

#include "analysis/core/grid.h"
#include "analysis/lung/measure/directions.h"

typedef struct {
    Vec3 origin_mm;
    float support_mm[DIRECTIONS];
} Hull;

Hull hull_of_point(Vec3 point_mm);
void hull_add(Hull *hull, Vec3 point_mm);

// Steiner's point, which always lies inside.
Vec3 hull_centre(const Hull *hull);

// Half the mean width.
double hull_radius_mm(const Hull *hull);

// How far a point lies outside; negative inside.
double hull_distance_mm(const Hull *hull, Vec3 point_mm);

// The voxels of row (j, k) of a grid that lie inside: from `first` to before `end`. Both are 0 if there are none.
void hull_cut_row(const Hull *hull, const Grid *grid, int j, int k, int *first, int *end);
