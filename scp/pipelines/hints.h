// What the free text of a header suggests. It orders series, and rules none out without the pixels.
#pragma once

#include "scp/pipelines/analysis.h"

typedef enum { HINT_NONE, HINT_REGION, HINT_ELSEWHERE } RegionHint;

// From the series' description and body part.
RegionHint hint_of_series(const Region *region, const Instance *instance);

// From its protocol and the study's description, which other parts of the body may share.
RegionHint hint_of_study(const Region *region, const Instance *instance);

// Whether the description calls the series a projection, which Image Type often does not.
bool hint_is_projection(const Instance *instance);

bool kernel_is_sharp(const char *kernel);
