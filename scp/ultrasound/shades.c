#include "scp/ultrasound/shades.h"

#include "analysis/core/cpu/cpu.h"
#include "scp/base/base.h"
#include "scp/ultrasound/palette.h"

enum {
    LEVELS = 256,
    EXACT_TOLERANCE = 4, // How far a pixel's red or blue may be from its shade's, in grey levels.
    LOSSY_TOLERANCE = 10,
    MOST_TINT = 64,   // A stronger colour is Doppler, however much there is of it.
    TINT_SLOPE = 3,   // A tint grows smoothly out of black, by at most this much per level.
    DARK_LEVELS = 24, // These show no tint.
    MOST_SAMPLES = 1 << 16,
};

// How much of the speckle must be in one set of shades for them to be taken. Grey is tried first.
static const double TINTED_SHARE = 0.7;

// A pixel's brightness, and how far its red and blue lie from that.
typedef struct {
    int16_t level, red, blue;
} Colour;

struct Shades {
    UltrasoundImage image;
    int tolerance;
    bool tinted;
    Colour tint[LEVELS];
    Rgb *palette;
    int palette_count;
    uint16_t entries[LEVELS]; // The palette's nearest to each shade.
};

// ITU-R BT.601, in 256ths.
enum { RED_PART = 77, GREEN_PART = 150, BLUE_PART = 29 };

SHARED_INLINE Colour colour_of(const Rgb rgb)
{
    const int level = (RED_PART * rgb[0] + GREEN_PART * rgb[1] + BLUE_PART * rgb[2] + LEVELS / 2) / LEVELS;
    return (Colour){level, rgb[0] - level, rgb[2] - level};
}

SHARED_INLINE Colour colour_at(const Shades *shades, const uint8_t *frame, size_t i)
{
    if (!shades->palette)
        return colour_of(frame + sizeof(Rgb) * i);
    return colour_of(shades->palette[shades->image.pixel_bytes == 1 ? frame[i] : ((const uint16_t *)frame)[i]]);
}

SHARED_INLINE int distance(const Colour tint[LEVELS], Colour colour)
{
    return MAX(abs(colour.red - tint[colour.level].red), abs(colour.blue - tint[colour.level].blue));
}

Shades *shades_create(const Dataset *dataset, const UltrasoundImage *image, bool lossy, Error *error)
{
    AUTO(Shades) shades = g_new0(Shades, 1);
    shades->image = *image;
    shades->tolerance = lossy ? LOSSY_TOLERANCE : EXACT_TOLERANCE;
    if (image->stored != STORED_PALETTE)
        return STEAL(shades);
    shades->palette_count = 1 << 8 * image->pixel_bytes;
    shades->palette = palette_read(dataset, shades->palette_count, error);
    return shades->palette ? STEAL(shades) : NULL;
}

void shades_destroy(Shades *shades)
{
    if (shades)
        g_free(shades->palette);
    g_free(shades);
}

// Of Colour. Panels and bars are left out by asking that a pixel differ from the next.
static GArray *sample_speckle(const Shades *shades, const uint8_t *frames, int count, const uint8_t *regions)
{
    GArray *samples = g_array_new(FALSE, FALSE, sizeof(Colour));
    const size_t pixels = image_pixels(&shades->image), total = pixels * count;
    for (size_t i = 0; i + 1 < total; i += (total / MOST_SAMPLES) | 1) {
        const Colour colour = colour_at(shades, frames, i);
        if (regions[i % pixels] && colour.level >= DARK_LEVELS
            && colour.level != colour_at(shades, frames, i + 1).level)
            g_array_append_val(samples, colour);
    }
    return samples;
}

static bool explains(const Shades *shades, const Colour tint[LEVELS], const GArray *samples, double share)
{
    guint near = 0;
    for (guint i = 0; i < samples->len; i++)
        near += distance(tint, g_array_index(samples, Colour, i)) <= shades->tolerance;
    return near >= share * samples->len;
}

// Follows one of red and blue from black upwards: at each level, the commonest value within reach of the last one seen.
static void follow_tint(const GArray *samples, bool red, Colour tint[LEVELS])
{
    typedef int Counts[2 * MOST_TINT + 1];
    AUTO_FREE Counts *counts = g_new0(Counts, LEVELS);
    for (guint i = 0; i < samples->len; i++) {
        const Colour colour = g_array_index(samples, Colour, i);
        if (MAX(abs(colour.red), abs(colour.blue)) <= MOST_TINT)
            counts[colour.level][MOST_TINT + (red ? colour.red : colour.blue)]++;
    }
    for (int level = 0, value = 0, seen = 0; level < LEVELS; level++) {
        const int reach = TINT_SLOPE + (level - seen) / 2, *count = counts[level] + MOST_TINT;
        for (int near = MAX(value - reach, -MOST_TINT), end = MIN(value + reach, MOST_TINT); near <= end; near++)
            value = count[near] > count[value] ? near : value;
        seen = count[value] ? level : seen;
        *(red ? &tint[level].red : &tint[level].blue) = value;
    }
    for (int level = 0; level < DARK_LEVELS; level++)
        *(red ? &tint[level].red : &tint[level].blue) =
            (red ? tint[DARK_LEVELS].red : tint[DARK_LEVELS].blue) * level / DARK_LEVELS;
}

