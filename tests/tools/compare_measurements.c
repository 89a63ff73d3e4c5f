// Compares nodule_measure with radiologists' figures, and fails where a target is missed. See docs/measurement.md.
#include <stdio.h>

#include "analysis/core/quantile.h"
#include "analysis/lung/measure.h"
#include "analysis/phantom/random.h"
#include "scp/files/csv_table.h"
#include "scp/pipelines/inventory.h"

enum { USAGE = 2 };
static const double SOLID_TEXTURE = 4, NOT_CALCIFIED = 6;
static const double MOST_VOLUME_ERROR = 0.15, MOST_AXIS_ERROR_MM = 0.8, LEAST_TYPE_KAPPA = 0.6;

enum { X, Y, Z, DIAMETER, VOLUME, LONG_AXIS, TEXTURE, CALCIFICATION, FIGURES };
static const char *const COLUMNS[FIGURES] = {"coordX",     "coordY",       "coordZ",  "diameter_mm",
                                             "volume_mm3", "long_axis_mm", "texture", "calcification"};

typedef struct {
    double read[FIGURES];
    Nodule measured[2]; // From two seeds and guesses. Their masks are gone.
} Case;

static const char *cell(const CsvTable *table, size_t row, const char *column)
{
    return csv_table_text(table, row, csv_table_column(table, column));
}

// Whether the row has the readers' figures, and its patient's number modulo 4 is one of the digits of `remainders`.
static bool is_wanted(const CsvTable *table, size_t row, const char *remainders)
{
    const char *number = strrchr(cell(table, row, "patient"), '-');
    return number && *cell(table, row, COLUMNS[VOLUME]) && strchr(remainders, '0' + strtol(number + 1, NULL, 10) % 4);
}

static bool lies_in(const CsvTable *table, size_t row, const Scan *scan)
{
    AUTO_FREE char *cube = g_strconcat(scan->series_uid, ".mha", NULL);
    return g_str_equal(cell(table, row, "cube"), cube) || g_str_equal(cell(table, row, "seriesuid"), scan->series_uid);
}

// The seed lies anywhere within a third of the radius, or 1 mm, of the centre. The guess is 0.6 to 1.6 diameters.
static bool measure_roughly(const Volume *volume, const double *read, uint32_t draw, Nodule *nodule, Error *error)
{
    const uint32_t first = 5 * draw + 1;
    const Vec3 way = vec3_unit(vec3(random_normal(first), random_normal(first + 1), random_normal(first + 2)));
    const double off_mm = fmax(1, read[DIAMETER] / 6) * cbrt(random_share(first + 3));
    const Vec3 seed_mm = vec3_along(vec3(read[X], read[Y], read[Z]), way, off_mm);
    if (!nodule_measure(volume, seed_mm, read[DIAMETER] * (0.6 + random_share(first + 4)), nodule, error))
        return false;
    volume_destroy(STEAL(nodule->mask));
    return true;
}

static bool measure_scan(const Scan *scan, CsvTable *table, const char *remainders, GArray *cases, Error *error)
{
    AUTO(Volume) volume = NULL;
    for (size_t row = 0; row < csv_table_rows(table); row++) {
        if (!lies_in(table, row, scan) || !is_wanted(table, row, remainders))
            continue;
        if (!volume && !(volume = scan_read(scan, error)))
            return false;
        Case one = {0};
        for (int f = 0; f < FIGURES; f++)
            if (!csv_table_number(table, row, csv_table_column(table, COLUMNS[f]), &one.read[f], error))
                return false;
        for (int draw = 0; draw < 2; draw++)
            if (!measure_roughly(volume, one.read, 2 * row + draw, &one.measured[draw], error))
                return false;
        g_array_append_val(cases, one);
    }
    return true;
}

static double volume_error(const Case *one)
{
    return one->measured[0].volume_mm3 / one->read[VOLUME] - 1;
}

static double axis_error_mm(const Case *one)
{
    return one->measured[0].long_axis_mm - one->read[LONG_AXIS];
}

