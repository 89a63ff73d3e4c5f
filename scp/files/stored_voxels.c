#include "scp/files/stored_voxels.h"

#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    MAX_VOXELS = 1 << 30,
    MAX_EXTENT_MM = 3000,
    MAX_INFLATION = 1032, // Deflate can do no better.
    CHUNK_VOXELS = 4096,
    ZLIB_OR_GZIP = MAX_WBITS + 32,
};

static const double MIN_SPACING_MM = 0.01;
static const double MIN_SQUARENESS = 0.1; // A voxel's volume over that of a box with its edges.

static const size_t STORED_BYTES[] = {
    [STORED_I8] = 1,  [STORED_U8] = 1,  [STORED_I16] = 2, [STORED_U16] = 2, [STORED_I32] = 4,
    [STORED_U32] = 4, [STORED_I64] = 8, [STORED_U64] = 8, [STORED_F32] = 4, [STORED_F64] = 8,
};

double stored_voxels_bytes(const StoredVoxels *stored)
{
    return stored->size[0] * stored->size[1] * stored->size[2] * (double)STORED_BYTES[stored->type];
}

static bool check_size(const double size[3], Error *error)
{
    for (int axis = 0; axis < 3; axis++)
        if (!(size[axis] >= 2) || size[axis] != floor(size[axis]))
            return FAIL(error, ERROR_INPUT, "%g x %g x %g voxels are not a 3-D volume", size[0], size[1], size[2]);
    if (size[0] * size[1] * size[2] > MAX_VOXELS)
        return FAIL(error, ERROR_INPUT, "%g x %g x %g voxels are more than the limit of %d", size[0], size[1], size[2],
                    MAX_VOXELS);
    return true;
}

static bool make_grid(const StoredVoxels *stored, Grid *grid, Error *error)
{
    if (!check_size(stored->size, error))
        return false;
    if (!isfinite(vec3_length(stored->origin_mm)))
        return FAIL(error, ERROR_INPUT, "the origin is not a number");
    grid->origin_mm = stored->origin_mm;
    double box_mm3 = 1;
    for (int axis = 0; axis < 3; axis++) {
        grid->size[axis] = (int)stored->size[axis];
        grid->step_mm[axis] = stored->step_mm[axis];
        const double spacing_mm = vec3_length(grid->step_mm[axis]);
        if (!(spacing_mm >= MIN_SPACING_MM && spacing_mm * grid->size[axis] <= MAX_EXTENT_MM))
            return FAIL(error, ERROR_INPUT,
                        "axis %d has %d voxels with a spacing of %g mm; the spacing must be at least %g mm and the "
                        "whole at most %d mm",
                        axis + 1, grid->size[axis], spacing_mm, MIN_SPACING_MM, MAX_EXTENT_MM);
        box_mm3 *= spacing_mm;
    }
    return grid_voxel_mm3(grid) >= MIN_SQUARENESS * box_mm3
           || FAIL(error, ERROR_INPUT, "the orientation is singular: the three axes lie in one plane, or nearly");
}

// Bytes in memory, read in order and inflated if need be.
typedef struct {
    const char *next;
    size_t left;
    z_stream *inflater; // NULL if they are not compressed.
    int status;         // zlib's last.
} Source;

static bool fail_cut_short(Error *error)
{
    return FAIL(error, ERROR_INPUT, "the file is cut short: it holds fewer voxels than its header says");
}

static bool inflate_some(Source *source, Error *error)
{
    z_stream *inflater = source->inflater;
    if (source->status == Z_STREAM_END) // A gzip file may have several members.
        inflateReset(inflater);
    inflater->next_in = (const Bytef *)source->next;
    inflater->avail_in = (uInt)MIN(source->left, UINT_MAX);
    source->status = inflate(inflater, Z_NO_FLUSH);
    source->left -= (size_t)((const char *)inflater->next_in - source->next);
    source->next = (const char *)inflater->next_in;
    if (source->status == Z_BUF_ERROR)
        return fail_cut_short(error);
    return source->status == Z_OK || source->status == Z_STREAM_END
           || FAIL(error, ERROR_INPUT, "the compressed voxels are damaged (%s)",
                   inflater->msg ? inflater->msg : zError(source->status));
}

// The caller has made sure that an uncompressed source is long enough.
static bool source_read(Source *source, void *buffer, size_t bytes, Error *error)
{
    if (!source->inflater) {
        memcpy(buffer, source->next, bytes);
        source->next += bytes;
        return true;
    }
    source->inflater->next_out = buffer;
    source->inflater->avail_out = (uInt)bytes;
    while (source->inflater->avail_out)
        if (!inflate_some(source, error))
            return false;
    return true;
}

