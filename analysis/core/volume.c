#include "analysis/core/volume.h"

static const size_t VOXEL_BYTES[] = {[VOXEL_U8] = 1, [VOXEL_I16] = 2, [VOXEL_I32] = 4, [VOXEL_F32] = 4};

Volume *volume_create(const Backend *backend, const Grid *grid, VoxelType type, Error *error)
{
    AUTO(Volume) volume = allocate(1, sizeof *volume, error);
    if (!volume)
        return NULL;
    *volume = (Volume){.grid = *grid, .type = type, .backend = backend};
    volume->voxels = allocate(volume_bytes(volume), 1, error);
    return volume->voxels ? STEAL(volume) : NULL;
}

void volume_destroy(Volume *volume)
{
    if (!volume)
        return;
    free(volume->voxels);
    free(volume);
}

size_t volume_bytes(const Volume *volume)
{
    return grid_voxels(&volume->grid) * VOXEL_BYTES[volume->type];
}

static double voxel_at(const Volume *volume, size_t offset)
{
    switch (volume->type) {
    case VOXEL_U8:
        return volume->u8[offset];
    case VOXEL_I16:
        return volume->i16[offset];
    case VOXEL_I32:
        return volume->i32[offset];
    default:
        return volume->f32[offset];
    }
}

double volume_sample(const Volume *volume, Vec3 position_mm, double outside)
{
    const Vec3 index = grid_index(&volume->grid, position_mm);
    size_t offset[3][2], stride = 1;
    double weight[3][2];
    for (int axis = 0; axis < 3; axis++) {
        const int last = volume->grid.size[axis] - 1;
        if (!(index.at[axis] >= -0.5 && index.at[axis] <= last + 0.5))
            return outside;
        const double at = fmin(fmax(index.at[axis], 0), last);
        const int below = (int)at;
        offset[axis][0] = stride * below;
        offset[axis][1] = stride * (below < last ? below + 1 : last);
        weight[axis][1] = at - below;
        weight[axis][0] = 1 - weight[axis][1];
        stride *= last + 1;
    }
    double value = 0;
    for (int corner = 0; corner < 8; corner++) {
        const int i = corner & 1, j = corner >> 1 & 1, k = corner >> 2;
        value +=
            weight[0][i] * weight[1][j] * weight[2][k] * voxel_at(volume, offset[0][i] + offset[1][j] + offset[2][k]);
    }
    return value;
}
