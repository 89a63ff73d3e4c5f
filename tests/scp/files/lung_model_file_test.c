#include "scp/files/lung_model_file.h"

#include "analysis/core/beside.h"
#include "analysis/lung/model.h"
#include "scp/files/safetensors.h"
#include "tests/scp/files/scratch.h"

#define FILE_NAME "model.safetensors"

static Tensors *shipped_tensors(void)
{
    Error error = {0};
    AUTO_FREE char *path = beside_program("models/lung-network.safetensors", &error);
    Tensors *tensors = tensors_load(path, &error);
    assert_ok(tensors, error);
    return tensors;
}

static void assert_refused(const char *cause)
{
    Error error = {0};
    assert_null(lung_model_load(FILE_NAME, &error));
    assert_int_equal(error.kind, ERROR_USAGE);
    assert_contains(error.message, FILE_NAME);
    assert_contains(error.message, cause);
}

static void assert_tensors_refused(const Tensors *tensors, const char *cause)
{
    Error error = {0};
    assert_ok(tensors_save(tensors, FILE_NAME, &error), error);
    assert_refused(cause);
}

TEST(both_shipped_models_load_and_keep_their_names_when_saved)
{
    const char *const methods[] = {"network", "voxel-svm"};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        Error error = {0};
        AUTO(LungModel) shipped = lung_model_load(methods[i], &error);
        assert_ok(shipped && lung_model_save(shipped, FILE_NAME, &error), error);
        AUTO(LungModel) copy = lung_model_load(FILE_NAME, &error);
        assert_ok(copy, error);
        assert_string_equal(lung_model_method(copy), methods[i]);
        assert_string_equal(lung_model_name(copy), lung_model_name(shipped));
    }
}

TEST(a_newer_format_is_refused_by_name)
{
    AUTO(Tensors) tensors = shipped_tensors();
    tensors_set_note(tensors, "version", "2");
    assert_tensors_refused(tensors, "format version 2");
}

TEST(a_wrong_tensor_is_named)
{
    static const float NOT_FINITE[] = {NAN}, NUMBERS[27 * 2] = {7};
    const struct {
        const char *name;
        TensorShape shape;
        const float *values;
        const char *cause;
    } cases[] = {
        {"threshold", {1, {1}}, NOT_FINITE, "threshold holds a value that is not finite"},
        {"threshold", {1, {1}}, NUMBERS, "threshold 7 is no probability"},
        {"dot.voxels.weight", {1, {2}}, NUMBERS, "dot.voxels.weight does not have 131 values"},
        {"small.tower0.0.stride", {1, {1}}, NUMBERS, "layer 0 of small.tower0 is no convolution"},
        {"screen.tower1.0.weight", {5, {1, 3, 3, 3, 2}}, NUMBERS, "layer 0 of screen.tower1 is no convolution"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(Tensors) tensors = shipped_tensors();
        tensors_put(tensors, cases[i].name, &cases[i].shape, cases[i].values);
        assert_tensors_refused(tensors, cases[i].cause);
    }
}

TEST(other_files_and_cut_ones_are_refused)
{
    AUTO(Tensors) empty = tensors_create();
    assert_tensors_refused(empty, "not made by cadnode train");
    AUTO(Tensors) tensors = shipped_tensors();
    Error error = {0};
    assert_ok(tensors_save(tensors, FILE_NAME, &error), error);
    assert_int_equal(truncate(FILE_NAME, 100000), 0);
    assert_refused("it ends before the tensor");
    scratch_write(FILE_NAME, "a text file", -1);
    assert_refused("not a safetensors file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_shipped_models_load_and_keep_their_names_when_saved),
        cmocka_unit_test(a_newer_format_is_refused_by_name),
        cmocka_unit_test(a_wrong_tensor_is_named),
        cmocka_unit_test(other_files_and_cut_ones_are_refused),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
