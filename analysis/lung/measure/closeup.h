// The scan's densities inside a hull, on a grid that divides the scan's voxels.
#pragma once

#include "analysis/core/volume.h"
#include "analysis/lung/measure/hull.h"

typedef struct {
    Volume *hu;     // VOXEL_I16. Outside the hull it is below every level.
    int sub_slices; // Its slices 0, sub_slices, 2 * sub_slices and so on are the scan's.
} Closeup;

Closeup *closeup_sample(const Volume *scan, const Hull *hull, Error *error);
void closeup_destroy(Closeup *closeup);
DEFINE_AUTO(Closeup, closeup_destroy)

// Leaves out what is not also inside `hull`.
void closeup_trim(Closeup *closeup, const Hull *hull);

// The volume of what is at least as dense as `level_hu`.
double closeup_volume_mm3(const Closeup *closeup, double level_hu);

// The largest connected piece that is at least as dense as `level_hu`, on the scan's slices. It may be empty.
Volume *closeup_mask(const Closeup *closeup, double level_hu, Error *error);

// The highest density on the scan's slices.
double closeup_peak_hu(const Closeup *closeup);

// The centre and the mean density of a mask of this close-up that is not empty.
void closeup_average(const Closeup *closeup, const Volume *mask, Vec3 *centre_mm, double *mean_hu);
