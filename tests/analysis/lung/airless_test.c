#include "analysis/lung/airless.h"

#include "analysis/lung/report.h"
#include "analysis/phantom/phantom.h"
#include "tests/support/backends.h"
#include "tests/support/check.h"

enum { FLUID_HU = 10, FAT_HU = -100 };

// The part of the lungs between two corners.
typedef struct {
    Vec3 low_mm, high_mm;
} Part;

static const Part BEHIND_BOTH = {{{-150, 50, -150}}, {{150, 100, 150}}},
                  RIGHT_APEX = {{{-150, -90, 85}}, {{-20, 90, 150}}};

static bool holds(const Part *part, Vec3 position_mm)
{
    for (int c = 0; c < 3; c++)
        if (position_mm.at[c] < part->low_mm.at[c] || position_mm.at[c] > part->high_mm.at[c])
            return false;
    return true;
}

static int create_chest(void **state)
{
    PhantomOptions options = phantom_options(1);
    options.matrix = 192;
    options.pixel_mm = 2;
    *state = phantom_create(&options, &(Error){0});
    return !*state;
}

static int destroy_chest(void **state)
{
    volume_destroy(*state);
    return 0;
}

// Of the chest with that part filled, without a search for nodules.
static LungFindings *findings_with(const Volume *chest, const Part *part, int16_t hu)
{
    Error error = {0};
    AUTO(Volume) scan = volume_create(NULL, &chest->grid, VOXEL_I16, &error);
    assert_ok(scan, error);
    const Int3 size = volume_size(chest);
    for (int z = 0, i = 0; z < size.z; z++)
        for (int y = 0; y < size.y; y++)
            for (int x = 0; x < size.x; x++, i++) {
                const bool lung = chest->i16[i] > -930 && chest->i16[i] < hu;
                scan->i16[i] = lung && holds(part, grid_position(&chest->grid, vec3(x, y, z))) ? hu : chest->i16[i];
            }
    AUTO(Backend) cpu = test_cpu();
    AUTO(Lungs) lungs = lungs_segment(cpu, scan, false, &error);
    LungFindings *findings =
        lungs ? search_report(&(Search){.lungs = lungs, .candidates = &(Candidates){0}}, scan, 1, &error) : NULL;
    assert_ok(findings, error);
    return findings;
}

static void effusions_on_both_sides_are_opacities(void **state)
{
    AUTO(LungFindings) findings = findings_with(*state, &BEHIND_BOTH, FLUID_HU);
    assert_false(lungs_are_uneven(findings));
    assert_int_equal(findings->opacity_count, 2);
    for (size_t i = 0; i < findings->opacity_count; i++) {
        assert_true(holds(&BEHIND_BOTH, findings->opacities[i].centre_mm));
        assert_int_equal(findings->opacities[i].side, i == 0 ? SIDE_RIGHT : SIDE_LEFT);
    }
}

static void fat_that_lines_the_ribs_is_no_opacity(void **state)
{
    AUTO(LungFindings) findings = findings_with(*state, &BEHIND_BOTH, FAT_HU);
    assert_int_equal(findings->opacity_count, 0);
}

static void an_airless_apex_is_an_opacity(void **state)
{
    AUTO(LungFindings) findings = findings_with(*state, &RIGHT_APEX, FLUID_HU);
    assert_int_equal(findings->opacity_count, 1);
    assert_true(holds(&RIGHT_APEX, findings->opacities[0].centre_mm));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(effusions_on_both_sides_are_opacities),
        cmocka_unit_test(fat_that_lines_the_ribs_is_no_opacity),
        cmocka_unit_test(an_airless_apex_is_an_opacity),
    };
    return cmocka_run_group_tests(tests, create_chest, destroy_chest);
}
