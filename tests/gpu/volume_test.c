// Each volume kernel on CUDA against the CPU's. The sizes fill no warp or block.
#include "analysis/core/peaks.h"
#include "analysis/core/resample.h"
#include "tests/support/backends.h"
#include "tests/support/check.h"

enum { WIDTH = 131, HEIGHT = 67, DEPTH = 45 };

static void assert_same_voxels(const Volume *host, const Volume *device)
{
    AUTO(Volume) back = test_bring(NULL, device);
    assert_int_equal(memcmp(host->voxels, back->voxels, volume_bytes(host)), 0);
}

TEST(resampling_agrees_to_a_tenth_of_a_hounsfield_unit)
{
    AUTO(Backend) cpu = test_cpu();
    AUTO(Backend) cuda = test_cuda(0);
    for (int trial = 0; trial < 8; trial++) {
        AUTO(Volume) scan = test_noise(WIDTH, HEIGHT, DEPTH, trial & 1 ? VOXEL_I16 : VOXEL_F32, -1000, 1000, trial);
        scan->grid.step_mm[0] = vec3(-0.7, 0, 0);
        scan->grid.step_mm[1] = vec3(0, 0.6, trial & 2 ? 0.2 : 0);
        scan->grid.step_mm[2] = vec3(0, 0, 2.5);
        const Grid grid = grid_covering(&scan->grid, trial & 4 ? 2 : 1);
        Error error = {0};
        AUTO(Volume) expected = volume_resample(cpu, scan, &grid, &error);
        AUTO(Volume) actual = volume_resample(cuda, scan, &grid, &error);
        assert_ok(expected && actual, error);
        assert_near(test_difference(expected, actual), 0, 0.1);
    }
}

TEST(morphology_agrees_exactly)
{
    AUTO(Backend) cpu = test_cpu();
    AUTO(Backend) cuda = test_cuda(0);
    for (int radius = 0; radius <= MORPH_RADIUS_MOST; radius += 3) {
        const Morph morph = {BIT_SET, BIT_RESULT, radius % 9 ? 0 : BIT_FLAG, radius % 2, radius};
        const double share = 0.2 / (1 + pow(radius, 3));
        AUTO(Volume) mask = test_mask(WIDTH, HEIGHT, DEPTH, morph.erode ? 1 - share : share, radius);
        AUTO(Volume) device = test_bring(cuda, mask);
        Error error = {0};
        assert_ok(cpu->volume->morph(cpu, mask, &morph, &error) && cuda->volume->morph(cuda, device, &morph, &error),
                  error);
        assert_same_voxels(mask, device);
    }
}

static int compare_labels(const void *a, const void *b)
{
    return ((const Component *)a)->label - ((const Component *)b)->label;
}

enum { PARTS_MOST = 4000 };

// Labels the mask, and sets BIT_RESULT in its first part.
static Volume *label(const Backend *backend, Volume *mask, Component parts[PARTS_MOST])
{
    Error error = {0};
    Found found = {parts, PARTS_MOST, 0};
    Volume *labels = volume_create(backend, &mask->grid, VOXEL_I32, &error);
    assert_ok(labels && backend->volume->label(backend, mask, BIT_SET, BIT_FLAG, 10, labels, &found, &error), error);
    assert_in_range(found.count, 1, PARTS_MOST);
    qsort(parts, found.count, sizeof *parts, compare_labels);
    assert_ok(backend->volume->select_labels(backend, labels, &parts->label, 1, BIT_RESULT, mask, &error), error);
    return labels;
}

TEST(components_agree_exactly)
{
    AUTO(Backend) cpu = test_cpu();
    AUTO(Backend) cuda = test_cuda(0);
    const double shares[] = {0.2, 0.32, 0.6, 1}; // Parts begin to span the volume at 0.31.
    for (size_t i = 0; i < COUNT_OF(shares); i++) {
        AUTO(Volume) mask = test_mask(WIDTH, HEIGHT, DEPTH, shares[i], 9);
        AUTO(Volume) device = test_bring(cuda, mask);
        Component expected_parts[PARTS_MOST] = {0}, actual_parts[PARTS_MOST] = {0};
        AUTO(Volume) expected = label(cpu, mask, expected_parts);
        AUTO(Volume) actual = label(cuda, device, actual_parts);
        assert_same_voxels(expected, actual);
        assert_int_equal(memcmp(expected_parts, actual_parts, sizeof actual_parts), 0);
        assert_same_voxels(mask, device);
    }
}

TEST(peaks_agree)
{
    AUTO(Backend) cpu = test_cpu();
    AUTO(Backend) cuda = test_cuda(0);
    AUTO(Volume) response = test_noise(WIDTH, HEIGHT, DEPTH, VOXEL_F32, 0, 100, 4);
    AUTO(Volume) device = test_bring(cuda, response);
    Error error = {0};
    int count = 0, device_count = 0;
    AUTO_FREE Peak *expected = volume_find_peaks(cpu, response, 97, &count, &error);
    AUTO_FREE Peak *actual = volume_find_peaks(cuda, device, 97, &device_count, &error);
    assert_true(count > 1000 && device_count == count);
    for (int i = 0; i < count; i++) {
        assert_memory_equal(&expected[i].voxel, &actual[i].voxel, sizeof(Int3));
        for (int c = 0; c < 3; c++)
            assert_near(actual[i].shift[c], expected[i].shift[c], 1e-4);
    }
}

TEST(memory_beyond_the_budget_is_refused_and_released_memory_serves_again)
{
    AUTO(Backend) cuda = test_cuda(1 << 20);
    Error error = {0};
    void *most = cuda->allocate(cuda, 3 << 18, &error);
    assert_int_equal(cuda->room_bytes(cuda), 1 << 18);
    assert_null(cuda->allocate(cuda, 2 << 18, &error));
    assert_contains(error.message, "1 MiB of GPU memory");
    cuda->release(cuda, most);
    assert_int_equal(cuda->room_bytes(cuda), 1 << 20);
}

int main(void)
{
    backend_close(test_cuda(0));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(resampling_agrees_to_a_tenth_of_a_hounsfield_unit),
        cmocka_unit_test(morphology_agrees_exactly),
        cmocka_unit_test(components_agree_exactly),
        cmocka_unit_test(peaks_agree),
        cmocka_unit_test(memory_beyond_the_budget_is_refused_and_released_memory_serves_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
