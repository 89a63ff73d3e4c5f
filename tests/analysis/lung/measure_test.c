#include "analysis/lung/measure.h"

#include "analysis/phantom/random.h"
#include "tests/support/check.h"
#include "tests/support/shapes.h"

enum { NOISE_HU = 20, GLASS_HU = -600 };
static const double SLICE_MM = 1.25;
static const Vec3 ORIGIN = {{0, 0, 0}};

static Shape ball(double diameter_mm, double hu)
{
    return (Shape){.kind = SHAPE_BALL, .hu = hu, .diameter_mm = diameter_mm};
}

static Shape solid_ball(double diameter_mm)
{
    return ball(diameter_mm, SHAPES_TISSUE_HU);
}

static Shape vessel(double diameter_mm, Vec3 direction)
{
    return (Shape){.kind = SHAPE_ROD, .hu = SHAPES_TISSUE_HU, .diameter_mm = diameter_mm, .direction = direction};
}

static Shape wall(double distance_mm)
{
    const Vec3 direction = vec3_unit(vec3(3, 2, 1));
    return (Shape){SHAPE_WALL, SHAPES_TISSUE_HU, .point_mm = vec3_scale(direction, distance_mm),
                   .direction = direction};
}

static double ball_mm3(double diameter_mm)
{
    return M_PI / 6 * pow(diameter_mm, 3);
}

static double mask_mm3(const Volume *mask)
{
    size_t count = 0;
    for (size_t v = 0; v < grid_voxels(&mask->grid); v++)
        count += mask->u8[v];
    return count * grid_voxel_mm3(&mask->grid);
}

static void assert_axis_on_a_slice(const Volume *scan, const Nodule *nodule, const Vec3 ends_mm[2], double length_mm)
{
    assert_near(vec3_distance(ends_mm[0], ends_mm[1]), length_mm, 1e-6);
    const double slice = round(grid_index(&scan->grid, nodule->long_axis_ends_mm[0]).z);
    for (int end = 0; end < 2; end++)
        assert_near(grid_index(&scan->grid, ends_mm[end]).z, slice, 1e-6);
}

// Checks what must hold of every measurement, and returns it without its mask.
static Nodule measure_at(const Volume *scan, Vec3 seed_mm, double guess_mm)
{
    Error error;
    Nodule nodule;
    assert_ok(nodule_measure(scan, seed_mm, guess_mm, &nodule, &error), error);
    AUTO(Volume) mask = STEAL(nodule.mask);
    assert_true(mask_mm3(mask) > 0 && nodule.volume_mm3 > 0);
    assert_true(nodule.short_axis_mm > 0 && nodule.short_axis_mm <= nodule.long_axis_mm);
    assert_true(nodule.core_diameter_mm >= 0 && nodule.core_diameter_mm <= nodule.diameter_mm);
    assert_true(nodule.mean_hu > -1200 && isfinite(vec3_length(nodule.centre_mm)));
    assert_near(vec3_distance(mask->grid.step_mm[2], scan->grid.step_mm[2]), 0, 1e-9);
    assert_near(remainder(grid_index(&scan->grid, mask->grid.origin_mm).z, 1), 0, 1e-6);
    assert_axis_on_a_slice(scan, &nodule, nodule.long_axis_ends_mm, nodule.long_axis_mm);
    assert_axis_on_a_slice(scan, &nodule, nodule.short_axis_ends_mm, nodule.short_axis_mm);
    return nodule;
}

// With a seed and a guess as poor as the detector's, for something of about this diameter at the origin.
static Nodule measure_roughly(const Volume *scan, double diameter_mm, uint32_t seed)
{
    const Vec3 way = vec3(random_normal(4 * seed + 1), random_normal(4 * seed + 2), random_normal(4 * seed + 3));
    const double guess_mm = diameter_mm * (0.6 + random_share(4 * seed + 4));
    return measure_at(scan, vec3_scale(vec3_unit(way), fmax(1, diameter_mm / 6)), guess_mm);
}

