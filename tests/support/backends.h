// Back ends and volumes for tests. A failure fails the test.
#pragma once

#include "analysis/core/backend.h"

Backend *test_cpu(void);

// Where no GPU works, it says why and ends the program as skipped.
Backend *test_cuda(size_t memory_bytes);

// The CPU's kernels behind a memory of their own, as small as a GPU's may be. One at a time.
Backend *test_cramped(size_t memory_bytes);

// Seeded, from 0 up to 1.
double test_random(uint32_t *seed);

// An upright host volume of 1 mm voxels, with uniform noise from `low` up to `high`.
Volume *test_noise(int width, int height, int depth, VoxelType type, double low, double high, uint32_t seed);

enum { BIT_SET = 1, BIT_FLAG = 2, BIT_RESULT = 4 };

// BIT_SET in a share of the voxels, and each other bit in half.
Volume *test_mask(int width, int height, int depth, double share, uint32_t seed);

// The index of the voxel at an offset.
Vec3 test_index(const Grid *grid, size_t offset);

Volume *test_bring(const Backend *backend, const Volume *volume);

// The largest difference between two VOXEL_F32 volumes of any back ends.
double test_difference(const Volume *one, const Volume *other);
