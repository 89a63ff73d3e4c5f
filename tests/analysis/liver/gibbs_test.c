#include <omp.h>

#include "tests/support/backends.h"
#include "tests/support/check.h"
#include "tests/support/fields.h"

TEST(sampled_marginals_match_exact_ones)
{
    AUTO(Backend) cpu = test_cpu();
    assert_marginals_are_exact(cpu);
}

TEST(passing_over_hopeless_particles_changes_no_draw)
{
    AUTO(Backend) cpu = test_cpu();
    assert_draws_are_the_best_of_all_particles(cpu);
}

TEST(the_ceiling_lies_above_the_noise_of_every_rank)
{
    AUTO(GibbsField) field = test_field(2, 1, 1, 1);
    for (int rank = 0; rank < NOISE_RANKS; rank++)
        assert_true(noise_ceiling(rank) >= field->noise[rank] && field->noise[0] >= field->noise[rank]);
}

TEST(a_point_alone_follows_its_prior_over_the_whole_lattice)
{
    enum { SWEEPS = 4000 };
    AUTO(Backend) cpu = test_cpu();
    AUTO(GibbsField) field = test_field(1, 0, 1, 2);
    AUTO(Volume) scores = test_scores(1, 0, 1);
    AUTO_FREE int32_t *trace = test_sweeps(cpu, field, scores, (GibbsRun){1, 1, .sweeps = SWEEPS});
    for (int axis = 0; axis < 3; axis++) {
        double sum = 0, squares = 0;
        for (int sweep = 1; sweep <= SWEEPS; sweep++) {
            const double deviations =
                particle_displacement(field->points, trace[sweep], axis) * sqrt((double)field->points->precision[axis]);
            sum += deviations;
            squares += deviations * deviations;
        }
        assert_near(sum / SWEEPS, 0, 0.06);
        assert_near(squares / SWEEPS, 1, 0.08);
    }
}

TEST(a_seed_gives_its_own_trace_every_time)
{
    enum { COUNT = 12, CHAINS = 3, SWEEPS = 5, BYTES = (SWEEPS + 1) * CHAINS * COUNT * sizeof(int32_t) };
    AUTO(Backend) cpu = test_cpu();
    AUTO(GibbsField) field = test_field(COUNT, 2, 0.3, 1);
    AUTO(Volume) scores = test_scores(COUNT, -8, 1);
    AUTO_FREE int32_t *one = test_sweeps(cpu, field, scores, (GibbsRun){7, CHAINS, .sweeps = SWEEPS});
    AUTO_FREE int32_t *again = test_sweeps(cpu, field, scores, (GibbsRun){7, CHAINS, .sweeps = SWEEPS});
    AUTO_FREE int32_t *other = test_sweeps(cpu, field, scores, (GibbsRun){8, CHAINS, .sweeps = SWEEPS});
    assert_memory_equal(one, again, BYTES);
    assert_memory_not_equal(one, other, BYTES);
}

TEST(the_trace_is_the_same_on_any_number_of_threads)
{
    enum { COUNT = 40, CHAINS = 4, SWEEPS = 5, BYTES = (SWEEPS + 1) * CHAINS * COUNT * sizeof(int32_t) };
    AUTO(Backend) cpu = test_cpu();
    AUTO(GibbsField) field = test_field(COUNT, 3, 0.1, 1);
    AUTO(Volume) scores = test_scores(COUNT, -8, 1);
    const int usual = omp_get_max_threads();
    omp_set_num_threads(1);
    AUTO_FREE int32_t *alone = test_sweeps(cpu, field, scores, (GibbsRun){7, CHAINS, .sweeps = SWEEPS});
    for (int threads = 2; threads <= 6; threads++) {
        omp_set_num_threads(threads);
        AUTO_FREE int32_t *shared = test_sweeps(cpu, field, scores, (GibbsRun){7, CHAINS, .sweeps = SWEEPS});
        assert_memory_equal(alone, shared, BYTES);
    }
    omp_set_num_threads(usual);
}

TEST(neighbours_never_share_a_colour)
{
    AUTO(GibbsField) field = test_field(101, 9, 1, 1);
    for (int i = 0; i < field->count; i++) {
        const GibbsPoint *point = &field->points[i];
        assert_in_range(point->degree, 1, GIBBS_DEGREE_MOST);
        for (int n = 0; n < point->degree; n++)
            assert_int_not_equal(point->colour, field->points[point->neighbours[n]].colour);
        assert_true(i == 0 || field->points[field->order[i - 1]].colour <= field->points[field->order[i]].colour);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sampled_marginals_match_exact_ones),
        cmocka_unit_test(passing_over_hopeless_particles_changes_no_draw),
        cmocka_unit_test(the_ceiling_lies_above_the_noise_of_every_rank),
        cmocka_unit_test(a_point_alone_follows_its_prior_over_the_whole_lattice),
        cmocka_unit_test(a_seed_gives_its_own_trace_every_time),
        cmocka_unit_test(the_trace_is_the_same_on_any_number_of_threads),
        cmocka_unit_test(neighbours_never_share_a_colour),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
