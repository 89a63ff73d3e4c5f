#include "analysis/lung/train/voxel_svm.h"

#include "analysis/core/linear.h"
#include "analysis/core/parallel.h"

static const double COSTS[] = {1e-4, 1e-3, 1e-2, 1e-1, 1, 10};

// Of each class. More changes 131 weights little, and costs 2 KiB each.
enum { SAMPLES_MOST = 20000 };

typedef struct {
    const TrainingSet *set;
    CandidateKind kind;
    VoxelClassifier *fits; // For each cost, for each fold.
} Trials;

size_t training_example_count(const TrainingSet *set)
{
    size_t count = 0;
    for (size_t s = 0; s < set->count; s++)
        count += set->scans[s]->count;
    return count;
}

static bool fit(const TrainingSet *set, CandidateKind kind, int held_out, double cost, VoxelClassifier *classifier,
                Error *error)
{
    AUTO_FREE LinearSample *samples = allocate(2 * (size_t)SAMPLES_MOST, sizeof *samples, error);
    if (!samples)
        return false;
    // The first round counts each class, and the second thins it evenly.
    size_t total[2] = {0}, seen[2] = {0}, taken[2] = {0};
    for (int round = 0; round < 2; round++)
        for (size_t s = 0; s < set->count; s++)
            for (size_t i = 0; set->scans[s]->fold != held_out && i < set->scans[s]->voxel_count; i++) {
                const VoxelExample *voxel = &set->scans[s]->voxels[i];
                const int class = voxel->positive;
                if (voxel->kind == kind && round == 0)
                    total[class]++;
                else if (voxel->kind == kind && taken[class] < ++seen[class] * SAMPLES_MOST / total[class]) {
                    samples[taken[0] + taken[1]] = (LinearSample){voxel->features, voxel->positive};
                    taken[class]++;
                }
            }
    const LinearSettings settings = {LINEAR_SVM, VOXEL_FEATURES, cost, (double)taken[0] / fmax(1, (double)taken[1])};
    return linear_train(samples, taken[0] + taken[1], &settings, classifier->weights, &classifier->bias, error);
}

// The highest costs take longest, and so begin first.
static bool run_trial(const void *context, int turn, UNUSED void *scratch, Error *error)
{
    const Trials *trials = context;
    const int folds = trials->set->folds, fold = turn % folds, rank = (int)COUNT_OF(COSTS) - 1 - turn / folds;
    if (fit(trials->set, trials->kind, fold, COSTS[rank], &trials->fits[rank * folds + fold], error))
        return true;
    error_prefix(error, "without the patients of fold %d", fold + 1);
    return false;
}

static void score_held_out(const TrainingSet *set, CandidateKind kind, const VoxelClassifier *by_fold)
{
    for (size_t s = 0; s < set->count; s++) {
        const Examples *scan = set->scans[s];
        const VoxelClassifier *classifier = &by_fold[scan->fold];
        for (Example *example = scan->items; example < scan->items + scan->count; example++)
            if (example->candidate.kind == kind)
                example->candidate.voxel_score =
                    (float)linear_score(classifier->weights, classifier->bias, example->mean_features, VOXEL_FEATURES);
    }
}

typedef struct {
    float score;
    bool positive;
} Scored;

static int compare_scores(const void *left, const void *right)
{
    const float a = ((const Scored *)left)->score, b = ((const Scored *)right)->score;
    return (a > b) - (a < b);
}

// The chance that a nodule's candidate scores above a normal one.
static bool area_under_curve(const TrainingSet *set, CandidateKind kind, double *area, Error *error)
{
    AUTO_FREE Scored *scored = allocate(training_example_count(set), sizeof *scored, error);
    if (!scored)
        return false;
    size_t count = 0;
    for (size_t s = 0; s < set->count; s++)
        for (const Example *example = set->scans[s]->items; example < set->scans[s]->items + set->scans[s]->count;
             example++)
            if (example->candidate.kind == kind && example->label != LABEL_UNSURE)
                scored[count++] = (Scored){example->candidate.voxel_score, example->label == LABEL_NODULE};
    qsort(scored, count, sizeof *scored, compare_scores);
    double negatives = 0, pairs_in_order = 0;
    for (size_t i = 0; i < count; i++) {
        pairs_in_order += scored[i].positive ? negatives : 0;
        negatives += !scored[i].positive;
    }
    *area = pairs_in_order / (negatives * ((double)count - negatives));
    return true;
}

bool voxel_svm_train(const TrainingSet *set, CandidateKind kind, VoxelClassifier *classifier, SvmChoice *choice,
                     Error *error)
{
    const int trial_count = (int)COUNT_OF(COSTS) * set->folds;
    AUTO_FREE VoxelClassifier *fits = allocate(trial_count, sizeof *fits, error);
    if (!fits || !parallel_try(trial_count, run_trial, &(Trials){set, kind, fits}, 0, error))
        return false;

    const VoxelClassifier *best = fits;
    *choice = (SvmChoice){.auc = -1};
    for (size_t c = 0; c < COUNT_OF(COSTS); c++) {
        double area = 0;
        score_held_out(set, kind, fits + c * set->folds);
        if (!area_under_curve(set, kind, &area, error))
            return false;
        if (area > choice->auc) {
            *choice = (SvmChoice){COSTS[c], area};
            best = fits + c * set->folds;
        }
    }
    score_held_out(set, kind, best);
    return fit(set, kind, NO_FOLD, choice->cost, classifier, error);
}
