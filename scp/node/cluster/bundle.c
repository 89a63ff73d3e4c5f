#include "scp/node/cluster/bundle.h"

#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

#include "scp/node/store/disk.h"

struct Bundle {
    GString *head; // With its length before it.
    GPtrArray *paths;
    size_t *starts; // Of each file in the run, and then the run's end.
    Press *press;
    char *chunk;
};

void bundle_destroy(Bundle *bundle)
{
    string_buffer_free(bundle->head);
    g_ptr_array_unref(bundle->paths);
    g_free(bundle->starts);
    press_destroy(bundle->press);
    g_free(bundle->chunk);
    g_free(bundle);
}

static json_t *list_sizes(const GPtrArray *paths, Error *error)
{
    AUTO(json_t) sizes = json_array();
    for (guint i = 0; i < paths->len; i++) {
        struct stat facts;
        if (stat(paths->pdata[i], &facts) != 0) {
            disk_fail("read", paths->pdata[i], error);
            return NULL;
        }
        json_array_append_new(sizes, json_integer(facts.st_size));
    }
    return STEAL(sizes);
}

// Of an even length, as DICOM files are, so that the press finds their samples.
static GString *write_head(json_t *letter, json_t *sizes, Error *error)
{
    AUTO(json_t) document = json_pack("{sO sO}", "letter", letter, "sizes", sizes);
    AUTO_FREE char *text = json_dumps(document, JSON_COMPACT);
    if (!text) {
        error_set(error, ERROR_SYSTEM, "cannot encode a message");
        return NULL;
    }
    GString *head = g_string_append(g_string_new(text), strlen(text) % 2 ? " " : "");
    const uint64_t length = GUINT64_TO_LE(head->len);
    return g_string_prepend_len(head, (const char *)&length, sizeof length);
}

Bundle *bundle_create(json_t *letter, GPtrArray *paths, Error *error)
{
    AUTO(json_t) sizes = list_sizes(paths, error);
    GString *head = sizes ? write_head(letter, sizes, error) : NULL;
    if (!head)
        return NULL;
    size_t *starts = g_new(size_t, paths->len + 1);
    starts[0] = head->len;
    for (guint i = 0; i < paths->len; i++)
        starts[i + 1] = starts[i] + json_integer_value(json_array_get(sizes, i));
    const Bundle bundle = {head, g_ptr_array_ref(paths), starts, press_create(), g_malloc(CHUNK_BYTES)};
    return g_memdup2(&bundle, sizeof bundle);
}

unsigned bundle_count_chunks(const Bundle *bundle)
{
    return (bundle->starts[bundle->paths->len] + CHUNK_BYTES - 1) / CHUNK_BYTES;
}

static bool read_piece(const char *path, size_t offset, char *piece, size_t count, Error *error)
{
    AUTO(FILE) file = fopen(path, "rbe");
    if (!file || setvbuf(file, NULL, _IONBF, 0) != 0 || fseeko(file, (off_t)offset, SEEK_SET) != 0)
        return disk_fail("read", path, error);
    return fread(piece, 1, count, file) == count || FAIL(error, ERROR_SYSTEM, "cannot read all of %s", path);
}

GBytes *bundle_pack_chunk(Bundle *bundle, unsigned number, Pressure pressure, Error *error)
{
    const size_t *starts = bundle->starts;
    const size_t begin = (size_t)number * CHUNK_BYTES, end = MIN(begin + CHUNK_BYTES, starts[bundle->paths->len]);
    if (begin < starts[0])
        memcpy(bundle->chunk, bundle->head->str + begin, MIN(end, starts[0]) - begin);
    for (guint i = 0; i < bundle->paths->len; i++) {
        const size_t from = MAX(begin, starts[i]), to = MIN(end, starts[i + 1]);
        if (from < to
            && !read_piece(bundle->paths->pdata[i], from - starts[i], bundle->chunk + (from - begin), to - from, error))
            return NULL;
    }
    return press_pack(bundle->press, bundle->chunk, end - begin, pressure, error);
}
