#include "scp/dicom/ct_write.h"

#include <glib/gstdio.h>

#include "scp/dicom/ct_series.h"
#include "tests/support/check.h"

// Turned about z, sheared as by a tilted gantry, and with oblong pixels.
static const Grid ASKEW = {.size = {40, 32, 12},
                           .origin_mm = {{-101.5, 33.25, -900}},
                           .step_mm = {{{0.8, 0.6, 0}}, {{-1.2, 1.6, 0}}, {{0, 0.5, 2.5}}}};

static Volume *create_pattern(void)
{
    Error error = {0};
    Volume *volume = NULL;
    assert_ok(volume = volume_create(NULL, &ASKEW, VOXEL_I16, &error), error);
    for (size_t i = 0; i < grid_voxels(&ASKEW); i++)
        volume->i16[i] = (int16_t)(AIR_HU + (int)(i % 1999));
    return volume;
}

TEST(a_series_reads_back_as_the_volume_that_it_was_written_from)
{
    Error error = {0};
    AUTO(Volume) volume = create_pattern();
    AUTO(Dataset) header = ct_header_create();
    AUTO_FREE char *folder = g_dir_make_tmp(NULL, NULL);
    assert_ok(ct_write(header, volume, folder, &error), error);

    AUTO(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (int number = 1; number <= ASKEW.size[2]; number++)
        g_ptr_array_add(paths, g_strdup_printf("%s/CT%04d.dcm", folder, number));
    AUTO(CtSeries) series = ct_series_load(paths, &error);
    for (guint i = 0; i < paths->len; i++)
        g_unlink(paths->pdata[i]);
    assert_int_equal(g_rmdir(folder), 0);
    assert_ok(series, error);

    const Grid *grid = &series->volume->grid;
    assert_memory_equal(grid->size, ASKEW.size, sizeof ASKEW.size);
    assert_near(vec3_distance(grid->origin_mm, ASKEW.origin_mm), 0, 1e-6);
    for (int axis = 0; axis < 3; axis++)
        assert_near(vec3_distance(grid->step_mm[axis], ASKEW.step_mm[axis]), 0, 1e-6);
    assert_near(series->thickness_mm, 2.5, 1e-6);
    assert_memory_equal(series->volume->voxels, volume->voxels, volume_bytes(volume));
}

TEST(a_file_that_cannot_be_written_is_named)
{
    Error error = {0};
    AUTO(Volume) volume = create_pattern();
    AUTO(Dataset) header = ct_header_create();
    assert_false(ct_write(header, volume, "/dev/null/folder", &error));
    assert_contains(error.message, "/dev/null/folder/CT0001.dcm");
}

int main(void)
{
    Error error = {0};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_series_reads_back_as_the_volume_that_it_was_written_from),
        cmocka_unit_test(a_file_that_cannot_be_written_is_named),
    };
    return dicom_start(&error) ? cmocka_run_group_tests(tests, NULL, NULL) : EXIT_FAILURE;
}
