#include "analysis/lung/classify.h"

#include "analysis/core/linear.h"
#include "analysis/lung/kernels.h"

static const double APART_LEAST_MM = 4;

// Beyond these, no candidate is of interest, and merging takes time as their square.
enum { RANKED_MOST = 1000 };

void candidate_inputs(const Candidate *candidate, float inputs[FUSION_INPUTS])
{
    inputs[INPUT_VOXEL_SCORE] = candidate->voxel_score;
    inputs[INPUT_STRENGTH] = logf(candidate->strength);
    inputs[INPUT_SIZE] = logf(candidate->guess_mm);
    inputs[INPUT_SCREEN] = candidate->screen_score;
    inputs[INPUT_JUDGE] = candidate->judged ? candidate->judge_score : candidate->screen_score;
}

double candidate_probability(const Candidate *candidate, const Fusion *fusion)
{
    float inputs[FUSION_INPUTS];
    candidate_inputs(candidate, inputs);
    return 1 / (1 + exp(-linear_score(fusion->weights, fusion->bias, inputs, FUSION_INPUTS)));
}

bool candidates_classify(const Backend *backend, const LungModel *model, const Tile *tile, Candidate *candidates,
                         size_t count, Error *error)
{
    AUTO_FREE Int3 *sites = allocate(count, sizeof *sites, error);
    AUTO_FREE float *scores = allocate(count, sizeof *scores, error);
    if (!sites || !scores
        || (model->networks && !networks_score(backend, model->networks, tile, candidates, count, error)))
        return false;
    for (size_t first = 0, end = 0; first < count; first = end) {
        const CandidateKind kind = candidates[first].kind;
        for (; end < count && candidates[end].kind == kind; end++)
            sites[end] = grid_nearest(&tile->levels[0]->grid, candidates[end].centre_mm);
        if (!backend->lung->score_regions(backend, tile->levels[0], sites + first, (int)(end - first),
                                          &model->classifiers[kind], scores + first, error))
            return false;
    }
    for (size_t i = 0; i < count; i++) {
        candidates[i].voxel_score = scores[i];
        candidates[i].probability = candidate_probability(&candidates[i], &model->fusions[candidates[i].kind]);
    }
    return true;
}

static int compare_probable(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    if (a->probability != b->probability)
        return a->probability < b->probability ? 1 : -1;
    for (int c = 0; c < 3; c++)
        if (a->centre_mm.at[c] != b->centre_mm.at[c])
            return a->centre_mm.at[c] < b->centre_mm.at[c] ? -1 : 1;
    return 0;
}

static bool lies_on(const Candidate *candidate, const Candidate *better)
{
    const double reach_mm = fmax(APART_LEAST_MM, better->guess_mm / 2);
    const Vec3 apart = vec3_sub(candidate->centre_mm, better->centre_mm);
    return vec3_dot(apart, apart) < reach_mm * reach_mm;
}

void candidates_rank(Candidates *candidates)
{
    Candidate *items = candidates->items;
    if (!items)
        return;
    qsort(items, candidates->count, sizeof *items, compare_probable);
    size_t kept = 0;
    for (size_t i = 0; i < candidates->count && kept < RANKED_MOST; i++) {
        size_t better = 0;
        while (better < kept && !lies_on(&items[i], &items[better]))
            better++;
        if (better == kept)
            items[kept++] = items[i];
    }
    candidates->count = kept;
}
