// A frame goes through all its iterations at once. Each is one sweep: a row is advanced, and the curvature of the row
// above it is taken while both are in the nearest cache. Each thread has a frame, or a band of one if frames are few.
#include <omp.h>
#include <string.h>

#include "analysis/core/cpu/cpu.h"
#include "analysis/despeckle/kernels.h"

enum { BAND_ROWS_LEAST = 16 };

// The whole vectors of a row outside which nothing changes. Also a band of rows.
typedef struct {
    int first, end;
} Span;

// A pixel's flow_level, with its links in the last bits, where they change next to nothing.
typedef union {
    float level;
    uint32_t links;
} Cell;

typedef struct {
    int columns, rows;
    Cell *cells;
    float *u, *curvature; // u has a row to spare.
    float *balances;      // Of each row.
    Span *spans;
    float *fluxes; // For each band.
} Frame;

// Those along y of the last two rows, and that along x, which has a vector to spare before it.
static size_t flux_floats(int columns)
{
    return 3 * (size_t)columns + VECTOR_FLOATS;
}

static size_t frame_bytes(Int3 size, int bands)
{
    const size_t floats = (size_t)size.x * (3 * size.y + 1) + bands * flux_floats(size.x) + size.y;
    return floats * sizeof(float) + size.y * sizeof(Span);
}

static Frame frame_in(void *memory, Int3 size, int bands)
{
    const size_t count = (size_t)size.x * size.y;
    float *u = memory, *curvature = u + count + size.x, *cells = curvature + count, *fluxes = cells + count;
    float *balances = fluxes + bands * flux_floats(size.x);
    return (Frame){size.x, size.y, (Cell *)cells, u, curvature, balances, (Span *)(balances + size.y), fluxes};
}

static Span linked_span(const uint8_t *links, int columns)
{
    int first = 0, end = columns;
    while (first < end && !links[first])
        first++;
    while (first < end && !links[end - 1])
        end--;
    return first < end ? (Span){first, end < columns ? end + 1 : end} : (Span){columns, 0};
}

// A row changes where it or the row above has links.
static Span span_of(const uint8_t *links, int columns, int y)
{
    const Span own = linked_span(links + (size_t)y * columns, columns);
    const Span above = y ? linked_span(links + (size_t)(y - 1) * columns, columns) : own;
    const int first = own.first < above.first ? own.first : above.first,
              end = own.end > above.end ? own.end : above.end;
    return (Span){first / FLOW_ROW_PIXELS * FLOW_ROW_PIXELS,
                  (end + FLOW_ROW_PIXELS - 1) / FLOW_ROW_PIXELS * FLOW_ROW_PIXELS};
}

VECTORISED static void load_band(const Frame *frame, Span band, const uint8_t *pixels, const uint8_t *links)
{
    const size_t columns = frame->columns;
    for (int y = band.first; y < band.end; y++)
        frame->spans[y] = span_of(links, frame->columns, y);
    const Frame own = *frame;
#pragma omp simd
    for (size_t i = band.first * columns; i < band.end * columns; i++) {
        own.cells[i].level = own.u[i] = flow_level(pixels[i]);
        own.cells[i].links |= links[i];
        own.curvature[i] = 0;
    }
    if (band.end == frame->rows)
        memset(frame->u + band.end * columns, 0, columns * sizeof *frame->u);
}

VECTORISED static void store_band(const Frame *frame, Span band, uint8_t *restrict pixels)
{
    const size_t columns = frame->columns;
    for (size_t i = band.first * columns; i < band.end * columns; i++)
        pixels[i] = flow_pixel(frame->u[i]);
}

// Spans are whole vectors, and a compiler that knows it makes no code for a rest.
SHARED_INLINE int span_end(Span span)
{
    return span.first + ((span.end - span.first) & -FLOW_ROW_PIXELS);
}

SHARED_INLINE void advance_row(const Frame *frame, int y, float weight, float step)
{
    const size_t row = (size_t)y * frame->columns;
    const Span span = frame->spans[y];
    const Cell *cells = frame->cells + row;
    const float *curvature = frame->curvature + row;
    float *u = frame->u + row;
#pragma omp simd
    for (int x = span.first; x < span_end(span); x++)
        u[x] = flow_advance(u[x], cells[x].level, curvature[x], weight, step);
}

SHARED_INLINE void flux_row(const Frame *frame, int y, float step, float *flux_x, float *flux_y)
{
    const size_t row = (size_t)y * frame->columns;
    const Span span = frame->spans[y];
    const Cell *cells = frame->cells + row;
    const float *u = frame->u + row, *below = u + frame->columns;
#pragma omp simd
    for (int x = span.first; x < span_end(span); x++) {
        const Flux flux = flow_flux(u[x], u[x + 1], below[x], cells[x].links, step);
        flux_x[x] = flux.x;
        flux_y[x] = flux.y;
    }
}

