#include "scp/node/cluster/arrival.h"

#include <stdint.h>
#include <sys/stat.h>

#include "scp/node/store/disk.h"

enum { HEAD_BYTES_MOST = 256 << 20 };

struct Arrival {
    Transfer *transfer;
    ChunkFetcher *fetch;
    Press *press;
    char *chunk;     // That is being read,
    size_t size, at; // and how far.
    unsigned chunks; // That have come.
    json_t *head;
    size_t files; // That have been saved.
};

Arrival *arrival_create(Transfer *transfer, ChunkFetcher *fetch)
{
    return g_memdup2(&(Arrival){transfer, fetch, press_create(), .chunk = g_malloc(CHUNK_BYTES)}, sizeof(Arrival));
}

void arrival_destroy(Arrival *arrival)
{
    press_destroy(arrival->press);
    g_free(arrival->chunk);
    json_decref(arrival->head);
    g_free(arrival);
}

static bool turn_to_next_chunk(Arrival *arrival, Error *error)
{
    AUTO(GBytes) packed = arrival->fetch(arrival->transfer, arrival->chunks++, error);
    arrival->at = arrival->size = 0;
    return packed && press_unpack(arrival->press, packed, arrival->chunk, &arrival->size, error);
}

static bool copy_bytes(Arrival *arrival, FILE *target, uint64_t count, const char *name, Error *error)
{
    if (!target)
        return disk_fail("write", name, error);
    while (count > 0) {
        if (arrival->at == arrival->size && !turn_to_next_chunk(arrival, error))
            return false;
        const size_t piece = MIN(count, arrival->size - arrival->at);
        if (fwrite(arrival->chunk + arrival->at, 1, piece, target) != piece)
            return disk_fail("write", name, error);
        arrival->at += piece;
        count -= piece;
    }
    return fflush(target) == 0 || disk_fail("write", name, error);
}

static bool read_head(Arrival *arrival, Error *error)
{
    uint64_t length[2] = {0}; // A stream in memory ends what it is given with a zero.
    AUTO(FILE) to_length = fmemopen(length, sizeof length, "w");
    if (!copy_bytes(arrival, to_length, sizeof *length, "a message", error))
        return false;
    if (GUINT64_FROM_LE(*length) > HEAD_BYTES_MOST)
        return FAIL(error, ERROR_INPUT, "a message from NATS is too long");
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    AUTO(FILE) to_text = open_memstream(&text, &size);
    if (!copy_bytes(arrival, to_text, GUINT64_FROM_LE(*length), "a message", error))
        return false;
    json_error_t cause;
    arrival->head = json_loadb(text, size, 0, &cause);
    return (arrival->head && json_unpack_ex(arrival->head, &cause, JSON_VALIDATE_ONLY, "{so}", "letter") == 0)
           || FAIL(error, ERROR_INPUT, "a message from NATS is damaged: %s", cause.text);
}

json_t *arrival_open(Arrival *arrival, Error *error)
{
    return read_head(arrival, error) ? json_incref(json_object_get(arrival->head, "letter")) : NULL;
}

bool arrival_save(Arrival *arrival, const char *path, Error *error)
{
    const json_t *size = json_array_get(json_object_get(arrival->head, "sizes"), arrival->files++);
    if (!json_is_integer(size) || json_integer_value(size) < 0)
        return FAIL(error, ERROR_INPUT, "a message from NATS is damaged: it lacks a file");
    AUTO(FILE) file = fopen(path, "wbxe");
    if (!file || fchmod(fileno(file), S_IRUSR | S_IWUSR) != 0)
        return disk_fail("create", path, error);
    setbuf(file, NULL);
    return copy_bytes(arrival, file, json_integer_value(size), path, error);
}
