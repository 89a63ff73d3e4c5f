#include "analysis/cone_beam/projections.h"

#include <omp.h>
#include <string.h>

#include "analysis/cone_beam/axis.h"
#include "analysis/cone_beam/exposure.h"
#include "analysis/cone_beam/flaws.h"
#include "analysis/core/cpu/cpu.h"
#include "analysis/core/parallel.h"

// A wide object hides the air in some views.
enum { AIR_VIEWS = 8 };

struct Projections {
    ProjectionSource source;
    const ConeGeometry *geometry;
    int count;
    size_t pixels;     // Of one.
    Exposure exposure; // Empty for line integrals.
    Flaws *flaws;      // NULL until they are known.
    float *kept;       // All of them, repaired and still rolled; or NULL.
    ProjectionNotes notes;
};

// What all views show of each pixel.
typedef struct {
    float *mean, *first;
    uint8_t *varies, *dead;
} Survey;

static void survey_destroy(Survey *survey)
{
    free(survey->mean);
    free(survey->first);
    free(survey->varies);
    free(survey->dead);
    free(survey);
}

DEFINE_AUTO(Survey, survey_destroy)

static Survey *survey_create(size_t pixels, Error *error)
{
    AUTO(Survey) survey = allocate(1, sizeof *survey, error);
    if (!survey)
        return NULL;
    *survey = (Survey){allocate(pixels, sizeof(float), error), allocate(pixels, sizeof(float), error),
                       allocate(pixels, 1, error), allocate(pixels, 1, error)};
    return survey->mean && survey->first && survey->varies && survey->dead ? STEAL(survey) : NULL;
}

// Work on a run of projections.
typedef struct {
    const Projections *projections;
    int first, count;
    float *target;
    int first_row, rows;
    Survey *survey;
} Run;

static bool load(const Projections *projections, int index, float *pixels, Error *error)
{
    if (!projections->source.read(projections->source.context, index, pixels, error))
        return false;
    if (projections->exposure.gain)
        exposure_apply(&projections->exposure, pixels);
    if (projections->flaws)
        flaws_repair(projections->flaws, pixels);
    return true;
}

static size_t fetch_scratch_bytes(const Projections *projections)
{
    return projections->kept ? 0 : projections->pixels * sizeof(float);
}

static const float *fetch(const Projections *projections, int index, float *scratch, Error *error)
{
    if (projections->kept)
        return projections->kept + index * projections->pixels;
    return load(projections, index, scratch, error) ? scratch : NULL;
}

static bool load_one(const void *context, int index, UNUSED void *scratch, Error *error)
{
    const Run *run = context;
    return load(run->projections, run->first + index, run->target + index * run->projections->pixels, error);
}

// In the order of the views, so that the mean does not depend on the number of threads.
VECTORISED static void survey_row(const void *context, int row, UNUSED void *scratch)
{
    const Run *run = context;
    const size_t columns = run->projections->geometry->columns, start = row * columns;
    float *restrict mean = run->survey->mean + start, *restrict first = run->survey->first + start;
    uint8_t *restrict varies = run->survey->varies + start;
    const float share = 1.0f / (float)run->projections->count;
    if (run->first == 0)
        memcpy(first, run->target + start, columns * sizeof *first);
    for (int index = 0; index < run->count; index++) {
        const float *line = run->target + index * run->projections->pixels + start;
        for (size_t column = 0; column < columns; column++) {
            mean[column] += share * line[column];
            varies[column] |= line[column] != first[column];
        }
    }
}

// `survey` may be NULL.
static bool read_all(const Projections *projections, Survey *survey, Steps *steps, Error *error)
{
    const int together = omp_get_max_threads() * (projections->kept ? 4 : 1);
    AUTO_FREE float *passing = cpu_allocate(together * fetch_scratch_bytes(projections), error);
    if (!passing)
        return false;
    for (Run run = {projections, .survey = survey}; run.first < projections->count; run.first += together) {
        steps_begin(steps, "read", READING_SHARE * run.first / projections->count);
        run.count = projections->count - run.first < together ? projections->count - run.first : together;
        run.target = projections->kept ? projections->kept + run.first * projections->pixels : passing;
        if (!parallel_try(run.count, load_one, &run, 0, error)
            || (survey && !cpu_for_each(projections->geometry->rows, survey_row, &run, 0, error)))
            return false;
    }
    return true;
}

