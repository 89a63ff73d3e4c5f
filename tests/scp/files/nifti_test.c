// In this order, because both <dirent.h> and NIfTI define DT_UNKNOWN.
#include "tests/scp/files/volume_checks.h"

#undef DT_UNKNOWN
#include <nifti2_io.h>
#include <zlib.h>

typedef struct {
    nifti_1_header header;
    char no_extensions[4];
    int16_t voxels[8];
} File;

static File plain_file(void)
{
    File file = {.header = {.sizeof_hdr = sizeof file.header,
                            .dim = {3, 2, 2, 2, 1, 1, 1, 1},
                            .datatype = DT_INT16,
                            .bitpix = 16,
                            .pixdim = {1, 0.5F, 2, 3},
                            .vox_offset = offsetof(File, voxels),
                            .sform_code = NIFTI_XFORM_SCANNER_ANAT,
                            .srow_x = {0, 2, 0, 10},
                            .srow_y = {0.5F, 0, 0, 20},
                            .srow_z = {0, 0, 3, 30},
                            .magic = "n+1"}};
    memcpy(file.voxels, VOXELS, sizeof VOXELS);
    return file;
}

static Volume *write_and_read(const File *file, const int16_t expected[8])
{
    scratch_write("a.nii", file, sizeof *file);
    return read_expecting("a.nii", expected);
}

TEST(the_sform_is_turned_from_ras_to_lps_and_comes_before_the_qform)
{
    File file = plain_file();
    file.header.qform_code = NIFTI_XFORM_SCANNER_ANAT;
    AUTO(Volume) volume = write_and_read(&file, VOXELS);
    assert_voxel_at(volume, vec3(1, 0, 0), vec3(-10, -20.5, 30));
    assert_voxel_at(volume, vec3(0, 1, 1), vec3(-12, -20, 33));
}

TEST(a_qform_in_metres_with_a_flipped_third_axis_gives_millimetres)
{
    File file = plain_file();
    file.header.sform_code = 0;
    file.header.qform_code = NIFTI_XFORM_SCANNER_ANAT;
    file.header.xyzt_units = NIFTI_UNITS_METER;
    file.header.quatern_d = 1; // Half a turn about z.
    file.header.qoffset_x = 0.01F;
    memcpy(file.header.pixdim, (float[]){-1, 0.0005F, 0.002F, 0.003F}, 4 * sizeof(float));
    AUTO(Volume) volume = write_and_read(&file, VOXELS);
    assert_voxel_at(volume, vec3(1, 1, 1), vec3(-9.5, 2, -3));
}

TEST(values_are_scaled_unless_the_slope_is_zero_or_nan)
{
    File file = plain_file();
    file.header.scl_inter = -1024;
    volume_destroy(write_and_read(&file, VOXELS));
    file.header.scl_slope = NAN;
    volume_destroy(write_and_read(&file, VOXELS));
    file.header.scl_slope = 2;
    volume_destroy(write_and_read(&file, (int16_t[]){-3024, -1026, -1024, -1022, -944, -514, -512, 5118}));
}

TEST(the_other_byte_order_and_a_single_time_point_are_read)
{
    File file = plain_file();
    file.header.dim[0] = 4;
    nifti_swap_as_nifti1(&file.header);
    nifti_swap_2bytes(8, file.voxels);
    volume_destroy(write_and_read(&file, VOXELS));
}

TEST(a_gzip_file_may_have_several_members)
{
    const File file = plain_file();
    for (size_t half = 0; half < 2; half++) {
        gzFile stream = gzopen("b.nii.gz", "ab");
        gzwrite(stream, (const char *)&file + half * sizeof file / 2, sizeof file / 2);
        assert_int_equal(gzclose(stream), Z_OK);
    }
    volume_destroy(read_expecting("b.nii.gz", VOXELS));
    AUTO_FREE char *name = volume_file_name("folder/1.2.b.nii.gz");
    assert_string_equal(name, "1.2.b");
}

#define assert_refused_after(change, reason)        \
    do {                                            \
        File file = plain_file();                   \
        nifti_1_header *header = &file.header;      \
        change;                                     \
        scratch_write("a.nii", &file, sizeof file); \
        assert_refused("a.nii", reason);            \
    } while (0)

TEST(a_header_that_gives_no_scan_is_refused_with_the_cause)
{
    assert_refused_after(header->dim[0] = 2, "it is 2-D");
    assert_refused_after(header->dim[0] = header->dim[4] = 4, "it is 4-D");
    assert_refused_after(header->dim[3] = 3, "cut short");
    assert_refused_after(header->dim[1] = header->dim[2] = header->dim[3] = 32000, "more than the limit");
    assert_refused_after(header->vox_offset = 1e9F, "cut short");
    assert_refused_after(header->sform_code = 0, "left and right are unknown");
    assert_refused_after(header->srow_z[2] = NAN, "spacing of nan mm");
    assert_refused_after(header->srow_y[1] = 500, "singular");
    assert_refused_after(header->datatype = DT_RGB24, "RGB24");
    assert_refused_after(header->dim[0] = 99, "not a NIfTI file");
    scratch_write("a.nii", "text", -1);
    assert_refused("a.nii", "not a NIfTI file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sform_is_turned_from_ras_to_lps_and_comes_before_the_qform),
        cmocka_unit_test(a_qform_in_metres_with_a_flipped_third_axis_gives_millimetres),
        cmocka_unit_test(values_are_scaled_unless_the_slope_is_zero_or_nan),
        cmocka_unit_test(the_other_byte_order_and_a_single_time_point_are_read),
        cmocka_unit_test(a_gzip_file_may_have_several_members),
        cmocka_unit_test(a_header_that_gives_no_scan_is_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
