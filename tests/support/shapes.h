// Small CT scans of simple shapes in lung, on any grid, with a scanner's blur and noise.
#pragma once

#include "analysis/core/volume.h"

typedef enum { SHAPE_BALL, SHAPE_ROD, SHAPE_WALL } ShapeKind;

// A rod runs through the point along `direction`, without end. A wall fills all that lies from the point in
// `direction`.
typedef struct {
    ShapeKind kind;
    double hu;
    double diameter_mm;
    Vec3 point_mm, direction;
} Shape;

enum { SHAPES_LUNG_HU = -850, SHAPES_TISSUE_HU = 30 };

// A cube around the origin, with pixels of 0.7 mm. The seed shifts it by a part of a voxel.
Grid shapes_grid(double side_mm, double slice_mm, uint32_t seed);

// Later shapes cover earlier ones. The blur is a Gaussian of sigma 0.5 mm within the slice, and the slice's thickness
// with a Gaussian of 0.3 mm across it.
Volume *shapes_scan(const Grid *grid, const Shape *shapes, size_t count, double noise_hu, uint32_t seed);
