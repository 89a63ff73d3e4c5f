// Where reconstructed slices go: a CT series, or one NIfTI file.
#pragma once

#include "analysis/core/grid.h"
#include "scp/base/base.h"
#include "scp/dicom/dataset.h"

typedef struct {
    const char *path; // A new or empty folder, or a new file that ends in .nii.
    Grid grid;
    const char *series_uid;
    const Dataset *source; // Gives the patient and the study. NULL: a new study.
    const char *window_name, *derivation;
    bool calibrated; // The attenuation of water was given, and the field holds the object.
    bool doubted;    // The projections may contradict the geometry.
} CtOutputSettings;

typedef struct CtOutput CtOutput;

// Refuses a path that is in use or of an unknown kind, and creates nothing.
bool ct_output_check(const char *path, Error *error);

// What the settings point to must outlive it.
CtOutput *ct_output_create(const CtOutputSettings *settings, Error *error);

// Deletes what was written unless it was finished, so that no part passes for the whole.
void ct_output_destroy(CtOutput *output);
DEFINE_AUTO(CtOutput, ct_output_destroy)

// A SliceWriter.
bool ct_output_write(void *context, int first, int count, const int16_t *hu, Error *error);

bool ct_output_finish(CtOutput *output, Error *error);
