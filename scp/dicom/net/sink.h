// Where the data set of a message goes.
#pragma once

#include <stddef.h>

// Is given the bytes of a DICOM file, piece by piece. The same data set always gives the same bytes.
typedef void ByteSink(void *context, const void *bytes, size_t count);
