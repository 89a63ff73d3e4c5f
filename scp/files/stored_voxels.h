// Turns the voxels of a volume file, whatever its header looked like, into Hounsfield units.
#pragma once

#include "analysis/core/volume.h"
#include "scp/base/base.h"

typedef enum {
    STORED_I8,
    STORED_U8,
    STORED_I16,
    STORED_U16,
    STORED_I32,
    STORED_U32,
    STORED_I64,
    STORED_U64,
    STORED_F32,
    STORED_F64,
} StoredType;

// What a header says. Nothing in it has been checked.
typedef struct {
    double size[3];
    Vec3 origin_mm, step_mm[3];
    StoredType type;
    bool big_endian;
    double slope, intercept;
    bool compressed;   // By zlib or gzip.
    size_t skip_bytes; // What precedes the voxels, once inflated.
} StoredVoxels;

// What the voxels take, uncompressed.
double stored_voxels_bytes(const StoredVoxels *stored);

// Values are rounded and clamped to 16 bits, and NaN becomes air.
Volume *stored_voxels_decode(const StoredVoxels *stored, const char *data, size_t length, Error *error);
