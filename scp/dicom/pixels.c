#include "scp/dicom/pixels.h"

#include "scp/dicom/jpeg2000.h"
#include "scp/dicom/pixel_data.h"
#include "scp/dicom/tags.h"

struct Pixels {
    Dataset *dataset;
    int bits_allocated;
    int shift;      // Of the lowest stored bit.
    int mask, sign; // Of the stored bits, and of the one among them that makes a value negative (0 if unsigned).
    bool padded;
    int padding_low, padding_high;
    GArray *frame_starts; // Of size_t, if compressed: each frame's first fragment, and then the number of fragments.
    bool jpeg2000;
};

static inline int stored_value(const Pixels *pixels, uint16_t word)
{
    return (((word >> pixels->shift) & pixels->mask) ^ pixels->sign) - pixels->sign;
}

// Writers confuse US and SS here, so only the bits count.
static int padding_value(const Pixels *pixels, int written)
{
    return pixels->sign ? (int16_t)written : (uint16_t)written;
}

static bool read_format(Pixels *pixels, Error *error)
{
    const Dataset *dataset = pixels->dataset;
    const int samples = dataset_integer(dataset, TAG_SAMPLES_PER_PIXEL, 1);
    const int allocated = dataset_integer(dataset, TAG_BITS_ALLOCATED, 0);
    const int stored = dataset_integer(dataset, TAG_BITS_STORED, allocated);
    if (samples != 1)
        return FAIL(error, ERROR_INPUT, "it is a colour picture, not Hounsfield units");
    if ((allocated != 8 && allocated != 16) || stored < 1 || stored > allocated)
        return FAIL(error, ERROR_INPUT, "it stores %d of %d bits per pixel; CT has 16", stored, allocated);
    const int high_bit = dataset_integer(dataset, TAG_HIGH_BIT, stored - 1);
    pixels->bits_allocated = allocated;
    pixels->shift = high_bit >= stored && high_bit < allocated ? high_bit + 1 - stored : 0;
    pixels->mask = (1 << stored) - 1;
    pixels->sign = dataset_integer(dataset, TAG_PIXEL_REPRESENTATION, 0) ? 1 << (stored - 1) : 0;

    const int written = dataset_integer(dataset, TAG_PIXEL_PADDING_VALUE, INT_MIN);
    const int value = padding_value(pixels, written);
    const int limit = padding_value(pixels, dataset_integer(dataset, TAG_PIXEL_PADDING_RANGE_LIMIT, written));
    pixels->padded = written != INT_MIN;
    pixels->padding_low = MIN(value, limit);
    pixels->padding_high = MAX(value, limit);
    return true;
}

// A frame may span several fragments, and the offset table may be empty (PS3.5 A.4); its first bytes always tell.
static bool find_frames(Pixels *pixels, size_t fragments, Error *error)
{
    const size_t frames = (size_t)MAX(dataset_integer(pixels->dataset, TAG_NUMBER_OF_FRAMES, 1), 1);
    pixels->frame_starts = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t fragment = 1; fragment < fragments; fragment++) {
        bool starts = fragment == 1 || fragments - 1 == frames;
        if (fragment == 1 || (!starts && frames > 1)) {
            uint8_t start[JPEG2000_MAGIC_BYTES] = {0};
            if (pixel_data_fragment_bytes(pixels->dataset, fragment) >= sizeof start
                && !pixel_data_read_fragment(pixels->dataset, fragment, start, sizeof start, error))
                return false;
            if (fragment == 1)
                pixels->jpeg2000 = jpeg2000_recognise(start);
            starts |= pixels->jpeg2000 ? jpeg2000_recognise(start) : memcmp(start, "\xFF\xD8\xFF", 3) == 0;
        }
        if (starts)
            g_array_append_val(pixels->frame_starts, fragment);
    }
    if (pixels->frame_starts->len != frames)
        return FAIL(error, ERROR_INPUT, "its pixel data holds %u of %zu frames", pixels->frame_starts->len, frames);
    g_array_append_val(pixels->frame_starts, fragments);
    return true;
}

