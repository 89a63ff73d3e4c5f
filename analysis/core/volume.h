// Voxels with their geometry, in the memory of one back end.
#pragma once

#include <stdint.h>

#include "analysis/core/auto.h"
#include "analysis/core/error.h"
#include "analysis/core/grid.h"
#include "analysis/core/voxel_math.h"

typedef struct Backend Backend;

typedef enum { VOXEL_U8, VOXEL_I16, VOXEL_I32, VOXEL_F32 } VoxelType;

// A CT scan is a VOXEL_I16 volume of Hounsfield units in host memory.
typedef struct {
    Grid grid;
    VoxelType type;
    const Backend *backend; // Whose memory holds the voxels. NULL: the host's.
    bool borrowed;          // The voxels belong to another volume, which outlives this one.
    union {
        void *voxels;
        uint8_t *u8;
        int16_t *i16;
        int32_t *i32;
        float *f32;
    };
} Volume;

enum { AIR_HU = -1000 };

// The voxels start undefined. A NULL back end gives host memory.
Volume *volume_create(const Backend *backend, const Grid *grid, VoxelType type, Error *error);
void volume_destroy(Volume *volume);
DEFINE_AUTO(Volume, volume_destroy)

size_t volume_bytes(const Volume *volume);

static inline Int3 volume_size(const Volume *volume)
{
    return int3_of(volume->grid.size[0], volume->grid.size[1], volume->grid.size[2]);
}

// The volume in a back end's memory, or for NULL the host's. It borrows the voxels if they are within reach already.
Volume *volume_bring(const Backend *backend, const Volume *volume, Error *error);

// A run of slices, borrowed.
Volume volume_slices(const Volume *volume, int first, int count);

// The trilinear value of a host volume at a position; `outside` from half a voxel beyond the outermost centres.
double volume_sample(const Volume *volume, Vec3 position_mm, double outside);
