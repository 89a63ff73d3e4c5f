// Proposes the places in one tile of the lungs where a nodule may be.
#pragma once

#include "analysis/core/steps.h"
#include "analysis/lung/segment.h"

#define SEARCH_VOXEL_MM (LUNG_MASK_VOXEL_MM / 2)

typedef enum { CANDIDATE_DOT, CANDIDATE_PLEURAL, CANDIDATE_KINDS } CandidateKind;

const char *candidate_kind_name(CandidateKind kind);

typedef struct {
    CandidateKind kind;
    Vec3 centre_mm;
    float guess_mm; // A rough diameter.
    float strength; // The dot response in HU, or the density of votes.
    float voxel_score;
    float screen_score, judge_score; // The networks' log-odds.
    bool judged;                     // If not, judge_score is unset.
    double probability;
} Candidate;

typedef struct {
    Candidate *items;
    size_t count;
} Candidates;

void candidates_destroy(Candidates *candidates);
DEFINE_AUTO(Candidates, candidates_destroy)

enum { TILE_LEVELS = 2 };

// A slab of the lungs' box in the back end's memory: at SEARCH_VOXEL_MM, and smoothed by TILE_HALVING_SIGMA_MM at half
// that resolution.
typedef struct {
    const Volume *levels[TILE_LEVELS];
    int own_first, own_end; // Its own slices of the first level. The others overlap its neighbours.
} Tile;

#define TILE_HALVING_SIGMA_MM 1.0

// How many slices of overlap make a tile's candidates those of the whole.
enum { TILE_OVERLAP_SLICES = 36 };

// Adds the tile's candidates, kind by kind.
bool candidates_propose(const Backend *backend, const Tile *tile, const Lungs *lungs, Candidates *candidates,
                        Steps *steps, Error *error);
