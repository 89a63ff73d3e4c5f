// The Pixel Data of a loaded data set. An adapter over DCMTK.
#pragma once

#include "scp/dicom/dataset.h"

// A piece of compressed pixel data, owned by its data set.
typedef struct Fragment Fragment;

// NULL as `previous` gives the first, which is the offset table. NULL past the last, or if nothing is compressed.
Fragment *pixel_data_next_fragment(const Dataset *dataset, Fragment *previous);
size_t fragment_bytes(const Fragment *fragment);

// Copies the first `count` bytes.
bool fragment_read(Fragment *fragment, void *bytes, size_t count, Error *error);

// Reads frame `index`, from 0, in the machine's byte order, through DCMTK's decoder if it is JPEG.
// `count` is even, and at least the frame's size in bytes.
bool pixel_data_read_frame(const Dataset *dataset, size_t index, size_t first_fragment, void *bytes, size_t count,
                           Error *error);
