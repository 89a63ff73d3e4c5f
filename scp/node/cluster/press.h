// Compresses the chunks of a bundle. A packed chunk is one Zstandard frame. Its content takes the chunk for 16-bit
// samples, as most of a series is: first the low bytes of each sample's step from the one before, plus 128, then the
// high bytes, and then an odd last byte as it is.
#pragma once

#include "scp/base/base.h"

// Packed, it stays below a server's default max_payload, 1 MiB.
enum { CHUNK_BYTES = 1000 * 1000 };

typedef enum {
    PRESS_QUICK, // CT shrinks to a half, faster than 10 Gbit/s carry it.
    PRESS_TIGHT, // To two fifths, in three times as long.
} Pressure;

typedef struct Press Press;

Press *press_create(void);
void press_destroy(Press *press);
DEFINE_AUTO(Press, press_destroy)

// `chunk` is from malloc, and `size` is at most CHUNK_BYTES.
GBytes *press_pack(Press *press, const void *chunk, size_t size, Pressure pressure, Error *error);

// `chunk` is from malloc, with room for CHUNK_BYTES.
bool press_unpack(Press *press, GBytes *packed, void *chunk, size_t *size, Error *error);
