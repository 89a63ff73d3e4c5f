// The Pixel Data of a loaded data set. An adapter over DCMTK.
#pragma once

#include "scp/dicom/dataset.h"

// Of compressed pixels, counting the offset table as fragment 0; 0 if they are not compressed.
size_t pixel_data_fragments(const Dataset *dataset);
size_t pixel_data_fragment_bytes(const Dataset *dataset, size_t fragment);

// Copies the first `count` bytes of a fragment.
bool pixel_data_read_fragment(const Dataset *dataset, size_t fragment, void *bytes, size_t count, Error *error);

// Reads frame `index`, from 0, in the machine's byte order, through one of DCMTK's codecs if it is compressed.
// `count` is the frame's size in bytes, rounded up to an even number.
bool pixel_data_read_frame(const Dataset *dataset, size_t index, size_t first_fragment, void *bytes, size_t count,
                           Error *error);
