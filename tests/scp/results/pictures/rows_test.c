#include "scp/results/pictures/rows.h"

#include "analysis/phantom/random.h"
#include "tests/support/check.h"

enum { SAMPLES = 40 };

TEST(rows_in_any_direction_agree_with_single_samples)
{
    Error error;
    const Grid grid = grid_upright((int[]){9, 7, 5}, vec3(-4, 3, -5), vec3(1, -1, 2.5));
    AUTO(Volume) scan = volume_create(NULL, &grid, VOXEL_I16, &error);
    assert_ok(scan, error);
    uint32_t draw = 1;
    for (int i = 0; i < 9 * 7 * 5; i++)
        scan->i16[i] = (int16_t)(2000 * random_share(draw++) - 1000);

    const Vec3 steps_mm[] = {vec3(0.4, 0, 0), vec3(0, 0.4, 0), vec3(0, 0, -0.4), vec3(0.4, 0.05, 0)};
    for (int trial = 0; trial < 400; trial++) {
        const Vec3 step_mm = steps_mm[trial % COUNT_OF(steps_mm)];
        Vec3 first_mm = vec3_scale(step_mm, -SAMPLES / 2.0);
        for (int axis = 0; axis < 3; axis++)
            first_mm.at[axis] += 14 * random_share(draw++) - 7;
        AUTO(Rows) rows = rows_create(scan, step_mm, SAMPLES);
        float sums[SAMPLES] = {0};
        rows_add(rows, first_mm, sums);
        rows_add(rows, first_mm, sums);
        for (int i = 0; i < SAMPLES; i++)
            assert_near(sums[i] / 2, volume_sample(scan, vec3_along(first_mm, step_mm, i), OUTSIDE_HU), 0.05);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(rows_in_any_direction_agree_with_single_samples)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
