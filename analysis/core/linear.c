#include "analysis/core/linear.h"

#include <linear.h>
#include <math.h>
#include <pthread.h>

#include "analysis/core/auto.h"
#include "analysis/core/inline.h"

// LIBLINEAR treats the bias as the weight of one more feature, and regularises it. A large feature makes that harmless.
static const double BIAS_FEATURE = 10;

typedef struct {
    double mean, deviation;
} Scaling;

static void print_nothing(UNUSED const char *text)
{
}

static void silence(void)
{
    set_print_string_function(print_nothing);
}

static Scaling scaling_of(const LinearSample *samples, size_t count, int feature)
{
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        sum += samples[i].features[feature];
        squares += (double)samples[i].features[feature] * samples[i].features[feature];
    }
    const double mean = sum / (double)count, variance = squares / (double)count - mean * mean;
    return (Scaling){mean, variance > 1e-12 ? sqrt(variance) : 1};
}

// Both solvers are the primal ones, which draw no random numbers.
static struct model *solve(const struct problem *problem, const LinearSettings *settings)
{
    static pthread_once_t silenced = PTHREAD_ONCE_INIT;
    pthread_once(&silenced, silence);
    const struct parameter parameter = {
        .solver_type = settings->loss == LINEAR_SVM ? L2R_L2LOSS_SVC : L2R_LR,
        .eps = settings->loss == LINEAR_SVM ? 1e-2 : 1e-4,
        .C = settings->cost,
        .nr_weight = 1,
        .weight_label = (int[]){1},
        .weight = (double[]){settings->positive_weight},
#if LIBLINEAR_VERSION >= 240
        .regularize_bias = 1,
#endif
    };
    return train(problem, &parameter);
}

bool linear_train(const LinearSample *samples, size_t count, const LinearSettings *settings, float *weights,
                  float *bias, Error *error)
{
    size_t positives = 0;
    for (size_t i = 0; i < count; i++)
        positives += samples[i].positive;
    if (positives == 0 || positives == count)
        return FAIL(error, ERROR_INPUT, "%zu positive and %zu negative examples are too few to learn from", positives,
                    count - positives);

    const int n = settings->feature_count;
    AUTO_FREE Scaling *scalings = allocate(n, sizeof *scalings, error);
    AUTO_FREE struct feature_node *nodes = allocate(count * (n + 2), sizeof *nodes, error);
    AUTO_FREE struct feature_node **rows = allocate(count, sizeof(struct feature_node *), error);
    AUTO_FREE double *labels = allocate(count, sizeof *labels, error);
    if (!scalings || !nodes || !rows || !labels)
        return false;
    for (int f = 0; f < n; f++)
        scalings[f] = scaling_of(samples, count, f);
    for (size_t i = 0; i < count; i++) {
        struct feature_node *row = rows[i] = nodes + i * (n + 2);
        for (int f = 0; f < n; f++)
            row[f] = (struct feature_node){f + 1, (samples[i].features[f] - scalings[f].mean) / scalings[f].deviation};
        row[n] = (struct feature_node){n + 1, BIAS_FEATURE};
        row[n + 1] = (struct feature_node){-1, 0};
        labels[i] = samples[i].positive ? 1 : -1;
    }

    // Of the labels 1 and -1, LIBLINEAR always lists 1 first.
    struct model *model =
        solve(&(struct problem){.l = (int)count, .n = n + 1, .y = labels, .x = rows, .bias = BIAS_FEATURE}, settings);
    double offset = get_decfun_bias(model, 0);
    for (int f = 0; f < n; f++) {
        const double weight = get_decfun_coef(model, f + 1, 0) / scalings[f].deviation;
        weights[f] = (float)weight;
        offset -= weight * scalings[f].mean;
    }
    *bias = (float)offset;
    free_and_destroy_model(&model);
    return true;
}

double linear_score(const float *weights, float bias, const float *features, int count)
{
    double score = bias;
    for (int f = 0; f < count; f++)
        score += (double)weights[f] * features[f];
    return score;
}