static Nodule measure_shapes(const Shape *shapes, size_t count, double diameter_mm, double slice_mm, uint32_t seed)
{
    const Grid grid = shapes_grid(diameter_mm + 20, slice_mm, seed);
    AUTO(Volume) scan = shapes_scan(&grid, shapes, count, NOISE_HU, seed);
    return measure_roughly(scan, diameter_mm, seed);
}

static Nodule measure_ball(Shape shape, double slice_mm, uint32_t seed)
{
    return measure_shapes(&shape, 1, shape.diameter_mm, slice_mm, seed);
}

// Prints the range of the errors over several positions, and returns the worst share in volume.
static double worst_volume_error(double diameter_mm, double slice_mm)
{
    enum { POSITIONS = 6 };
    double low = INFINITY, high = -INFINITY, excess_mm = 0;
    for (uint32_t seed = 0; seed < POSITIONS; seed++) {
        const Nodule nodule = measure_ball(solid_ball(diameter_mm), slice_mm, seed);
        low = fmin(low, nodule.volume_mm3 / ball_mm3(diameter_mm) - 1);
        high = fmax(high, nodule.volume_mm3 / ball_mm3(diameter_mm) - 1);
        excess_mm += (nodule.diameter_mm - diameter_mm) / POSITIONS;
        assert_near(nodule.diameter_mm, diameter_mm, 1);
        assert_near(vec3_length(nodule.centre_mm), 0, slice_mm / 3);
        assert_int_equal(nodule.type, NODULE_SOLID);
        assert_false(nodule.calcified || nodule.unbounded);
    }
    print_message("%g mm sphere, %g mm slices: volume %+.1f%% to %+.1f%%, diameter %+.1f mm\n", diameter_mm, slice_mm,
                  100 * low, 100 * high, excess_mm);
    return fmax(-low, high);
}

TEST(spheres_of_4_to_20_mm_have_their_volume_within_5_percent)
{
    const double diameters_mm[] = {4, 5, 6, 8, 10, 15, 20};
    for (size_t i = 0; i < COUNT_OF(diameters_mm); i++)
        assert_near(worst_volume_error(diameters_mm[i], SLICE_MM), 0, 0.05);
}

TEST(other_slices_serve_for_spheres_of_three_slices_and_more)
{
    assert_near(worst_volume_error(4, 0.5), 0, 0.05);
    assert_near(worst_volume_error(8, 2.5), 0, 0.05);
    assert_near(worst_volume_error(15, 5), 0, 0.07);
}

TEST(a_sphere_of_under_two_slices_reads_too_large_but_stays_solid)
{
    assert_near(worst_volume_error(4, 2.5), 0, 0.6);
    assert_near(worst_volume_error(8, 5), 0, 0.6);
}

TEST(the_mask_holds_the_volume_in_finer_pixels)
{
    const Grid grid = shapes_grid(30, SLICE_MM, 1);
    const Shape shape = solid_ball(10);
    AUTO(Volume) scan = shapes_scan(&grid, &shape, 1, NOISE_HU, 1);
    Error error;
    Nodule nodule;
    assert_ok(nodule_measure(scan, ORIGIN, 10, &nodule, &error), error);
    AUTO(Volume) mask = nodule.mask;
    assert_near(mask_mm3(mask) / nodule.volume_mm3, 1, 0.02);
    assert_true(vec3_length(mask->grid.step_mm[0]) <= vec3_length(grid.step_mm[0]) / 2);
    assert_near(volume_sample(mask, vec3(4.5, 0, 0), 0), 1, 1e-9);
    assert_near(volume_sample(mask, vec3(0, -5.5, 0), 0), 0, 1e-9);
}

