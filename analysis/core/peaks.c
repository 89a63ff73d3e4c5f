#include "analysis/core/peaks.h"

enum { USUAL_VOXELS_PER_PEAK = 512 };

static int compare_places(const void *left, const void *right)
{
    const Int3 a = ((const Peak *)left)->voxel, b = ((const Peak *)right)->voxel;
    return a.z != b.z ? a.z - b.z : a.y != b.y ? a.y - b.y : a.x - b.x;
}

Peak *volume_find_peaks(const Backend *backend, const Volume *response, float least, int *count, Error *error)
{
    Found found = {.count = (int)(grid_voxels(&response->grid) / USUAL_VOXELS_PER_PEAK) + 1};
    AUTO_FREE Peak *peaks = NULL;
    while (!peaks || found.count > found.capacity) {
        free(peaks);
        peaks = allocate(found.count, sizeof *peaks, error);
        found = (Found){.items = peaks, .capacity = found.count};
        if (!peaks || !backend->volume->find_peaks(backend, response, least, &found, error))
            return NULL;
    }
    qsort(peaks, found.count, sizeof *peaks, compare_places);
    *count = found.count;
    return STEAL(peaks);
}
