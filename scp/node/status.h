// Where each series stands. docs/node.md describes the members.
#pragma once

#include "scp/config/config.h"
#include "scp/node/store/db.h"

typedef struct {
    void (*take_overview)(void *context, json_t *overview); // {running, cluster?}
    void (*take_study)(void *context, json_t *series);
    void *context;
} StatusReader;

// Gives the overview, and then one study at a time, oldest first. `names` select studies as in studies_find. NULL
// selects the newest studies, and all that have files in the spool.
bool status_report(const Config *config, char *const *names, const StatusReader *reader, Error *error);

// The cluster's report, with the jobs that are `queued` in the spool. NULL without the group. Only for a running node.
json_t *status_of_cluster(Transaction *tx, const Config *config);

// The "series" of one study. The transaction owns them.
json_t *status_of_study(Transaction *tx, const Config *config, int64_t study);
