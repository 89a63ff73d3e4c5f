// The dot enhancer's response at one voxel (Li, Sone and Doi 2003). For the CPU and for CUDA.
#pragma once

#include <string.h>

#include "analysis/core/eigen.h"

enum { DOT_REACH_MOST = 32, DOT_SCALES_MOST = 8 };

// A Gaussian and its first and second derivative, from the centre outwards. The first derivative is odd.
typedef struct {
    int reach;
    float gain; // Sigma squared, in voxels: it makes responses comparable between scales.
    float smooth[DOT_REACH_MOST + 1], slope[DOT_REACH_MOST + 1], curve[DOT_REACH_MOST + 1];
} DotScale;

// l3^2 / |l1| where all three eigenvalues are negative and |l1| >= |l2| >= |l3|, else 0.
SHARED_INLINE float dot_response(Symmetric3 hessian, float gain)
{
    const Eigenvalues values = eigenvalues(hessian);
    const float least_bend = lesser(values.high, 0);
    return gain * least_bend * least_bend / greater(-values.low, 1e-10F);
}

// A response carries the index of its scale in its three lowest bits, which saves a volume. They are below the
// response's own rounding error.
SHARED_INLINE float dot_tag(float response, int scale)
{
    uint32_t bits;
    memcpy(&bits, &response, sizeof bits);
    bits = response > 0 ? (bits & ~(uint32_t)(DOT_SCALES_MOST - 1)) | (uint32_t)scale : 0;
    memcpy(&response, &bits, sizeof bits);
    return response;
}

SHARED_INLINE int dot_scale_of(float tagged)
{
    uint32_t bits;
    memcpy(&bits, &tagged, sizeof bits);
    return (int)(bits % DOT_SCALES_MOST);
}
