#include <tiffio.h>

#include "analysis/core/cpu/cpu.h"
#include "scp/cone_beam/picture_file.h"

typedef void Widen(const void *samples, size_t count, float *values);

#define DEFINE_WIDEN(Type)                                                     \
    static void widen_##Type(const void *samples, size_t count, float *values) \
    {                                                                          \
        for (size_t i = 0; i < count; i++)                                     \
            values[i] = (float)((const Type *)samples)[i];                     \
    }
DEFINE_WIDEN(uint8_t)
DEFINE_WIDEN(uint16_t)
DEFINE_WIDEN(uint32_t)
DEFINE_WIDEN(int16_t)
DEFINE_WIDEN(int32_t)
DEFINE_WIDEN(float)
DEFINE_WIDEN(double)

static const struct {
    uint16_t kind, bits;
    Widen *widen;
} SAMPLES[] = {
    {SAMPLEFORMAT_UINT, 8, widen_uint8_t},   {SAMPLEFORMAT_UINT, 16, widen_uint16_t},
    {SAMPLEFORMAT_UINT, 32, widen_uint32_t}, {SAMPLEFORMAT_INT, 16, widen_int16_t},
    {SAMPLEFORMAT_INT, 32, widen_int32_t},   {SAMPLEFORMAT_IEEEFP, 32, widen_float},
    {SAMPLEFORMAT_IEEEFP, 64, widen_double},
};

// A strip is read as a tile of the picture's width.
typedef struct {
    uint32_t columns, rows, tile_columns, tile_rows;
    size_t sample_bytes;
    Widen *widen;
} Page;

static bool describe_page(TIFF *tiff, Page *page, Error *error)
{
    uint16_t samples = 1, kind = 0, bits = 0, orientation = ORIENTATION_TOPLEFT;
    *page = (Page){0};
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &page->columns);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &page->rows);
    TIFFGetField(tiff, TIFFTAG_ORIENTATION, &orientation);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &samples);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLEFORMAT, &kind);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &bits);
    page->tile_columns = page->columns;
    TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &page->tile_columns);
    TIFFGetFieldDefaulted(tiff, TIFFIsTiled(tiff) ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, &page->tile_rows);
    page->tile_rows = MIN(page->tile_rows, page->rows);
    page->sample_bytes = bits / 8;
    for (size_t i = 0; i < COUNT_OF(SAMPLES); i++)
        if (SAMPLES[i].kind == kind && SAMPLES[i].bits == bits)
            page->widen = SAMPLES[i].widen;
    if (samples != 1)
        return FAIL(error, ERROR_INPUT, "it is a colour picture; save the detector's grey values");
    if (orientation != ORIENTATION_TOPLEFT)
        return FAIL(error, ERROR_INPUT, "its Orientation is %d, which programs show differently; save it upright",
                    orientation);
    if (!page->widen)
        return FAIL(error, ERROR_INPUT, "its %d-bit samples are of a kind that cannot be read; save it with 16 or 32",
                    bits);
    return (page->tile_rows > 0 && page->tile_columns > 0 && page->tile_columns <= UINT16_MAX)
           || FAIL(error, ERROR_INPUT, "its TIFF header is damaged");
}

static gpointer silence(UNUSED gpointer unused)
{
    TIFFSetWarningHandler(NULL);
    TIFFSetErrorHandler(NULL);
    return NULL;
}

// Not mapped: unmapping a file stalls every thread.
static bool open_tiff(PictureFile *file, const char *path, Error *error)
{
    static GOnce silenced = G_ONCE_INIT;
    g_once(&silenced, silence, NULL);
    TIFF *tiff = file->state = TIFFOpen(path, "rm");
    Page page;
    if (!tiff)
        return FAIL(error, ERROR_INPUT, "it is not a TIFF file, or its header is damaged or cut short");
    if (!describe_page(tiff, &page, error))
        return false;
    file->columns = (int)MIN(page.columns, INT_MAX);
    file->rows = (int)MIN(page.rows, INT_MAX);
    file->frames = (int)MAX(TIFFNumberOfDirectories(tiff), 1);
    return true;
}

static bool read_tile(TIFF *tiff, const Page *page, uint32_t left, uint32_t top, char *samples, float *pixels)
{
    const size_t line_bytes = page->tile_columns * page->sample_bytes, rows = MIN(page->tile_rows, page->rows - top);
    const tmsize_t bytes = (tmsize_t)(rows * line_bytes);
    if (bytes
        != (TIFFIsTiled(tiff) ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, left, top, 0, 0), samples, bytes)
                              : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, 0), samples, bytes)))
        return false;
    for (size_t row = 0; row < rows; row++)
        page->widen(samples + row * line_bytes, MIN(page->tile_columns, page->columns - left),
                    pixels + (top + row) * page->columns + left);
    return true;
}

// libtiff seeks a page from the first, so one that lies just ahead is reached by steps.
static bool turn_to(TIFF *tiff, int frame)
{
    enum { STEPS_MOST = 64 };
    const int ahead = frame - (int)TIFFCurrentDirectory(tiff);
    if (ahead < 0 || ahead > STEPS_MOST)
        return TIFFSetDirectory(tiff, frame);
    for (int step = 0; step < ahead; step++)
        if (!TIFFReadDirectory(tiff))
            return false;
    return true;
}

static bool read_tiff(PictureFile *file, int frame, float *pixels, Error *error)
{
    TIFF *tiff = file->state;
    Page page;
    if (!turn_to(tiff, frame))
        return FAIL(error, ERROR_INPUT, "its TIFF header is damaged or cut short");
    if (!describe_page(tiff, &page, error))
        return false;
    if ((int)page.columns != file->columns || (int)page.rows != file->rows)
        return FAIL(error, ERROR_INPUT, "it has %u x %u pixels, and the first page %d x %d", page.columns, page.rows,
                    file->columns, file->rows);
    AUTO_FREE char *samples = cpu_allocate(page.sample_bytes * page.tile_columns * page.tile_rows, error);
    for (uint32_t top = 0; samples && top < page.rows; top += page.tile_rows)
        for (uint32_t left = 0; left < page.columns; left += page.tile_columns)
            if (!read_tile(tiff, &page, left, top, samples, pixels))
                return FAIL(error, ERROR_INPUT, "its pixels are damaged or cut short");
    return samples != NULL;
}

static void close_tiff(void *tiff)
{
    TIFFClose(tiff);
}

const PictureFormat TIFF_FORMAT = {"TIFF", open_tiff, read_tiff, close_tiff};
