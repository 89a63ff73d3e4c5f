#include "tests/support/chests.h"

#include "analysis/lung/classify.h"
#include "tests/support/backends.h"
#include "tests/support/check.h"

PhantomOptions test_chest_options(void)
{
    return phantom_options(0.5);
}

Volume *test_chest(void)
{
    Error error = {0};
    const PhantomOptions options = test_chest_options();
    Volume *chest = phantom_create(&options, &error);
    assert_ok(chest, error);
    return chest;
}

static bool classify(UNUSED void *context, const Backend *backend, const Tile *tile, Candidate *candidates,
                     size_t count, Error *error)
{
    LungModel model = {0};
    uint32_t seed = 1;
    for (int i = 0; i < CANDIDATE_KINDS * VOXEL_FEATURES; i++)
        model.classifiers[i % CANDIDATE_KINDS].weights[i / CANDIDATE_KINDS] = (float)(test_random(&seed) - 0.5);
    return candidates_classify(backend, &model, tile, candidates, count, error);
}

Search *test_search(const Backend *backend, const Volume *scan)
{
    Error error = {0};
    Search *search = lungs_search(backend, scan, false, &(TileVisitor){classify, NULL}, NULL, &error);
    assert_ok(search, error);
    return search;
}

static bool alike(const Candidate *a, const Candidate *b)
{
    return a->kind == b->kind && vec3_distance(a->centre_mm, b->centre_mm) < 0.05
           && fabsf(a->strength / b->strength - 1) < 0.01 && fabsf(a->voxel_score - b->voxel_score) < 0.01;
}

double test_shared_candidates(const Search *one, const Search *other)
{
    const Candidates *a = one->candidates, *b = other->candidates;
    double shared = 0;
    for (size_t i = 0; i < a->count; i++) {
        size_t j = 0;
        while (j < b->count && !alike(&a->items[i], &b->items[j]))
            j++;
        shared += j < b->count;
    }
    return shared / (double)(a->count > b->count ? a->count : b->count);
}
