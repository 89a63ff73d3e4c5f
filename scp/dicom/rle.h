// RLE Lossless (PS3.5 annex G). DCMTK's decoder follows offsets unchecked, and makes up what is cut off.
#pragma once

#include <stdint.h>

#include "analysis/core/error.h"

// Decodes `pixels` grey samples that were stored in `sample_bytes`, 1 or 2, each.
bool rle_decode(const uint8_t *bytes, size_t count, size_t pixels, int sample_bytes, uint16_t *samples, Error *error);
