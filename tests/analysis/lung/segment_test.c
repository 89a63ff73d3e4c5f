#include "analysis/lung/segment.h"

#include "analysis/lung/side.h"
#include "tests/support/backends.h"
#include "tests/support/check.h"
#include "tests/support/chests.h"

typedef int16_t Change(Vec3 position_mm, int16_t hu);

static Volume *changed_chest(Change *change)
{
    Volume *chest = test_chest();
    for (size_t i = 0; i < grid_voxels(&chest->grid); i++)
        chest->i16[i] = change(grid_position(&chest->grid, test_index(&chest->grid, i)), chest->i16[i]);
    return chest;
}

static Lungs *segmented(const Backend *backend, const Volume *scan)
{
    Error error = {0};
    Lungs *lungs = lungs_segment(backend, scan, false, &error);
    assert_ok(lungs, error);
    return lungs;
}

static Side side_at(const Lungs *lungs, Vec3 position_mm)
{
    Error error = {0};
    Sides sides;
    Side side = SIDE_UNKNOWN;
    assert_ok(sides_find(lungs, &sides, &error) && sides_at(&sides, position_mm, &side, &error), error);
    return side;
}

static double balance_of(const Lungs *lungs)
{
    Error error = {0};
    Sides sides = {0};
    assert_ok(sides_find(lungs, &sides, &error), error);
    return sides.balance;
}

static double whole_ml(const Backend *backend)
{
    AUTO(Volume) chest = test_chest();
    AUTO(Lungs) lungs = segmented(backend, chest);
    return lungs->volume_ml;
}

TEST(whole_lungs_hold_every_nodule_on_its_side)
{
    AUTO(Backend) cpu = test_cpu();
    AUTO(Volume) chest = test_chest();
    AUTO(Lungs) lungs = segmented(cpu, chest);
    assert_true(lungs->found);
    assert_near(balance_of(lungs), 0.8, 0.15);
    assert_int_equal(lungs->cuts, 0);
    const PhantomOptions options = test_chest_options();
    for (size_t i = 0; i < options.nodule_count; i++) {
        const Vec3 centre_mm = options.nodules[i].centre_mm;
        assert_true(lungs_searchable(lungs, centre_mm));
        assert_int_equal(side_at(lungs, centre_mm), centre_mm.x > 0 ? SIDE_LEFT : SIDE_RIGHT);
    }
}

TEST(a_scan_that_ends_in_the_lungs_says_where)
{
    AUTO(Backend) cpu = test_cpu();
    AUTO(Volume) chest = test_chest();
    const int half = chest->grid.size[2] / 2;
    const Volume lower = volume_slices(chest, 0, half), upper = volume_slices(chest, half, half);
    AUTO(Lungs) bases = segmented(cpu, &lower);
    AUTO(Lungs) apices = segmented(cpu, &upper);
    assert_int_equal(bases->cuts, LUNGS_CUT_ABOVE);
    assert_int_equal(apices->cuts, LUNGS_CUT_BELOW);
}

static int16_t pad_a_tight_field(Vec3 position_mm, int16_t hu)
{
    return (int16_t)(hypot(position_mm.x, position_mm.y) > 55 ? -1024 : hu);
}

TEST(a_field_of_view_that_cuts_the_ribs_keeps_the_lungs_and_says_so)
{
    AUTO(Backend) cpu = test_cpu();
    AUTO(Volume) chest = changed_chest(pad_a_tight_field);
    AUTO(Lungs) lungs = segmented(cpu, chest);
    assert_int_equal(lungs->cuts, LUNGS_CUT_AT_SIDE);
    assert_near(lungs->volume_ml / whole_ml(cpu), 0.8, 0.2);
}

static int16_t fill_the_left_chest(Vec3 position_mm, int16_t hu)
{
    return (int16_t)(position_mm.x > 0 && hypot(position_mm.x / 75, position_mm.y / 55) < 1 ? 30 : hu);
}

TEST(a_lone_lung_is_found_with_its_side)
{
    AUTO(Backend) cpu = test_cpu();
    AUTO(Volume) chest = changed_chest(fill_the_left_chest);
    AUTO(Lungs) lungs = segmented(cpu, chest);
    assert_near(lungs->volume_ml / whole_ml(cpu), 0.55, 0.1);
    assert_near(balance_of(lungs), 0, 0);
    assert_int_equal(side_at(lungs, test_chest_options().nodules[0].centre_mm), SIDE_RIGHT);
}

static int16_t bed_in_foam(Vec3 position_mm, int16_t hu)
{
    return (int16_t)(hu < -900 && hypot(position_mm.x / 75, position_mm.y / 55) > 1 ? -880 : hu);
}

TEST(foam_around_the_patient_is_not_lung)
{
    AUTO(Backend) cpu = test_cpu();
    AUTO(Volume) chest = changed_chest(bed_in_foam);
    AUTO(Lungs) lungs = segmented(cpu, chest);
    assert_near(lungs->volume_ml / whole_ml(cpu), 1, 0.01);
}

// In front of the chest, between two ridges of tissue that wall in its lower third.
static int16_t add_a_gown(Vec3 position_mm, int16_t hu)
{
    const double x = fabs(position_mm.x), y = position_mm.y;
    if (hu > 0 || y > -46 || y < -92 || fabs(position_mm.z) > 24 || x > 44)
        return hu;
    if (y > -60 || (x > 30 && y > -75))
        return PHANTOM_SOLID_HU;
    return (int16_t)(x > 26 || y < -84 ? -880 : AIR_HU);
}

TEST(the_air_under_a_gown_is_not_lung)
{
    AUTO(Backend) cpu = test_cpu();
    AUTO(Volume) chest = changed_chest(add_a_gown);
    AUTO(Lungs) lungs = segmented(cpu, chest);
    assert_near(lungs->volume_ml / whole_ml(cpu), 1, 0.01);
}

static int16_t thicken_the_bases(Vec3 position_mm, int16_t hu)
{
    return (int16_t)(hu > -930 && hu < -560 && position_mm.z < 0 && hypot(position_mm.x / 75, position_mm.y / 55) < 1
                         ? -560
                         : hu);
}

TEST(dense_lung_stays_lung)
{
    AUTO(Backend) cpu = test_cpu();
    AUTO(Volume) chest = changed_chest(thicken_the_bases);
    AUTO(Lungs) lungs = segmented(cpu, chest);
    assert_near(lungs->volume_ml / whole_ml(cpu), 1, 0.05);
}

static int16_t empty_the_lungs(UNUSED Vec3 position_mm, int16_t hu)
{
    return (int16_t)(hu < -300 ? AIR_HU : hu);
}

TEST(pure_gas_is_not_lung)
{
    AUTO(Backend) cpu = test_cpu();
    AUTO(Volume) belly = changed_chest(empty_the_lungs);
    AUTO(Lungs) lungs = segmented(cpu, belly);
    assert_false(lungs->found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_lungs_hold_every_nodule_on_its_side),
        cmocka_unit_test(a_scan_that_ends_in_the_lungs_says_where),
        cmocka_unit_test(a_field_of_view_that_cuts_the_ribs_keeps_the_lungs_and_says_so),
        cmocka_unit_test(a_lone_lung_is_found_with_its_side),
        cmocka_unit_test(foam_around_the_patient_is_not_lung),
        cmocka_unit_test(the_air_under_a_gown_is_not_lung),
        cmocka_unit_test(dense_lung_stays_lung),
        cmocka_unit_test(pure_gas_is_not_lung),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
