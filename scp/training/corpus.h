// The scans and crops to train on, each with its annotations and its fold.
#pragma once

#include "analysis/lung/train/examples.h"
#include "scp/pipelines/inventory.h"

typedef struct {
    char *const *scan_paths;
    char *const *crop_paths, *const *unlabelled_paths; // Either may be NULL.
    const char *nodules_path, *ignored_path;           // The second may be NULL.
    int folds;
} CorpusRequest;

// An unlabelled scan may hold nodules that no table names. It teaches the networks normal anatomy, and nothing else.
typedef enum { CASE_WHOLE, CASE_CROP, CASE_UNLABELLED } CaseKind;

typedef struct {
    CaseKind kind;
    const Scan *scan;
    const char *patient;
    int fold;
    ScanTruth truth;
} Case;

typedef struct {
    GArray *cases;                   // Of Case: in the order of their kinds. Of crops, those that the table names.
    GPtrArray *arrays, *inventories; // What the cases point into.
    int folds;
    char *digest; // Of the cases' names, folds and annotations.
} Corpus;

// A whole scan that the table does not name has no nodules.
Corpus *corpus_open(const CorpusRequest *request, Error *error);
void corpus_destroy(Corpus *corpus);
DEFINE_AUTO(Corpus, corpus_destroy)
