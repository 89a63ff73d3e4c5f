// The detectors that are compared, and their marks.
#pragma once

#include "scp/base/base.h"

// The marks are arrays of LunaRow.
typedef struct {
    char *label;
    GArray *marks;
    GArray *crop_marks; // NULL if it was not run on crops.
} Detector;

// An empty array that owns its Detector.
GPtrArray *detectors_create(void);

// Adds a detector without marks. Labels are unique.
Detector *detectors_add(GPtrArray *detectors, const char *label, Error *error);

// Both take "FILE" or "LABEL=FILE". The first adds a detector; the second gives crop marks to the detector of that
// label, or to the only one.
bool detectors_read_marks(GPtrArray *detectors, const char *argument, Error *error);
bool detectors_read_crop_marks(GPtrArray *detectors, const char *argument, Error *error);

// The settled names of the scans that the detectors' marks name, which must be the same for all.
GPtrArray *detectors_scans(const GPtrArray *detectors, Error *error);
