// Finds and measures the nodules of a chest CT.
#pragma once

#include "analysis/core/steps.h"
#include "analysis/lung/findings.h"

typedef struct LungModel LungModel;

typedef struct {
    double threshold; // The probability from which a nodule is reported. 0: the model's own.
    bool crop;        // The scan is a small piece of lung, to be searched whole.
} LungSettings;

// `scan` may lie any way in the patient. Reading it counts as the first tenth of `steps`, and writing results as the
// last.
LungFindings *lung_detect(const Backend *backend, const LungModel *model, const Volume *scan,
                          const LungSettings *settings, Steps *steps, Error *error);
