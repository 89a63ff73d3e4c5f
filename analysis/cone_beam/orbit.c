#include "analysis/cone_beam/orbit.h"

#define TURN (2 * M_PI)

// A gap between angles is an opening if it is wider than the degrees below, and this many times the mean gap.
#define OPENING_GAPS 3.0
#define SHORT_SCAN_OPENING_DEG 5.0
#define HOLE_DEG 20.0 // A second opening, which nothing can make up for.

#define HALF_FAN_OFFSET 0.05 // Of the detector's width.

static int compare_stops(const void *one, const void *other)
{
    const OrbitStop *a = one, *b = other;
    return a->turn != b->turn ? (a->turn > b->turn) - (a->turn < b->turn) : a->view - b->view;
}

static double within_turn(double radians)
{
    return radians - TURN * floor(radians / TURN);
}

static double gap_after(const Orbit *orbit, int stop)
{
    return (stop + 1 < orbit->count ? orbit->stops[stop + 1].turn : orbit->stops[0].turn + TURN)
           - orbit->stops[stop].turn;
}

// The stop below `end` that has the widest gap after it.
static int before_widest_gap(const Orbit *orbit, int end)
{
    int widest = 0;
    for (int stop = 1; stop < end; stop++)
        if (gap_after(orbit, stop) > gap_after(orbit, widest))
            widest = stop;
    return widest;
}

static void count_from(Orbit *orbit, double start)
{
    for (int stop = 0; stop < orbit->count; stop++)
        orbit->stops[stop].turn = within_turn(orbit->stops[stop].turn - start);
    qsort(orbit->stops, orbit->count, sizeof *orbit->stops, compare_stops);
}

// Where a full turn begins. If its steps are not as stated, the seam lies there.
static const OrbitStop *lowest_stop(const Orbit *orbit, const ConeGeometry *geometry)
{
    const OrbitStop *lowest = orbit->stops;
    for (const OrbitStop *stop = orbit->stops; stop < orbit->stops + orbit->count; stop++)
        if (geometry->angles_deg[stop->view] < geometry->angles_deg[lowest->view])
            lowest = stop;
    return lowest;
}

// Angles that several turns repeat count once.
static bool is_opening(const Orbit *orbit, double gap, double least_deg)
{
    int steps = 0;
    for (int stop = 0; stop + 1 < orbit->count; stop++)
        steps += gap_after(orbit, stop) > 1e-6;
    return gap > least_deg * RADIANS_PER_DEGREE && gap * steps > OPENING_GAPS * orbit->span;
}

static double narrow_fan(const ConeGeometry *geometry)
{
    return fmin(-cone_geometry_fan(geometry, 0), cone_geometry_fan(geometry, geometry->columns - 1));
}

// A short scan that lacks part of the fan has a smaller field. Less than half of it is taken for a mistake.
static bool check_cover(const Orbit *orbit, const ConeGeometry *geometry, Error *error)
{
    if (!orbit->full && orbit->span < M_PI + narrow_fan(geometry))
        return FAIL(error, ERROR_INPUT,
                    "%d projections cover %.1f degrees, and this detector needs %.1f: half a turn and its fan; are "
                    "projections missing, or are the angles wrong?",
                    orbit->count, orbit->span / RADIANS_PER_DEGREE,
                    180 + 2 * narrow_fan(geometry) / RADIANS_PER_DEGREE);
    const int before = before_widest_gap(orbit, orbit->count - 1);
    return !is_opening(orbit, gap_after(orbit, before), HOLE_DEG)
           || FAIL(error, ERROR_INPUT, "there is no projection in the %.1f degrees after %g degrees",
                   gap_after(orbit, before) / RADIANS_PER_DEGREE, geometry->angles_deg[orbit->stops[before].view]);
}

Orbit *orbit_create(const ConeGeometry *geometry, Error *error)
{
    const int count = geometry->views;
    AUTO(Orbit) orbit = allocate(1, sizeof *orbit + count * sizeof *orbit->stops, error);
    if (!orbit)
        return NULL;
    orbit->count = count;
    for (int view = 0; view < count; view++)
        orbit->stops[view] = (OrbitStop){.turn = geometry->angles_deg[view] * RADIANS_PER_DEGREE, .view = view};
    count_from(orbit, 0);
    count_from(orbit, orbit->stops[(before_widest_gap(orbit, count) + 1) % count].turn);
    orbit->span = orbit->stops[count - 1].turn;
    orbit->full = orbit->span > M_PI && !is_opening(orbit, TURN - orbit->span, SHORT_SCAN_OPENING_DEG);
    if (orbit->full) {
        count_from(orbit, lowest_stop(orbit, geometry)->turn);
        orbit->span = orbit->stops[count - 1].turn;
    }
    for (int stop = 0; stop < (orbit->full ? count : count - 1); stop++) {
        orbit->stops[stop].arc += gap_after(orbit, stop) / 2;
        orbit->stops[(stop + 1) % count].arc += gap_after(orbit, stop) / 2;
    }
    return check_cover(orbit, geometry, error) ? STEAL(orbit) : NULL;
}

bool orbit_is_half_fan(const Orbit *orbit, const ConeGeometry *geometry)
{
    return orbit->full && fabs(geometry->offset_mm[0]) > HALF_FAN_OFFSET * geometry->columns * geometry->pixel_mm[0];
}

double orbit_field_fan(const Orbit *orbit, const ConeGeometry *geometry)
{
    if (orbit_is_half_fan(orbit, geometry))
        return fmax(-cone_geometry_fan(geometry, 0), cone_geometry_fan(geometry, geometry->columns - 1));
    return orbit->full ? narrow_fan(geometry) : fmin(narrow_fan(geometry), (orbit->span - M_PI) / 2);
}

// From 0 to 1 as `part` goes from 0 to `whole`, without a kink.
static double rise(double part, double whole)
{
    const double sine = part <= 0 ? 0 : part >= whole ? 1 : sin(M_PI / 2 * part / whole);
    return sine * sine;
}

// Parker's weights, stretched over all of the arc. The ray at (turn, fan) is measured again at
// (turn + pi - 2 fan, -fan).
static double short_scan_share(const Orbit *orbit, double turn, double fan)
{
    const double beyond_half = orbit->span - M_PI;
    return rise(turn, beyond_half + 2 * fan) * rise(orbit->span - turn, beyond_half - 2 * fan);
}

void orbit_weigh(const Orbit *orbit, const ConeGeometry *geometry, float *weights)
{
    const bool half_fan = orbit_is_half_fan(orbit, geometry);
    const double overlap = narrow_fan(geometry);
    for (int column = 0; column < geometry->columns; column++) {
        const double fan = cone_geometry_fan(geometry, column);
        const double outward = geometry->offset_mm[0] > 0 ? fan : -fan;
        const double full_share = half_fan ? rise(overlap + outward, 2 * overlap) : 0.5;
        for (const OrbitStop *stop = orbit->stops; stop < orbit->stops + orbit->count; stop++)
            weights[(size_t)stop->view * geometry->columns + column] =
                (float)(stop->arc * (orbit->full ? full_share : short_scan_share(orbit, stop->turn, fan)));
    }
}
