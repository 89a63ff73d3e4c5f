#include "scp/dicom/stack.h"

#include "tests/scp/dicom/instances.h"
#include "tests/support/check.h"

static Grid grid_of(const GPtrArray *instances, bool expect_resampled)
{
    AUTO(Stack) stack = stack_select(instances);
    Grid grid;
    bool resampled = false;
    Error error;
    assert_ok(stack_grid(stack, &grid, &resampled, &error), error);
    assert_int_equal(resampled, expect_resampled);
    return grid;
}

static void assert_refused(const GPtrArray *instances, const char *cause)
{
    AUTO(Stack) stack = stack_select(instances);
    Grid grid;
    bool resampled;
    Error error;
    assert_false(stack_grid(stack, &grid, &resampled, &error));
    assert_contains(error.message, cause);
}

TEST(the_order_of_files_never_matters)
{
    AUTO(GPtrArray) instances = make_slices(60, 100, -2);
    add_slices(instances, 30, -18, -2, 2);
    add_slices(instances, 40, 1, 2, 3);
    AUTO(Stack) expected = stack_select(instances);
    assert_int_equal(expected->slices->len, 89);
    AUTO(GRand) random = g_rand_new_with_seed(1);
    for (int swap = 0; swap < 200; swap++) {
        const int other = g_rand_int_range(random, 0, (int)instances->len);
        g_ptr_array_add(instances, g_ptr_array_steal_index_fast(instances, (guint)other));
        AUTO(Stack) stack = stack_select(instances);
        assert_int_equal(stack->slices->len, expected->slices->len);
        for (guint k = 0; k < stack->slices->len; k++)
            assert_ptr_equal(stack_slice(stack, k)->image, stack_slice(expected, k)->image);
    }
}

TEST(acquisitions_that_follow_each_other_are_joined)
{
    AUTO(GPtrArray) instances = instances_create();
    for (int acquisition = 0; acquisition < 10; acquisition++)
        add_slices(instances, 17, 20.0 * acquisition, 1.25, acquisition);
    AUTO(Stack) stack = stack_select(instances);
    assert_int_equal(stack->rival_images, 0);
    assert_int_equal(grid_of(instances, false).size[2], 161);
    assert_int_equal(stack_slice(stack, 16)->image->acquisition, 0);
}

TEST(the_longer_of_two_passes_stays_even_if_it_came_second)
{
    AUTO(GPtrArray) instances = make_slices(50, 41, 2);
    add_slices(instances, 100, 198, -2, 1);
    AUTO(Stack) stack = stack_select(instances);
    assert_int_equal(stack->rival_images, 50);
    assert_int_equal(grid_of(instances, false).size[2], 100);
}

TEST(a_tilted_gantry_shears_the_grid)
{
    AUTO(GPtrArray) instances = make_slices(20, 0, 2);
    for (guint k = 0; k < instances->len; k++) {
        image_at(instances, k)->grid.step_mm[1] = vec3(0, 0.7 * 0.96, 0.7 * 0.28);
        image_at(instances, k)->grid.step_mm[2] = vec3(0, -0.28, 0.96);
    }
    const Grid grid = grid_of(instances, false);
    const Vec3 corner_mm = grid_position(&image_at(instances, 13)->grid, vec3(511, 511, 0));
    assert_near(vec3_distance(grid_position(&grid, vec3(511, 511, 13)), corner_mm), 0, 1e-9);
}

TEST(positions_rounded_to_a_tenth_are_even)
{
    AUTO(GPtrArray) instances = make_slices(400, 0.04, 0.625);
    for (guint k = 0; k < instances->len; k++)
        image_at(instances, k)->grid.origin_mm.z = round(image_at(instances, k)->grid.origin_mm.z * 10) / 10;
    assert_near(grid_of(instances, false).step_mm[2].z, 0.625, 1e-3);
}

TEST(a_change_of_spacing_is_no_gap)
{
    AUTO(GPtrArray) instances = make_slices(100, 0, 1);
    add_slices(instances, 20, 102, 3, 1);
    AUTO(Stack) stack = stack_select(instances);
    assert_int_equal(stack->gaps->len, 0);
    assert_near(grid_of(instances, true).step_mm[2].z, 1, 1e-9);
}

TEST(missing_slices_do_not_hide_each_other)
{
    AUTO(GPtrArray) instances = make_slices(100, 0, 1);
    for (guint k = 54; k >= 50; k -= 2)
        g_ptr_array_remove_index(instances, k);
    AUTO(Stack) stack = stack_select(instances);
    assert_int_equal(stack->gaps->len, 3);
    assert_near(g_array_index(stack->gaps, StackGap, 0).from_mm, 49, 0);
    assert_near(g_array_index(stack->gaps, StackGap, 0).to_mm, 51, 0);
}

TEST(a_lone_image_far_away_is_left_out)
{
    AUTO(GPtrArray) instances = make_slices(100, -900, 1);
    add_slices(instances, 1, 0, 1, 1);
    assert_int_equal(grid_of(instances, false).size[2], 100);
}

TEST(a_few_slices_far_apart_make_no_large_volume)
{
    AUTO(GPtrArray) instances = make_slices(5, 0, 0.25);
    add_slices(instances, 5, 2900, 0.25, 1);
    assert_in_range(grid_of(instances, true).size[2], 10, 200);
}

TEST(a_slice_off_to_the_side_is_refused)
{
    AUTO(GPtrArray) instances = make_slices(100, 0, 1);
    image_at(instances, 40)->grid.origin_mm.x += 5;
    assert_refused(instances, "image 41 lies 5.0 mm to the side");
}

static GPtrArray *make_square_slices(int count, int matrix)
{
    GPtrArray *instances = make_slices(count, 0, 0.5);
    for (guint k = 0; k < instances->len; k++)
        image_at(instances, k)->grid.size[0] = image_at(instances, k)->grid.size[1] = matrix;
    return instances;
}

TEST(the_limits_lie_above_real_use)
{
    AUTO(GPtrArray) real = make_square_slices(3000, 1024);
    AUTO(GPtrArray) wide = make_square_slices(10, 4096);
    AUTO(GPtrArray) huge = make_square_slices(1000, 2048);
    AUTO(GPtrArray) endless = make_slices(1000, 0, 5);
    AUTO(GPtrArray) many = make_slices(CT_IMAGES_MOST + 1, 0, 0.1);
    assert_int_equal(grid_of(real, false).size[2], 3000);
    assert_refused(wide, "limit is 2048 x 2048");
    assert_refused(huge, "limit is 4000 million");
    assert_refused(endless, "4995 mm long");
    assert_refused(many, "limit is 20000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_order_of_files_never_matters),
        cmocka_unit_test(acquisitions_that_follow_each_other_are_joined),
        cmocka_unit_test(the_longer_of_two_passes_stays_even_if_it_came_second),
        cmocka_unit_test(a_tilted_gantry_shears_the_grid),
        cmocka_unit_test(positions_rounded_to_a_tenth_are_even),
        cmocka_unit_test(a_change_of_spacing_is_no_gap),
        cmocka_unit_test(missing_slices_do_not_hide_each_other),
        cmocka_unit_test(a_lone_image_far_away_is_left_out),
        cmocka_unit_test(a_few_slices_far_apart_make_no_large_volume),
        cmocka_unit_test(a_slice_off_to_the_side_is_refused),
        cmocka_unit_test(the_limits_lie_above_real_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
