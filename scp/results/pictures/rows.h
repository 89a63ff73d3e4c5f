// Samples a CT scan along parallel rows, as volume_sample would, and quickly where they run along an axis of its grid.
#pragma once

#include "analysis/core/volume.h"
#include "scp/base/base.h"

// What lies beyond the scan: black in every window.
enum { OUTSIDE_HU = -1400 };

typedef struct Rows Rows;

// Borrows `scan`. Each row has `count` samples, `step_mm` apart.
Rows *rows_create(const Volume *scan, Vec3 step_mm, int count);
void rows_destroy(Rows *rows);
DEFINE_AUTO(Rows, rows_destroy)

// Adds the samples of the row that begins at `first_mm` to `sums`.
void rows_add(Rows *rows, Vec3 first_mm, float *sums);
