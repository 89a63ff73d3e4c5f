#include "analysis/core/outline.h"

#include "tests/support/check.h"

static const Vec3 CENTRE_MM = {{100.1, -50.2, 700}}, UP = {{0, 0, 1}};

// A mask of 40 mm each way around CENTRE_MM, mirrored along x, with 0.4 mm pixels and 1 mm slices.
static Volume *mask_of(bool (*holds)(Vec3 offset_mm))
{
    Error error;
    const Grid grid = grid_upright((int[]){101, 101, 41}, vec3(120, -70, 680), vec3(-0.4, 0.4, 1));
    Volume *mask = volume_create(NULL, &grid, VOXEL_U8, &error);
    assert_ok(mask, error);
    uint8_t *voxel = mask->u8;
    for (int k = 0; k < grid.size[2]; k++)
        for (int j = 0; j < grid.size[1]; j++)
            for (int i = 0; i < grid.size[0]; i++)
                *voxel++ = holds(vec3_sub(grid_position(&grid, vec3(i, j, k)), CENTRE_MM));
    return mask;
}

static Outline *trace(bool (*holds)(Vec3), Vec3 offset_mm, Vec3 normal)
{
    Error error;
    AUTO(Volume) mask = mask_of(holds);
    Outline *outline = outline_trace(mask, vec3_add(CENTRE_MM, offset_mm), normal, &error);
    assert_ok(outline, error);
    return outline;
}

static bool ball(Vec3 at)
{
    return vec3_length(at) <= 10;
}

static bool hollow_ball_and_satellite(Vec3 at)
{
    return (ball(at) && vec3_length(at) > 5) || vec3_distance(at, vec3(0, -15, 0)) <= 2;
}

static bool one_voxel(Vec3 at)
{
    return vec3_distance(at, vec3(-0.1, 0.2, 0)) < 0.1;
}

static bool everything(Vec3 at)
{
    return vec3_length(at) >= 0;
}

TEST(a_ball_gives_its_circle_in_any_plane)
{
    const Vec3 normals[] = {UP, vec3(0, 0, -1), vec3(0, 1, 0), vec3(1, 0, 0), vec3_unit(vec3(1, -2, 3))};
    for (size_t n = 0; n < COUNT_OF(normals); n++) {
        const Vec3 offset_mm = vec3_scale(normals[n], 6);
        AUTO(Outline) outline = trace(ball, offset_mm, vec3_scale(normals[n], 3));
        assert_int_equal(outline->count, 1);
        assert_near(outline->loops[0].area_mm2, M_PI * 8 * 8, 5);
        for (size_t i = 0; i < outline->loops[0].count; i++) {
            const Vec3 from_centre = vec3_sub(outline->loops[0].points_mm[i], CENTRE_MM);
            assert_near(vec3_dot(from_centre, normals[n]), 6, 1e-9);
            assert_near(vec3_distance(from_centre, offset_mm), 8, fabs(normals[n].z) == 1 ? 0.2 : 0.7);
        }
    }
}

TEST(an_outline_has_no_staircase)
{
    AUTO(Outline) outline = trace(ball, vec3(0, 0, 0), UP);
    const Loop *loop = outline->loops;
    double length_mm = 0;
    for (size_t i = 0; i < loop->count; i++)
        length_mm += vec3_distance(loop->points_mm[i], loop->points_mm[(i + 1) % loop->count]);
    assert_near(length_mm / (2 * M_PI * 10), 1, 0.015);
}

TEST(pieces_come_largest_first_and_holes_are_passed_over)
{
    AUTO(Outline) outline = trace(hollow_ball_and_satellite, vec3(0, 0, 0), UP);
    assert_int_equal(outline->count, 2);
    assert_near(outline->loops[0].area_mm2, M_PI * 10 * 10, 3);
    assert_near(outline->loops[1].area_mm2, M_PI * 2 * 2, 1);
}

TEST(a_single_voxel_keeps_an_outline)
{
    AUTO(Outline) outline = trace(one_voxel, vec3(0, 0, 0), UP);
    assert_int_equal(outline->count, 1);
    assert_near(outline->loops[0].area_mm2, 0.1, 0.07);
}

TEST(a_mask_that_fills_its_grid_is_closed_at_the_edge)
{
    AUTO(Outline) outline = trace(everything, vec3(0, 0, 0), UP);
    assert_int_equal(outline->count, 1);
    assert_near(sqrt(outline->loops[0].area_mm2), 101 * 0.4, 0.2);
}

TEST(a_plane_that_misses_gives_no_loop)
{
    AUTO(Outline) within_the_grid = trace(ball, vec3(0, 0, 15), UP);
    AUTO(Outline) beyond_the_grid = trace(everything, vec3(0, 0, 21), UP);
    assert_int_equal(within_the_grid->count, 0);
    assert_int_equal(beyond_the_grid->count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ball_gives_its_circle_in_any_plane),
        cmocka_unit_test(an_outline_has_no_staircase),
        cmocka_unit_test(pieces_come_largest_first_and_holes_are_passed_over),
        cmocka_unit_test(a_single_voxel_keeps_an_outline),
        cmocka_unit_test(a_mask_that_fills_its_grid_is_closed_at_the_edge),
        cmocka_unit_test(a_plane_that_misses_gives_no_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
