// Finds a nodule's centre, size, densities and free surface, each from the others, until they agree.
#pragma once

#include "analysis/lung/measure/levels.h"
#include "analysis/lung/measure/star.h"

typedef struct {
    Star star;
    Levels levels;
    double radius_mm;
} Probe;

// A first guess at the densities, and a first cast.
void probe_begin(Probe *probe, const Volume *scan, Vec3 seed_mm, double guess_mm);

// Lengthens the rays for as long as few of them reach the lung.
void probe_widen(Probe *probe);

void probe_settle(Probe *probe);

// If ground glass surrounds what was found, goes on to the edge of that.
void probe_take_in_halo(Probe *probe);
