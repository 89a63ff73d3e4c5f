// Connected components by union-find over runs of voxels. Slices find their runs and write their labels in parallel;
// joining the runs, of which there are few, is serial.
#include <string.h>

#include "analysis/core/cpu/cpu.h"

typedef struct {
    int begin, end; // Along x.
    int parent;     // An earlier run, or itself.
    Component total;
} Run;

typedef struct {
    const Volume *mask;
    uint8_t bit, flag;
    int *row_start; // For each row and one more: the index of its first run.
    Run *runs;
    Volume *labels;
} Labelling;

VECTORISED static void count_runs(const void *context, int z, UNUSED void *scratch)
{
    const Labelling *job = context;
    const Int3 size = volume_size(job->mask);
    for (int y = 0; y < size.y; y++) {
        const uint8_t *bits = job->mask->u8 + voxel_offset(size, 0, y, z);
        int count = (bits[0] & job->bit) != 0;
        for (int x = 1; x < size.x; x++)
            count += (bits[x] & ~bits[x - 1] & job->bit) != 0;
        job->row_start[z * size.y + y + 1] = count;
    }
}

static void list_runs(const void *context, int z, UNUSED void *scratch)
{
    const Labelling *job = context;
    const Int3 size = volume_size(job->mask);
    for (int row = z * size.y; row < (z + 1) * size.y; row++) {
        const uint8_t *bits = job->mask->u8 + (size_t)row * size.x;
        for (int x = 0, index = job->row_start[row]; index < job->row_start[row + 1]; index++) {
            while (!(bits[x] & job->bit))
                x++;
            Run run = {.begin = x, .parent = index, .total.label = row * size.x + x};
            for (; x < size.x && (bits[x] & job->bit); x++)
                run.total.flagged_voxels += (bits[x] & job->flag) != 0;
            run.end = x;
            run.total.voxels = run.end - run.begin;
            job->runs[index] = run;
        }
    }
}

static int root_of(Run *runs, int index)
{
    while (runs[index].parent != index)
        index = runs[index].parent = runs[runs[index].parent].parent;
    return index;
}

static void join_rows(const Labelling *job, int row, int other_row)
{
    Run *runs = job->runs;
    for (int a = job->row_start[row], b = job->row_start[other_row];
         a < job->row_start[row + 1] && b < job->row_start[other_row + 1];) {
        if (runs[a].begin < runs[b].end && runs[b].begin < runs[a].end) {
            const int one = root_of(runs, a), other = root_of(runs, b);
            runs[one > other ? one : other].parent = one < other ? one : other;
        }
        if (runs[a].end < runs[b].end)
            a++;
        else
            b++;
    }
}

static void write_labels(const void *context, int z, UNUSED void *scratch)
{
    const Labelling *job = context;
    const Int3 size = volume_size(job->mask);
    for (int row = z * size.y; row < (z + 1) * size.y; row++) {
        int32_t *labels = job->labels->i32 + (size_t)row * size.x;
        memset(labels, -1, sizeof *labels * size.x);
        for (const Run *run = job->runs + job->row_start[row]; run < job->runs + job->row_start[row + 1]; run++)
            for (int x = run->begin; x < run->end; x++)
                labels[x] = job->runs[run->parent].total.label;
    }
}

// Leaves each run pointing at its root, which holds the component's totals.
static void add_up(Run *runs, int count, int least_voxels, Found *components)
{
    for (int index = 0; index < count; index++) {
        const int root = runs[index].parent = runs[runs[index].parent].parent;
        if (root != index) {
            runs[root].total.voxels += runs[index].total.voxels;
            runs[root].total.flagged_voxels += runs[index].total.flagged_voxels;
        }
    }
    for (int index = 0; index < count; index++)
        if (runs[index].parent == index && runs[index].total.voxels >= least_voxels) {
            Component *place = found_append(components, sizeof *place);
            if (place)
                *place = runs[index].total;
        }
}

bool cpu_label(UNUSED const Backend *backend, const Volume *mask, uint8_t bit, uint8_t flag, int least_voxels,
               Volume *labels, Found *components, Error *error)
{
    const Int3 size = volume_size(mask);
    const int rows = size.y * size.z;
    AUTO_FREE int *row_start = allocate((size_t)rows + 1, sizeof *row_start, error);
    Labelling job = {mask, bit, flag, row_start, NULL, labels};
    if (!row_start || !cpu_for_each(size.z, count_runs, &job, 0, error))
        return false;
    for (int row = 0; row < rows; row++)
        row_start[row + 1] += row_start[row];

    AUTO_FREE Run *runs = job.runs = allocate(row_start[rows], sizeof *runs, error);
    if (!runs || !cpu_for_each(size.z, list_runs, &job, 0, error))
        return false;
    for (int row = 0; row < rows; row++) {
        if (row % size.y > 0)
            join_rows(&job, row, row - 1);
        if (row >= size.y)
            join_rows(&job, row, row - size.y);
    }
    add_up(runs, row_start[rows], least_voxels, components);
    return cpu_for_each(size.z, write_labels, &job, 0, error);
}

typedef struct {
    const Volume *labels;
    const int32_t *wanted;
    int count;
    uint8_t bit;
    Volume *mask;
} Selection;

VECTORISED static void select_in_slice(const void *context, int z, UNUSED void *scratch)
{
    const Selection job = *(const Selection *)context;
    const size_t area = (size_t)job.mask->grid.size[0] * job.mask->grid.size[1];
    const int32_t *restrict labels = job.labels->i32 + area * z;
    uint8_t *restrict bits = job.mask->u8 + area * z;
    for (size_t i = 0; i < area; i++)
        bits[i] &= ~job.bit;
    for (int w = 0; w < job.count; w++) {
        const int32_t wanted = job.wanted[w];
        for (size_t i = 0; i < area; i++)
            bits[i] |= labels[i] == wanted ? job.bit : 0;
    }
}

bool cpu_select_labels(UNUSED const Backend *backend, const Volume *labels, const int32_t *wanted, int count,
                       uint8_t bit, Volume *mask, Error *error)
{
    return cpu_for_each(mask->grid.size[2], select_in_slice, &(Selection){labels, wanted, count, bit, mask}, 0, error);
}
