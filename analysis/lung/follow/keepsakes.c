#include "analysis/lung/follow/keepsakes.h"

#include <string.h>

enum { PICTURE_SIDE = 96 };
static const double NARROWEST_MM = 48, LONG_AXES_ACROSS = 3;

bool track_keep_nodule(Track *track, const Nodule *then, Error *error)
{
    track->prior_place_mm = then->centre_mm;
    track->prior_place_mm.z = (then->long_axis_ends_mm[0].z + then->long_axis_ends_mm[1].z) / 2;
    if (!then->mask)
        return true;
    track->prior_mask = volume_create(NULL, &then->mask->grid, VOXEL_U8, error);
    if (track->prior_mask)
        memcpy(track->prior_mask->voxels, then->mask->voxels, volume_bytes(then->mask));
    return track->prior_mask != NULL;
}

bool track_keep_picture(Track *track, const Volume *prior, double long_axis_mm, Error *error)
{
    if (!grid_holds(&prior->grid, track->prior_place_mm))
        return true;
    // In the nearest slice, as a viewer shows it, and not between two.
    Vec3 index = grid_index(&prior->grid, track->prior_place_mm);
    index.z = round(index.z);
    const double pixel_mm = fmax(NARROWEST_MM, LONG_AXES_ACROSS * long_axis_mm) / (PICTURE_SIDE - 1);
    const Vec3 corner_mm =
        vec3_along(grid_position(&prior->grid, index), vec3(1, 1, 0), -pixel_mm * (PICTURE_SIDE - 1) / 2);
    const Grid grid = grid_upright((int[]){PICTURE_SIDE, PICTURE_SIDE, 1}, corner_mm,
                                   vec3(pixel_mm, pixel_mm, vec3_length(prior->grid.step_mm[2])));
    Volume *picture = track->prior_picture = volume_create(NULL, &grid, VOXEL_I16, error);
    for (int y = 0; picture && y < PICTURE_SIDE; y++)
        for (int x = 0; x < PICTURE_SIDE; x++)
            picture->i16[y * PICTURE_SIDE + x] =
                (int16_t)lround(volume_sample(prior, grid_position(&grid, vec3(x, y, 0)), AIR_HU));
    return picture != NULL;
}