static bool estimate_air(const Projections *projections, float *scratch, float *air_level, Error *error)
{
    const ConeGeometry *geometry = projections->geometry;
    for (int i = 0; i < AIR_VIEWS; i++)
        if (!load(projections, i * projections->count / AIR_VIEWS, scratch, error)
            || !exposure_find_air(scratch, geometry->columns, geometry->rows, air_level, error))
            return false;
    return *air_level > 0 || FAIL(error, ERROR_INPUT, "the projections are black, so they show no air level");
}

static bool expose(Projections *projections, const Corrections *corrections, Survey *survey, Error *error)
{
    const int columns = projections->geometry->columns, rows = projections->geometry->rows;
    float air_level = (float)corrections->air_level;
    if (!corrections->flat && air_level == 0) {
        if (!estimate_air(projections, survey->first, &air_level, error))
            return false;
        projections->notes.estimated_air_level = air_level;
    }
    projections->exposure = (Exposure){.columns = columns, .rows = rows};
    return exposure_fill(&projections->exposure, corrections->flat, corrections->dark, air_level, survey->dead, error);
}

static void repair_kept(const void *context, int index, UNUSED void *scratch)
{
    const Projections *projections = context;
    flaws_repair(projections->flaws, projections->kept + index * projections->pixels);
}

static bool read_and_repair(Projections *projections, const Corrections *corrections, Steps *steps, Error *error)
{
    if (!corrections->intensities && !corrections->reduce_rings)
        return read_all(projections, NULL, steps, error);
    const int columns = projections->geometry->columns, rows = projections->geometry->rows;
    AUTO(Survey) survey = survey_create(projections->pixels, error);
    if (!survey || (corrections->intensities && !expose(projections, corrections, survey, error))
        || !read_all(projections, survey, steps, error))
        return false;
    steps_begin(steps, "repair", READING_SHARE);
    if (corrections->intensities && !flaws_find_dead(survey->mean, survey->varies, columns, rows, survey->dead, error))
        return false;
    const char *stated_air = corrections->flat ? "the flat field" : corrections->air_level > 0 ? "air_level" : NULL;
    if (stated_air && !exposure_check(&projections->exposure, survey->mean, survey->dead, stated_air, error))
        return false;
    projections->flaws =
        flaws_create(survey->dead, corrections->reduce_rings ? survey->mean : NULL, columns, rows, error);
    if (!projections->flaws)
        return false;
    projections->notes.dead_pixels = flaws_dead_count(projections->flaws);
    return !projections->kept || cpu_for_each(projections->count, repair_kept, projections, 0, error);
}

typedef struct {
    const Projections *projections;
    Sinogram *upright, *turned;
} Tracing;

// In the middle bed, which is the likeliest to hold the object.
static bool trace_one(const void *context, int view, void *scratch, Error *error)
{
    const Tracing *tracing = context;
    const ConeGeometry *geometry = tracing->projections->geometry;
    const float *pixels = fetch(tracing->projections, geometry->beds / 2 * geometry->views + view, scratch, error);
    if (!pixels)
        return false;
    sinogram_add(tracing->upright, view, pixels);
    sinogram_add(tracing->turned, view, pixels);
    return true;
}

static bool compare_views(Projections *projections, const Corrections *corrections, ConeGeometry *geometry,
                          const Orbit *orbit, Error *error)
{
    AUTO(Sinogram) upright = sinogram_create(geometry, orbit, false, error);
    AUTO(Sinogram) turned = upright ? sinogram_create(geometry, orbit, true, error) : NULL;
    const Tracing tracing = {projections, upright, turned};
    if (!turned || !parallel_try(geometry->views, trace_one, &tracing, fetch_scratch_bytes(projections), error))
        return false;
    Doubt *doubt = &projections->notes.doubt;
    if (corrections->check_geometry)
        *doubt = consistency_doubt(upright, turned, corrections->find_axis);
    if (doubt->certain)
        return FAIL(error, ERROR_INPUT, "%s; if the geometry is right, state trust_geometry = true", doubt->text);
    if (corrections->find_axis && !axis_find(upright, &geometry->offset_mm[0], error))
        return false;
    projections->notes.truncated = sinogram_is_truncated(upright, geometry);
    return true;
}

