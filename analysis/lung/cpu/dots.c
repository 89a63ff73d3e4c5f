// The fifteen one-dimensional passes of a scale run slice by slice, so that what lies between them stays in the cache:
// three along z into planes, then for each row six along y, and six along x straight into the response.
#include "analysis/lung/cpu/cpu.h"

// Voxels that are filtered at once, with their sums in registers.
enum { CHUNK = 2 * VECTOR_FLOATS };

// The lines at each distance before and after the one being filtered.
typedef struct {
    const float *before[DOT_REACH_MOST + 1], *after[DOT_REACH_MOST + 1];
} Neighbours;

typedef struct {
    const Volume *scan;
    const DotScale *scales;
    int count;
    Volume *response;
} Enhancing;

// Named by the order of the derivative along z, and then along y.
enum { Z0, Z1, Z2, PLANES };
enum { Z0_Y0, Z0_Y1, Z0_Y2, Z1_Y0, Z1_Y1, Z2_Y0, ROWS };

typedef struct {
    float *planes[PLANES], *rows[ROWS], *best;
} Scratch;

static ptrdiff_t whole_chunks(ptrdiff_t count)
{
    return (count + CHUNK - 1) / CHUNK * CHUNK;
}

static ptrdiff_t plane_floats(Int3 size)
{
    return whole_chunks((ptrdiff_t)size.x * size.y) + CHUNK;
}

static ptrdiff_t row_floats(Int3 size)
{
    return whole_chunks(size.x) + 2 * (ptrdiff_t)DOT_REACH_MOST;
}

static Scratch scratch_divide(float *memory, Int3 size)
{
    Scratch scratch;
    for (int i = 0; i < PLANES; i++, memory += plane_floats(size)) {
        scratch.planes[i] = memory;
        memset(memory + (ptrdiff_t)size.x * size.y, 0, sizeof(float) * CHUNK);
    }
    for (int i = 0; i < ROWS; i++, memory += row_floats(size))
        scratch.rows[i] = memory + DOT_REACH_MOST;
    scratch.best = memory;
    return scratch;
}

SHARED_INLINE void find_neighbours(const float *first, ptrdiff_t stride, int at, int size, int reach, Neighbours *lines)
{
    lines->before[0] = first + stride * at;
    for (int t = 1; t <= reach; t++) {
        lines->before[t] = first + stride * clamp_index(at - t, size);
        lines->after[t] = first + stride * clamp_index(at + t, size);
    }
}

// Filters a chunk across lines, into the outputs that are not NULL.
SHARED_INLINE void pass_across(const Neighbours *lines, ptrdiff_t at, const DotScale *scale, float *restrict smooth_out,
                               float *restrict slope_out, float *restrict curve_out)
{
    float smooth[CHUNK], slope[CHUNK], curve[CHUNK];
    for (int i = 0; i < CHUNK; i++) {
        smooth[i] = scale->smooth[0] * lines->before[0][at + i];
        slope[i] = 0;
        curve[i] = scale->curve[0] * lines->before[0][at + i];
    }
    for (int t = 1; t <= scale->reach; t++) {
        const float *before = lines->before[t] + at, *after = lines->after[t] + at;
        for (int i = 0; i < CHUNK; i++) {
            smooth[i] += scale->smooth[t] * (after[i] + before[i]);
            slope[i] += scale->slope[t] * (after[i] - before[i]);
            curve[i] += scale->curve[t] * (after[i] + before[i]);
        }
    }
    memcpy(smooth_out, smooth, sizeof smooth);
    if (slope_out)
        memcpy(slope_out, slope, sizeof slope);
    if (curve_out)
        memcpy(curve_out, curve, sizeof curve);
}

VECTORISED static void pass_z(const Volume *scan, int z, const DotScale *scale, const Scratch *scratch)
{
    const Int3 size = volume_size(scan);
    const ptrdiff_t area = (ptrdiff_t)size.x * size.y;
    float *const *planes = scratch->planes;
    Neighbours slices;
    find_neighbours(scan->f32, area, z, size.z, scale->reach, &slices);
    for (ptrdiff_t next = 0; next < area; next += CHUNK) {
        const ptrdiff_t at = next + CHUNK <= area ? next : area - CHUNK;
        pass_across(&slices, at, scale, planes[Z0] + at, planes[Z1] + at, planes[Z2] + at);
    }
}

