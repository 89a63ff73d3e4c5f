#include "analysis/despeckle/despeckle.h"

#include <omp.h>

#include "tests/support/backends.h"
#include "tests/support/check.h"
#include "tests/support/speckle.h"

static const Int3 SIZE = {150, 120, 1};

static Despeckler *surveyed(const Volume *frames, double strength)
{
    Error error = {0};
    AUTO(Volume) regions = test_noise(frames->grid.size[0], frames->grid.size[1], 1, VOXEL_U8, 1, 1, 1);
    Despeckler *despeckler = despeckler_create(frames, NULL, regions->u8, strength, &error);
    assert_ok(despeckler, error);
    return despeckler;
}

static void run(const Despeckler *despeckler, Volume *frames)
{
    Error error = {0};
    AUTO(Backend) cpu = test_cpu();
    assert_ok(despeckler_run(despeckler, cpu, frames, NULL, &error), error);
}

static double error_decibels(const Volume *frame)
{
    double sum = 0;
    for (int i = 0; i < SIZE.x * SIZE.y; i++)
        sum += pow(frame->u8[i] - test_scene(SIZE, i % SIZE.x, i / SIZE.x, 0), 2);
    return 10 * log10(sum);
}

static double gain_decibels(int grain, double strength)
{
    AUTO(Volume) frame = test_speckle(SIZE, 2, grain);
    AUTO(Despeckler) despeckler = surveyed(frame, strength);
    const double before = error_decibels(frame);
    run(despeckler, frame);
    return before - error_decibels(frame);
}

TEST(the_flow_follows_the_equations)
{
    AUTO(Backend) cpu = test_cpu();
    assert_flow_follows_the_equations(cpu, int3_of(16, 1, 1), (Flow){120, 0.2F, 4});
    assert_flow_follows_the_equations(cpu, int3_of(96, 41, 2), (Flow){120, 0.2F, 4});
}

TEST(the_flow_follows_the_equations_where_they_are_stiff)
{
    AUTO(Backend) cpu = test_cpu();
    assert_flow_follows_the_equations(cpu, int3_of(48, 30, 1), (Flow){31, 1, 0.01F});
}

TEST(the_noise_is_found_whatever_its_grain)
{
    for (int grain = 1; grain <= 4; grain++)
        for (int deviation = 1; deviation <= 2; deviation++) {
            AUTO(Volume) frame = test_speckle(int3_of(300, 200, 1), deviation, grain);
            AUTO(Despeckler) despeckler = surveyed(frame, 1);
            assert_near(despeckler->noise.level / deviation, 1, 0.1);
            assert_in_range(despeckler->noise.grain[0], grain - grain / 4, grain);
        }
}

TEST(white_and_coarse_speckle_are_removed)
{
    assert_true(gain_decibels(1, 1) > 13);
    assert_true(gain_decibels(3, 1) > 5);
}

TEST(more_strength_removes_more)
{
    assert_true(gain_decibels(3, DESPECKLE_STRENGTH_LEAST) + 1 < gain_decibels(3, 1));
    assert_true(gain_decibels(3, 1) + 0.5 < gain_decibels(3, 1.5));
}

TEST(black_flat_and_saturated_frames_stay_as_they_are_alone_and_in_a_cine)
{
    AUTO(Volume) speckled = test_speckle(SIZE, 2, 2);
    AUTO(Despeckler) of_cine = surveyed(speckled, DESPECKLE_STRENGTH_MOST);
    for (int level = 0; level <= UINT8_MAX; level += 85) {
        AUTO(Volume) frame = test_noise(SIZE.x, SIZE.y, 1, VOXEL_U8, level, level, 1);
        AUTO(Despeckler) alone = surveyed(frame, 1);
        assert_true(alone->noise.level == 0);
        run(alone, frame);
        run(of_cine, frame);
        for (size_t i = 0; i < volume_bytes(frame); i++)
            assert_int_equal(frame->u8[i], level);
    }
}

TEST(frames_of_any_small_size_are_taken)
{
    for (int columns = 1; columns < 40; columns += 3)
        for (int rows = 1; rows < 40; rows += 9) {
            AUTO(Volume) frames = test_speckle(int3_of(columns, rows, 2), 2, 1);
            AUTO(Despeckler) despeckler = surveyed(frames, 1);
            run(despeckler, frames);
            assert_true(despeckler->noise.level > 0 || columns < 20 || rows < 20);
        }
}

TEST(a_frame_comes_out_the_same_in_any_batch)
{
    AUTO(Volume) together = test_speckle(int3_of(70, 50, 3), 2, 2);
    AUTO(Volume) apart = test_speckle(int3_of(70, 50, 3), 2, 2);
    AUTO(Despeckler) despeckler = surveyed(together, 1);
    run(despeckler, together);
    for (int z = 0; z < 3; z++) {
        Volume frame = volume_slices(apart, z, 1);
        run(despeckler, &frame);
    }
    assert_memory_equal(together->u8, apart->u8, volume_bytes(apart));
}

TEST(a_frame_comes_out_the_same_when_threads_share_it)
{
    AUTO(Volume) alone = test_speckle(SIZE, 2, 2);
    AUTO(Volume) shared = test_speckle(SIZE, 2, 2);
    AUTO(Despeckler) despeckler = surveyed(alone, 1);
    const int usual = omp_get_max_threads();
    omp_set_num_threads(1);
    run(despeckler, alone);
    omp_set_num_threads(7);
    run(despeckler, shared);
    omp_set_num_threads(usual);
    assert_memory_equal(alone->u8, shared->u8, volume_bytes(shared));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_flow_follows_the_equations),
        cmocka_unit_test(the_flow_follows_the_equations_where_they_are_stiff),
        cmocka_unit_test(the_noise_is_found_whatever_its_grain),
        cmocka_unit_test(white_and_coarse_speckle_are_removed),
        cmocka_unit_test(more_strength_removes_more),
        cmocka_unit_test(black_flat_and_saturated_frames_stay_as_they_are_alone_and_in_a_cine),
        cmocka_unit_test(frames_of_any_small_size_are_taken),
        cmocka_unit_test(a_frame_comes_out_the_same_in_any_batch),
        cmocka_unit_test(a_frame_comes_out_the_same_when_threads_share_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
