// Finds the lungs in a chest CT.
#pragma once

#include "analysis/lung/findings.h"

#define LUNG_MASK_VOXEL_MM 2.0

typedef struct {
    Volume *mask;          // VOXEL_U8 with the MASK_ bits, upright, in the back end's memory.
    Volume *host_mask;     // The same in host memory.
    bool found;            // If not, what follows is unset.
    int first[3], last[3]; // The mask voxels between which MASK_SEARCH lies.
    double volume_ml;
    Vec3 low_mm, high_mm;
    unsigned cuts; // LungCut flags.
    bool crop;
} Lungs;

// `scan` is in the back end's memory or the host's. All of a crop is searched, whatever it holds.
Lungs *lungs_segment(const Backend *backend, const Volume *scan, bool crop, Error *error);
void lungs_destroy(Lungs *lungs);
DEFINE_AUTO(Lungs, lungs_destroy)

// Whether a nodule's centre may lie there.
bool lungs_searchable(const Lungs *lungs, Vec3 position_mm);