// Takes the row's curvature and its balance, from its flux and that of the row above.
SHARED_INLINE void bend_row(const Frame *frame, int y, float *flux_x, const float *flux_y, float *above_y)
{
    const size_t row = (size_t)y * frame->columns;
    const Span span = frame->spans[y], before = y ? frame->spans[y - 1] : (Span){0, 0};
    const Cell *cells = frame->cells + row;
    const float *u = frame->u + row;
    float *curvature = frame->curvature + row, balance = 0;
    for (int x = span.first; x < span.end && x < before.first; x++)
        above_y[x] = 0;
    for (int x = before.end > span.first ? before.end : span.first; x < span.end; x++)
        above_y[x] = 0;
    flux_x[span.first - 1] = 0;
#pragma omp simd reduction(+ : balance)
    for (int x = span.first; x < span_end(span); x++) {
        curvature[x] = flow_curvature((Flux){flux_x[x], flux_y[x]}, flux_x[x - 1], above_y[x]);
        balance += flow_balance(u[x], cells[x].level, curvature[x]);
    }
    frame->balances[y] = balance;
}

// The first and the last row of a band, which its neighbours read.
VECTORISED static void advance_seams(const Frame *frame, Span band, float weight, float step)
{
    advance_row(frame, band.first, weight, step);
    if (band.end - 1 > band.first)
        advance_row(frame, band.end - 1, weight, step);
}

// Takes one step with the curvature that the last sweep left. All seams have taken it already.
VECTORISED static void sweep(const Frame *frame, Span band, float *fluxes, float weight, float step)
{
    float *flux_y[2] = {fluxes, fluxes + frame->columns}, *flux_x = flux_y[1] + frame->columns + VECTOR_FLOATS;
    if (band.first > 0)
        flux_row(frame, band.first - 1, step, flux_x, flux_y[1 - band.first % 2]);
    for (int y = band.first; y < band.end; y++) {
        if (y + 1 < band.end - 1)
            advance_row(frame, y + 1, weight, step);
        flux_row(frame, y, step, flux_x, flux_y[y % 2]);
        bend_row(frame, y, flux_x, flux_y[y % 2], flux_y[1 - y % 2]);
    }
}

// By rows, so that it does not depend on the bands.
static float frame_balance(const Frame *frame)
{
    double balance = 0;
    for (int y = 0; y < frame->rows; y++)
        balance += frame->balances[y];
    return (float)balance;
}

typedef struct {
    Volume *frames;
    const Volume *links;
    const int *areas;
    Flow flow;
    int threads; // For one frame.
} Work;

static void flow_frame(const void *context, int index, void *scratch)
{
    const Work *work = context;
    const Int3 size = volume_size(work->frames);
    const Frame frame = frame_in(scratch, size, work->threads);
    const size_t start = voxel_offset(size, 0, 0, index);
#pragma omp parallel num_threads(work->threads)
    {
        const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
        const Span band = {size.y * thread / threads, size.y * (thread + 1) / threads};
        load_band(&frame, band, work->frames->u8 + start, work->links->u8 + start);
        // The first sweep finds no curvature, and so moves nothing.
        float weight = 0;
        for (int i = 0; i <= work->flow.iterations; i++) {
            advance_seams(&frame, band, weight, work->flow.step);
#pragma omp barrier
            sweep(&frame, band, frame.fluxes + thread * flux_floats(size.x), weight, work->flow.step);
#pragma omp barrier
            weight = flow_weight(frame_balance(&frame), work->areas[index], work->flow);
        }
        store_band(&frame, band, work->frames->u8 + start);
    }
}

static bool cpu_flow(UNUSED const Backend *backend, Volume *frames, const Volume *links, const int *areas,
                     const Flow *flow, Error *error)
{
    const Int3 size = volume_size(frames);
    const int threads = omp_get_max_threads(), bands = size.y / BAND_ROWS_LEAST;
    const Work shared = {frames, links, areas, *flow, bands < threads ? bands : threads};
    // Threads that share a frame wait for each other, which pays only if most would otherwise be idle.
    if (shared.threads <= 2 * size.z)
        return cpu_for_each(size.z, flow_frame, &(Work){frames, links, areas, *flow, 1}, frame_bytes(size, 1), error);
    AUTO_FREE void *scratch = cpu_allocate(frame_bytes(size, shared.threads), error);
    for (int index = 0; scratch && index < size.z; index++)
        flow_frame(&shared, index, scratch);
    return scratch != NULL;
}

const DespeckleKernels CPU_DESPECKLE_KERNELS = {.flow = cpu_flow};
