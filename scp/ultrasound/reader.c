#include "scp/ultrasound/reader.h"

#include <omp.h>

#include "analysis/core/cpu/cpu.h"
#include "analysis/core/parallel.h"
#include "scp/base/base.h"
#include "scp/dicom/frames.h"
#include "scp/dicom/syntaxes.h"

// A data set serves one thread, so each has its own.
typedef struct {
    Frames *frames;
    uint16_t *words;
} Lane;

struct CineReader {
    const char *path;
    UltrasoundImage image;
    int lane_count;
    Lane *lanes;
};

CineReader *cine_reader_open(Dataset *dataset, const char *path, const UltrasoundImage *image, Error *error)
{
    // A deflated file is held in memory whole, and has nothing left to decode.
    const int lanes = syntax_is_deflated(dataset_transfer_syntax(dataset)) ? 1 : omp_get_max_threads();
    AUTO(CineReader) reader = g_new(CineReader, 1);
    *reader = (CineReader){path, *image, lanes, g_new0(Lane, lanes)};
    reader->lanes[0].frames = frames_open(dataset, error);
    return reader->lanes[0].frames ? STEAL(reader) : NULL;
}

void cine_reader_close(CineReader *reader)
{
    if (!reader)
        return;
    for (int i = 0; i < reader->lane_count; i++) {
        frames_close(reader->lanes[i].frames);
        free(reader->lanes[i].words);
    }
    g_free(reader->lanes);
    g_free(reader);
}

static inline uint8_t to_byte(float value)
{
    const int rounded = (int)(value + 0.5F);
    return CLAMP(rounded, 0, UINT8_MAX);
}

// PS3.3 C.7.6.3.1.2.
VECTORISED static void ybr_to_rgb(uint8_t *frame, size_t pixels)
{
#pragma omp simd
    for (size_t i = 0; i < pixels; i++) {
        uint8_t *pixel = frame + 3 * i;
        const float y = pixel[0], blue = (float)(pixel[1] - 128), red = (float)(pixel[2] - 128);
        pixel[0] = to_byte(y + 1.402F * red);
        pixel[1] = to_byte(y - 0.344136F * blue - 0.714136F * red);
        pixel[2] = to_byte(y + 1.772F * blue);
    }
}

static void store(const UltrasoundImage *image, const FrameLayout *layout, const uint16_t *words, uint8_t *frame)
{
    const size_t pixels = image_pixels(image), samples = layout->samples;
    const bool planar = layout->planar && samples > 1, wide = layout->sample_bytes == 2;
    const int stored_bytes = image->pixel_bytes / layout->samples;
    if (!planar && layout->sample_bytes == stored_bytes) {
        memcpy(frame, words, pixels * image->pixel_bytes);
        return;
    }
    for (size_t sample = 0; sample < samples; sample++)
        for (size_t i = 0; i < pixels; i++) {
            const size_t to = i * samples + sample, from = planar ? sample * pixels + i : to;
            const uint16_t value = wide ? words[from] : ((const uint8_t *)words)[from];
            if (stored_bytes == 2)
                ((uint16_t *)frame)[to] = value;
            else
                frame[to] = (uint8_t)value;
        }
}

static bool read_frame(const CineReader *reader, Lane *lane, int index, uint8_t *frame, Error *error)
{
    const size_t pixels = image_pixels(&reader->image);
    if (!lane->frames) {
        Dataset *dataset = dataset_load(reader->path, error);
        if (!dataset || !(lane->frames = frames_open(dataset, error)))
            return false;
    }
    if (!lane->words && !(lane->words = allocate(pixels * reader->image.pixel_bytes, sizeof *lane->words, error)))
        return false;
    FrameLayout layout;
    if (!frames_read(lane->frames, index, lane->words, &layout, error))
        return false;
    store(&reader->image, &layout, lane->words, frame);
    if (layout.ybr && reader->image.stored == STORED_RGB)
        ybr_to_rgb(frame, pixels);
    return true;
}

bool cine_reader_read(CineReader *reader, int first, int last, int count, uint8_t *frames, Error *error)
{
    const size_t frame_bytes = image_frame_bytes(&reader->image);
    Failure failure = failure_none(error);
#pragma omp parallel for schedule(dynamic) num_threads(reader->lane_count) if (count > 1)
    for (int i = 0; i < count; i++) {
        const int index = first + (int)((int64_t)(last - first) * i / MAX(count - 1, 1));
        Error cause;
        if (read_frame(reader, &reader->lanes[omp_get_thread_num()], index, frames + frame_bytes * i, &cause))
            continue;
        error_prefix(&cause, "frame %d", index + 1);
        failure_record(&failure, i, &cause);
    }
    return !failure_happened(&failure);
}
