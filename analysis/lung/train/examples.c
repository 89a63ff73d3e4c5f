#include "analysis/lung/train/examples.h"

#include "analysis/lung/region.h"

enum { VOXELS_PER_EXAMPLE = 6 };

// The paper classifies only the dots above a cut, and faint normal ones would drown out those that look like nodules.
static const float NORMAL_DOT_LEAST_HU = 20;

static void describe(const Region *region, Example *example, Examples *examples)
{
    const bool faint = example->candidate.kind == CANDIDATE_DOT && example->candidate.strength < NORMAL_DOT_LEAST_HU;
    const int wanted =
        example->label == LABEL_NODULE || (example->label == LABEL_NORMAL && !faint) ? VOXELS_PER_EXAMPLE : 0;
    for (int i = 0; i < wanted; i++) {
        // The running count stands in for a random phase.
        const int index = (int)((examples->voxel_count * 7919 + (size_t)i * region->count / wanted) % region->count);
        VoxelExample *voxel = &examples->voxels[examples->voxel_count++];
        *voxel = (VoxelExample){.kind = example->candidate.kind, .positive = example->label == LABEL_NODULE};
        region_features(region, index, voxel->features);
    }
}

typedef struct {
    const Volume *tile;
    Example *items;
} Averaging;

static void average_features(const void *context, int index, void *scratch)
{
    const Averaging *job = context;
    Example *example = &job->items[index];
    Region *region = scratch;
    region_cut(job->tile, grid_nearest(&job->tile->grid, example->candidate.centre_mm), region);
    for (int i = 0; i < region->count; i++) {
        float features[VOXEL_FEATURES];
        region_features(region, i, features);
        for (int f = 0; f < VOXEL_FEATURES; f++)
            example->mean_features[f] += features[f] / (float)region->count;
    }
}

typedef struct {
    Examples *examples;
    const Networks *networks;
} Collecting;

static bool collect_tile(void *context, const Backend *backend, const Tile *tile, Candidate *candidates, size_t count,
                         Error *error)
{
    const Collecting *job = context;
    Examples *examples = job->examples;
    if (job->networks && !networks_score(backend, job->networks, tile, candidates, count, error))
        return false;
    AUTO(Volume) host = volume_bring(NULL, tile->levels[0], error);
    AUTO_FREE Region *region = allocate(1, sizeof *region, error);
    if (!host || !region || !GROW(examples->items, examples->count + count, error))
        return false;
    Example *items = examples->items + examples->count;
    examples->count += count;
    for (size_t i = 0; i < count; i++) {
        items[i] =
            (Example){.candidate = candidates[i], .label = truth_label(&examples->truth, candidates[i].centre_mm)};
        if (!GROW(examples->voxels, examples->voxel_count + VOXELS_PER_EXAMPLE, error))
            return false;
        region_cut(host, grid_nearest(&host->grid, candidates[i].centre_mm), region);
        describe(region, &items[i], examples);
    }
    return cpu_for_each((int)count, average_features, &(Averaging){host, items}, sizeof(Region), error);
}

Examples *examples_collect(const Backend *backend, const Networks *networks, const Volume *scan, const ScanTruth *truth,
                           int fold, Error *error)
{
    AUTO(Examples) examples = allocate(1, sizeof *examples, error);
    if (!examples)
        return NULL;
    *examples = (Examples){.truth = *truth, .fold = fold};
    AUTO(Search) search = lungs_search(backend, scan, truth->crop,
                                       &(TileVisitor){collect_tile, &(Collecting){examples, networks}}, NULL, error);
    if (search && !search->lungs->found)
        error_set(error, ERROR_INPUT, "no lungs were found");
    return search && search->lungs->found ? STEAL(examples) : NULL;
}

void examples_destroy(Examples *examples)
{
    if (!examples)
        return;
    free(examples->items);
    free(examples->voxels);
    free(examples);
}
