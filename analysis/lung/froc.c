#include "analysis/lung/froc.h"

#include <float.h>

const double FROC_RATES[FROC_RATE_COUNT] = {0.125, 0.25, 0.5, 1, 2, 4, 8};

static const double UNMEASURED_DIAMETER_MM = 10;

bool froc_covers(const FrocAnnotation *annotation, Vec3 position_mm)
{
    const double radius_mm = (annotation->diameter_mm < 0 ? UNMEASURED_DIAMETER_MM : annotation->diameter_mm) / 2;
    const Vec3 offset = vec3_sub(position_mm, annotation->centre_mm);
    return vec3_dot(offset, offset) < radius_mm * radius_mm;
}

static int descending(double a, double b)
{
    return (a < b) - (a > b);
}

// Ties go by scan and place, so that no order depends on that of the input.
static int by_probability(const void *first, const void *second)
{
    const FrocMark *a = first, *b = second;
    int order = descending(a->probability, b->probability);
    if (!order)
        order = (a->scan > b->scan) - (a->scan < b->scan);
    for (int axis = 0; axis < 3 && !order; axis++)
        order = descending(a->centre_mm.at[axis], b->centre_mm.at[axis]);
    return order;
}

static int by_scan(const void *first, const void *second)
{
    const FrocMark *a = first, *b = second;
    return a->scan == b->scan ? by_probability(a, b) : a->scan < b->scan ? -1 : 1;
}

// The marks of one scan that count, most probable first.
typedef struct {
    const FrocMark *marks;
    size_t count;
    bool excused[FROC_MARKS_PER_SCAN];
} ScanMarks;

// Of too many marks, those count that are more probable than the first one over the limit: a tie across it goes whole.
static void apply_limit(ScanMarks *scan)
{
    if (scan->count <= FROC_MARKS_PER_SCAN)
        return;
    scan->count = FROC_MARKS_PER_SCAN;
    while (scan->count && scan->marks[scan->count - 1].probability == scan->marks[FROC_MARKS_PER_SCAN].probability)
        scan->count--;
}

// Excuses every mark on the annotation, and returns the best of them.
static FrocMark claim(ScanMarks *scans, const FrocAnnotation *annotation)
{
    ScanMarks *scan = &scans[annotation->scan];
    FrocMark best = {annotation->scan, annotation->centre_mm, FROC_MISSED};
    for (size_t i = scan->count; i-- > 0;)
        if (froc_covers(annotation, scan->marks[i].centre_mm)) {
            scan->excused[i] = true;
            best = scan->marks[i];
        }
    return best;
}

FrocOutcome *froc_match(const FrocInput *input, Error *error)
{
    AUTO(FrocOutcome) outcome = allocate(1, sizeof *outcome, error);
    AUTO_FREE ScanMarks *scans = allocate(input->scan_count, sizeof *scans, error);
    AUTO_FREE FrocMark *marks = allocate(input->mark_count, sizeof *marks, error);
    if (!outcome || !scans || !marks)
        return NULL;
    outcome->scan_count = input->scan_count;
    outcome->nodule_count = input->nodule_count;
    outcome->hits = allocate(input->nodule_count, sizeof(FrocMark), error);
    outcome->false_marks = allocate(input->mark_count, sizeof(FrocMark), error);
    if (!outcome->hits || !outcome->false_marks)
        return NULL;

    for (size_t i = 0; i < input->mark_count; i++)
        marks[i] = input->marks[i];
    qsort(marks, input->mark_count, sizeof *marks, by_scan);
    for (size_t i = 0; i < input->mark_count; i++)
        if (scans[marks[i].scan].count++ == 0)
            scans[marks[i].scan].marks = &marks[i];
    for (size_t scan = 0; scan < input->scan_count; scan++)
        apply_limit(&scans[scan]);

    for (size_t i = 0; i < input->nodule_count; i++)
        outcome->hits[i] = claim(scans, &input->nodules[i]);
    for (size_t i = 0; i < input->ignored_count; i++)
        claim(scans, &input->ignored[i]);

    for (size_t scan = 0; scan < input->scan_count; scan++)
        for (size_t i = 0; i < scans[scan].count; i++)
            if (!scans[scan].excused[i])
                outcome->false_marks[outcome->false_count++] = scans[scan].marks[i];
    qsort(outcome->false_marks, outcome->false_count, sizeof(FrocMark), by_probability);
    return STEAL(outcome);
}

