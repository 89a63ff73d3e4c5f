#include "analysis/phantom/phantom.h"

#include <omp.h>

#include "tests/support/check.h"

static const double SCALE = 0.5;

static Volume *create(const PhantomOptions *options)
{
    Error error = {0};
    Volume *scan = NULL;
    assert_ok(scan = phantom_create(options, &error), error);
    return scan;
}

static double hu_at(const Volume *scan, double x, double y, double z)
{
    return volume_sample(scan, vec3_scale(vec3(x, y, z), SCALE), NAN);
}

TEST(a_nodule_has_its_place_and_its_volume)
{
    PhantomOptions options = phantom_options(SCALE);
    options.nodule_count = 2; // Those that are clear of the pleura.
    AUTO(Volume) solid = create(&options);
    for (size_t n = 0; n < options.nodule_count; n++) {
        PhantomOptions fainter = options;
        fainter.nodules[n].hu -= 500;
        AUTO(Volume) faint = create(&fainter);
        double voxels = 0;
        Vec3 moment = vec3(0, 0, 0);
        const int *size = solid->grid.size;
        for (int i = 0; i < (int)grid_voxels(&solid->grid); i++) {
            const int column = i % size[0], row = i / size[0] % size[1], slice = i / size[0] / size[1];
            const double share = (solid->i16[i] - faint->i16[i]) / 500.0;
            voxels += share;
            moment = vec3_along(moment, grid_position(&solid->grid, vec3(column, row, slice)), share);
        }
        assert_near(vec3_distance(vec3_scale(moment, 1 / voxels), options.nodules[n].centre_mm), 0, 0.1);
        assert_near(cbrt(6 / M_PI * voxels * grid_voxel_mm3(&solid->grid)), options.nodules[n].diameter_mm, 0.5);
    }
}

TEST(without_nodules_their_places_are_lung)
{
    const PhantomOptions usual = phantom_options(SCALE);
    PhantomOptions clear = usual;
    clear.nodule_count = 0;
    AUTO(Volume) with = create(&usual);
    AUTO(Volume) without = create(&clear);
    for (size_t n = 0; n < usual.nodule_count; n++) {
        assert_near(volume_sample(with, usual.nodules[n].centre_mm, NAN), PHANTOM_SOLID_HU, 50);
        assert_true(volume_sample(without, usual.nodules[n].centre_mm, NAN) < -500);
    }
}

TEST(the_chest_is_asymmetric_on_every_axis)
{
    const PhantomOptions options = phantom_options(SCALE);
    AUTO(Volume) scan = create(&options);
    assert_near(hu_at(scan, 62, -36, -50), 50, 60); // The heart, and its mirror images.
    assert_true(hu_at(scan, -62, -36, -50) < -500);
    assert_true(hu_at(scan, 62, 36, -50) < -500);
    assert_true(hu_at(scan, 62, -36, 50) < -500);
}

TEST(the_trachea_reaches_the_top_and_the_lungs_reach_neither_end)
{
    const PhantomOptions options = phantom_options(SCALE);
    AUTO(Volume) scan = create(&options);
    assert_true(hu_at(scan, 0, -9, 142) < -900);
    for (int x = 25; x <= 135; x += 5)
        for (int y = -50; y <= 50; y += 5)
            for (int corner = 0; corner < 4; corner++)
                assert_true(hu_at(scan, corner & 1 ? x : -x, y, corner & 2 ? 142 : -142) > -300);
}

TEST(the_seed_decides_the_voxels_and_the_threads_do_not)
{
    PhantomOptions options = phantom_options(0.3);
    omp_set_num_threads(3);
    AUTO(Volume) first = create(&options);
    omp_set_num_threads(1);
    AUTO(Volume) again = create(&options);
    assert_memory_equal(first->voxels, again->voxels, volume_bytes(first));
    options.seed++;
    AUTO(Volume) other = create(&options);
    assert_memory_not_equal(first->voxels, other->voxels, volume_bytes(first));
}

TEST(noise_has_the_stated_deviation)
{
    PhantomOptions options = phantom_options(0.3);
    AUTO(Volume) noisy = create(&options);
    const double expected_hu = options.noise_hu;
    options.noise_hu = 0;
    AUTO(Volume) clean = create(&options);
    double squares = 0, count = 0;
    for (size_t i = 0; i < grid_voxels(&clean->grid); i++)
        if (clean->i16[i] > -900) {
            squares += pow(noisy->i16[i] - clean->i16[i], 2);
            count++;
        }
    assert_near(sqrt(squares / count), expected_hu, 0.5);
}

TEST(the_smallest_and_the_largest_chest_can_be_made)
{
    const double scales[] = {0.3, 1.25};
    for (size_t i = 0; i < COUNT_OF(scales); i++) {
        PhantomOptions options = phantom_options(scales[i]);
        options.matrix = 48, options.pixel_mm = 10, options.slice_mm = 20;
        AUTO(Volume) scan = create(&options);
        assert_int_equal(scan->grid.size[2], i == 0 ? 5 : 18);
    }
}

TEST(an_option_out_of_range_is_named)
{
    PhantomOptions options = phantom_options(SCALE);
    options.slice_mm = NAN;
    Error error = {0};
    assert_null(phantom_create(&options, &error));
    assert_int_equal(error.kind, ERROR_USAGE);
    assert_contains(error.message, "slice spacing");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_nodule_has_its_place_and_its_volume),
        cmocka_unit_test(without_nodules_their_places_are_lung),
        cmocka_unit_test(the_chest_is_asymmetric_on_every_axis),
        cmocka_unit_test(the_trachea_reaches_the_top_and_the_lungs_reach_neither_end),
        cmocka_unit_test(the_seed_decides_the_voxels_and_the_threads_do_not),
        cmocka_unit_test(noise_has_the_stated_deviation),
        cmocka_unit_test(the_smallest_and_the_largest_chest_can_be_made),
        cmocka_unit_test(an_option_out_of_range_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
