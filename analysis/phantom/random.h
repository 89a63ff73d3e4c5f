// Random bits that depend on a counter alone, so that threads and their number change nothing.
#pragma once

#include <stdint.h>

// The finaliser of MurmurHash3.
static inline uint32_t random_bits(uint32_t counter)
{
    counter = (counter ^ counter >> 16) * 0x85EBCA6BU;
    counter = (counter ^ counter >> 13) * 0xC2B2AE35U;
    return counter ^ counter >> 16;
}

// From 0 up to 1.
static inline double random_share(uint32_t counter)
{
    return random_bits(counter) * 0x1p-32;
}

// Nearly normal, with mean 0 and standard deviation 1: the sum of four random bytes.
static inline float random_normal(uint32_t counter)
{
    const uint32_t bits = random_bits(counter), pairs = (bits & 0xFF00FFU) + (bits >> 8 & 0xFF00FFU);
    return (float)((int)((pairs & 0xFFFFU) + (pairs >> 16)) - 510) * (1 / 147.8F);
}
