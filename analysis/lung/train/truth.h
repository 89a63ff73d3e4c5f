// What is known to be in a scan, and what that makes of a candidate.
#pragma once

#include "analysis/lung/froc.h"

typedef enum { LABEL_NORMAL, LABEL_NODULE, LABEL_UNSURE } Label;

// The annotations' `scan` is unused.
typedef struct {
    bool crop;
    const FrocAnnotation *nodules; // Those that this scan or crop is to find.
    size_t nodule_count;
    const FrocAnnotation
        *ignored; // Findings that are neither nodule nor normal; in a crop, the scan's other nodules too.
    size_t ignored_count;
} ScanTruth;

Label truth_label(const ScanTruth *truth, Vec3 position_mm);
