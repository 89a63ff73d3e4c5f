#include "scp/node/cluster/arrival.h"
#include "scp/node/store/disk.h"
#include "tests/support/check.h"

static Bundle *outgoing;
static size_t bytes_passed;

static GBytes *hand_over(G_GNUC_UNUSED Transfer *transfer, unsigned number, Error *error)
{
    assert_true(number < bundle_count_chunks(outgoing));
    GBytes *chunk = bundle_pack_chunk(outgoing, number, number % 2 ? PRESS_TIGHT : PRESS_QUICK, error);
    bytes_passed += chunk ? g_bytes_get_size(chunk) : 0;
    return chunk;
}

// Of 16-bit samples, each up to `noise` from the one before.
static char *write_samples(const char *folder, size_t bytes, int noise)
{
    AUTO(GRand) random = g_rand_new_with_seed(bytes);
    AUTO_FREE uint16_t *samples = g_new0(uint16_t, bytes / 2 + 1);
    for (size_t i = 1; i <= bytes / 2; i++)
        samples[i] = samples[i - 1] + g_rand_int_range(random, -noise, noise + 1);
    char *path = g_strdup_printf("%s/%zu", folder, bytes);
    assert_true(g_file_set_contents_full(path, (const char *)samples, (gssize)bytes, 0, 0600, NULL));
    return path;
}

static GBytes *read_file(const char *path)
{
    AUTO(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    return g_mapped_file_get_bytes(file);
}

static void pass(json_t *letter, const size_t *sizes, size_t count, int noise)
{
    Error error = {0};
    AUTO_FREE char *folder = g_dir_make_tmp(NULL, NULL);
    AUTO(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(paths, write_samples(folder, sizes[i], noise));
    AUTO(Bundle) bundle = outgoing = bundle_create(letter, paths, &error);
    bytes_passed = 0;
    AUTO(Arrival) arrival = arrival_create(NULL, hand_over);
    AUTO(json_t) received = arrival_open(arrival, &error);
    assert_true(json_equal(received, letter));
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *path = g_strconcat(paths->pdata[i], ".copy", NULL);
        assert_ok(arrival_save(arrival, path, &error), error);
        AUTO(GBytes) original = read_file(paths->pdata[i]);
        AUTO(GBytes) copy = read_file(path);
        assert_true(g_bytes_equal(original, copy));
    }
    assert_ok(disk_remove_folder(folder, &error), error);
}

TEST(files_of_any_length_arrive_as_they_were_behind_a_letter_of_any_length)
{
    const size_t sizes[] = {1, 0, CHUNK_BYTES, 2 * (size_t)CHUNK_BYTES + 1, 7};
    const size_t letters[] = {0, 1, CHUNK_BYTES + 1};
    for (size_t i = 0; i < COUNT_OF(letters); i++) {
        AUTO_FREE char *text = g_strnfill(letters[i], 'a');
        AUTO(json_t) letter = json_string(text);
        pass(letter, sizes, COUNT_OF(sizes), INT16_MAX);
    }
}

TEST(noisy_samples_shrink_to_a_half_wherever_the_letter_ends)
{
    const size_t size = 2 * (size_t)CHUNK_BYTES;
    for (int number = 9; number <= 10; number++) {
        AUTO(json_t) letter = json_integer(number);
        pass(letter, &size, 1, 40);
        assert_in_range(bytes_passed, size / 4, size / 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_of_any_length_arrive_as_they_were_behind_a_letter_of_any_length),
        cmocka_unit_test(noisy_samples_shrink_to_a_half_wherever_the_letter_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