Projections *projections_open(ProjectionSource source, const Corrections *corrections, ConeGeometry *geometry,
                              const Orbit *orbit, size_t memory_bytes, Steps *steps, Error *error)
{
    AUTO(Projections) projections = allocate(1, sizeof *projections, error);
    if (!projections)
        return NULL;
    *projections = (Projections){source, geometry, geometry->beds * geometry->views,
                                 .pixels = (size_t)geometry->columns * geometry->rows};
    const size_t bytes = projections->count * projections->pixels * sizeof(float);
    if ((bytes <= memory_bytes && !(projections->kept = cpu_allocate(bytes, error)))
        || !read_and_repair(projections, corrections, steps, error))
        return NULL;
    steps_begin(steps, "compare views", READING_SHARE);
    return compare_views(projections, corrections, geometry, orbit, error) ? STEAL(projections) : NULL;
}

void projections_close(Projections *projections)
{
    free(projections->exposure.dark);
    free(projections->exposure.gain);
    flaws_destroy(projections->flaws);
    free(projections->kept);
    free(projections);
}

ProjectionNotes projections_notes(const Projections *projections)
{
    return projections->notes;
}

size_t projections_kept_bytes(const Projections *projections)
{
    return projections->kept ? projections->count * projections->pixels * sizeof(float) : 0;
}

// One row of the upright detector, from the rolled one.
VECTORISED static void straighten_row(const ConeGeometry *geometry, const float *pixels, int row, float *restrict line)
{
    const int columns = geometry->columns, rows = geometry->rows;
    const double roll = geometry->roll_deg * RADIANS_PER_DEGREE, aspect = geometry->pixel_mm[1] / geometry->pixel_mm[0];
    const float middle_x = 0.5f * (float)(columns - 1), middle_y = 0.5f * (float)(rows - 1),
                down = (float)row - middle_y;
    const float start_x = middle_x + down * (float)(sin(roll) * aspect), start_y = middle_y + down * (float)cos(roll);
    const float step_x = (float)cos(roll), step_y = (float)(-sin(roll) / aspect);
    for (int column = 0; column < columns; column++) {
        const float x = lesser(greater(start_x + ((float)column - middle_x) * step_x, 0), 2 * middle_x);
        const float y = lesser(greater(start_y + ((float)column - middle_x) * step_y, 0), 2 * middle_y);
        const int left = clamp_index((int)x, columns - 1), top = clamp_index((int)y, rows - 1),
                  at = top * columns + left;
        const float upper = pixels[at] + (x - (float)left) * (pixels[at + 1] - pixels[at]);
        const float lower =
            pixels[at + columns] + (x - (float)left) * (pixels[at + columns + 1] - pixels[at + columns]);
        line[column] = upper + (y - (float)top) * (lower - upper);
    }
}

static bool copy_one(const void *context, int index, void *scratch, Error *error)
{
    const Run *run = context;
    const ConeGeometry *geometry = run->projections->geometry;
    const size_t columns = geometry->columns;
    const float *pixels = fetch(run->projections, run->first + index, scratch, error);
    if (!pixels)
        return false;
    float *band = run->target + index * columns * run->rows;
    if (geometry->roll_deg == 0)
        memcpy(band, pixels + run->first_row * columns, run->rows * columns * sizeof *band);
    else
        for (int row = 0; row < run->rows; row++)
            straighten_row(geometry, pixels, run->first_row + row, band + row * columns);
    return true;
}

bool projections_copy(const Projections *projections, int first, int count, int first_row, int rows,
                      float *target, // NOLINT(readability-non-const-parameter)
                      Error *error)
{
    const Run run = {projections, first, count, target, first_row, rows, NULL};
    return parallel_try(count, copy_one, &run, fetch_scratch_bytes(projections), error);
}
