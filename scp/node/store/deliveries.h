// The database's results, and their way to each destination.
#pragma once

#include "scp/config/config.h"
#include "scp/node/store/spool.h"

// Records a job's files, of ResultFile, which lie in `folder` of the spool.
void deliveries_add_results(Transaction *tx, int64_t job, const char *folder, const GPtrArray *files);

// Adds the results of these kinds, ResultKind flags, that the delivery lacks.
void deliveries_add_items(Transaction *tx, int64_t delivery, unsigned kinds);

// Queues the job's results of the kinds that the destination wants: those that it has not had, or `all`. They are
// held if they wait for a review.
void deliveries_queue(Transaction *tx, int64_t job, const Peer *destination, bool all);

// The same for a delivery that is there and is not held, with the items that it has.
void deliveries_reopen(Transaction *tx, int64_t job, const char *destination, bool all);

// Rows with each destination that has, or is to get, the results which the job replaces or withdraws.
json_t *deliveries_of_replaced(Transaction *tx, int64_t job);

// Forgets the study's deliveries to the destination that were declined or have failed, and returns their number.
size_t deliveries_give_up(Transaction *tx, int64_t study, const char *destination);

// The oldest pending delivery that is due, or NULL with `rest_seconds` lowered. The caller owns it: a row with its id,
// job, reviewed, tries, error, study, study_uid, accession_number and series_uid, and with its items listed.
json_t *deliveries_next(Transaction *tx, const char *destination, double *rest_seconds);

// Sets `items`, rows with the id, state, sop_class_uid, uid and file of what is not delivered, and `empty` if it has
// none in any state.
void deliveries_list_items(Transaction *tx, json_t *delivery);

// `state` is "stored", "delivered" or "declined".
void deliveries_mark_item(Transaction *tx, const json_t *delivery, const json_t *item, const char *state);

// Counts a try. `problem` may be NULL.
void deliveries_count_try(Transaction *tx, int64_t delivery, const char *problem);

// Gives a delivery the state that follows from its items, and returns it. One that is still pending is due at
// `retry_time` or, if it merely waits for storage commitment, at `ask_time`.
const char *deliveries_settle(Transaction *tx, int64_t delivery, double retry_time, double ask_time);

// The same for a delivery to a webhook, which has no items.
const char *deliveries_settle_whole(Transaction *tx, int64_t delivery, bool delivered, double retry_time);

// Rows with the sop_class_uid and uid of the items that await storage commitment.
json_t *deliveries_uncommitted(Transaction *tx, int64_t delivery);

// Holds back everything for a destination that cannot be reached.
void deliveries_postpone(Transaction *tx, const char *destination, const char *problem, double until);
