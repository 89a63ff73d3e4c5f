#include "analysis/lung/train/examples.h"

#include "analysis/lung/region.h"

enum { VOXELS_PER_EXAMPLE = 6 };

// The paper classifies only the dots above a cut, and faint normal ones would drown out those that look like nodules.
static const float NORMAL_DOT_LEAST_HU = 20;

// So many scans give several times the normal voxels that a classifier is trained on, at 2 MB a scan.
enum { SCANS_SAMPLED_FULLY = 100 };

typedef struct {
    Examples *examples;
    const Networks *networks;
    size_t normal_every; // One in so many normal candidates gives voxels.
} Collecting;

static bool gives_voxels(const Collecting *job, size_t index)
{
    const Example *example = &job->examples->items[index];
    const bool faint = example->candidate.kind == CANDIDATE_DOT && example->candidate.strength < NORMAL_DOT_LEAST_HU;
    return example->label == LABEL_NODULE
           || (example->label == LABEL_NORMAL && !faint && index % job->normal_every == 0);
}

static bool sample_voxels(const Volume *tile, const Example *example, Examples *examples, Error *error)
{
    if (!GROW(examples->voxels, examples->voxel_count + VOXELS_PER_EXAMPLE, error))
        return false;
    Region region;
    region_cut(tile, grid_nearest(&tile->grid, example->candidate.centre_mm), &region);
    for (size_t i = 0; i < VOXELS_PER_EXAMPLE; i++) {
        // The running count stands in for a random phase.
        const size_t index = (examples->voxel_count * 7919 + i * region.count / VOXELS_PER_EXAMPLE) % region.count;
        VoxelExample *voxel = &examples->voxels[examples->voxel_count++];
        *voxel = (VoxelExample){.kind = example->candidate.kind, .positive = example->label == LABEL_NODULE};
        region_features(&region, (int)index, voxel->features);
    }
    return true;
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
    region_mean_features(region, example->mean_features);
}

static bool collect_tile(void *context, const Backend *backend, const Tile *tile, Candidate *candidates, size_t count,
                         Error *error)
{
    const Collecting *job = context;
    Examples *examples = job->examples;
    if (job->networks && !networks_score(backend, job->networks, tile, candidates, count, error))
        return false;
    AUTO(Volume) host = volume_bring(NULL, tile->levels[0], error);
    if (!host || !GROW(examples->items, examples->count + count, error))
        return false;
    Example *items = examples->items + examples->count;
    for (size_t i = 0; i < count; i++) {
        items[i] =
            (Example){.candidate = candidates[i], .label = truth_label(&examples->truth, candidates[i].centre_mm)};
        if (gives_voxels(job, examples->count++) && !sample_voxels(host, &items[i], examples, error))
            return false;
    }
    return cpu_for_each((int)count, average_features, &(Averaging){host, items}, sizeof(Region), error);
}

Examples *examples_collect(const Backend *backend, const Networks *networks, const Volume *scan, const ScanTruth *truth,
                           int fold, int whole_scans, Error *error)
{
    AUTO(Examples) examples = allocate(1, sizeof *examples, error);
    if (!examples)
        return NULL;
    *examples = (Examples){.truth = *truth, .fold = fold};
    Collecting job = {examples, networks, 1 + (whole_scans - 1) / SCANS_SAMPLED_FULLY};
    AUTO(Search) search = lungs_search(backend, scan, truth->crop, &(TileVisitor){collect_tile, &job}, NULL, error);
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