static double change_with_seed(const Case *one)
{
    return one->measured[1].volume_mm3 / one->measured[0].volume_mm3 - 1;
}

// Prints the bias and the spread of an error, and returns its median size.
static double summarise(const char *name, const GArray *cases, double (*error_of)(const Case *), double scale)
{
    const int count = (int)cases->len;
    AUTO_FREE float *errors = g_new(float, count);
    for (int i = 0; i < count; i++)
        errors[i] = error_of(&g_array_index(cases, Case, i));
    const double bias = quantile(errors, count, 0.5);
    for (int i = 0; i < count; i++)
        errors[i] = fabsf(errors[i]);
    // The rank of a sample's median varies as the number of heads in `count` throws of a coin.
    const double median = quantile(errors, count, 0.5), doubt = fmin(1.96 * 0.5 / sqrt(count), 0.5);
    printf("%-24s median %.2f (95%% interval %.2f to %.2f), 90th percentile %.2f, bias %+.2f\n", name, scale * median,
           scale * quantile(errors, count, 0.5 - doubt), scale * quantile(errors, count, 0.5 + doubt),
           scale * quantile(errors, count, 0.9), scale * bias);
    return median;
}

// Prints and returns Cohen's kappa of counts[readers' answer][measured answer].
static double agreement(const char *name, int counts[2][2])
{
    const double neither = counts[0][0], extra = counts[0][1], missed = counts[1][0], both = counts[1][1];
    const double kappa = 2 * (both * neither - missed * extra)
                         / ((both + extra) * (extra + neither) + (both + missed) * (missed + neither));
    printf("%-24s kappa %.2f (both %g, readers alone %g, measurement alone %g)\n", name, kappa, both, missed, extra);
    return kappa;
}

static bool meets_targets(const GArray *cases)
{
    int subsolid[2][2] = {0}, calcified[2][2] = {0}, unbounded = 0;
    for (guint i = 0; i < cases->len; i++) {
        const Case *one = &g_array_index(cases, Case, i);
        subsolid[one->read[TEXTURE] < SOLID_TEXTURE][one->measured[0].type != NODULE_SOLID]++;
        calcified[one->read[CALCIFICATION] < NOT_CALCIFIED][one->measured[0].calcified]++;
        unbounded += one->measured[0].unbounded;
    }
    printf("%u nodules, %d of them unbounded\n", cases->len, unbounded);
    bool met = summarise("volume, %", cases, volume_error, 100) <= MOST_VOLUME_ERROR;
    met &= summarise("long axis, mm", cases, axis_error_mm, 1) <= MOST_AXIS_ERROR_MM;
    summarise("another seed, volume, %", cases, change_with_seed, 100);
    met &= !(agreement("subsolid", subsolid) < LEAST_TYPE_KAPPA); // With no subsolid case there is no kappa.
    agreement("calcified", calcified);
    puts(met ? "All targets are met." : "A target is missed.");
    return met;
}

static bool measure_all(const char *table_path, char *folder, const char *remainders, GArray *cases, Error *error)
{
    AUTO(CsvTable) table = csv_table_read(table_path, "seriesuid", error);
    AUTO(GPtrArray) strays = g_ptr_array_new_with_free_func(g_free);
    AUTO(GPtrArray) scans = table ? inventory_take((char *[]){folder, NULL}, strays, error) : NULL;
    if (!scans)
        return false;
    for (guint i = 0; i < scans->len; i++)
        if (!measure_scan(scans->pdata[i], table, remainders, cases, error))
            return false;
    return cases->len || FAIL(error, ERROR_INPUT, "no scan in %s holds a nodule of those patients", folder);
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fprintf(stderr, "usage: %s NODULES.csv FOLDER REMAINDERS\n", argv[0]);
        return USAGE;
    }
    Error error;
    AUTO(GArray) cases = g_array_new(false, false, sizeof(Case));
    if (!measure_all(argv[1], argv[2], argv[3], cases, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return USAGE;
    }
    return meets_targets(cases) ? EXIT_SUCCESS : EXIT_FAILURE;
}
