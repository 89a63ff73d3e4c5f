#include "analysis/lung/masses.h"

#include "analysis/phantom/phantom.h"
#include "tests/support/backends.h"
#include "tests/support/check.h"

// In a whole-size chest with this one nodule, or for NULL with its usual three.
static Volume *chest_with(const PhantomNodule *nodule)
{
    PhantomOptions options = phantom_options(1);
    options.matrix = 192;
    options.pixel_mm = 2;
    if (nodule) {
        options.nodules[0] = *nodule;
        options.nodule_count = 1;
    }
    Error error = {0};
    Volume *chest = phantom_create(&options, &error);
    assert_ok(chest, error);
    return chest;
}

static Masses masses_in(const Volume *chest)
{
    Error error = {0};
    AUTO(Backend) cpu = test_cpu();
    AUTO(Lungs) lungs = lungs_segment(cpu, chest, false, &error);
    Sides sides;
    Masses masses = {0};
    assert_ok(lungs && sides_find(lungs, &sides, &error) && masses_find(&sides, &masses, &error), error);
    return masses;
}

TEST(heart_diaphragm_wall_and_nodules_are_no_masses)
{
    AUTO(Volume) chest = chest_with(NULL);
    assert_int_equal(masses_in(chest).count, 0);

    // Nor is a waist in the right chest wall, which has lung above and below it.
    for (size_t i = 0; i < grid_voxels(&chest->grid); i++) {
        const Vec3 at_mm = grid_position(&chest->grid, test_index(&chest->grid, i));
        if (at_mm.x < -105 && at_mm.x > -145 && fabs(at_mm.z) < 18 && fabs(at_mm.y) < 80)
            chest->i16[i] = PHANTOM_SOLID_HU;
    }
    assert_int_equal(masses_in(chest).count, 0);
}

TEST(a_mass_in_the_lung_on_its_wall_or_in_a_hilum_is_found_once)
{
    const PhantomNodule cases[] = {{{{-78, -10, 30}}, 35, PHANTOM_SOLID_HU},
                                   {{{-80, 10, 10}}, 70, PHANTOM_SOLID_HU},
                                   {{{-125, 30, -10}}, 50, PHANTOM_SOLID_HU},
                                   {{{-42, 4, 10}}, 50, PHANTOM_SOLID_HU}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(Volume) chest = chest_with(&cases[i]);
        const Masses masses = masses_in(chest);
        assert_int_equal(masses.count, 1);
        assert_near(vec3_distance(masses.centres_mm[0], cases[i].centre_mm), 0, cases[i].diameter_mm / 3);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(heart_diaphragm_wall_and_nodules_are_no_masses),
        cmocka_unit_test(a_mass_in_the_lung_on_its_wall_or_in_a_hilum_is_found_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
