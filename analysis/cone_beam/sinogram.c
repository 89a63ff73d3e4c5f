#include "analysis/cone_beam/sinogram.h"

enum {
    BAND_PARTS = 6,  // The band is this part of the rows.
    PAIRS_LEAST = 40 // Fewer lines than these may agree by chance.
};

Sinogram *sinogram_create(const ConeGeometry *geometry, const Orbit *orbit, bool turned, Error *error)
{
    ConeGeometry own = *geometry;
    own.columns = turned ? geometry->rows : geometry->columns;
    own.rows = turned ? geometry->columns : geometry->rows;
    Sinogram *sinogram = allocate(1, sizeof *sinogram + sizeof(float) * own.views * (own.columns + 1), error);
    if (!sinogram)
        return NULL;
    const int rows = own.rows / BAND_PARTS;
    const double first = round(cone_geometry_centre(&own, 1) - 0.5 * (rows - 1));
    *sinogram = (Sinogram){own, orbit, turned, (int)fmin(fmax(first, 0), own.rows - rows), rows};
    return sinogram;
}

static size_t trace_start(const Sinogram *sinogram, int view)
{
    return (size_t)view * (sinogram->geometry.columns + 1);
}

static void add_rows(const Sinogram *sinogram, const float *pixels, float *restrict sums)
{
    const int columns = sinogram->geometry.columns;
    const float *line = pixels + (size_t)sinogram->first_row * columns;
    for (int row = 0; row < sinogram->rows; row++, line += columns)
        for (int column = 0; column < columns; column++)
            sums[column] += line[column];
}

static void add_turned_rows(const Sinogram *sinogram, const float *pixels, float *restrict sums)
{
    const int columns = sinogram->geometry.columns;
    for (int column = 0; column < columns; column++) {
        const float *line = pixels + (size_t)(columns - 1 - column) * sinogram->geometry.rows + sinogram->first_row;
        float sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int row = 0; row < sinogram->rows; row++)
            sum += line[row];
        sums[column] = sum;
    }
}

void sinogram_add(Sinogram *sinogram, int view, const float *pixels)
{
    float *trace = sinogram->traces + trace_start(sinogram, view);
    (sinogram->turned ? add_turned_rows : add_rows)(sinogram, pixels, trace + 1);
    for (int column = 0; column < sinogram->geometry.columns; column++)
        trace[column + 1] += trace[column];
}

double sinogram_offset_mm(const Sinogram *sinogram, double column)
{
    const ConeGeometry *geometry = &sinogram->geometry;
    const double roll = geometry->roll_deg * RADIANS_PER_DEGREE;
    const double down_mm = (sinogram->first_row + 0.5 * (sinogram->rows - geometry->rows)) * geometry->pixel_mm[1];
    return down_mm * sin(roll) - (column - 0.5 * (geometry->columns - 1)) * geometry->pixel_mm[0] * cos(roll);
}

double sinogram_column(const Sinogram *sinogram, double offset_mm)
{
    const double first_mm = sinogram_offset_mm(sinogram, 0);
    return (offset_mm - first_mm) / (sinogram_offset_mm(sinogram, 1) - first_mm);
}

bool sinogram_is_truncated(const Sinogram *sinogram, const ConeGeometry *geometry)
{
    // The line integral of 15 mm of water. A detector without a flat field falls off by less.
    static const double EDGE_MOST = 0.3, VIEWS_SHARE_MOST = 0.1;
    enum { EDGE_COLUMNS = 2 };
    const bool half_fan = orbit_is_half_fan(sinogram->orbit, geometry), right = geometry->offset_mm[0] > 0;
    int cut = 0;
    for (int view = 0; view < geometry->views; view++) {
        const float *sums = sinogram->traces + trace_start(sinogram, view), *end = sums + geometry->columns;
        const double first = half_fan && right ? 0 : sums[EDGE_COLUMNS];
        const double last = half_fan && !right ? 0 : *end - end[-EDGE_COLUMNS];
        cut += fmax(first, last) > EDGE_MOST * EDGE_COLUMNS * sinogram->rows;
    }
    return cut > VIEWS_SHARE_MOST * geometry->views;
}

static double sum_up_to(const float *sums, double column)
{
    const int whole = (int)(column + 0.5);
    return sums[whole] + (column + 0.5 - whole) * (sums[whole + 1] - sums[whole]);
}

// The values after a column less those before it. Slopes are compared, since uneven lighting hardly changes them.
static double slope_at(const Sinogram *sinogram, int stop, double column, double blur)
{
    const float *sums = sinogram->traces + trace_start(sinogram, sinogram->orbit->stops[stop].view);
    return sum_up_to(sums, column + blur) - 2 * sum_up_to(sums, column) + sum_up_to(sums, column - blur);
}

