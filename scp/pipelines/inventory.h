// Finds the scans under the paths that a user names.
#pragma once

#include "analysis/core/volume.h"
#include "scp/dicom/instance.h"

// A DICOM series, or a MetaImage or NIfTI file.
typedef struct {
    char *series_uid;
    char *study_uid, *patient_id; // NULL unless it is DICOM.
    GPtrArray *paths;             // Of char.
    GPtrArray *instances;         // Of Instance; NULL unless it is DICOM.
} Scan;

// An array of Scan, by patient, study and series. Adds a message to `strays`, an array of char,
// for each file that is neither DICOM nor a volume file. A path that does not exist is an error.
GPtrArray *inventory_take(char *const *paths, GPtrArray *strays, Error *error);

// The same, but what was meant as input goes to `unreadable`: damaged DICOM files, whatever may not be opened, and
// strays that `paths` names outright.
GPtrArray *inventory_survey(char *const *paths, GPtrArray *strays, GPtrArray *unreadable, Error *error);

// The scan's Hounsfield units.
Volume *scan_read(const Scan *scan, Error *error);

// Whether both are DICOM series with one study UID and one patient ID.
bool scans_share_study(const Scan *a, const Scan *b);