void froc_outcome_destroy(FrocOutcome *outcome)
{
    if (!outcome)
        return;
    free(outcome->hits);
    free(outcome->false_marks);
    free(outcome);
}

double froc_threshold(const FrocOutcome *outcome, double rate)
{
    const size_t allowed = (size_t)(rate * (double)outcome->scan_count);
    return allowed < outcome->false_count ? nextafter(outcome->false_marks[allowed].probability, INFINITY) : -DBL_MAX;
}

// A nodule's best mark or a false mark.
typedef struct {
    FrocMark mark; // First, so that events sort as marks do.
    bool nodule;
} Event;

struct FrocCurve {
    size_t scan_count; // Those on which false positives are counted.
    size_t event_count;
    Event events[]; // Most probable first.
};

FrocCurve *froc_curve_create(const FrocOutcome *found, const FrocOutcome *whole, Error *error)
{
    FrocCurve *curve = allocate(1, sizeof *curve + (found->nodule_count + whole->false_count) * sizeof(Event), error);
    if (!curve)
        return NULL;
    curve->scan_count = whole->scan_count;
    for (size_t i = 0; i < found->nodule_count; i++)
        curve->events[curve->event_count++] = (Event){found->hits[i], true};
    for (size_t i = 0; i < whole->false_count; i++)
        curve->events[curve->event_count++] = (Event){whole->false_marks[i], false};
    qsort(curve->events, curve->event_count, sizeof(Event), by_probability);
    return curve;
}

void froc_curve_destroy(FrocCurve *curve)
{
    free(curve);
}

typedef struct {
    double nodules, false_marks;
} Tally;

static void tally_add(Tally *tally, const Event *event, const FrocDraw *draw)
{
    if (event->nodule)
        tally->nodules += draw ? draw->found[event->mark.scan] : 1;
    else
        tally->false_marks += draw ? draw->whole[event->mark.scan] : 1;
}

// The curve has a point for each distinct probability, joined by straight lines, and is level after the last.
bool froc_sensitivities(const FrocCurve *curve, const FrocDraw *draw, const double *rates, size_t count,
                        double *sensitivities)
{
    const Event *event = curve->events, *const end = event + curve->event_count;
    Tally all = {0}, before = {0}, after = {0};
    for (const Event *each = event; each < end; each++)
        tally_add(&all, each, draw);

    for (size_t i = 0; i < count; i++) {
        const double allowed = rates[i] * (double)curve->scan_count;
        while (after.false_marks <= allowed && event < end && event->mark.probability != FROC_MISSED) {
            before = after;
            for (const double tie = event->mark.probability; event < end && event->mark.probability == tie; event++)
                tally_add(&after, event, draw);
        }
        double hits = after.nodules;
        if (after.false_marks > allowed)
            hits -= (hits - before.nodules) * (after.false_marks - allowed) / (after.false_marks - before.false_marks);
        sensitivities[i] = all.nodules > 0 ? hits / all.nodules : 0;
    }
    return all.nodules > 0;
}

double froc_score(const FrocCurve *curve, const FrocDraw *draw)
{
    double sensitivities[FROC_RATE_COUNT], sum = 0;
    froc_sensitivities(curve, draw, FROC_RATES, FROC_RATE_COUNT, sensitivities);
    for (int i = 0; i < FROC_RATE_COUNT; i++)
        sum += sensitivities[i];
    return sum / FROC_RATE_COUNT;
}
