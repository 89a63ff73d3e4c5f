#include "analysis/lung/train/train.h"

#include "analysis/core/linear.h"
#include "analysis/lung/classify.h"
#include "analysis/lung/train/calibrate.h"

// The networks are fused where the judge has spoken. They were trained against telling crops from scans, so there the
// crops' negatives serve too.
static bool is_fitted(const Examples *scan, const Example *example, bool with_networks)
{
    if (with_networks)
        return example->candidate.judged && example->label != LABEL_UNSURE;
    return example->label == LABEL_NODULE || (example->label == LABEL_NORMAL && !scan->truth.crop);
}

static bool fit_fusion(const TrainingSet *set, bool with_networks, CandidateKind kind, int held_out, Fusion *fusion,
                       Error *error)
{
    const size_t most = training_example_count(set);
    AUTO_FREE LinearSample *samples = allocate(most, sizeof *samples, error);
    AUTO_FREE float *inputs = allocate(most, sizeof(float[FUSION_INPUTS]), error);
    if (!samples || !inputs)
        return false;
    size_t count = 0;
    for (size_t s = 0; s < set->count; s++) {
        const Examples *scan = set->scans[s];
        for (const Example *example = scan->items; scan->fold != held_out && example < scan->items + scan->count;
             example++) {
            if (example->candidate.kind != kind || !is_fitted(scan, example, with_networks))
                continue;
            candidate_inputs(&example->candidate, inputs + count * FUSION_INPUTS);
            samples[count] = (LinearSample){inputs + count * FUSION_INPUTS, example->label == LABEL_NODULE};
            count++;
        }
    }
    *fusion = (Fusion){0};
    const LinearSettings settings = {LINEAR_LOGISTIC, with_networks ? FUSION_INPUTS : VOXEL_SVM_INPUTS, 1, 1};
    return linear_train(samples, count, &settings, fusion->weights, &fusion->bias, error);
}

static bool fit_fusions(const TrainingSet *set, const LungModel *model, int held_out, Fusion fusions[CANDIDATE_KINDS],
                        Error *error)
{
    for (int kind = 0; kind < CANDIDATE_KINDS; kind++)
        if (!fit_fusion(set, model->networks, kind, held_out, &fusions[kind], error))
            return false;
    return true;
}

static Candidates *rank_examples(const Examples *scan, const Fusion fusions[CANDIDATE_KINDS], Error *error)
{
    AUTO(Candidates) marks = allocate(1, sizeof *marks, error);
    if (!marks || !GROW(marks->items, scan->count, error))
        return NULL;
    for (; marks->count < scan->count; marks->count++) {
        Candidate *mark = &marks->items[marks->count];
        *mark = scan->items[marks->count].candidate;
        mark->probability = candidate_probability(mark, &fusions[mark->kind]);
    }
    return candidates_rank(marks, error) ? STEAL(marks) : NULL;
}

static bool mark_held_out(const TrainingSet *set, Training *training, Error *error)
{
    for (int fold = 0; fold < set->folds; fold++) {
        Fusion fusions[CANDIDATE_KINDS];
        if (!fit_fusions(set, &training->model, fold, fusions, error))
            return false;
        for (size_t s = 0; s < set->count; s++)
            if (set->scans[s]->fold == fold && !(training->held_out[s] = rank_examples(set->scans[s], fusions, error)))
                return false;
    }
    return true;
}

Coverage training_coverage(const TrainingSet *set)
{
    Coverage coverage = {0};
    double whole_scans = 0, candidates = 0;
    for (size_t s = 0; s < set->count; s++) {
        const Examples *scan = set->scans[s];
        whole_scans += !scan->truth.crop;
        candidates += scan->truth.crop ? 0 : (double)scan->count;
        for (size_t n = 0; n < scan->truth.nodule_count; n++) {
            size_t i = 0;
            while (i < scan->count && !froc_covers(&scan->truth.nodules[n], scan->items[i].candidate.centre_mm))
                i++;
            coverage.nodules++;
            coverage.with_candidate += i < scan->count;
        }
    }
    coverage.candidates_per_scan = candidates / whole_scans;
    return coverage;
}

Training *lung_fuse(const TrainingSet *set, const LungModel *begun, Error *error)
{
    AUTO(Training) training = allocate(1, sizeof *training, error);
    if (!training || !(training->held_out = allocate(set->count, sizeof(Candidates *), error)))
        return NULL;
    training->scan_count = set->count;
    training->model = *begun;
    LungModel *model = &training->model;
    const bool trained = mark_held_out(set, training, error) && fit_fusions(set, model, NO_FOLD, model->fusions, error)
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
