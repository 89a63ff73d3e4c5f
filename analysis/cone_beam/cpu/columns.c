#include "analysis/cone_beam/cpu/columns.h"

VECTORISED static void add_by_gathering(const ColumnShadow *shadow, const ConeBatch *batch, int first, int slices,
                                        float *restrict sums)
{
    const ColumnShadow at = *shadow;
    const float *left = at.left, *right = left + batch->rows;
    const int first_row = batch->first_row, rows = batch->rows;
    const float end_row = (float)(first_row + rows);
#pragma omp simd
    for (int k = 0; k < slices; k++) {
        const float row = lesser(greater(at.row + (float)(first + k) * at.row_step, 0), end_row);
        const int above = clamp_index((int)row - first_row, rows);
        const float upper = at.left_weight * left[above] + at.right_weight * right[above];
        const float lower = at.left_weight * left[above + 1] + at.right_weight * right[above + 1];
        sums[k] += upper + (row - (float)(int)row) * (lower - upper);
    }
}

#ifdef __x86_64__
#include <immintrin.h>
#include <string.h>

// The shadow of a vector of voxels usually fits two vectors of rows. Those are blended from both columns once, and
// permuted in place of gathered.
static bool fits_two_vectors(const ColumnShadow *shadow, int lanes)
{
    return -shadow->row_step * (float)(lanes - 1) < (float)(2 * lanes) - 2.1f;
}

// The first of those rows, within the batch: that of slice `last`, less what rounding may do.
SHARED_INLINE int top_row(const ColumnShadow *shadow, const ConeBatch *batch, int last)
{
    const float row = shadow->row + (float)last * shadow->row_step - 0.05f;
    return (int)lesser(greater(row - (float)batch->first_row, 0), (float)(batch->rows - 1));
}

// A pixel and the one below it are one load. They come as voxels 0, 1, 4 and 5, counted from the first of `above`.
__attribute__((target("avx2"))) static inline __m256 load_pairs(const float *column, const int *above)
{
    double pairs[4];
    for (int i = 0; i < 4; i++)
        memcpy(&pairs[i], column + above[i / 2 * 4 + i % 2], sizeof *pairs);
    return _mm256_castpd_ps(_mm256_setr_pd(pairs[0], pairs[1], pairs[2], pairs[3]));
}

// For shadows that fit no two vectors.
__attribute__((target("avx2,fma"))) static void add_by_pairs(const ColumnShadow *shadow, const ConeBatch *batch,
                                                             int first, int slices, float *sums)
{
    const ColumnShadow at = *shadow;
    const float *left = at.left, *right = left + batch->rows;
    const __m256 first_row = _mm256_set1_ps((float)batch->first_row), last = _mm256_set1_ps((float)(batch->rows - 1));
    __m256 slice = _mm256_setr_ps(0, 1, 2, 3, 4, 5, 6, 7) + (float)first;
    for (int k = 0; k < slices; k += 8, slice += 8) {
        const __m256 row = at.row + slice * at.row_step, whole = _mm256_floor_ps(row);
        int above[8];
        _mm256_storeu_si256((__m256i *)above, _mm256_cvttps_epi32(_mm256_min_ps(
                                                  _mm256_max_ps(whole - first_row, _mm256_setzero_ps()), last)));
        const __m256 some = at.left_weight * load_pairs(left, above) + at.right_weight * load_pairs(right, above);
        const __m256 rest =
            at.left_weight * load_pairs(left, above + 2) + at.right_weight * load_pairs(right, above + 2);
        const __m256 upper = _mm256_shuffle_ps(some, rest, _MM_SHUFFLE(2, 0, 2, 0));
        const __m256 lower = _mm256_shuffle_ps(some, rest, _MM_SHUFFLE(3, 1, 3, 1));
        *(__m256 *)(sums + k) += upper + (row - whole) * (lower - upper);
    }
}

__attribute__((target("avx512f"))) static void add_with_avx512(const ColumnShadow *shadow, const ConeBatch *batch,
                                                               int first, int slices, float *sums)
{
    if (!fits_two_vectors(shadow, 16)) {
        add_by_pairs(shadow, batch, first, slices, sums);
        return;
    }
    const ColumnShadow at = *shadow;
    const ConeBatch band = *batch;
    __m512 slice = _mm512_setr_ps(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) + (float)first;
    for (int k = 0; k < slices; k += 16, slice += 16) {
        const int top = top_row(&at, &band, first + k + 15);
        const float *left = at.left + top, *right = left + band.rows;
        const __m512 early = at.left_weight * _mm512_loadu_ps(left) + at.right_weight * _mm512_loadu_ps(right);
        const __m512 late = at.left_weight * _mm512_loadu_ps(left + 16) + at.right_weight * _mm512_loadu_ps(right + 16);
        const __m512 row = at.row + slice * at.row_step;
        const __m512i whole = _mm512_cvttps_epi32(row);
        const __m512i above = _mm512_sub_epi32(whole, _mm512_set1_epi32(band.first_row + top));
        const __m512 upper = _mm512_permutex2var_ps(early, above, late);
        const __m512 lower = _mm512_permutex2var_ps(early, _mm512_add_epi32(above, _mm512_set1_epi32(1)), late);
        *(__m512 *)(sums + k) += upper + (row - _mm512_cvtepi32_ps(whole)) * (lower - upper);
    }
}

__attribute__((target("avx2"))) static inline __m256 pick(__m256 early, __m256i index, __m256 late)
{
    return _mm256_blendv_ps(_mm256_permutevar8x32_ps(early, index), _mm256_permutevar8x32_ps(late, index),
                            _mm256_castsi256_ps(_mm256_slli_epi32(index, 28)));
}

__attribute__((target("avx2,fma"))) static void add_with_avx2(const ColumnShadow *shadow, const ConeBatch *batch,
                                                              int first, int slices, float *sums)
{
    if (!fits_two_vectors(shadow, 8)) {
        add_by_pairs(shadow, batch, first, slices, sums);
        return;
    }
    const ColumnShadow at = *shadow;
    const ConeBatch band = *batch;
    __m256 slice = _mm256_setr_ps(0, 1, 2, 3, 4, 5, 6, 7) + (float)first;
    for (int k = 0; k < slices; k += 8, slice += 8) {
        const int top = top_row(&at, &band, first + k + 7);
        const float *left = at.left + top, *right = left + band.rows;
        const __m256 early = at.left_weight * _mm256_loadu_ps(left) + at.right_weight * _mm256_loadu_ps(right);
        const __m256 late = at.left_weight * _mm256_loadu_ps(left + 8) + at.right_weight * _mm256_loadu_ps(right + 8);
        const __m256 row = at.row + slice * at.row_step;
        const __m256i whole = _mm256_cvttps_epi32(row);
        const __m256i above = _mm256_sub_epi32(whole, _mm256_set1_epi32(band.first_row + top));
        const __m256 upper = pick(early, above, late);
        const __m256 lower = pick(early, _mm256_add_epi32(above, _mm256_set1_epi32(1)), late);
        *(__m256 *)(sums + k) += upper + (row - _mm256_cvtepi32_ps(whole)) * (lower - upper);
    }
}
#endif

ColumnAdder *column_adder(int rank)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && rank-- == 0)
        return add_with_avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && rank-- == 0)
        return add_with_avx2;
#endif
    return rank == 0 ? add_by_gathering : NULL;
}
