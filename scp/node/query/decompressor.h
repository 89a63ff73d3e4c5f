// Makes uncompressed copies of files in several worker processes, ahead of their use.
#pragma once

#include "scp/node/site.h"

typedef struct Decompressor Decompressor;

// `paths`, of char, must outlive it.
Decompressor *decompressor_create(const Site *site, const GPtrArray *paths);
// Removes the copies.
void decompressor_destroy(Decompressor *decompressor);
DEFINE_AUTO(Decompressor, decompressor_destroy)

// The path of the next file's copy, which is there until the next call.
const char *decompressor_next(Decompressor *decompressor, Error *error);
