#include "analysis/lung/train/calibrate.h"

#include "analysis/core/linear.h"

// False marks per scan at the threshold. The paper sets its system at about four.
static const double NETWORK_FALSE_PER_SCAN = 1, VOXEL_SVM_FALSE_PER_SCAN = 4;

static const double THRESHOLD_LEAST = 0.01;

// The fit is for the marks that anyone will see, and those that miss by far would bend it.
static const double FITTED_FALSE_PER_SCAN = 16;

static double log_odds(double probability)
{
    return log(fmax(probability, 1e-15) / fmax(1 - probability, 1e-15));
}

typedef struct {
    float *log_odds;
    LinearSample *samples;
    size_t count;
} Points;

// Matches the marks of the whole scans, or of all.
static FrocOutcome *match(const TrainingSet *set, Candidates *const *held_out, bool with_crops, Error *error)
{
    AUTO_FREE FrocMark *marks = NULL;
    AUTO_FREE FrocAnnotation *nodules = NULL;
    AUTO_FREE FrocAnnotation *ignored = NULL;
    FrocInput input = {0};
    for (size_t s = 0; s < set->count; s++) {
        const ScanTruth *truth = &set->scans[s]->truth;
        if (truth->crop && !with_crops)
            continue;
        if (!GROW(marks, input.mark_count + held_out[s]->count, error)
            || !GROW(nodules, input.nodule_count + truth->nodule_count, error)
            || !GROW(ignored, input.ignored_count + truth->ignored_count, error))
            return NULL;
        const size_t scan = input.scan_count++;
        for (size_t i = 0; i < held_out[s]->count; i++)
            marks[input.mark_count++] =
                (FrocMark){scan, held_out[s]->items[i].centre_mm, held_out[s]->items[i].probability};
        for (size_t i = 0; i < truth->nodule_count; i++)
            nodules[input.nodule_count++] =
                (FrocAnnotation){scan, truth->nodules[i].centre_mm, truth->nodules[i].diameter_mm};
        for (size_t i = 0; i < truth->ignored_count; i++)
            ignored[input.ignored_count++] =
                (FrocAnnotation){scan, truth->ignored[i].centre_mm, truth->ignored[i].diameter_mm};
    }
    input.marks = marks;
    input.nodules = nodules;
    input.ignored = ignored;
    return froc_match(&input, error);
}

static void add_points(Points *points, const FrocMark *marks, size_t count, double least, bool positive)
{
    for (size_t i = 0; i < count; i++)
        if (marks[i].probability >= least) {
            points->log_odds[points->count] = (float)log_odds(marks[i].probability);
            points->samples[points->count] = (LinearSample){&points->log_odds[points->count], positive};
            points->count++;
        }
}

// Crops give more nodules than the whole scans hold. Together they weigh as much as those.
static bool fit_line(const FrocOutcome *whole, const FrocOutcome *all, float *slope, float *offset, Error *error)
{
    const size_t most = all->nodule_count + whole->false_count;
    AUTO_FREE float *values = allocate(most, sizeof *values, error);
    AUTO_FREE LinearSample *samples = allocate(most, sizeof *samples, error);
    if (!values || !samples)
        return false;
    Points points = {values, samples, 0};
    const double least = froc_threshold(whole, FITTED_FALSE_PER_SCAN);
    add_points(&points, all->hits, all->nodule_count, least, true);
    add_points(&points, whole->false_marks, whole->false_count, least, false);
    const LinearSettings settings = {LINEAR_LOGISTIC, 1, 100, (double)whole->nodule_count / (double)all->nodule_count};
    if (!linear_train(samples, points.count, &settings, slope, offset, error))
        return false;
    return *slope > 0
           || FAIL(error, ERROR_INPUT,
                   "on held-out patients the model does no better than chance; check that the table's coordinates are "
                   "those of the scans");
}

static double recalibrated(double probability, double slope, double offset)
{
    return 1 / (1 + exp(-(slope * log_odds(probability) + offset)));
}

bool model_calibrate(const TrainingSet *set, Candidates *const *held_out, LungModel *model, Error *error)
{
    AUTO(FrocOutcome) whole = match(set, held_out, false, error);
    AUTO(FrocOutcome) all = whole ? match(set, held_out, true, error) : NULL;
    if (!all)
        return false;
    if (whole->nodule_count == 0)
        return FAIL(error, ERROR_INPUT, "no whole scan has a nodule in the table, so their frequency is unknown");
    float slope = 1, offset = 0;
    if (!fit_line(whole, all, &slope, &offset, error))
        return false;

    for (Fusion *fusion = model->fusions; fusion < model->fusions + CANDIDATE_KINDS; fusion++) {
        for (int i = 0; i < FUSION_INPUTS; i++)
            fusion->weights[i] *= slope;
        fusion->bias = slope * fusion->bias + offset;
    }
    const double false_per_scan = model->networks ? NETWORK_FALSE_PER_SCAN : VOXEL_SVM_FALSE_PER_SCAN;
    const double threshold = recalibrated(froc_threshold(whole, false_per_scan), slope, offset);
    model->threshold = (float)fmin(fmax(threshold, THRESHOLD_LEAST), 1 - THRESHOLD_LEAST);
    for (size_t s = 0; s < set->count; s++)
        for (Candidate *mark = held_out[s]->items; mark < held_out[s]->items + held_out[s]->count; mark++)
            mark->probability = recalibrated(mark->probability, slope, offset);
    return true;
}
