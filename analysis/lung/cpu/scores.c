#include "analysis/lung/cpu/cpu.h"
#include "analysis/lung/region.h"

typedef struct {
    const Volume *scan;
    const Int3 *sites;
    const VoxelClassifier *classifier;
    float *scores;
} Scoring;

VECTORISED static void score_vector(const float *restrict first, const VoxelClassifier *restrict classifier,
                                    float *restrict scores)
{
    for (int i = 0; i < VECTOR_FLOATS; i++)
        scores[i] = voxel_score(first + i, classifier);
}

static void score_site(const void *context, int index, void *scratch)
{
    const Scoring *job = context;
    Region *region = scratch;
    region_cut(job->scan, job->sites[index], region);
    float sum = 0;
    for (int i = 0; i < region->count;) {
        const int first = region->voxels[i];
        float scores[VECTOR_FLOATS];
        score_vector(region->patch + first, job->classifier, scores);
        for (; i < region->count && region->voxels[i] < first + VECTOR_FLOATS; i++)
            sum += scores[region->voxels[i] - first];
    }
    job->scores[index] = sum / (float)region->count;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the threads write the scores.
bool cpu_score_regions(UNUSED const Backend *backend, const Volume *scan, const Int3 *sites, int count,
                       const VoxelClassifier *classifier, float *scores, Error *error)
{
    return cpu_for_each(count, score_site, &(Scoring){scan, sites, classifier, scores}, sizeof(Region), error);
}
