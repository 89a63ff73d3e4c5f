#include "analysis/core/linear.h"
#include "analysis/lung/kernels.h"
#include "analysis/lung/region.h"
#include "tests/support/backends.h"
#include "tests/support/check.h"
#include "tests/support/chests.h"

static const Candidate *strongest_within(const Search *search, CandidateKind kind, const PhantomNodule *nodule)
{
    const Candidate *best = NULL;
    for (const Candidate *c = search->candidates->items; c < search->candidates->items + search->candidates->count; c++)
        if (c->kind == kind && vec3_distance(c->centre_mm, nodule->centre_mm) < nodule->diameter_mm / 2
            && (!best || c->strength > best->strength))
            best = c;
    return best;
}

// Shared, since a search is slow under the sanitizers.
static Backend *plain;
static Volume *whole_chest;
static Search *whole;

static int search_once(UNUSED void **state)
{
    plain = test_cpu();
    whole_chest = test_chest();
    whole = test_search(plain, whole_chest);
    return 0;
}

static int forget_search(UNUSED void **state)
{
    search_destroy(whole);
    volume_destroy(whole_chest);
    backend_close(plain);
    return 0;
}

TEST(a_free_nodule_gives_a_dot_of_its_size_and_a_pleural_one_gets_votes)
{
    const PhantomOptions options = test_chest_options();
    for (int i = 0; i < 2; i++) {
        const Candidate *dot = strongest_within(whole, CANDIDATE_DOT, &options.nodules[i]);
        assert_true(dot && vec3_distance(dot->centre_mm, options.nodules[i].centre_mm) < 1
                    && fabs(dot->guess_mm / options.nodules[i].diameter_mm - 1.1) < 0.3);
    }
    const Candidate *votes = strongest_within(whole, CANDIDATE_PLEURAL, &options.nodules[2]);
    assert_true(votes && vec3_distance(votes->centre_mm, options.nodules[2].centre_mm) < 2 && votes->strength > 4);
}

TEST(tiles_give_the_candidates_of_the_whole)
{
    AUTO(Backend) cramped = test_cramped(36 << 20);
    AUTO(Search) tiled = test_search(cramped, whole_chest);
    assert_int_equal(whole->tiles, 1);
    assert_in_range(tiled->tiles, 2, 30);
    assert_near(test_shared_candidates(whole, tiled), 1, 0.01);
}

TEST(too_little_memory_and_absurd_scans_are_refused_with_the_cause)
{
    AUTO(Backend) cramped = test_cramped(12 << 20);
    AUTO(Volume) chest = test_chest();
    Error error = {0};
    assert_null(lungs_search(cramped, chest, false, NULL, NULL, &error));
    assert_int_equal(error.kind, ERROR_DEVICE);
    assert_contains(error.message, "the search needs");

    chest->grid.step_mm[2].z = 500;
    assert_null(lungs_search(cramped, chest, false, NULL, NULL, &error));
    assert_contains(error.message, "the most is 2500 mm");
}

TEST(the_kernel_scores_the_features_that_training_sees)
{
    AUTO(Backend) cpu = test_cpu();
    AUTO(Volume) scan = test_noise(40, 20, 18, VOXEL_F32, -1000, 100, 5);
    AUTO(Volume) weights = test_noise(VOXEL_FEATURES, 1, 1, VOXEL_F32, -1, 1, 6);
    VoxelClassifier classifier = {.bias = 0.5F};
    memcpy(classifier.weights, weights->f32, sizeof classifier.weights);
    const Int3 sites[] = {{20, 10, 9}, {0, 1, 17}, {39, 19, 2}};
    float scores[COUNT_OF(sites)];
    Error error = {0};
    assert_ok(cpu->lung->score_regions(cpu, scan, sites, COUNT_OF(sites), &classifier, scores, &error), error);
    for (size_t s = 0; s < COUNT_OF(sites); s++) {
        Region region;
        region_cut(scan, sites[s], &region);
        assert_in_range(region.count, 80, 300); // About a third of the ball's 515.
        double sum = 0;
        for (int i = 0; i < region.count; i++) {
            float features[VOXEL_FEATURES];
            region_features(&region, i, features);
            sum += linear_score(classifier.weights, classifier.bias, features, VOXEL_FEATURES);
        }
        assert_near(scores[s], sum / region.count, 1e-3);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_free_nodule_gives_a_dot_of_its_size_and_a_pleural_one_gets_votes),
        cmocka_unit_test(tiles_give_the_candidates_of_the_whole),
        cmocka_unit_test(too_little_memory_and_absurd_scans_are_refused_with_the_cause),
        cmocka_unit_test(the_kernel_scores_the_features_that_training_sees),
    };
    return cmocka_run_group_tests(tests, search_once, forget_search);
}