TEST(flipped_sheared_and_oblique_grids_give_the_same_volume)
{
    const Vec3 steps_mm[][3] = {
        {{{-0.7, 0, 0}}, {{0, -0.7, 0}}, {{0, 0, -1.25}}},
        {{{0, 0.6, 0}}, {{0.9, 0, 0}}, {{0, 0, 1.25}}},
        {{{0.7, 0, 0}}, {{0, 0.7, 0}}, {{0, 0.6, 1.25}}},
        {{{0.56, 0.42, 0}}, {{-0.336, 0.448, 0.42}}, {{0.45, -0.6, 1}}},
    };
    for (uint32_t i = 0; i < COUNT_OF(steps_mm); i++) {
        Grid grid = {.size = {48, 48, 24}, .step_mm = {steps_mm[i][0], steps_mm[i][1], steps_mm[i][2]}};
        grid.origin_mm = grid_position(&grid, vec3(-23.3, -24.1, -11.6));
        const Shape shape = solid_ball(10);
        AUTO(Volume) scan = shapes_scan(&grid, &shape, 1, NOISE_HU, i);
        const Nodule nodule = measure_roughly(scan, 10, i);
        assert_near(nodule.volume_mm3 / ball_mm3(10), 1, 0.03);
        assert_near(nodule.diameter_mm, 10, 1);
        assert_near(vec3_length(nodule.centre_mm), 0, 0.2);
    }
}

TEST(the_axes_of_an_oblong_nodule_follow_its_shape)
{
    const Vec3 along = vec3(0.6, 0.8, 0);
    Shape shapes[] = {solid_ball(8), solid_ball(8), solid_ball(8)};
    shapes[0].point_mm = vec3_scale(along, 2.5);
    shapes[1].point_mm = vec3_scale(along, -2.5);
    const Nodule nodule = measure_shapes(shapes, COUNT_OF(shapes), 10, SLICE_MM, 1);
    assert_near(nodule.long_axis_mm, 13, 1);
    assert_near(nodule.short_axis_mm, 8, 1);
    assert_near(nodule.diameter_mm, (nodule.long_axis_mm + nodule.short_axis_mm) / 2, 1e-9);
    const Vec3 long_way = vec3_unit(vec3_sub(nodule.long_axis_ends_mm[1], nodule.long_axis_ends_mm[0]));
    assert_near(fabs(vec3_dot(long_way, along)), 1, 0.02);
    assert_near(vec3_dot(long_way, vec3_sub(nodule.short_axis_ends_mm[1], nodule.short_axis_ends_mm[0])), 0, 1e-6);
}

TEST(vessels_through_a_nodule_are_left_out_whatever_the_seed_and_the_guess)
{
    const Shape shapes[] = {solid_ball(10), vessel(3, vec3(1, 0.3, 0)), vessel(2, vec3(0, 1, 2))};
    const Grid grid = shapes_grid(30, SLICE_MM, 1);
    AUTO(Volume) scan = shapes_scan(&grid, shapes, COUNT_OF(shapes), NOISE_HU, 1);
    const Nodule centred = measure_at(scan, ORIGIN, 10);
    assert_near(centred.volume_mm3 / ball_mm3(10), 1, 0.08);
    assert_near(centred.diameter_mm, 10, 2.5);
    for (uint32_t seed = 0; seed < 20; seed++)
        assert_near(measure_roughly(scan, 10, seed).volume_mm3 / centred.volume_mm3, 1, 0.02);
}

TEST(a_nodule_on_the_wall_ends_at_the_wall)
{
    const double radius_mm = 6;
    for (uint32_t sunk_mm = 0; sunk_mm <= 6; sunk_mm += 2) {
        const Shape shapes[] = {solid_ball(2 * radius_mm), wall(radius_mm - sunk_mm)};
        const Nodule nodule = measure_shapes(shapes, COUNT_OF(shapes), 2 * radius_mm, SLICE_MM, sunk_mm);
        const double cap_mm3 = M_PI * sunk_mm * sunk_mm * (radius_mm - sunk_mm / 3.0);
        assert_near(nodule.volume_mm3 / (ball_mm3(2 * radius_mm) - cap_mm3), 1, 0.15);
        assert_false(nodule.unbounded);
    }
}

