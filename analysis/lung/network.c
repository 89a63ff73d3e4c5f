#include "analysis/lung/network.h"

#include "analysis/core/cpu/cpu.h"
#include "analysis/lung/kernels.h"

// The screen's log-odds from which the judge looks. About 50 candidates of a scan pass, and 99% of the nodules.
static const float JUDGED_FROM = -2.5F;

// The judge's verdict is its mean over these mirrorings.
static const int MIRRORS[] = {0, 3, 5, 6};

void networks_destroy(Networks *networks)
{
    for (int i = 0; networks && i < 2 * (TILE_LEVELS + 1); i++) {
        Network *network = i % 2 ? &networks->judge : &networks->screen;
        Tower *tower = i / 2 < TILE_LEVELS ? &network->towers[i / 2] : &network->head;
        for (int layer = 0; layer < tower->count; layer++) {
            free(tower->layers[layer].weights);
            free(tower->layers[layer].bias);
        }
    }
    free(networks);
}

typedef struct {
    const Network *network;
    float *features[TILE_LEVELS];
    float *log_odds; // For each view.
} Verdicts;

static void verdicts_destroy(Verdicts *verdicts)
{
    for (int level = 0; level < TILE_LEVELS; level++)
        free(verdicts->features[level]);
    free(verdicts->log_odds);
    free(verdicts);
}

DEFINE_AUTO(Verdicts, verdicts_destroy)

VECTORISED static void run_head(const Verdicts *verdicts, int view)
{
    float values[2][TOWER_CHANNELS_MOST * TILE_LEVELS];
    for (int level = 0, filled = 0; level < TILE_LEVELS; level++) {
        const Tower *tower = &verdicts->network->towers[level];
        const size_t width = tower_values(tower, tower->count);
        memcpy(values[0] + filled, verdicts->features[level] + view * width, sizeof(float) * width);
        filled += (int)width;
    }
    const Tower *head = &verdicts->network->head;
    float sum = 0;
    for (int i = 0; i < head->count; i++) {
        const Convolution *layer = &head->layers[i];
        for (int output = 0; output < layer->outputs; output++) {
            const float *weights = layer->weights + (size_t)output * layer->inputs, *inputs = values[i % 2];
            sum = layer->bias[output];
#pragma omp simd reduction(+ : sum)
            for (int input = 0; input < layer->inputs; input++)
                sum += weights[input] * inputs[input];
            values[(i + 1) % 2][output] = greater(sum, 0);
        }
    }
    verdicts->log_odds[view] = sum;
}

// Looks at each candidate, or each that is to be judged, in its first `mirrorings` views.
static Verdicts *look(const Backend *backend, const Network *network, const Tile *tile, const Candidate *candidates,
                      size_t count, bool judged_only, int mirrorings, Error *error)
{
    AUTO(Verdicts) verdicts = allocate(1, sizeof *verdicts, error);
    AUTO_FREE View *views = allocate(count * mirrorings, sizeof *views, error);
    if (!verdicts || !views)
        return NULL;
    verdicts->network = network;
    int seen = 0;
    for (int level = 0; level < TILE_LEVELS; level++) {
        seen = 0;
        for (size_t i = 0; i < count; i++)
            for (int m = 0; m < mirrorings && (!judged_only || candidates[i].judged); m++)
                views[seen++] = (View){grid_nearest(&tile->levels[level]->grid, candidates[i].centre_mm), MIRRORS[m]};
        const Tower *tower = &network->towers[level];
        float *features = verdicts->features[level] =
            allocate(seen * tower_values(tower, tower->count), sizeof(float), error);
        if (!features
            || (seen > 0
                && !backend->lung->describe_views(backend, tile->levels[level], views, seen, tower, features, error)))
            return NULL;
    }
    verdicts->log_odds = allocate(seen, sizeof(float), error);
    if (!verdicts->log_odds)
        return NULL;
    for (int view = 0; view < seen; view++)
        run_head(verdicts, view);
    return STEAL(verdicts);
}

bool networks_score(const Backend *backend, const Networks *networks, const Tile *tile, Candidate *candidates,
                    size_t count, Error *error)
{
    AUTO(Verdicts) screened = look(backend, &networks->screen, tile, candidates, count, false, 1, error);
    if (!screened)
        return false;
    for (size_t i = 0; i < count; i++) {
        candidates[i].screen_score = screened->log_odds[i];
        candidates[i].judged = candidates[i].screen_score >= JUDGED_FROM;
    }
    const int mirrorings = COUNT_OF(MIRRORS);
    AUTO(Verdicts) judged = look(backend, &networks->judge, tile, candidates, count, true, mirrorings, error);
    if (!judged)
        return false;
    const float *next = judged->log_odds;
    for (size_t i = 0; i < count; i++) {
        candidates[i].judge_score = 0;
        for (int m = 0; candidates[i].judged && m < mirrorings; m++)
            candidates[i].judge_score += *next++ / (float)mirrorings;
    }
    return true;
}
