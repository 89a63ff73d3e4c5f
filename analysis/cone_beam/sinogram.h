// What the views show around the source's plane. A line through the object is measured there from both of its ends, and
// the two values agree only if the geometry is right.
#pragma once

#include "analysis/cone_beam/orbit.h"

// A trace for each view: the sums of the first 0, 1, 2... columns of a band of rows, so that any blur costs the same.
typedef struct {
    ConeGeometry geometry; // Of the pictures as the traces take them.
    const Orbit *orbit;
    bool turned; // The pictures are first given a quarter turn clockwise.
    int first_row, rows;
    float traces[];
} Sinogram;

Sinogram *sinogram_create(const ConeGeometry *geometry, const Orbit *orbit, bool turned, Error *error);
DEFINE_AUTO(Sinogram, free)

// Takes a view's line integrals, before any roll is taken out. Each view comes once, from any thread.
void sinogram_add(Sinogram *sinogram, int view, const float *pixels);

// The column in which the axis crosses the band if offset_mm[0] has this value, and the way back.
double sinogram_column(const Sinogram *sinogram, double offset_mm);
double sinogram_offset_mm(const Sinogram *sinogram, double column);

// Whether the object often reaches past an edge of the detector that bounds the field. `geometry` has the final axis.
bool sinogram_is_truncated(const Sinogram *sinogram, const ConeGeometry *geometry);

// A geometry to try, and how closely to look.
typedef struct {
    double axis;   // Its column.
    double angles; // The factor from the stated angles to the true ones: -1 for the other direction.
    double blur;   // In columns.
    int views;     // The most that are compared.
} Guess;

typedef struct {
    double mismatch; // From 0 for lines that agree to about 1 for unrelated ones.
    double contrast; // The mean square of the steps in the line integrals that were compared. 0 if they were too few.
} Fit;

typedef struct {
    Fit whole;
    Fit moving; // Without what is the same in every view, such as the detector's own pattern.
} Comparison;

// Between opposite views.
Comparison sinogram_compare(const Sinogram *sinogram, Guess guess);

// Between each view and the next, across the whole detector. No geometry changes it, and noise alone gives 1.
Comparison sinogram_compare_neighbours(const Sinogram *sinogram, Guess guess);
