#include "analysis/lung/measure/piece.h"

#include <string.h>

// Set voxels side by side in a row. Runs that touch are joined in a union-find forest.
typedef struct {
    int first, end;
    int parent;
    int voxels; // At a root, of the whole piece.
} Run;

static int root_of(Run *runs, int run)
{
    while (runs[run].parent != run)
        run = runs[run].parent = runs[runs[run].parent].parent;
    return run;
}

// Row r has the runs from row_start[r] to before row_start[r + 1].
static void join_rows(Run *runs, const int *row_start, int row, int other)
{
    for (int a = row_start[row]; a < row_start[row + 1]; a++)
        for (int b = row_start[other]; b < row_start[other + 1]; b++) {
            if (runs[a].first >= runs[b].end || runs[b].first >= runs[a].end)
                continue;
            const int from = root_of(runs, a), to = root_of(runs, b);
            if (from != to) {
                runs[from].parent = to;
                runs[to].voxels += runs[from].voxels;
            }
        }
}

// Returns the new number of runs.
static int add_runs(Run *runs, int count, const uint8_t *row, int width)
{
    for (int i = 0; i < width; i++) {
        const int first = i;
        while (i < width && row[i])
            i++;
        if (i > first) {
            runs[count] = (Run){first, i, count, i - first};
            count++;
        }
    }
    return count;
}

static size_t most_runs(const Volume *mask, int rows)
{
    const size_t voxels = grid_voxels(&mask->grid);
    size_t count = rows;
    for (size_t v = 1; v < voxels; v++)
        count += mask->u8[v] > mask->u8[v - 1];
    return count;
}

bool piece_keep_largest(Volume *mask, Error *error)
{
    const int width = mask->grid.size[0], height = mask->grid.size[1], rows = height * mask->grid.size[2];
    AUTO_FREE Run *runs = allocate(most_runs(mask, rows), sizeof *runs, error);
    AUTO_FREE int *row_start = allocate(rows + 1, sizeof *row_start, error);
    if (!runs || !row_start)
        return false;
    for (int row = 0; row < rows; row++) {
        row_start[row + 1] = add_runs(runs, row_start[row], mask->u8 + (size_t)row * width, width);
        if (row % height)
            join_rows(runs, row_start, row, row - 1);
        if (row >= height)
            join_rows(runs, row_start, row, row - height);
    }
    int largest = 0; // A root counts more voxels than any run below it.
    for (int run = 1; run < row_start[rows]; run++)
        if (runs[run].voxels > runs[largest].voxels)
            largest = run;
    for (int row = 0; row < rows; row++)
        for (int run = row_start[row]; run < row_start[row + 1]; run++)
            if (root_of(runs, run) != largest)
                memset(mask->u8 + (size_t)row * width + runs[run].first, 0, runs[run].end - runs[run].first);
    return true;
}