// The same at any turn of the orbit, between two views.
static double slope_between(const Sinogram *sinogram, double turn, double column, double blur)
{
    const Orbit *orbit = sinogram->orbit;
    int before = 0;
    for (int after = orbit->count; after - before > 1;) {
        const int middle = (before + after) / 2;
        *(orbit->stops[middle].turn <= turn ? &before : &after) = middle;
    }
    const int after = (before + 1) % orbit->count;
    const double gap = (after ? orbit->stops[after].turn : 2 * M_PI) - orbit->stops[before].turn;
    const double share = (turn - orbit->stops[before].turn) / gap;
    return (1 - share) * slope_at(sinogram, before, column, blur) + share * slope_at(sinogram, after, column, blur);
}

// Pairs of values that should be equal.
typedef struct {
    double count, sums[2], squares, apart;
} Pairs;

static void pairs_add(Pairs *pairs, double one, double other)
{
    pairs->count++;
    pairs->sums[0] += one;
    pairs->sums[1] += other;
    pairs->squares += one * one + other * other;
    pairs->apart += (one - other) * (one - other);
}

typedef struct {
    Pairs whole, moving;
} Tally;

// Takes the pairs of one column.
static void tally_add(Tally *tally, const Pairs *pairs)
{
    if (pairs->count == 0)
        return;
    const double one = pairs->sums[0], other = pairs->sums[1];
    tally->whole.count += pairs->count;
    tally->whole.squares += pairs->squares;
    tally->whole.apart += pairs->apart;
    tally->moving.count += pairs->count - 1;
    tally->moving.squares += pairs->squares - (one * one + other * other) / pairs->count;
    tally->moving.apart += pairs->apart - (one - other) * (one - other) / pairs->count;
}

// A slope adds up `pixels` on either side.
static Fit fit_of(const Pairs *pairs, double pixels)
{
    if (pairs->count < PAIRS_LEAST || pairs->squares <= 0)
        return (Fit){.mismatch = 1};
    return (Fit){pairs->apart / pairs->squares, pairs->squares / (2 * pairs->count * pixels * pixels)};
}

static Comparison comparison_of(const Tally *tally, double pixels)
{
    return (Comparison){fit_of(&tally->whole, pixels), fit_of(&tally->moving, pixels)};
}

// How many blurs fit on both sides of the axis. Negative if the axis is too near the edge, or beyond it.
static int reach_of(const Sinogram *sinogram, Guess guess)
{
    return (int)floor(fmin(guess.axis, sinogram->geometry.columns - 1 - guess.axis) / guess.blur) - 1;
}

// The ray at (turn, fan) is measured again at (turn + pi - 2 fan, -fan), where its slope is reversed. Each line counts
// once, from its earlier end.
Comparison sinogram_compare(const Sinogram *sinogram, Guess guess)
{
    const ConeGeometry *geometry = &sinogram->geometry;
    const Orbit *orbit = sinogram->orbit;
    const int reach = reach_of(sinogram, guess);
    Tally tally = {0};
    for (int step = -reach; step <= reach; step++) {
        const double aside = step * guess.blur;
        const double fan = atan(aside * geometry->pixel_mm[0] / geometry->source_to_detector_mm);
        const double later = M_PI / fabs(guess.angles) - 2 * fan / guess.angles;
        const int stride = (int)(orbit->count * fmax(1 - later / orbit->span, 0)) / guess.views + 1;
        Pairs pairs = {0};
        for (int stop = 0; stop < orbit->count && orbit->stops[stop].turn + later <= orbit->span; stop += stride)
            pairs_add(&pairs, slope_at(sinogram, stop, guess.axis + aside, guess.blur),
                      -slope_between(sinogram, orbit->stops[stop].turn + later, guess.axis - aside, guess.blur));
        tally_add(&tally, &pairs);
    }
    return comparison_of(&tally, guess.blur * sinogram->rows);
}

Comparison sinogram_compare_neighbours(const Sinogram *sinogram, Guess guess)
{
    guess.axis = 0.5 * (sinogram->geometry.columns - 1);
    const int reach = reach_of(sinogram, guess), count = sinogram->orbit->count;
    Tally tally = {0};
    for (int step = -reach; step <= reach; step++) {
        const double column = guess.axis + step * guess.blur;
        Pairs pairs = {0};
        for (int stop = 0; stop + 1 < count; stop += count / guess.views + 1)
            pairs_add(&pairs, slope_at(sinogram, stop, column, guess.blur),
                      slope_at(sinogram, stop + 1, column, guess.blur));
        tally_add(&tally, &pairs);
    }
    return comparison_of(&tally, guess.blur * sinogram->rows);
}
