// Rays from a point in a nodule to its surface.
#pragma once

#include "analysis/core/volume.h"
#include "analysis/lung/measure/hull.h"

typedef struct {
    const Volume *scan;
    Vec3 centre_mm, centre_index;
    Vec3 index_per_mm[DIRECTIONS];
    // The free rays: those that end on the nodule's own surface, not along a vessel or in the chest wall.
    int free_count;
    int free_direction[DIRECTIONS];
    float free_mm[DIRECTIONS];
} Star;

// The centre is kept within the scan. No ray is free until the next cast.
void star_begin(Star *star, const Volume *scan, Vec3 centre_mm);
void star_move(Star *star, Vec3 centre_mm);

float star_hu(const Star *star, int direction, double distance_mm);

// Finds the free rays. A ray ends where it falls below `edge_hu`, within `reach_mm`. One that begins below it, in a
// cavity, has `radius_mm` to rise above it; one that meets air near the centre goes on through.
void star_cast(Star *star, double edge_hu, double radius_mm, double reach_mm);

static inline double star_free_share(const Star *star)
{
    return (double)star->free_count / DIRECTIONS;
}

// Shortens the free rays to at most `limit` times the length that they have in the oval that fits most of them.
void star_round_off(Star *star, double limit);

// Around the centre and the ends of the free rays, each made longer by `margin_mm`.
Hull star_hull(const Star *star, double margin_mm);
