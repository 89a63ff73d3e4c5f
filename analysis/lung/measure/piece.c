#include "analysis/lung/measure/piece.h"

#include "analysis/core/cpu/cpu.h"

bool piece_keep_largest(Volume *mask, Error *error)
{
    const size_t voxels = grid_voxels(&mask->grid), most_pieces = (voxels + 1) / 2; // As on a chessboard.
    AUTO(Volume) labels = volume_create(NULL, &mask->grid, VOXEL_I32, error);
    AUTO_FREE Component *pieces = cpu_allocate(most_pieces * sizeof *pieces, error);
    Found found = {.items = pieces, .capacity = (int)most_pieces};
    if (!labels || !pieces || !cpu_label(NULL, mask, 1, 0, 1, labels, &found, error))
        return false;
    if (found.count < 2)
        return true;
    Component largest = pieces[0];
    for (int p = 1; p < found.count; p++)
        if (pieces[p].voxels > largest.voxels)
            largest = pieces[p];
    for (size_t v = 0; v < voxels; v++)
        mask->u8[v] = labels->i32[v] == largest.label;
    return true;
}
