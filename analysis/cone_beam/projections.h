// A scan's projections as the kernels want them: line integrals, repaired, on an upright detector. They are kept in
// memory if they fit, and else read again whenever they are needed.
#pragma once

#include "analysis/cone_beam/consistency.h"
#include "analysis/cone_beam/orbit.h"
#include "analysis/core/steps.h"

// Gives the finite values of a whole picture. Projections count through the views of one bed after another. Many
// threads call it at once.
typedef struct {
    bool (*read)(void *context, int index, float *pixels, Error *error);
    void *context;
} ProjectionSource;

typedef struct {
    bool intensities;         // Or line integrals.
    const float *flat, *dark; // Either may be NULL.
    double air_level;         // In place of a flat field. 0: it is estimated.
    bool reduce_rings, find_axis, check_geometry;
} Corrections;

// What was learnt on the way.
typedef struct {
    double estimated_air_level; // 0 unless it was estimated.
    size_t dead_pixels;
    bool truncated; // The object is wider than the field.
    Doubt doubt;    // About the geometry. A certain one is an error instead.
} ProjectionNotes;

typedef struct Projections Projections;

// How much of a reconstruction's progress projections_open stands for.
#define READING_SHARE 0.2

// Reads every projection once, so that a bad one or a wrong geometry is met before anything is written. Puts the axis
// that it finds into the geometry, which must outlive the result.
Projections *projections_open(ProjectionSource source, const Corrections *corrections, ConeGeometry *geometry,
                              const Orbit *orbit, size_t memory_bytes, Steps *steps, Error *error);
void projections_close(Projections *projections);
DEFINE_AUTO(Projections, projections_close)

ProjectionNotes projections_notes(const Projections *projections);

// The memory that it holds on to.
size_t projections_kept_bytes(const Projections *projections);

// Copies the same rows of `count` projections, one after another. Several threads may call it at once.
bool projections_copy(const Projections *projections, int first, int count, int first_row, int rows, float *target,
                      Error *error);
