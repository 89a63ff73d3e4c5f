// Runs an analysis over the scans of an inventory, study by study, and writes the DICOM results.
#pragma once

#include "scp/pipelines/choice.h"
#include "scp/pipelines/inventory.h"

typedef struct {
    Engine *engine; // It may still be starting.
    const char *analysis;
    Policy policy;
    Titles titles;      // As the rules are to see them.
    GPtrArray *fed;     // Of char: gets the folder of each series that a rule feeds to the other analyses.
    GHashTable *chests; // A set of strings that it does not own. It gets the studies that turn out to be chest scans.
    unsigned kinds;     // ResultKind flags, unless a rule has others.
    bool best_only;     // Of each study take one series, as the node does.
    const char *folder; // Exists. A series' results get a folder in it, where they replace those of an earlier run.

    void *watcher;
    void (*watch_step)(void *watcher, const char *step, double share_done); // May be NULL.
    // Called once for every scan, but for a guess that was wrong. `results` is the folder of its DICOM results, or
    // NULL.
    void (*watch_findings)(void *watcher, const Scan *scan, const Findings *findings, const char *results);
} Batch;

// Those of the scans that concern the analysis or are worth a guess, in an array that does not own them.
GPtrArray *batch_select(const Batch *batch, const GPtrArray *scans);

// A scan that cannot be analysed gets failed findings; the batch fails only if its engine does not start or it cannot
// write.
bool batch_run(const Batch *batch, const GPtrArray *scans, Error *error);
