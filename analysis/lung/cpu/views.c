#include "analysis/core/cpu/tower.h"
#include "analysis/lung/cpu/cpu.h"

typedef struct {
    const Volume *scan;
    const View *views;
    int side;
} Cutting;

VECTORISED static void cut_view(const void *context, int index, float *restrict cube)
{
    const Cutting *job = context;
    const Int3 size = volume_size(job->scan);
    const View view = job->views[index];
    const int side = job->side, left = view.site.x - side / 2;
    const bool straight = !(view.mirrors & 1) && left >= 0 && left + side <= size.x;
    for (int z = 0; z < side; z++)
        for (int y = 0; y < side; y++, cube += side) {
            const float *restrict row = job->scan->f32 + view_offset(size, view, side, 0, y, z);
            for (int x = 0; straight && x < side; x++)
                cube[x] = patch_value(row[x]);
            for (int x = 0; !straight && x < side; x++)
                cube[x] = patch_value(job->scan->f32[view_offset(size, view, side, x, y, z)]);
        }
}

bool cpu_describe_views(UNUSED const Backend *backend, const Volume *scan, const View *views, int count,
                        const Tower *tower, float *features, Error *error)
{
    return cpu_tower_run(tower, cut_view, &(Cutting){scan, views, tower_side(tower, 0)}, count, features, error);
}
