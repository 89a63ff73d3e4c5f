// A JSON letter and any number of files, as one run of bytes that is cut into chunks of CHUNK_BYTES: the length of its
// head as eight bytes with the lowest first, the head {letter, sizes}, and the files. They have no names here.
#pragma once

#include "scp/node/cluster/press.h"

typedef struct Bundle Bundle;

// `paths` is of char. The files are read when their chunks are asked for.
Bundle *bundle_create(json_t *letter, GPtrArray *paths, Error *error);
void bundle_destroy(Bundle *bundle);
DEFINE_AUTO(Bundle, bundle_destroy)

unsigned bundle_count_chunks(const Bundle *bundle);

// In any order, and any number of times.
GBytes *bundle_pack_chunk(Bundle *bundle, unsigned number, Pressure pressure, Error *error);
