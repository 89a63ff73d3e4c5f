#include "scp/ultrasound/writer.h"

#include <errno.h>
#include <glib/gstdio.h>

#include "analysis/core/cpu/cpu.h"
#include "scp/base/base.h"
#include "scp/dicom/dataset_edit.h"

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

struct CineWriter {
    const char *path;
    FILE *file;
    size_t frame_bytes;
    bool padded, finished;
    uint8_t *making, *writing; // Two batches.
    size_t writing_bytes;
    GThread *thread;
    int cause; // The errno of a write that failed, or 0.
};

static bool check(const CineWriter *writer, Error *error)
{
    return !writer->cause || FAIL(error, ERROR_SYSTEM, "cannot write %s: %s", writer->path, g_strerror(writer->cause));
}

static void append(CineWriter *writer, const void *bytes, size_t count)
{
    if (fwrite(bytes, count, 1, writer->file) != 1)
        writer->cause = errno;
}

// DCMTK writes a value only from memory. Pixel Data is the last attribute, so it can follow what DCMTK has saved, in
// explicit VR little endian (PS3.5 7.1.2).
static void begin_pixel_data(CineWriter *writer, const UltrasoundImage *image)
{
    const size_t bytes = writer->frame_bytes * image->frames;
    const bool words = image->stored == STORED_PALETTE && image->pixel_bytes == 2;
    writer->padded = bytes % 2;
    const struct {
        uint16_t group, element;
        char representation[4];
        uint32_t length;
    } start = {0x7FE0, 0x0010, {'O', words ? 'W' : 'B'}, (uint32_t)bytes + writer->padded};
    append(writer, &start, sizeof start);
}

CineWriter *cine_writer_open(Dataset *header, const char *path, const UltrasoundImage *image, int batch, Error *error)
{
    AUTO(CineWriter) writer = g_new(CineWriter, 1);
    *writer = (CineWriter){.path = path, .frame_bytes = image_frame_bytes(image)};
    if (!(writer->making = cpu_allocate(batch * writer->frame_bytes, error))
        || !(writer->writing = cpu_allocate(batch * writer->frame_bytes, error)) || !dataset_save(header, path, error))
        return NULL;
    if ((writer->file = fopen(path, "abe")))
        begin_pixel_data(writer, image);
    else
        writer->cause = errno;
    return check(writer, error) ? STEAL(writer) : NULL;
}

void cine_writer_close(CineWriter *writer)
{
    g_clear_pointer(&writer->thread, g_thread_join);
    if (writer->file)
        fclose(writer->file);
    if (!writer->finished)
        g_unlink(writer->path);
    free(writer->making);
    free(writer->writing);
    g_free(writer);
}

uint8_t *cine_writer_room(CineWriter *writer)
{
    return writer->making;
}

static void *write_batch(void *context)
{
    CineWriter *writer = context;
    append(writer, writer->writing, writer->writing_bytes);
    return NULL;
}

bool cine_writer_put(CineWriter *writer, int count, Error *error)
{
    g_clear_pointer(&writer->thread, g_thread_join);
    if (!check(writer, error))
        return false;
    uint8_t *made = writer->making;
    writer->making = writer->writing;
    writer->writing = made;
    writer->writing_bytes = count * writer->frame_bytes;
    writer->thread = g_thread_new("cine", write_batch, writer);
    return true;
}

bool cine_writer_finish(CineWriter *writer, Error *error)
{
    g_clear_pointer(&writer->thread, g_thread_join);
    if (writer->padded)
        append(writer, "", 1);
    if (fclose(STEAL(writer->file)) != 0)
        writer->cause = errno;
    writer->finished = !writer->cause;
    return check(writer, error);
}
