// Searches the lungs for candidates, in as few overlapping tiles as the back end's memory allows.
#pragma once

#include "analysis/lung/candidates.h"

// Sees each tile with its own candidates, while its voxels are still there.
typedef struct {
    bool (*visit)(void *context, const Backend *backend, const Tile *tile, Candidate *candidates, size_t count,
                  Error *error);
    void *context;
} TileVisitor;

typedef struct {
    Lungs *lungs;
    Candidates *candidates; // Empty if no lungs were found.
    int tiles;
} Search;

// `scan` is in host memory.
Search *lungs_search(const Backend *backend, const Volume *scan, bool crop, const TileVisitor *visitor, Steps *steps,
                     Error *error);
void search_destroy(Search *search);
DEFINE_AUTO(Search, search_destroy)
