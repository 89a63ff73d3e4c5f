// The frame header of a JPEG image. DCMTK decodes whatever size it gives, and leaves the rest of a buffer as it was.
#pragma once

#include <stdint.h>

#include "analysis/core/error.h"

// Checks that the image is grey and has the given size, and tells whether a sample decodes to one byte or two.
bool jpeg_header_check(const uint8_t *bytes, size_t count, int columns, int rows, int *sample_bytes, Error *error);
