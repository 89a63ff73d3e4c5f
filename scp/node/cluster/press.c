#include "scp/node/cluster/press.h"

#include <stdint.h>
#include <zstd.h>

// With the bias, a small step in either direction has a high byte of 0.
enum { BIAS = 128 };
static const int LEVELS[] = {[PRESS_QUICK] = -5, [PRESS_TIGHT] = 1};

struct Press {
    ZSTD_CCtx *packing;
    ZSTD_DCtx *unpacking;
    uint8_t *planes;
};

Press *press_create(void)
{
    return g_memdup2(&(Press){ZSTD_createCCtx(), ZSTD_createDCtx(), g_malloc(CHUNK_BYTES)}, sizeof(Press));
}

void press_destroy(Press *press)
{
    ZSTD_freeCCtx(press->packing);
    ZSTD_freeDCtx(press->unpacking);
    g_free(press->planes);
    g_free(press);
}

static void split_step(uint16_t step, uint8_t *low, uint8_t *high)
{
    step += BIAS;
    *low = (uint8_t)step;
    *high = step >> 8;
}

static void split_steps(const uint16_t *restrict samples, size_t count, uint8_t *restrict low, uint8_t *restrict high)
{
    if (count > 0)
        split_step(GUINT16_FROM_LE(samples[0]), low, high);
#pragma omp simd
    for (size_t i = 1; i < count; i++)
        split_step(GUINT16_FROM_LE(samples[i]) - GUINT16_FROM_LE(samples[i - 1]), low + i, high + i);
}

static void sum_steps(const uint8_t *restrict low, const uint8_t *restrict high, size_t count,
                      uint16_t *restrict samples)
{
    uint16_t sample = 0;
#pragma omp simd reduction(inscan, + : sample)
    for (size_t i = 0; i < count; i++) {
        sample += (uint16_t)((low[i] | high[i] << 8) - BIAS);
#pragma omp scan inclusive(sample)
        samples[i] = GUINT16_TO_LE(sample);
    }
}

GBytes *press_pack(Press *press, const void *chunk, size_t size, Pressure pressure, Error *error)
{
    split_steps(chunk, size / 2, press->planes, press->planes + size / 2);
    if (size % 2)
        press->planes[size - 1] = ((const uint8_t *)chunk)[size - 1];
    const size_t room = ZSTD_compressBound(size);
    AUTO_FREE void *packed = g_malloc(room);
    const size_t outcome = ZSTD_compressCCtx(press->packing, packed, room, press->planes, size, LEVELS[pressure]);
    if (!ZSTD_isError(outcome))
        return g_bytes_new_take(STEAL(packed), outcome);
    error_set(error, ERROR_SYSTEM, "cannot compress a message: %s", ZSTD_getErrorName(outcome));
    return NULL;
}

bool press_unpack(Press *press, GBytes *packed, void *chunk, size_t *size, Error *error)
{
    const size_t outcome = ZSTD_decompressDCtx(press->unpacking, press->planes, CHUNK_BYTES,
                                               g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
    if (ZSTD_isError(outcome))
        return FAIL(error, ERROR_INPUT, "a message from NATS is damaged: %s", ZSTD_getErrorName(outcome));
    *size = outcome;
    sum_steps(press->planes, press->planes + *size / 2, *size / 2, chunk);
    if (*size % 2)
        ((uint8_t *)chunk)[*size - 1] = press->planes[*size - 1];
    return true;
}
