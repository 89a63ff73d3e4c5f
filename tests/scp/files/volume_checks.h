// What the tests of volume files share.
#pragma once

#include "scp/files/volume_file.h"
#include "tests/scp/files/scratch.h"

// Eight voxels, and the Hounsfield units that they must give.
static const int16_t VOXELS[8] = {-1000, -1, 0, 1, 40, 255, 256, 3071};

static inline Volume *read_expecting(const char *name, const int16_t expected[8])
{
    Error error = {0};
    Volume *volume = volume_file_read(name, &error);
    assert_ok(volume, error);
    assert_int_equal(volume_bytes(volume), sizeof VOXELS);
    assert_memory_equal(volume->i16, expected, sizeof VOXELS);
    return volume;
}

static inline void assert_refused(const char *name, const char *reason)
{
    Error error = {0};
    assert_null(volume_file_read(name, &error));
    assert_int_equal(error.kind, ERROR_INPUT);
    assert_contains(error.message, name);
    assert_contains(error.message, reason);
}

#define assert_voxel_at(volume, index, position_mm) \
    assert_near(vec3_distance(grid_position(&(volume)->grid, index), position_mm), 0, 1e-4)
