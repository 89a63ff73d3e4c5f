// The database's results, and their way to each destination.
#pragma once

#include "scp/config/config.h"
#include "scp/node/store/spool.h"

// Records a job's files, of ResultFile, which lie in `folder` of the spool.
void deliveries_add_results(Transaction *tx, int64_t job, const char *folder, const GPtrArray *files);

// Queues the job's results of the kinds that the destination wants: those that it has not had, or `all`.
void deliveries_queue(Transaction *tx, int64_t job, const Peer *destination, bool all);

// The oldest pending delivery that is due, or NULL with `rest_seconds` lowered. The caller owns it: a row with its id,
// tries, error, study and series_uid, and with `items`, rows with the id, sop_class_uid, uid and file of what is to be
// sent.
json_t *deliveries_next(Transaction *tx, const char *destination, double *rest_seconds);

// `state` is "delivered" or "declined".
void deliveries_mark_item(Transaction *tx, const json_t *delivery, const json_t *item, const char *state);

// Ends a try. The delivery is over if nothing of it is pending; otherwise it is tried again at `retry_time`. `problem`
// may be NULL. Returns its state.
const char *deliveries_end_try(Transaction *tx, const json_t *delivery, const char *problem, double retry_time);

// Holds back everything for a destination that cannot be reached.
void deliveries_postpone(Transaction *tx, const char *destination, const char *problem, double until);
