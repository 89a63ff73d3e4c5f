#include <zlib.h>

#include "tests/scp/files/volume_checks.h"

// Later lines replace earlier ones.
static void write_mha(const char *changes, const void *voxels, size_t bytes)
{
    AUTO(GString) file = g_string_new("NDims = 3\nDimSize = 2 2 2\nElementType = MET_SHORT\n");
    g_string_append_printf(file, "%s\nElementDataFile = LOCAL\n", changes);
    g_string_append_len(file, voxels, (gssize)bytes);
    scratch_write("a.mha", file->str, (gssize)file->len);
}

TEST(each_row_of_the_matrix_is_an_axis_under_any_of_its_names)
{
    const char *const forms[] = {
        "TransformMatrix = 0 1 0 -1 0 0 0 0 -1\nOffset = 10 20 30\nElementSpacing = 0.5 2 3",
        "Orientation=0 1 0 -1 0 0 0 0 -1\r\nPosition=10 20 30\r\nElementSize=0.5 2 3\r",
        "Rotation = 0 1 0 -1 0 0 0 0 -1\nOrigin = 10 20 30\nElementSpacing = 0.5 2 3\nElementSize = 1 1 1",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        write_mha(forms[i], VOXELS, sizeof VOXELS);
        AUTO(Volume) volume = read_expecting("a.mha", VOXELS);
        assert_voxel_at(volume, vec3(1, 0, 0), vec3(10, 20.5, 30));
        assert_voxel_at(volume, vec3(0, 1, 1), vec3(8, 20, 27));
    }
}

TEST(other_types_are_rounded_and_clamped_and_nan_is_air)
{
    const float floats[] = {NAN, -INFINITY, 1e9F, -0.6F, 0.4F, 39.5F, -1024, 7};
    write_mha("ElementType = MET_FLOAT", floats, sizeof floats);
    volume_destroy(read_expecting("a.mha", (int16_t[]){AIR_HU, INT16_MIN, INT16_MAX, -1, 0, 40, -1024, 7}));

    int32_t swapped[8];
    for (int i = 0; i < 8; i++)
        swapped[i] = GINT32_TO_BE(VOXELS[i]);
    write_mha("ElementType = MET_INT\nElementByteOrderMSB = True", swapped, sizeof swapped);
    volume_destroy(read_expecting("a.mha", VOXELS));
}

TEST(voxels_may_lie_in_a_file_of_their_own)
{
    const char *const forms[] = {"HeaderSize = 6", "HeaderSize = -1", "CompressedData = True"};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        Bytef data[64] = "prefix";
        uLongf length = sizeof data;
        if (strstr(forms[i], "Compressed"))
            assert_int_equal(compress(data, &length, (const Bytef *)VOXELS, sizeof VOXELS), Z_OK);
        else
            length = (uLongf)((Bytef *)mempcpy(data + 6, VOXELS, sizeof VOXELS) - data);
        scratch_write("a b.raw", data, (gssize)length);
        AUTO_FREE char *header = g_strdup_printf(
            "NDims = 3\r\nDimSize = 2 2 2\r\nElementType = MET_SHORT\r\n%s\r\nElementDataFile = a b.raw", forms[i]);
        scratch_write("a.mhd", header, -1);
        volume_destroy(read_expecting("a.mhd", VOXELS));
    }
    g_remove("a b.raw");
    assert_refused("a.mhd", "a b.raw");
}

TEST(a_header_that_gives_no_scan_is_refused_with_the_cause)
{
    const char *const cases[][2] = {
        {"NDims = 2", "it is 2-D"},
        {"NDims = 4", "it is 4-D"},
        {"DimSize = 4 2 1", "not a 3-D volume"},
        {"DimSize = 2 2", "DimSize \"2 2\" is not 3 numbers"},
        {"DimSize = 2 2 3", "cut short"},
        {"DimSize = 1000 1000 1000\nCompressedData = True", "cut short"},
        {"DimSize = 100000 100000 100000", "more than the limit"},
        {"ElementType = MET_UCHAR", "more voxels than its header says"},
        {"ElementType = MET_STRING", "MET_STRING"},
        {"ElementNumberOfChannels = 3", "3 channels"},
        {"ElementSpacing = 1 0 1", "spacing of 0 mm"},
        {"ElementSpacing = 1 1 1e6", "spacing of 1e+06 mm"},
        {"ElementSpacing = 0,7 0,7 1", "is not 3 numbers"},
        {"TransformMatrix = 1 0 0 0 1 0 1 1 0", "singular"},
        {"Offset = 0 nan 0", "is not 3 numbers"},
        {"ElementDataFile = LIST", "a file each"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_mha(cases[i][0], VOXELS, sizeof VOXELS);
        assert_refused("a.mha", cases[i][1]);
    }
    scratch_write("a.mha", "", 0);
    assert_refused("a.mha", "not a MetaImage file");
}

TEST(compressed_voxels_that_are_cut_anywhere_or_damaged_are_refused)
{
    Bytef data[64];
    uLongf length = sizeof data;
    assert_int_equal(compress(data, &length, (const Bytef *)VOXELS, sizeof VOXELS), Z_OK);
    for (size_t cut = 0; cut < length; cut++) {
        write_mha("CompressedData = True", data, cut);
        assert_refused("a.mha", "cut short");
    }
    data[length - 1] ^= 1;
    write_mha("CompressedData = True", data, length);
    assert_refused("a.mha", "damaged");
}

TEST(a_written_volume_reads_back_with_its_shear)
{
    Error error = {0};
    const Grid grid = {{2, 2, 2}, vec3(1, -2, 3), {vec3(-0.7, 0, 0), vec3(0, 0.6, 0.2), vec3(0, 0, 2.5)}};
    AUTO(Volume) written = volume_create(NULL, &grid, VOXEL_F32, &error);
    for (int i = 0; i < 8; i++)
        written->f32[i] = VOXELS[i];
    assert_ok(volume_file_write(written, "b.MHA", &error), error);
    AUTO(Volume) volume = read_expecting("b.MHA", VOXELS);
    assert_voxel_at(volume, vec3(1, 1, 1), vec3(0.3, -1.4, 5.7));
    assert_false(volume_file_write(written, "absent/b.mha", &error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_row_of_the_matrix_is_an_axis_under_any_of_its_names),
        cmocka_unit_test(other_types_are_rounded_and_clamped_and_nan_is_air),
        cmocka_unit_test(voxels_may_lie_in_a_file_of_their_own),
        cmocka_unit_test(a_header_that_gives_no_scan_is_refused_with_the_cause),
        cmocka_unit_test(compressed_voxels_that_are_cut_anywhere_or_damaged_are_refused),
        cmocka_unit_test(a_written_volume_reads_back_with_its_shear),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
