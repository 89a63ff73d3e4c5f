#include "scp/dicom/dataset_edit.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "scp/base/base.h"
#include "tests/support/check.h"

enum {
    SOP_CLASS = 0x00080016,
    SOP_INSTANCE = 0x00080018,
    SOURCE_IMAGES = 0x00082112,
    NAME = 0x00100010,
    POSITION = 0x00200032,
    ROWS = 0x00280010,
    GRAPHIC_DATA = 0x00700022,
};

static char *path;

static Dataset *new_object(void)
{
    Dataset *dataset = dataset_create();
    dataset_put_text(dataset, SOP_CLASS, "1.2.840.10008.5.1.4.1.1.7");
    dataset_put_format(dataset, SOP_INSTANCE, "1.2.%d", 3);
    return dataset;
}

static Dataset *saved_and_loaded(Dataset *dataset)
{
    Error error;
    assert_ok(dataset_save(dataset, path, &error), error);
    Dataset *loaded = dataset_load(path, &error);
    assert_ok(loaded, error);
    return loaded;
}

TEST(numbers_come_back_whatever_their_representation)
{
    AUTO(Dataset) dataset = new_object();
    dataset_put_number(dataset, ROWS, 512);
    dataset_put_numbers(dataset, GRAPHIC_DATA, (double[]){0.5, 1e-7}, 2);
    dataset_put_number(dataset, POSITION, -1e-100 / 3);
    AUTO(Dataset) loaded = saved_and_loaded(dataset);

    double values[2];
    assert_true(dataset_numbers(loaded, ROWS, values, 1));
    assert_near(values[0], 512, 0);
    assert_true(dataset_numbers(loaded, GRAPHIC_DATA, values, 2));
    assert_near(values[1], 1e-7, 1e-13);
    AUTO_FREE char *longest_decimal = dataset_text(loaded, POSITION);
    assert_string_equal(longest_decimal, "-3.33333333e-101");
}

TEST(a_copy_keeps_bytes_and_items_and_outlives_its_source)
{
    const char *name = "\xfc\x1b$B;3\x1b(B^\xff";
    AUTO(Dataset) copy = new_object();
    {
        AUTO(Dataset) source = dataset_create();
        dataset_add_item(source, SOURCE_IMAGES);
        dataset_put_text(dataset_add_item(source, SOURCE_IMAGES), NAME, name);
        assert_true(dataset_copy(copy, source, SOURCE_IMAGES));
        assert_false(dataset_copy(copy, source, NAME));
    }
    AUTO(Dataset) loaded = saved_and_loaded(copy);
    AUTO_FREE char *text = dataset_text(dataset_item(loaded, SOURCE_IMAGES, 1), NAME);
    assert_string_equal(text, name);
}

TEST(pixels_end_the_file)
{
    for (int bits = 8; bits <= 16; bits += 8) {
        Error error;
        AUTO(Dataset) dataset = new_object();
        void *pixels = dataset_put_pixels(dataset, bits, 32 / bits, &error);
        assert_ok(pixels, error);
        memcpy(pixels, (char[]){'a', 'b', 'c', 'd'}, 4);
        assert_ok(dataset_save(dataset, path, &error), error);
        AUTO_FREE char *bytes = NULL;
        gsize length;
        assert_true(g_file_get_contents(path, &bytes, &length, NULL));
        assert_memory_equal(bytes + length - 12, bits == 8 ? "OB\0\0\4\0\0\0abcd" : "OW\0\0\4\0\0\0abcd", 12);
    }
}

TEST(a_file_that_is_cut_short_is_an_error)
{
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    Error error;
    AUTO(Dataset) dataset = new_object();
    assert_ok(dataset_save(dataset, path, &error), error);
    gsize length;
    AUTO_FREE char *bytes = NULL;
    assert_true(g_file_get_contents(path, &bytes, &length, NULL));

    setrlimit(RLIMIT_FSIZE, &(struct rlimit){length - 1, usual.rlim_max});
    const bool saved = dataset_save(dataset, path, &error);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_false(g_file_test(path, G_FILE_TEST_EXISTS));
    assert_false(saved);
    assert_int_equal(error.kind, ERROR_SYSTEM);
    assert_contains(error.message, path);
}

int main(void)
{
    Error error;
    if (!dicom_start(&error) || close(g_file_open_tmp(NULL, &path, NULL)) != 0)
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_come_back_whatever_their_representation),
        cmocka_unit_test(a_copy_keeps_bytes_and_items_and_outlives_its_source),
        cmocka_unit_test(pixels_end_the_file),
        cmocka_unit_test(a_file_that_is_cut_short_is_an_error),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    remove(path);
    return failures;
}