// A header that understates the size or the type would give a scrambled volume. A checksum, too, comes at the very end.
static bool source_check_end(Source *source, const char *end, Error *error)
{
    bool more = !source->inflater && end - source->next > (ptrdiff_t)strlen("\r\n");
    while (source->inflater && source->status != Z_STREAM_END && !more) {
        Bytef spare;
        source->inflater->next_out = &spare;
        source->inflater->avail_out = 1;
        if (!inflate_some(source, error))
            return false;
        more = source->inflater->avail_out == 0;
    }
    return !more || FAIL(error, ERROR_INPUT, "the file holds more voxels than its header says");
}

typedef union {
    uint8_t bytes[CHUNK_VOXELS * sizeof(double)];
    int8_t i8[CHUNK_VOXELS];
    int16_t i16[CHUNK_VOXELS];
    uint16_t u16[CHUNK_VOXELS];
    int32_t i32[CHUNK_VOXELS];
    uint32_t u32[CHUNK_VOXELS];
    int64_t i64[CHUNK_VOXELS];
    uint64_t u64[CHUNK_VOXELS];
    float f32[CHUNK_VOXELS];
    double f64[CHUNK_VOXELS];
} Chunk;

static void swap_bytes(Chunk *chunk, size_t count, size_t width)
{
    for (uint8_t *value = chunk->bytes; count--; value += width)
        for (size_t i = 0; i < width / 2; i++) {
            const uint8_t byte = value[i];
            value[i] = value[width - 1 - i];
            value[width - 1 - i] = byte;
        }
}

static double chunk_value(const Chunk *chunk, StoredType type, size_t i)
{
    switch (type) {
    case STORED_I8:
        return chunk->i8[i];
    case STORED_U8:
        return chunk->bytes[i];
    case STORED_I16:
        return chunk->i16[i];
    case STORED_U16:
        return chunk->u16[i];
    case STORED_I32:
        return chunk->i32[i];
    case STORED_U32:
        return chunk->u32[i];
    case STORED_I64:
        return (double)chunk->i64[i];
    case STORED_U64:
        return (double)chunk->u64[i];
    case STORED_F32:
        return chunk->f32[i];
    default:
        return chunk->f64[i];
    }
}

static int16_t to_hounsfield(double value)
{
    if (isnan(value))
        return AIR_HU;
    return (int16_t)(CLAMP(value, INT16_MIN, INT16_MAX) + copysign(0.5, value));
}

static bool read_voxels(const StoredVoxels *stored, Source *source, Volume *volume, Error *error)
{
    Chunk chunk = {0};
    for (size_t done = 0; done < stored->skip_bytes; done += sizeof chunk)
        if (!source_read(source, &chunk, MIN(sizeof chunk, stored->skip_bytes - done), error))
            return false;

    const bool swapped = stored->big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN);
    if (stored->type == STORED_I16 && !swapped && stored->slope == 1 && stored->intercept == 0)
        return source_read(source, volume->voxels, volume_bytes(volume), error);

    const size_t total = grid_voxels(&volume->grid), width = STORED_BYTES[stored->type];
    for (size_t done = 0; done < total; done += CHUNK_VOXELS) {
        const size_t count = MIN(CHUNK_VOXELS, total - done);
        if (!source_read(source, &chunk, count * width, error))
            return false;
        if (swapped)
            swap_bytes(&chunk, count, width);
        for (size_t i = 0; i < count; i++)
            volume->i16[done + i] =
                to_hounsfield(chunk_value(&chunk, stored->type, i) * stored->slope + stored->intercept);
    }
    return true;
}

DEFINE_AUTO(z_stream, inflateEnd)

Volume *stored_voxels_decode(const StoredVoxels *stored, const char *data, size_t length, Error *error)
{
    Grid grid;
    if (!make_grid(stored, &grid, error))
        return NULL;
    const double most_bytes = (double)length * (stored->compressed ? MAX_INFLATION : 1);
    if ((double)stored->skip_bytes + stored_voxels_bytes(stored) > most_bytes) {
        fail_cut_short(error);
        return NULL;
    }
    z_stream stream = {0};
    AUTO(z_stream) inflater = stored->compressed ? &stream : NULL;
    if (inflater && inflateInit2(inflater, ZLIB_OR_GZIP) != Z_OK) {
        error_set(error, ERROR_SYSTEM, "out of memory for zlib");
        return NULL;
    }
    Source source = {.next = data, .left = length, .inflater = inflater};
    AUTO(Volume) volume = volume_create(NULL, &grid, VOXEL_I16, error);
    return volume && read_voxels(stored, &source, volume, error) && source_check_end(&source, data + length, error)
               ? STEAL(volume)
               : NULL;
}
