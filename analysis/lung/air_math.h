// The lung mask's bits, and how the air inside the body is told from the air around it. For the CPU and for CUDA.
#pragma once

#include "analysis/core/voxel_math.h"

enum {
    MASK_AIR = 1,        // Aerated, and once the air is enclosed, not outside.
    MASK_PARENCHYMA = 2, // Aerated, but denser than pure gas.
    MASK_OUTSIDE = 4,    // Air around the body; until the air is enclosed, all that is thin enough to be that.
    MASK_SCRATCH = 8,
    MASK_LUNG = 16,           // The lungs' air.
    MASK_INTERIOR = 32,       // The lungs with their vessels, less a rim along the pleura.
    MASK_RIM = 64,            // Within a voxel or two of the lungs' air.
    MASK_SEARCH = 128,        // Where a nodule's centre may lie.
    MASK_NEAR = MASK_SCRATCH, // In the end: within 10 mm of the lungs' air.

    // Until the lungs are found, the bits for their shape serve otherwise.
    MASK_TISSUE = MASK_INTERIOR,
    MASK_BODY = MASK_RIM,
    MASK_THIN = MASK_LUNG,     // Below THIN_BELOW_HU.
    MASK_WALLED = MASK_SEARCH, // Air with body on both sides, along its row or its column.
    MASK_DENSE = MASK_SEARCH,  // Later: the cores of dense lung.
    MASK_CAVITY = MASK_RIM,    // The cores of the air spaces in the body.
};

// The paper's threshold, -600, keeps the diaphragm whole between lung and bowel, and so chooses the cores. They grow
// into denser air, or dependent lung would be lost. Its lower bound is dropped: air reads below -1000.
#define AERATED_BELOW_HU (-500.0F)
#define THIN_BELOW_HU (-600.0F)
#define GAS_BELOW_HU (-950.0F)
#define OPEN_AIR_BELOW_HU (-930.0F)
#define TISSUE_ABOVE_HU (-300.0F)

SHARED_INLINE uint8_t density_bits(float hu)
{
    const int aerated = MASK_AIR | (hu < THIN_BELOW_HU ? MASK_THIN : 0) | (hu > GAS_BELOW_HU ? MASK_PARENCHYMA : 0)
                        | (hu < OPEN_AIR_BELOW_HU ? MASK_OUTSIDE : 0);
    return (uint8_t)(hu < AERATED_BELOW_HU ? aerated : hu > TISSUE_ABOVE_HU ? MASK_TISSUE : 0);
}

// What lies along a row or a column of an axial slice.
typedef struct {
    int walled_first, walled_last; // Between these there is body on both sides.
    int hidden_first, hidden_last; // Outside these, only open air lies between a voxel and the picture's edge.
} AirLine;

// Walks in from one end, and gives the steps to the first voxel that is not open air, and to the body.
SHARED_INLINE void air_walk(const uint8_t *bits, ptrdiff_t stride, int count, int *hidden, int *walled)
{
    int at = 0;
    while (at < count && (bits[at * stride] & MASK_OUTSIDE))
        at++;
    *hidden = at;
    while (at < count && !(bits[at * stride] & MASK_BODY))
        at++;
    *walled = at;
}

SHARED_INLINE AirLine air_line(const uint8_t *bits, ptrdiff_t stride, int count)
{
    AirLine line;
    air_walk(bits, stride, count, &line.hidden_first, &line.walled_first);
    air_walk(bits + (count - 1) * stride, -stride, count, &line.hidden_last, &line.walled_last);
    line.hidden_last = count - 1 - line.hidden_last;
    line.walled_last = count - 1 - line.walled_last;
    return line;
}

// Air in plain sight of the edge is outside, which parts the airways from the room.
SHARED_INLINE uint8_t enclosed_bits(uint8_t bits, int x, int y, AirLine row, AirLine column)
{
    const int walled =
        ((x >= row.walled_first) & (x <= row.walled_last)) | ((y >= column.walled_first) & (y <= column.walled_last));
    const int hidden =
        (x >= row.hidden_first) & (x <= row.hidden_last) & (y >= column.hidden_first) & (y <= column.hidden_last);
    const int inside = (bits & (MASK_AIR | MASK_PARENCHYMA | MASK_THIN)) | (walled ? MASK_WALLED : 0);
    return (uint8_t)(!(bits & MASK_AIR) ? 0 : hidden ? inside : MASK_OUTSIDE);
}