static void choose_entries(Shades *shades)
{
    int misses[LEVELS];
    for (int level = 0; level < LEVELS; level++)
        misses[level] = INT_MAX;
    for (int entry = 0; entry < shades->palette_count; entry++) {
        const Colour colour = colour_of(shades->palette[entry]);
        const int off = distance(shades->tint, colour);
        for (int level = 0; off <= shades->tolerance && level < LEVELS; level++) {
            const int miss = abs(level - colour.level) + off;
            shades->entries[level] = miss < misses[level] ? entry : shades->entries[level];
            misses[level] = MIN(miss, misses[level]);
        }
    }
}

void shades_learn(Shades *shades, const uint8_t *frames, int count, const uint8_t *regions)
{
    if (shades->image.stored == STORED_GREY)
        return;
    AUTO(GArray) samples = sample_speckle(shades, frames, count, regions);
    Colour tint[LEVELS] = {0};
    if (!explains(shades, tint, samples, TINTED_SHARE)) {
        follow_tint(samples, true, tint);
        follow_tint(samples, false, tint);
        shades->tinted = explains(shades, tint, samples, TINTED_SHARE);
        if (shades->tinted)
            memcpy(shades->tint, tint, sizeof tint);
    }
    choose_entries(shades);
}

// Most colour pictures show their tissue in grey, which needs no table and so vectorises.
static bool is_grey_in_rgb(const Shades *shades)
{
    return shades->image.stored == STORED_RGB && !shades->tinted;
}

VECTORISED static void split_grey(const Rgb *frame, size_t pixels, int tolerance, uint8_t *brightness,
                                  uint8_t *coloured)
{
#pragma omp simd
    for (size_t i = 0; i < pixels; i++) {
        const Colour colour = colour_of(frame[i]);
        brightness[i] = colour.level;
        coloured[i] = MAX(abs(colour.red), abs(colour.blue)) > tolerance;
    }
}

VECTORISED static void merge_grey(const uint8_t *brightness, size_t pixels, Rgb *frame)
{
#pragma omp simd
    for (size_t i = 0; i < pixels; i++) {
        const uint8_t level = brightness[i], kept = level == colour_of(frame[i]).level ? UINT8_MAX : 0;
        UNROLL(3)
        for (int sample = 0; sample < 3; sample++)
            frame[i][sample] = (frame[i][sample] & kept) | (level & ~kept);
    }
}

void shades_split(const Shades *shades, const uint8_t *frame, uint8_t *restrict brightness, uint8_t *restrict coloured)
{
    const size_t pixels = image_pixels(&shades->image);
    if (shades->image.stored == STORED_GREY) {
        memcpy(brightness, frame, pixels);
        return;
    }
    if (is_grey_in_rgb(shades)) {
        split_grey((const Rgb *)frame, pixels, shades->tolerance, brightness, coloured);
        return;
    }
    for (size_t i = 0; i < pixels; i++) {
        const Colour colour = colour_at(shades, frame, i);
        brightness[i] = colour.level;
        coloured[i] = distance(shades->tint, colour) > shades->tolerance;
    }
}

static void paint(Rgb rgb, int level, Colour tint)
{
    const int green = level - (RED_PART * tint.red + BLUE_PART * tint.blue) / GREEN_PART;
    rgb[0] = CLAMP(level + tint.red, 0, UINT8_MAX);
    rgb[1] = CLAMP(green, 0, UINT8_MAX);
    rgb[2] = CLAMP(level + tint.blue, 0, UINT8_MAX);
}

void shades_merge(const Shades *shades, const uint8_t *brightness, uint8_t *restrict frame)
{
    const size_t pixels = image_pixels(&shades->image);
    if (is_grey_in_rgb(shades)) {
        merge_grey(brightness, pixels, (Rgb *)frame);
        return;
    }
    for (size_t i = 0; i < pixels; i++) {
        const int level = brightness[i];
        if (level == colour_at(shades, frame, i).level)
            continue;
        if (!shades->palette)
            paint(frame + sizeof(Rgb) * i, level, shades->tint[level]);
        else if (shades->image.pixel_bytes == 1)
            frame[i] = shades->entries[level];
        else
            ((uint16_t *)frame)[i] = shades->entries[level];
    }
}
