// Whose each series in the spool is, and what it is called: for queries, and for finding priors.
//
// A series is described from its newest file once somebody needs it, so that receiving costs nothing more.
#pragma once

#include "scp/node/store/attributes.h"
#include "scp/node/store/spool.h"

// Describes those of the study's series and results that are new, or have changed.
void catalogue_update(Transaction *tx, const Spool *spool, int64_t study);

// The same for every study that is still being received or decided, each in a transaction of its own.
bool catalogue_catch_up(const Spool *spool, Error *error);

// As the node starts: the same for every study that has files and no description, as after a migration.
bool catalogue_complete(const Spool *spool, Error *error);

// What a data set says at the levels from `top` to `bottom`, by keyword: `texts` gets it in UTF-8, and `bytes` gets it
// as g_strescape gives it, where that differs.
void catalogue_describe(const Dataset *dataset, Level top, Level bottom, json_t *texts, json_t *bytes);

// The `texts` of the image level, with the TransferSyntaxUID. The caller owns them.
json_t *catalogue_describe_image(const Dataset *dataset);

// A member of `texts`, or "".
const char *catalogue_text(const json_t *texts, const char *keyword);

// A person's name as it is compared: in lower case, and without empty last components. The caller frees it.
char *catalogue_fold_name(const char *name);

// Rows with the uid and file of each instance of a row of the catalogue, and its `texts` if they are recorded.
json_t *catalogue_files(Transaction *tx, const json_t *entry);
