// Builds and saves a DICOM data set. An adapter over DCMTK.
//
// A put replaces the attribute. It can fail only for want of a few bytes of memory or for a tag of the wrong kind, and
// then ends the program, as GLib's containers do.
#pragma once

#include "scp/dicom/dataset.h"

Dataset *dataset_create(void);

// For any text or number attribute, with values joined by backslashes. "" gives an attribute that is present and empty.
void dataset_put_text(Dataset *dataset, Tag tag, const char *text);
__attribute__((format(printf, 3, 4))) void dataset_put_format(Dataset *dataset, Tag tag, const char *format, ...);

// For an attribute whose value is the tag of another.
void dataset_put_pointer(Dataset *dataset, Tag tag, Tag target);

// For any numeric attribute. A decimal string keeps nine digits, so that it fits its 16 characters.
void dataset_put_numbers(Dataset *dataset, Tag tag, const double *values, size_t count);
void dataset_put_number(Dataset *dataset, Tag tag, double value);

// For an attribute of bytes. An odd count is padded with a zero.
void dataset_put_bytes(Dataset *dataset, Tag tag, const void *bytes, size_t count);

// Appends an item, owned by `dataset`, to a sequence, which is made if need be.
Dataset *dataset_add_item(Dataset *dataset, Tag sequence);
void dataset_put_empty_sequence(Dataset *dataset, Tag sequence);

// Gives the data set zeroed, uncompressed pixel data of `count` samples of 8 or 16 bits, and returns it to be filled.
void *dataset_put_pixels(Dataset *dataset, int sample_bits, size_t count, Error *error);

// Copies an attribute, or a whole sequence, byte for byte. False if `source` lacks it.
bool dataset_copy(Dataset *dataset, const Dataset *source, Tag tag);

// Writes a data set from dataset_create as a file in explicit VR little endian. The file is not synced. If writing
// fails, none is left.
bool dataset_save(Dataset *dataset, const char *path, Error *error);
