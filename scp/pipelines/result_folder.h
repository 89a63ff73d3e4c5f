// The folder that gets one series' DICOM results from `cadnode analyse`.
#pragma once

#include "scp/base/base.h"

// Makes ANALYSIS-UID under `parent`, or clears it of an earlier run's results. `taken` is a set that owns its strings:
// the names that this run has used, to which this one is added. The caller frees the path.
char *result_folder_make(const char *parent, const char *analysis, const char *series_uid, GHashTable *taken,
                         Error *error);
