#include "analysis/cone_beam/exposure.h"

#include <math.h>

#include "analysis/core/cpu/cpu.h"
#include "analysis/core/quantile.h"

// Air is the mean of a block of pixels, so that noise does not raise it, among the brightest few.
enum { AIR_BLOCK = 8 };
#define AIR_RANK 0.98

// A tube drifts by a few percent, and lights its detector unevenly by a few more.
#define BRIGHTEST_TRANSMISSION 1.25f

#define DEAD_GAIN 0.1f           // Of the median.
#define LEAST_TRANSMISSION 1e-5f // Less than one count of a 16-bit detector.

bool exposure_find_air(const float *intensities, int columns, int rows, float *air_level, Error *error)
{
    const int across = columns / AIR_BLOCK, down = rows / AIR_BLOCK;
    AUTO_FREE float *means = allocate((size_t)across * down, sizeof *means, error);
    if (!means)
        return false;
    for (int row = 0; row < down * AIR_BLOCK; row++)
        for (int column = 0; column < across * AIR_BLOCK; column++)
            means[row / AIR_BLOCK * across + column / AIR_BLOCK] +=
                intensities[row * columns + column] / (AIR_BLOCK * AIR_BLOCK);
    *air_level = greater(*air_level, quantile(means, across * down, AIR_RANK));
    return true;
}

bool exposure_fill(Exposure *exposure, const float *flat, const float *dark, float air_level, uint8_t *dead,
                   Error *error)
{
    const int pixels = exposure->columns * exposure->rows;
    AUTO_FREE float *gains = allocate(pixels, sizeof *gains, error);
    if (!gains || !GROW(exposure->dark, pixels, error) || !GROW(exposure->gain, pixels, error))
        return false;
    for (int pixel = 0; pixel < pixels; pixel++) {
        exposure->dark[pixel] = dark ? dark[pixel] : 0;
        exposure->gain[pixel] = gains[pixel] = (flat ? flat[pixel] : air_level) - exposure->dark[pixel];
    }
    const float median = quantile(gains, pixels, 0.5);
    if (median <= 0)
        return FAIL(error, ERROR_INPUT, "the %s is no brighter than %s", flat ? "flat field" : "air level",
                    dark ? "the dark field; are they swapped?" : "0");
    for (int pixel = 0; pixel < pixels; pixel++)
        if (exposure->gain[pixel] < DEAD_GAIN * median) {
            exposure->gain[pixel] = median;
            dead[pixel] = true;
        }
    return true;
}

VECTORISED void exposure_apply(const Exposure *exposure, float *pixels)
{
    const int count = exposure->columns * exposure->rows;
    const float *dark = exposure->dark, *gain = exposure->gain;
#pragma omp simd
    for (int pixel = 0; pixel < count; pixel++)
        pixels[pixel] = -logf(greater((pixels[pixel] - dark[pixel]) / gain[pixel], LEAST_TRANSMISSION));
}

bool exposure_check(const Exposure *exposure, const float *mean, const uint8_t *dead, const char *air_name,
                    Error *error)
{
    const int pixels = exposure->columns * exposure->rows;
    AUTO_FREE float *alive = allocate(pixels, sizeof *alive, error);
    if (!alive)
        return false;
    int count = 0;
    for (int pixel = 0; pixel < pixels; pixel++)
        if (!dead[pixel])
            alive[count++] = mean[pixel];
    const float transmission = count ? expf(-quantile(alive, count, 1 - AIR_RANK)) : 0;
    return transmission <= BRIGHTEST_TRANSMISSION
           || FAIL(error, ERROR_INPUT,
                   "the projections are %.3g times as bright as %s, which must be what air gives at the same exposure; "
                   "correct it, or leave it out to have the air level estimated",
                   transmission, air_name);
}
