#include "scp/evaluation/bootstrap.h"

#include <string.h>

#include "scp/base/base.h"

enum { DRAWS = 1000, TAIL_DRAWS = DRAWS / 40, SEED = 16 };

typedef struct {
    double score[DRAWS];
    double sensitivity[CURVE_SAMPLES][DRAWS];
} Draws;

static void draw_with_replacement(GRand *random, unsigned *times, size_t count)
{
    memset(times, 0, count * sizeof *times);
    for (size_t i = 0; i < count; i++)
        times[g_rand_int_range(random, 0, (gint32)count)]++;
}

static int ascending(const void *first, const void *second)
{
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static Estimate with_interval(double value, double draws[DRAWS])
{
    qsort(draws, DRAWS, sizeof *draws, ascending);
    return (Estimate){value, draws[TAIL_DRAWS], draws[DRAWS - TAIL_DRAWS]};
}

bool bootstrap_curve(const FrocOutcome *found, const Patients *patients, const FrocOutcome *whole,
                     CurveEstimate *estimate, Error *error)
{
    AUTO(FrocCurve) curve = froc_curve_create(found, whole, error);
    if (!curve)
        return false;
    double rates[CURVE_SAMPLES], sensitivities[CURVE_SAMPLES];
    for (int i = 0; i < CURVE_SAMPLES; i++)
        rates[i] = FROC_RATES[0] * exp2((double)i / SAMPLES_PER_DOUBLING);

    AUTO(GRand) random = g_rand_new_with_seed(SEED);
    AUTO_FREE Draws *draws = g_new(Draws, 1);
    AUTO_FREE unsigned *whole_times = g_new(unsigned, whole->scan_count);
    AUTO_FREE unsigned *found_times = g_new(unsigned, found->scan_count);
    AUTO_FREE unsigned *patient_times = patients ? g_new(unsigned, patients->count) : NULL;
    const FrocDraw draw = {.found = patients ? found_times : whole_times, .whole = whole_times};
    for (int done = 0; done < DRAWS;) {
        draw_with_replacement(random, whole_times, whole->scan_count);
        if (patients) {
            draw_with_replacement(random, patient_times, patients->count);
            for (size_t scan = 0; scan < found->scan_count; scan++)
                found_times[scan] = patient_times[patients->of_scan[scan]];
        }
        if (!froc_sensitivities(curve, &draw, rates, CURVE_SAMPLES, sensitivities))
            continue; // Without a nodule there is no sensitivity. At most 1 draw in e is like this.
        for (int i = 0; i < CURVE_SAMPLES; i++)
            draws->sensitivity[i][done] = sensitivities[i];
        draws->score[done++] = froc_score(curve, &draw);
    }

    froc_sensitivities(curve, NULL, rates, CURVE_SAMPLES, sensitivities);
    for (int i = 0; i < CURVE_SAMPLES; i++)
        estimate->sensitivity[i] = with_interval(sensitivities[i], draws->sensitivity[i]);
    estimate->score = with_interval(froc_score(curve, NULL), draws->score);
    return true;
}
