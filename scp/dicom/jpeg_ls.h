// JPEG-LS. An adapter over CharLS 2, which is faster than DCMTK's old copy of it and safe with damaged data.
#pragma once

#include <stdint.h>

#include "analysis/core/error.h"

// Decodes a grey image that must have the given size. `*sample_bytes` tells whether `samples` got bytes or words.
bool jpeg_ls_decode(const uint8_t *bytes, size_t count, int columns, int rows, uint16_t *samples, int *sample_bytes,
                    Error *error);
