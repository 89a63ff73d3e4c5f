// A convolutional network that gives the log-odds that a candidate is a nodule.
#pragma once

#include "analysis/core/tower.h"
#include "analysis/lung/candidates.h"

// A tower looks at each level of the tile, and the head weighs what they make of it. The head's layers have a kernel of
// 1, and its last has one output and no max(0, x).
typedef struct {
    Tower towers[TILE_LEVELS];
    Tower head;
} Network;

// The light screen sees every candidate. Those that it lets through go to the judge for their size.
typedef enum { NETWORK_SCREEN, NETWORK_SMALL_JUDGE, NETWORK_LARGE_JUDGE, NETWORK_ROLES } NetworkRole;

typedef struct {
    Network by_role[NETWORK_ROLES];
} Networks;

void networks_destroy(Networks *networks);
DEFINE_AUTO(Networks, networks_destroy)

// Fills in the candidates' screen_score, judged and judge_score.
bool networks_score(const Backend *backend, const Networks *networks, const Tile *tile, Candidate *candidates,
                    size_t count, Error *error);