TEST(ground_glass_has_no_core_even_in_heavy_noise)
{
    const Shape shape = ball(12, GLASS_HU);
    const Grid grid = shapes_grid(32, SLICE_MM, 1);
    for (int noise_hu = NOISE_HU; noise_hu <= 4 * NOISE_HU; noise_hu *= 2) {
        AUTO(Volume) scan = shapes_scan(&grid, &shape, 1, noise_hu, 1);
        const Nodule nodule = measure_roughly(scan, 12, noise_hu);
        assert_int_equal(nodule.type, NODULE_GROUND_GLASS);
        assert_near(nodule.core_diameter_mm, 0, 0);
        assert_near(nodule.volume_mm3 / ball_mm3(12), 1, 0.12);
        assert_near(nodule.mean_hu, GLASS_HU, 40);
    }
}

TEST(a_part_solid_nodule_is_measured_whole_and_its_core_apart)
{
    for (uint32_t core_mm = 4; core_mm <= 10; core_mm += 2) {
        const Shape shapes[] = {ball(18, GLASS_HU), solid_ball(core_mm)};
        const Nodule nodule = measure_shapes(shapes, COUNT_OF(shapes), 18, SLICE_MM, core_mm);
        assert_int_equal(nodule.type, NODULE_PART_SOLID);
        assert_near(nodule.core_diameter_mm, core_mm, 0.7);
        assert_near(nodule.diameter_mm, 18, 1);
        assert_near(nodule.volume_mm3 / ball_mm3(18), 1, 0.12);
    }
}

TEST(calcium_throughout_is_calcified_and_a_speck_at_the_rim_is_not)
{
    const Nodule dense = measure_ball(ball(6, 700), SLICE_MM, 1);
    assert_true(dense.calcified);
    assert_int_equal(dense.type, NODULE_SOLID);
    Shape shapes[] = {solid_ball(14), ball(3, 900)};
    shapes[1].point_mm.x = 5;
    assert_false(measure_shapes(shapes, COUNT_OF(shapes), 14, SLICE_MM, 1).calcified);
}

TEST(a_seed_in_a_cavity_finds_the_outer_surface)
{
    const Shape shapes[] = {solid_ball(20), ball(10, AIR_HU)};
    for (uint32_t seed = 0; seed < 3; seed++) {
        const Nodule nodule = measure_shapes(shapes, COUNT_OF(shapes), 20, SLICE_MM, seed);
        assert_near(nodule.diameter_mm, 20, 1.2);
        assert_int_equal(nodule.type, NODULE_SOLID);
    }
}

TEST(a_seed_in_the_wall_of_a_cavity_finds_the_whole_nodule)
{
    const Shape shapes[] = {solid_ball(14), ball(9, AIR_HU)};
    const Grid grid = shapes_grid(40, SLICE_MM, 1);
    AUTO(Volume) scan = shapes_scan(&grid, shapes, COUNT_OF(shapes), NOISE_HU, 1);
    const Nodule nodule = measure_at(scan, vec3(4.4, 0, 0), 14);
    assert_near(nodule.volume_mm3 / (ball_mm3(14) - ball_mm3(9)), 1, 0.15);
}

TEST(marks_on_a_bare_wall_or_vessel_stay_small)
{
    const Shape shapes[] = {wall(0), vessel(3, vec3(1, 2, 1))};
    const Grid grid = shapes_grid(40, SLICE_MM, 1);
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        AUTO(Volume) scan = shapes_scan(&grid, &shapes[i], 1, NOISE_HU, 1);
        for (uint32_t seed = 0; seed < 10; seed++) {
            const Nodule nodule = measure_roughly(scan, 6, seed);
            assert_near(nodule.volume_mm3, 0, ball_mm3(5));
            assert_near(vec3_length(nodule.centre_mm), 0, 4);
            assert_false(nodule.unbounded);
        }
    }
}

static Volume *coarse_scan(const Shape *shapes, size_t count)
{
    const Grid grid = grid_upright((int[]){86, 86, 44}, vec3(-64, -64, -64), vec3(1.5, 1.5, 3));
    return shapes_scan(&grid, shapes, count, NOISE_HU, 1);
}