VECTORISED static void pass_y(Int3 size, int y, const DotScale *scale, const Scratch *scratch)
{
    float *const *rows = scratch->rows;
    const ptrdiff_t plane = plane_floats(size);
    Neighbours lines;
    find_neighbours(scratch->planes[Z0], size.x, y, size.y, scale->reach, &lines);
    for (ptrdiff_t x = 0; x < size.x; x += CHUNK) {
        pass_across(&lines, x + Z0 * plane, scale, rows[Z0_Y0] + x, rows[Z0_Y1] + x, rows[Z0_Y2] + x);
        pass_across(&lines, x + Z1 * plane, scale, rows[Z1_Y0] + x, rows[Z1_Y1] + x, NULL);
        pass_across(&lines, x + Z2 * plane, scale, rows[Z2_Y0] + x, NULL, NULL);
    }
    for (int i = 0; i < ROWS; i++) {
        float *row = rows[i];
        const float first = row[0], last = row[size.x - 1];
        for (int t = 0; t < DOT_REACH_MOST; t++)
            row[t - DOT_REACH_MOST] = first;
        for (int t = 0; t < DOT_REACH_MOST; t++)
            row[size.x + t] = last;
    }
}

VECTORISED static void pass_x(int width, const DotScale *scale, int index, const Scratch *scratch)
{
    enum { N = VECTOR_FLOATS };
    float *const *rows = scratch->rows;
    for (ptrdiff_t x = 0; x < width; x += N) {
        const float *p00 = rows[Z0_Y0] + x, *p01 = rows[Z0_Y1] + x, *p02 = rows[Z0_Y2] + x;
        const float *p10 = rows[Z1_Y0] + x, *p11 = rows[Z1_Y1] + x, *p20 = rows[Z2_Y0] + x;
        float xx[N], yy[N], zz[N], xy[N], xz[N], yz[N];
#pragma omp simd
        for (int i = 0; i < N; i++) {
            xx[i] = scale->curve[0] * p00[i];
            yy[i] = scale->smooth[0] * p02[i];
            zz[i] = scale->smooth[0] * p20[i];
            yz[i] = scale->smooth[0] * p11[i];
            xy[i] = xz[i] = 0;
        }
        for (ptrdiff_t t = 1; t <= scale->reach; t++) {
#pragma omp simd
            for (ptrdiff_t i = 0; i < N; i++) {
                xx[i] += scale->curve[t] * (p00[i + t] + p00[i - t]);
                yy[i] += scale->smooth[t] * (p02[i + t] + p02[i - t]);
                zz[i] += scale->smooth[t] * (p20[i + t] + p20[i - t]);
                yz[i] += scale->smooth[t] * (p11[i + t] + p11[i - t]);
                xy[i] += scale->slope[t] * (p01[i + t] - p01[i - t]);
                xz[i] += scale->slope[t] * (p10[i + t] - p10[i - t]);
            }
        }
        float *best = scratch->best + x;
        const float gain = scale->gain;
#pragma omp simd
        for (int i = 0; i < N; i++)
            best[i] = greater(
                best[i], dot_tag(dot_response((Symmetric3){xx[i], yy[i], zz[i], xy[i], xz[i], yz[i]}, gain), index));
    }
}

static void enhance_slice(const void *context, int z, void *memory)
{
    const Enhancing *job = context;
    const Int3 size = volume_size(job->scan);
    const Scratch scratch = scratch_divide(memory, size);
    for (int index = 0; index < job->count; index++) {
        pass_z(job->scan, z, &job->scales[index], &scratch);
        for (int y = 0; y < size.y; y++) {
            float *response = job->response->f32 + voxel_offset(size, 0, y, z);
            if (index == 0)
                memset(scratch.best, 0, sizeof(float) * whole_chunks(size.x));
            else
                memcpy(scratch.best, response, sizeof(float) * size.x);
            pass_y(size, y, &job->scales[index], &scratch);
            pass_x(size.x, &job->scales[index], index, &scratch);
            memcpy(response, scratch.best, sizeof(float) * size.x);
        }
    }
}

bool cpu_enhance_dots(UNUSED const Backend *backend, const Volume *scan, const DotScale *scales, int count,
                      Volume *response, Error *error)
{
    const Int3 size = volume_size(scan);
    if ((ptrdiff_t)size.x * size.y < CHUNK)
        return FAIL(error, ERROR_INPUT, "slices of %d x %d voxels are too small to search", size.x, size.y);
    const size_t floats = PLANES * plane_floats(size) + (ROWS + 1) * row_floats(size);
    return cpu_for_each(size.z, enhance_slice, &(Enhancing){scan, scales, count, response}, sizeof(float) * floats,
                        error);
}