Pixels *pixels_open(Dataset *dataset, Error *error)
{
    AUTO(Pixels) pixels = g_new0(Pixels, 1);
    pixels->dataset = dataset;
    const size_t fragments = pixel_data_fragments(dataset);
    return read_format(pixels, error) && (fragments == 0 || find_frames(pixels, fragments, error)) ? STEAL(pixels)
                                                                                                   : NULL;
}

void pixels_close(Pixels *pixels)
{
    if (!pixels)
        return;
    dataset_destroy(pixels->dataset);
    if (pixels->frame_starts)
        g_array_unref(pixels->frame_starts);
    g_free(pixels);
}

static bool read_jpeg2000(const Pixels *pixels, size_t index, const Grid *grid, uint16_t *words, Error *error)
{
    const size_t *starts = &g_array_index(pixels->frame_starts, size_t, index);
    size_t total = 0;
    for (size_t fragment = starts[0]; fragment < starts[1]; fragment++)
        total += pixel_data_fragment_bytes(pixels->dataset, fragment);
    AUTO_FREE uint8_t *bytes = allocate(total + JPEG2000_MAGIC_BYTES, 1, error);
    if (!bytes)
        return false;
    for (size_t fragment = starts[0], at = 0; fragment < starts[1]; fragment++) {
        const size_t count = pixel_data_fragment_bytes(pixels->dataset, fragment);
        if (count && !pixel_data_read_fragment(pixels->dataset, fragment, bytes + at, count, error))
            return false;
        at += count;
    }
    return jpeg2000_decode(bytes, total, grid->size[0], grid->size[1], words, error);
}

static bool read_words(const Pixels *pixels, const CtImage *image, uint16_t *words, Error *error)
{
    const size_t index = image->frame ? (size_t)image->frame - 1 : 0, count = grid_voxels(&image->grid);
    if (pixels->jpeg2000)
        return read_jpeg2000(pixels, index, &image->grid, words, error);
    const size_t fragment = pixels->frame_starts ? g_array_index(pixels->frame_starts, size_t, index) : 0;
    const bool bytes = pixels->bits_allocated == 8;
    if (!pixel_data_read_frame(pixels->dataset, index, fragment, words, bytes ? count + count % 2 : 2 * count, error))
        return false;
    for (size_t i = bytes ? count : 0; i-- > 0;)
        words[i] = ((const uint8_t *)words)[i];
    return true;
}

static bool is_padding(const Pixels *pixels, uint16_t word)
{
    const int value = stored_value(pixels, word);
    return value >= pixels->padding_low && value <= pixels->padding_high;
}

// Padding surrounds the field of view. The same value inside it is tissue or metal, whatever the header says.
static void rescale_row(const Pixels *format, const CtImage *image, int16_t *row)
{
    const Pixels pixels = *format; // A copy that the row cannot alias, so that the loop vectorises.
    int first = 0, end = image->grid.size[0];
    while (pixels.padded && first < end && is_padding(&pixels, (uint16_t)row[first]))
        row[first++] = LOWEST_HU;
    while (pixels.padded && first < end && is_padding(&pixels, (uint16_t)row[end - 1]))
        row[--end] = LOWEST_HU;

    // Counted from the lowest value and with a half added, truncation rounds.
    const float slope = (float)image->slope, offset = (float)(image->intercept - LOWEST_HU + 0.5);
    const float most = INT16_MAX - LOWEST_HU;
#pragma omp simd
    for (int i = first; i < end; i++) {
        float above = (float)stored_value(&pixels, (uint16_t)row[i]) * slope + offset;
        above = above > 0 ? above : 0;
        above = above < most ? above : most;
        row[i] = (int16_t)((int)above + LOWEST_HU);
    }
}

bool pixels_read(Pixels *pixels, const CtImage *image, int16_t *hu, Error *error)
{
    if (!read_words(pixels, image, (uint16_t *)hu, error))
        return false;
    for (size_t row = 0; row < (size_t)image->grid.size[1]; row++)
        rescale_row(pixels, image, hu + row * (size_t)image->grid.size[0]);
    return true;
}
