// A cone-beam scan on disk, with all that its profile and its own attributes say about it.
#pragma once

#include "analysis/cone_beam/projections.h"
#include "scp/cone_beam/profile.h"
#include "scp/cone_beam/reader.h"

typedef struct {
    Listing *listing;
    PictureFile *first; // Its `dataset` names the patient and the study, if it is DICOM.
    Reader *reader;
    ConeGeometry geometry; // The volume is as the profile has it.
    Orbit *orbit;
    Corrections corrections;
    double water_per_mm;
    bool calibrated; // That was stated, not assumed.
    GArray *angles_deg;
    float *flat, *dark;
} Acquisition;

// What the profile states goes before what the files state. It reads no projection's pixels.
Acquisition *acquisition_open(const char *const *paths, const ScannerProfile *profile, Error *error);
void acquisition_close(Acquisition *acquisition);
DEFINE_AUTO(Acquisition, acquisition_close)
