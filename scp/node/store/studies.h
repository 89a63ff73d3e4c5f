// The database's studies, series and instances, and when a study is quiet. A study is what has come under one study UID
// and one patient ID.
#pragma once

#include "scp/dicom/instance.h"
#include "scp/node/store/spool.h"

// Once, as the node starts: the quiet time of every study that was being received begins anew.
void studies_start(Transaction *tx);

// The study's ID, also once its images are deleted, or 0.
int64_t studies_identify(Transaction *tx, const char *uid, const char *patient_id);

// Marks the instance's study as being received, and keeps it from being decided or deleted until studies_release.
// Returns a row with its id and folder.
const json_t *studies_hold(Transaction *tx, const Instance *instance);
// `last_instance` is from g_get_monotonic_time.
void studies_release(Transaction *tx, int64_t study, int64_t last_instance);

// A study that is to be decided now, or 0 with `rest_seconds` lowered to when one will be.
int64_t studies_next_due(Transaction *tx, double quiet_seconds, double *rest_seconds);
void studies_settle(Transaction *tx, int64_t study);
// Asks for a settled study to be decided again.
void studies_reopen(Transaction *tx, int64_t study);

// An instance and where it came from.
typedef struct {
    const Instance *instance;
    const char *file, *checksum;
    const char *calling_title, *called_title; // NULL if they are not known.
    const char *stamp;                        // From corrections_stamp.
    const char *texts;                        // From catalogue_describe_image, as JSON, or NULL.
} Arrival;

// Before the first instance of a series in an association: notes whether it is `fetched` as a prior or sent in its own
// right. Only what is sent causes results.
void studies_note_origin(Transaction *tx, int64_t study, const Arrival *arrival, bool fetched);
// All of a fetched series has come.
void studies_complete_fetch(Transaction *tx, int64_t study, const char *series_uid);

// Whether the study holds this instance with the same bytes.
bool studies_has(Transaction *tx, int64_t study, const Arrival *arrival);
void studies_add(Transaction *tx, int64_t study, const Arrival *arrival);

// Rows with the id, uid, file, header, stamp and texts of each instance in a revision of a series, by UID.
json_t *studies_instances(Transaction *tx, int64_t series, int64_t revision);
// The same as an array of Instance, and as one of paths. The caller owns them.
GPtrArray *studies_headers(Transaction *tx, const Spool *spool, int64_t series, int64_t revision);
GPtrArray *studies_paths(Transaction *tx, const Spool *spool, int64_t series, int64_t revision);

// Puts digests in the place of the patient ID and the accession number. studies_find still finds the study by them.
void studies_forget_patient(Transaction *tx, int64_t study);

// Rows with the id of each study that has one of the NULL-terminated `names` as its UID, its accession number or the
// UID of a series or, failing those, as its patient ID. A name that fits no study fails the transaction.
json_t *studies_find(Transaction *tx, char *const *names);
