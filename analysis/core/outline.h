// The smooth, closed outline of a mask where a plane cuts it.
#pragma once

#include "analysis/core/volume.h"

// A closed curve: the last point joins the first.
typedef struct {
    Vec3 *points_mm;
    size_t count;
    double area_mm2;
} Loop;

// One loop around each piece of the section, the largest first. Holes get none.
typedef struct {
    Loop *loops;
    size_t count;
} Outline;

// `mask` is a host volume of 0 and 1. A plane that misses it gives no loops.
Outline *outline_trace(const Volume *mask, Vec3 point_mm, Vec3 normal, Error *error);
void outline_destroy(Outline *outline);
DEFINE_AUTO(Outline, outline_destroy)
