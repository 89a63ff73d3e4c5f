// The CPU's mask kernels against plain definitions.
#include "analysis/core/peaks.h"
#include "tests/support/backends.h"
#include "tests/support/check.h"

static bool any_in_ball(const Volume *mask, size_t centre, int radius, bool set)
{
    for (size_t i = 0; i < grid_voxels(&mask->grid); i++)
        if ((mask->u8[i] & BIT_SET) == set
            && vec3_distance(test_index(&mask->grid, i), test_index(&mask->grid, centre)) <= radius)
            return true;
    return false;
}

TEST(dilation_and_erosion_use_a_ball)
{
    AUTO(Backend) cpu = test_cpu();
    const int radii[] = {0, 1, 4, MORPH_RADIUS_MOST};
    for (int trial = 0; trial < 8; trial++) {
        const Morph morph = {BIT_SET, BIT_RESULT, trial % 3 ? 0 : BIT_FLAG, trial % 2, radii[trial / 2]};
        const double share = 0.3 / (1 + morph.radius * morph.radius);
        AUTO(Volume) mask = test_mask(37, 8, 5, morph.erode ? 1 - share : share, trial);
        AUTO(Volume) before = test_mask(37, 8, 5, morph.erode ? 1 - share : share, trial);
        Error error = {0};
        assert_ok(cpu->volume->morph(cpu, mask, &morph, &error), error);
        for (size_t i = 0; i < grid_voxels(&mask->grid); i++) {
            const bool allowed = !morph.within || (before->u8[i] & BIT_FLAG);
            const bool expected = allowed && any_in_ball(before, i, morph.radius, !morph.erode) != morph.erode;
            assert_int_equal(mask->u8[i], (before->u8[i] & ~BIT_RESULT) | (expected ? BIT_RESULT : 0));
        }
    }
}

// Passes the lower label between face neighbours until nothing changes.
static Volume *labels_by_spreading(const Volume *mask)
{
    const Int3 size = volume_size(mask);
    Volume *labels = test_noise(size.x, size.y, size.z, VOXEL_I32, 0, 0, 1);
    for (size_t i = 0; i < grid_voxels(&mask->grid); i++)
        labels->i32[i] = mask->u8[i] & BIT_SET ? (int32_t)i : -1;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < 3 * grid_voxels(&mask->grid); i++) {
            const Vec3 at = test_index(&mask->grid, i / 3);
            int32_t *a = &labels->i32[i / 3];
            int32_t *b = &labels->i32[voxel_offset_clamped(size, (int)at.x + (i % 3 == 0), (int)at.y + (i % 3 == 1),
                                                           (int)at.z + (i % 3 == 2))];
            if (*a >= 0 && *b >= 0 && *a != *b) {
                *a = *b = *a < *b ? *a : *b;
                changed = true;
            }
        }
    }
    return labels;
}

TEST(components_are_labelled_by_their_first_voxel_and_counted)
{
    enum { LEAST = 3, MOST = 1000 };
    AUTO(Backend) cpu = test_cpu();
    AUTO(Volume) mask = test_mask(35, 14, 9, 0.33, 7);
    AUTO(Volume) expected = labels_by_spreading(mask);
    AUTO(Volume) labels = test_noise(35, 14, 9, VOXEL_I32, 0, 9, 1);
    Component parts[MOST];
    Found found = {parts, MOST, 0};
    Error error = {0};
    assert_ok(cpu->volume->label(cpu, mask, BIT_SET, BIT_FLAG, LEAST, labels, &found, &error), error);
    assert_memory_equal(labels->voxels, expected->voxels, volume_bytes(labels));
    assert_in_range(found.count, 20, MOST);
    for (const Component *part = parts; part < parts + found.count; part++) {
        int voxels = 0, flagged = 0;
        for (size_t i = 0; i < grid_voxels(&mask->grid); i++) {
            voxels += expected->i32[i] == part->label;
            flagged += expected->i32[i] == part->label && (mask->u8[i] & BIT_FLAG);
        }
        assert_true(voxels >= LEAST && part->voxels == voxels && part->flagged_voxels == flagged);
    }
}

TEST(a_peak_lies_between_voxels_and_a_plateau_gives_one)
{
    AUTO(Backend) cpu = test_cpu();
    AUTO(Volume) response = test_noise(12, 10, 8, VOXEL_F32, 0, 0, 1);
    const Vec3 top = vec3(5.5, 4.25, 2.75);
    for (size_t i = 0; i < grid_voxels(&response->grid); i++)
        response->f32[i] = (float)(100 - pow(vec3_distance(test_index(&response->grid, i), top), 2));
    Error error = {0};
    int count = 0;
    AUTO_FREE Peak *peak = volume_find_peaks(cpu, response, 50, &count, &error);
    assert_int_equal(count, 1);
    assert_near(
        vec3_distance(
            vec3(peak->voxel.x + peak->shift[0], peak->voxel.y + peak->shift[1], peak->voxel.z + peak->shift[2]), top),
        0, 1e-3);
    AUTO_FREE Peak *none = volume_find_peaks(cpu, response, 101, &count, &error);
    assert_int_equal(count, 0);
}

TEST(more_peaks_than_usual_are_all_found)
{
    AUTO(Backend) cpu = test_cpu();
    AUTO(Volume) response = test_noise(21, 21, 21, VOXEL_F32, 0, 0, 1);
    for (int i = 0; i < 1000; i++)
        response->f32[voxel_offset(volume_size(response), 1 + i % 10 * 2, 1 + i / 10 % 10 * 2, 1 + i / 100 * 2)] =
            (float)i + 1;
    Error error = {0};
    int count = 0;
    AUTO_FREE Peak *peaks = volume_find_peaks(cpu, response, 1, &count, &error);
    assert_int_equal(count, 1000);
    for (int i = 0; i < count; i++)
        assert_near(peaks[i].value, i + 1, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dilation_and_erosion_use_a_ball),
        cmocka_unit_test(components_are_labelled_by_their_first_voxel_and_counted),
        cmocka_unit_test(a_peak_lies_between_voxels_and_a_plateau_gives_one),
        cmocka_unit_test(more_peaks_than_usual_are_all_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
