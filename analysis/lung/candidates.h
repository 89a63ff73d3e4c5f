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
    double probability;
} Candidate;

typedef struct {
    Candidate *items;
    size_t count;
} Candidates;

void candidates_destroy(Candidates *candidates);
DEFINE_AUTO(Candidates, candidates_destroy)

// A slab of the lungs' box, at SEARCH_VOXEL_MM, in the back end's memory.
typedef struct {
    const Volume *scan;
    int own_first, own_end; // Its own slices. The others overlap its neighbours.
} Tile;

// How many slices of overlap make a tile's candidates those of the whole.
enum { TILE_OVERLAP_SLICES = 36 };

// Adds the tile's candidates, kind by kind.
bool candidates_propose(const Backend *backend, const Tile *tile, const Lungs *lungs, Candidates *candidates,
                        Steps *steps, Error *error);
