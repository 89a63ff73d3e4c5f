#include "analysis/core/resample.h"

#include "tests/support/backends.h"
#include "tests/support/check.h"

static double ramp(Vec3 position_mm)
{
    return 3 * position_mm.x - 5 * position_mm.y + 7 * position_mm.z;
}

static Volume *resampled(const Backend *backend, const Volume *source, const Grid *grid)
{
    Error error = {0};
    Volume *target = volume_resample(backend, source, grid, &error);
    assert_ok(target, error);
    return target;
}

// A volume centred on the origin.
static void lay(Volume *volume, Vec3 x_mm, Vec3 y_mm, Vec3 z_mm)
{
    Grid *grid = &volume->grid;
    *grid = (Grid){{grid->size[0], grid->size[1], grid->size[2]}, vec3(0, 0, 0), {x_mm, y_mm, z_mm}};
    grid->origin_mm = grid_position(grid, vec3(-grid->size[0] / 2.0, -grid->size[1] / 2.0, -grid->size[2] / 2.0));
}

static const Vec3 POSES[][3] = {
    {{{0.7, 0, 0}}, {{0, 0.7, 0}}, {{0, 0, 2.5}}},        // Supine.
    {{{-0.4, 0, 0}}, {{0, -0.6, 0}}, {{0, 0, -1}}},       // Prone, feet first, fine pixels.
    {{{0, 0.7, 0}}, {{-0.7, 0, 0}}, {{0, 0, 1.25}}},      // On the side.
    {{{0.4, 0, 0}}, {{0, 0.376, -0.137}}, {{0, 0, 0.9}}}, // A tilted gantry.
};

TEST(a_ramp_stays_in_place_however_the_scan_lies)
{
    AUTO(Backend) cpu = test_cpu();
    const Grid grid = grid_upright((int[]){13, 12, 11}, vec3(-6.3, -5.5, -5), vec3(1, 1, 1));
    for (size_t pose = 0; pose < COUNT_OF(POSES); pose++) {
        AUTO(Volume) scan = test_noise(60, 60, 30, VOXEL_F32, 0, 0, 1);
        lay(scan, POSES[pose][0], POSES[pose][1], POSES[pose][2]);
        for (int i = 0; i < 60 * 60 * 30; i++)
            scan->f32[i] = (float)ramp(grid_position(&scan->grid, test_index(&scan->grid, i)));
        AUTO(Volume) target = resampled(cpu, scan, &grid);
        for (size_t i = 0; i < grid_voxels(&grid); i++)
            assert_near(target->f32[i], ramp(grid_position(&grid, test_index(&grid, i))), 0.01);
    }
}

TEST(shrinking_smooths_what_would_alias)
{
    AUTO(Backend) cpu = test_cpu();
    AUTO(Volume) stripes = test_noise(64, 4, 4, VOXEL_I16, 0, 0, 1);
    for (int i = 0; i < 64 * 4 * 4; i++)
        stripes->i16[i] = i % 2 ? 1000 : -1000;
    const Grid grid = grid_upright((int[]){8, 1, 1}, vec3(16, 1, 1), vec3(4, 1, 1));
    AUTO(Volume) target = resampled(cpu, stripes, &grid);
    for (int i = 0; i < 8; i++)
        assert_near(target->f32[i], 0, 10);
}

TEST(a_scan_on_the_target_grid_keeps_its_values)
{
    AUTO(Backend) cpu = test_cpu();
    AUTO(Volume) scan = test_noise(21, 17, 9, VOXEL_F32, -1000, 1000, 2);
    const Grid grid = grid_covering(&scan->grid, 1);
    AUTO(Volume) target = resampled(cpu, scan, &grid);
    assert_near(test_difference(target, scan), 0, 0);
}

TEST(a_scan_too_large_for_the_back_end_passes_through_in_slabs)
{
    AUTO(Backend) cpu = test_cpu();
    for (size_t pose = 0; pose < COUNT_OF(POSES); pose++) {
        AUTO(Volume) scan = test_noise(48, 48, 160, VOXEL_I16, -1000, 1000, 3);
        lay(scan, POSES[pose][0], POSES[pose][1], POSES[pose][2]);
        const Grid grid = grid_covering(&scan->grid, 2);
        AUTO(Backend) cramped = test_cramped(grid_voxels(&grid) * sizeof(float) + volume_bytes(scan) * 3 / 4);
        AUTO(Volume) whole = resampled(cpu, scan, &grid);
        AUTO(Volume) in_slabs = resampled(cramped, scan, &grid);
        assert_near(test_difference(whole, in_slabs), 0, 0.1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ramp_stays_in_place_however_the_scan_lies),
        cmocka_unit_test(shrinking_smooths_what_would_alias),
        cmocka_unit_test(a_scan_on_the_target_grid_keeps_its_values),
        cmocka_unit_test(a_scan_too_large_for_the_back_end_passes_through_in_slabs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
