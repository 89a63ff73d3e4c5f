#include "analysis/lung/train/train.h"

#include "analysis/core/linear.h"
#include "analysis/lung/classify.h"
#include "analysis/lung/train/calibrate.h"

enum { NO_FOLD = -1 };

static size_t count_examples(const TrainingSet *set)
{
    size_t count = 0;
    for (size_t s = 0; s < set->count; s++)
        count += set->scans[s]->count;
    return count;
}

// Negatives come from whole scans alone, where they are as common as they will be in use.
static bool fit_calibration(const TrainingSet *set, CandidateKind kind, int held_out, Calibration *calibration,
                            Error *error)
{
    const size_t most = count_examples(set);
    AUTO_FREE LinearSample *samples = allocate(most, sizeof *samples, error);
    AUTO_FREE float *inputs = allocate(most, sizeof(float[CALIBRATION_INPUTS]), error);
    if (!samples || !inputs)
        return false;
    size_t count = 0;
    for (size_t s = 0; s < set->count; s++) {
        const Examples *scan = set->scans[s];
        for (const Example *example = scan->items; scan->fold != held_out && example < scan->items + scan->count;
             example++) {
            const bool positive = example->label == LABEL_NODULE;
            if (example->candidate.kind != kind || !(positive || (example->label == LABEL_NORMAL && !scan->truth.crop)))
                continue;
            candidate_inputs(&example->candidate, inputs + count * CALIBRATION_INPUTS);
            samples[count] = (LinearSample){inputs + count * CALIBRATION_INPUTS, positive};
            count++;
        }
    }
    return linear_train(samples, count, &(LinearSettings){LINEAR_LOGISTIC, CALIBRATION_INPUTS, 1, 1},
                        calibration->weights, &calibration->bias, error);
}

static bool fit_calibrations(const TrainingSet *set, int held_out, Calibration calibrations[CANDIDATE_KINDS],
                             Error *error)
{
    for (int kind = 0; kind < CANDIDATE_KINDS; kind++)
        if (!fit_calibration(set, kind, held_out, &calibrations[kind], error))
            return false;
    return true;
}

static Candidates *rank_examples(const Examples *scan, const Calibration calibrations[CANDIDATE_KINDS], Error *error)
{
    AUTO(Candidates) marks = allocate(1, sizeof *marks, error);
    if (!marks || !GROW(marks->items, scan->count, error))
        return NULL;
    for (; marks->count < scan->count; marks->count++) {
        Candidate *mark = &marks->items[marks->count];
        *mark = scan->items[marks->count].candidate;
        mark->probability = candidate_probability(mark, &calibrations[mark->kind]);
    }
    candidates_rank(marks);
    return STEAL(marks);
}

static bool mark_held_out(const TrainingSet *set, Training *training, Error *error)
{
    for (int fold = 0; fold < set->folds; fold++) {
        Calibration calibrations[CANDIDATE_KINDS];
        if (!fit_calibrations(set, fold, calibrations, error))
            return false;
        for (size_t s = 0; s < set->count; s++)
            if (set->scans[s]->fold == fold
                && !(training->held_out[s] = rank_examples(set->scans[s], calibrations, error)))
                return false;
    }
    return true;
}

static void count_candidates(const TrainingSet *set, Training *training)
{
    double whole_scans = 0, candidates = 0;
    for (size_t s = 0; s < set->count; s++) {
        const Examples *scan = set->scans[s];
        whole_scans += !scan->truth.crop;
        candidates += scan->truth.crop ? 0 : (double)scan->count;
        for (size_t n = 0; n < scan->truth.nodule_count; n++) {
            size_t i = 0;
            while (i < scan->count && !froc_covers(&scan->truth.nodules[n], scan->items[i].candidate.centre_mm))
                i++;
            training->nodules++;
            training->nodules_with_candidate += i < scan->count;
        }
    }
    training->candidates_per_scan = candidates / whole_scans;
}

Training *lung_train(const TrainingSet *set, Error *error)
{
    AUTO(Training) training = allocate(1, sizeof *training, error);
    if (!training || !(training->held_out = allocate(set->count, sizeof(Candidates *), error)))
        return NULL;
    training->scan_count = set->count;
    count_candidates(set, training);

    LungModel *model = &training->model;
    for (int kind = 0; kind < CANDIDATE_KINDS; kind++)
        if (!voxel_svm_train(set, kind, &model->classifiers[kind], &training->svm[kind], error)) {
            error_prefix(error, "%s candidates", candidate_kind_name(kind));
            return NULL;
        }
    const bool trained = mark_held_out(set, training, error)
                         && fit_calibrations(set, NO_FOLD, model->calibrations, error)
                         && model_calibrate(set, training->held_out, model, error);
    return trained ? STEAL(training) : NULL;
}

void training_destroy(Training *training)
{
    if (!training)
        return;
    for (size_t s = 0; s < training->scan_count; s++)
        candidates_destroy(training->held_out[s]);
    free(training->held_out);
    free(training);
}
