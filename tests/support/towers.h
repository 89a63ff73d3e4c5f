// Towers with seeded, random weights, for tests.
#pragma once

#include "analysis/lung/kernels.h"

// Has layers with one, an odd number and many inputs, and with both strides. Its cube has a side of 13.
Tower *test_tower(uint32_t seed);
void test_tower_destroy(Tower *tower);
DEFINE_AUTO(Tower, test_tower_destroy)

// Holds a back end's describe_views against plain loops, on views inside the scan and over its edges.
void assert_views_follow_the_definition(const Backend *backend, int count);
