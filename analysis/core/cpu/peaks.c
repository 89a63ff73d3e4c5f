#include <string.h>

#include "analysis/core/cpu/cpu.h"

typedef struct {
    const Volume *response;
    float least;
    Found *peaks;
} PeakSearch;

VECTORISED static void search_slice(const void *context, int z, void *scratch)
{
    const PeakSearch job = *(const PeakSearch *)context;
    const Int3 size = volume_size(job.response);
    uint8_t *restrict likely = scratch;
    for (int y = 1; z > 0 && z < size.z - 1 && y < size.y - 1 && size.x > 2; y++) {
        // Few voxels top their neighbours within the slice, and only those get the full test.
        const float *restrict row = job.response->f32 + voxel_offset(size, 0, y, z);
        for (int x = 1; x < size.x - 1; x++)
            likely[x] = row[x] >= greater(greater(job.least, greater(row[x - 1], row[x + 1])),
                                          greater(row[x - size.x], row[x + size.x]));
        for (const uint8_t *at = likely; (at = memchr(at + 1, 1, likely + size.x - 2 - at));) {
            Peak peak;
            Peak *place = peak_at(job.response->f32, size, (int)(at - likely), y, z, &peak)
                              ? found_append(job.peaks, sizeof peak)
                              : NULL;
            if (place)
                *place = peak;
        }
    }
}

bool cpu_find_peaks(UNUSED const Backend *backend, const Volume *response, float least, Found *peaks, Error *error)
{
    return cpu_for_each(response->grid.size[2], search_slice, &(PeakSearch){response, least, peaks},
                        response->grid.size[0], error);
}
