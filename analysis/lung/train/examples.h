// The labelled candidates of one annotated scan.
#pragma once

#include "analysis/lung/feature_math.h"
#include "analysis/lung/network.h"
#include "analysis/lung/search.h"
#include "analysis/lung/train/truth.h"

typedef struct {
    Candidate candidate;
    Label label;
    // The voxel classifier is linear, so its mean over a region is its value for the region's mean features.
    float mean_features[VOXEL_FEATURES];
} Example;

typedef struct {
    CandidateKind kind;
    bool positive;
    float features[VOXEL_FEATURES];
} VoxelExample;

typedef struct {
    ScanTruth truth; // Its arrays stay the caller's.
    int fold;        // All scans of a patient share one.
    Example *items;
    size_t count;
    VoxelExample *voxels; // A sample of the regions' voxels.
    size_t voxel_count;
} Examples;

// Fails if a whole scan holds no lungs. `networks`, which may be NULL, score the candidates, and have not seen the
// fold. The more `whole_scans` the corpus has, the fewer normal voxels are taken from each.
Examples *examples_collect(const Backend *backend, const Networks *networks, const Volume *scan, const ScanTruth *truth,
                           int fold, int whole_scans, Error *error);
void examples_destroy(Examples *examples);
DEFINE_AUTO(Examples, examples_destroy)
