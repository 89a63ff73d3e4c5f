// Matches tables of marks with tables of annotations, on a chosen set of scans or crops.
#pragma once

#include "analysis/lung/froc.h"
#include "scp/files/luna_table.h"

// What is known to be there. Both are arrays of LunaRow.
typedef struct {
    GArray *nodules, *ignored;
} Truth;

// Which name of a nodule its marks carry as their series UID.
typedef enum { BY_SCAN, BY_CROP } MatchKey;

typedef struct {
    GPtrArray *scans;   // Settled names of scans or crops; the outcome's indices refer to them.
    GPtrArray *nodules; // Of LunaRow in the truth: those of the outcome, in its order.
    FrocOutcome *outcome;
    size_t unmarked_scans; // Those without any mark.
} Matching;

// Rows of other scans than `scans` are left out. The truth must outlive the result.
Matching *matching_create(const Truth *truth, const GArray *marks, GPtrArray *scans, MatchKey key, Error *error);
void matching_destroy(Matching *matching);
DEFINE_AUTO(Matching, matching_destroy)