TEST(a_mass_is_measured_whole_from_a_small_guess_anywhere_in_it)
{
    for (int diameter_mm = 40; diameter_mm <= 100; diameter_mm += 60) {
        const Shape shape = solid_ball(diameter_mm);
        AUTO(Volume) scan = coarse_scan(&shape, 1);
        for (int depth_mm = 2; depth_mm <= diameter_mm / 2; depth_mm *= 2) {
            const Nodule nodule = measure_at(scan, vec3(diameter_mm / 2.0 - depth_mm, 0, 0), 10);
            assert_false(nodule.unbounded);
            assert_near(nodule.volume_mm3 / ball_mm3(diameter_mm), 1, 0.05);
        }
    }
}

TEST(a_mass_sunk_in_the_wall_is_unbounded_and_so_is_the_wall_behind_it)
{
    const Shape shapes[] = {solid_ball(70), wall(-5)};
    AUTO(Volume) scan = coarse_scan(shapes, COUNT_OF(shapes));
    for (int along_mm = -25; along_mm <= 20; along_mm += 15) {
        const Vec3 seed_mm = vec3_scale(shapes[1].direction, along_mm);
        const Nodule nodule = measure_at(scan, seed_mm, 15);
        assert_true(nodule.unbounded);
        assert_near(vec3_distance(nodule.centre_mm, seed_mm), 0, 3);
    }
}

TEST(any_seed_and_guess_in_any_scan_give_a_sound_result)
{
    const double guesses_mm[] = {NAN, -1, 0, 5, 40, 1e9};
    const Shape shapes[] = {solid_ball(6), wall(4)};
    for (uint32_t seed = 1; seed <= 60; seed++) {
        Grid grid = shapes_grid(12, 0.5 + 4.5 * random_share(seed), seed);
        grid.size[seed % 3] = 1 + seed % 7;
        AUTO(Volume) scan = shapes_scan(&grid, shapes, seed % 5 % 3, seed % 2 * 60, seed);
        const Vec3 seed_mm = vec3(random_normal(seed), random_normal(seed + 100), random_normal(seed + 200));
        measure_at(scan, vec3_scale(seed_mm, 8), guesses_mm[seed / 10 % COUNT_OF(guesses_mm)]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spheres_of_4_to_20_mm_have_their_volume_within_5_percent),
        cmocka_unit_test(other_slices_serve_for_spheres_of_three_slices_and_more),
        cmocka_unit_test(a_sphere_of_under_two_slices_reads_too_large_but_stays_solid),
        cmocka_unit_test(the_mask_holds_the_volume_in_finer_pixels),
        cmocka_unit_test(flipped_sheared_and_oblique_grids_give_the_same_volume),
        cmocka_unit_test(the_axes_of_an_oblong_nodule_follow_its_shape),
        cmocka_unit_test(vessels_through_a_nodule_are_left_out_whatever_the_seed_and_the_guess),
        cmocka_unit_test(a_nodule_on_the_wall_ends_at_the_wall),
        cmocka_unit_test(ground_glass_has_no_core_even_in_heavy_noise),
        cmocka_unit_test(a_part_solid_nodule_is_measured_whole_and_its_core_apart),
        cmocka_unit_test(calcium_throughout_is_calcified_and_a_speck_at_the_rim_is_not),
        cmocka_unit_test(a_seed_in_a_cavity_finds_the_outer_surface),
        cmocka_unit_test(a_seed_in_the_wall_of_a_cavity_finds_the_whole_nodule),
        cmocka_unit_test(marks_on_a_bare_wall_or_vessel_stay_small),
        cmocka_unit_test(a_mass_is_measured_whole_from_a_small_guess_anywhere_in_it),
        cmocka_unit_test(a_mass_sunk_in_the_wall_is_unbounded_and_so_is_the_wall_behind_it),
        cmocka_unit_test(any_seed_and_guess_in_any_scan_give_a_sound_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
