#include "scp/node/store/studies.h"

#include <math.h>

void studies_start(Transaction *tx)
{
    // In memory only, with a row for each study that is being received. Its clock is monotonic, in microseconds.
    db_script(tx, "CREATE TEMP TABLE feeds (study INTEGER PRIMARY KEY, holds INTEGER, last_instance INTEGER)");
    db_run(tx, "INSERT INTO feeds SELECT id, 0, ? FROM studies WHERE state != 'settled' AND state = 'receiving'",
           db_int(g_get_monotonic_time()));
}

// The caller frees it.
static char *digest_of(Transaction *tx, const char *text)
{
    const char *salt = row_text(db_row(tx, "SELECT value FROM salt"), "value");
    return salt && text && *text
               ? g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)salt, strlen(salt), text, -1)
               : NULL;
}

int64_t studies_identify(Transaction *tx, const char *uid, const char *patient_id)
{
    AUTO_FREE char *digest = digest_of(tx, patient_id);
    const json_t *study = db_row(tx,
                                 "SELECT id FROM studies WHERE uid = ?"
                                 " AND iif(patient_id IS NULL, patient_digest IS ?, patient_id = ?)",
                                 db_text(uid), db_text(digest), db_text(patient_id));
    // A study from before spool format 3 may have series with several IDs, and bears only the last.
    if (!study)
        study = db_row(tx,
                       "SELECT s.id FROM studies s JOIN series r ON r.study = s.id JOIN instances i ON i.id = revision"
                       " WHERE s.uid = ? AND header ->> 'patient_id' = ?",
                       db_text(uid), db_text(patient_id));
    return row_int(study, "id");
}

static int64_t add_study(Transaction *tx, const Instance *instance)
{
    const DbValue uid = db_text(instance->study_uid);
    const json_t *other = db_row(tx, "SELECT id FROM studies WHERE uid = ? ORDER BY id DESC LIMIT 1", uid);
    const int64_t study = row_int(
        db_row(tx, "INSERT INTO studies (uid, state, received) VALUES (?, 'receiving', 0) RETURNING id", uid), "id");
    if (other)
        spool_event(tx, study, "receiving", "it has the UID of study %" G_GINT64_FORMAT ", and another patient ID",
                    row_int(other, "id"));
    return study;
}

const json_t *studies_hold(Transaction *tx, const Instance *instance)
{
    const int64_t known = studies_identify(tx, instance->study_uid, instance->patient_id);
    // The folder's name is new each time, so that a folder in the trash is never written to.
    AUTO_FREE char *name = g_uuid_string_random();
    const json_t *study =
        db_row(tx,
               "UPDATE studies SET state = 'receiving', folder = coalesce(folder, '" SPOOL_IMAGES "/' || ?),"
               " received = ?, patient_id = coalesce(patient_id, ?) WHERE id = ? RETURNING id, folder",
               db_text(name), db_real(spool_now()), db_text(instance->patient_id),
               db_int(known ? known : add_study(tx, instance)));
    db_run(tx, "INSERT INTO feeds VALUES (?, 1, 0) ON CONFLICT DO UPDATE SET holds = holds + 1",
           db_int(row_int(study, "id")));
    return study;
}

void studies_release(Transaction *tx, int64_t study, int64_t last_instance)
{
    db_run(tx, "UPDATE feeds SET holds = holds - 1, last_instance = max(last_instance, ?) WHERE study = ?",
           db_int(last_instance), db_int(study));
}

int64_t studies_next_due(Transaction *tx, double quiet_seconds, double *rest_seconds)
{
    const json_t *reopened =
        db_row(tx, "SELECT id FROM studies WHERE state != 'settled' AND state = 'undecided' LIMIT 1");
    if (reopened)
        return row_int(reopened, "id");
    // Studies with one UID become quiet together, since one may be the correction of another.
    const json_t *feed = db_row(tx, "SELECT min(study) AS study, max(last_instance) AS last_instance"
                                    " FROM feeds CROSS JOIN studies ON id = study"
                                    " GROUP BY +uid HAVING sum(holds) = 0 ORDER BY 2 LIMIT 1");
    if (!feed)
        return 0;
    const double left_seconds =
        quiet_seconds - (double)(g_get_monotonic_time() - row_int(feed, "last_instance")) / G_USEC_PER_SEC;
    *rest_seconds = fmin(*rest_seconds, left_seconds);
    return left_seconds <= 0 ? row_int(feed, "study") : 0;
}

void studies_settle(Transaction *tx, int64_t study)
{
    db_run(tx, "UPDATE studies SET state = 'settled' WHERE id = ?", db_int(study));
    db_run(tx, "DELETE FROM feeds WHERE study = ?", db_int(study));
}

void studies_reopen(Transaction *tx, int64_t study)
{
    db_run(tx, "UPDATE studies SET state = 'undecided' WHERE id = ? AND state = 'settled'", db_int(study));
}

bool studies_has(Transaction *tx, int64_t study, const Arrival *arrival)
{
    // The last one counts, so that a correction of the patient can be taken back.
    const json_t *last =
        db_row(tx,
               "SELECT s.study, checksum FROM series s JOIN instances i ON i.series = s.id"
               " WHERE s.study IN " NAMESAKES " AND s.uid = ? AND i.uid = ? ORDER BY i.id DESC LIMIT 1",
               db_int(study), db_text(arrival->instance->series_uid), db_text(arrival->instance->sop_instance_uid));
    return row_int(last, "study") == study && g_strcmp0(row_text(last, "checksum"), arrival->checksum) == 0;
}

static int64_t find_or_add_series(Transaction *tx, int64_t study, const Arrival *arrival)
{
    const char *uid = arrival->instance->series_uid;
    const json_t *series = db_row(tx, "SELECT id FROM series WHERE study = ? AND uid = ?", db_int(study), db_text(uid));
    if (series)
        return row_int(series, "id");
    spool_event(tx, study, "receiving", "receiving series %s from %s", uid,
                arrival->calling_title ? arrival->calling_title : "the spool");
    series = db_row(tx, "INSERT INTO series (study, uid, calling_title, called_title) VALUES (?, ?, ?, ?) RETURNING id",
                    db_int(study), db_text(uid), db_text(arrival->calling_title), db_text(arrival->called_title));
    return row_int(series, "id");
}

void studies_note_origin(Transaction *tx, int64_t study, const Arrival *arrival, bool fetched)
{
    // The row is made now, so that its titles are as durable as the first file.
    const int64_t series = find_or_add_series(tx, study, arrival);
    if (fetched)
        db_run(tx,
               "UPDATE series AS s SET origin = 'fetching' WHERE id = ?"
               " AND NOT EXISTS (SELECT 1 FROM instances WHERE series = s.id)",
               db_int(series));
    else
        db_run(tx,
               "UPDATE series SET origin = 'sent', calling_title = ?, called_title = ?"
               " WHERE study = ? AND uid = ? AND origin != 'sent'",
               db_text(arrival->calling_title), db_text(arrival->called_title), db_int(study),
               db_text(arrival->instance->series_uid));
}

void studies_complete_fetch(Transaction *tx, int64_t study, const char *series_uid)
{
    if (db_row(tx,
               "UPDATE series SET origin = 'fetched' WHERE study = ? AND uid = ? AND origin = 'fetching' RETURNING 1",
               db_int(study), db_text(series_uid)))
        studies_reopen(tx, study);
}

void studies_add(Transaction *tx, int64_t study, const Arrival *arrival)
{
    const Instance *instance = arrival->instance;
    const DbValue series = db_int(find_or_add_series(tx, study, arrival)), uid = db_text(instance->sop_instance_uid);
    AUTO(json_t) header = instance_to_json(instance);
    AUTO_FREE char *header_text = json_dumps(header, JSON_COMPACT);
    const json_t *added = db_row(tx,
                                 "INSERT INTO instances (series, uid, file, checksum, header, stamp, texts)"
                                 " VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id",
                                 series, uid, db_text(arrival->file), db_text(arrival->checksum), db_text(header_text),
                                 db_text(arrival->stamp), db_text(arrival->texts));
    const DbValue id = db_int(row_int(added, "id"));
    db_run(tx,
           "UPDATE instances SET replaced_by = ?1 WHERE series = ?2 AND uid = ?3 AND replaced_by IS NULL AND id < ?1",
           id, series, uid);
    db_run(tx, "UPDATE series SET revision = ?, modality = ?, description = ? WHERE id = ?", id,
           db_text(instance->modality), db_text(instance->series_description), series);
    db_run(tx, "UPDATE studies SET accession_number = ?1 WHERE id = ?2 AND accession_number IS NOT ?1",
           db_text(instance->accession_number), db_int(study));
}

json_t *studies_instances(Transaction *tx, int64_t series, int64_t revision)
{
    // A correction may come under a new instance UID: of images with the same place, number and time, the last counts.
    return db_run(tx,
                  "SELECT uid, file, header, stamp, texts, max(id) AS id FROM instances"
                  " WHERE series = ?1 AND id <= ?2 AND (replaced_by IS NULL OR replaced_by > ?2)"
                  " GROUP BY iif(json_array_length(header, '$.images'),"
                  "  json_extract(header, '$.images', '$.kernel', '$.lossy'), uid) ORDER BY uid",
                  db_int(series), db_int(revision));
}

GPtrArray *studies_headers(Transaction *tx, const Spool *spool, int64_t series, int64_t revision)
{
    GPtrArray *instances = instances_create();
    foreach (row, studies_instances(tx, series, revision)) {
        Error error = {0};
        AUTO(json_t) header = row_json(row, "header");
        AUTO_FREE char *path = spool_path(spool, row_text(row, "file"));
        Instance *instance = instance_from_json(header, path, &error);
        if (instance)
            g_ptr_array_add(instances, instance);
        else
            db_fail(tx, &error);
    }
    return instances;
}

GPtrArray *studies_paths(Transaction *tx, const Spool *spool, int64_t series, int64_t revision)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    foreach (row, studies_instances(tx, series, revision))
        g_ptr_array_add(paths, spool_path(spool, row_text(row, "file")));
    return paths;
}

void studies_forget_patient(Transaction *tx, int64_t study)
{
    const json_t *row = db_row(tx, "SELECT patient_id, accession_number FROM studies WHERE id = ?", db_int(study));
    AUTO_FREE char *patient = digest_of(tx, row_text(row, "patient_id"));
    AUTO_FREE char *accession = digest_of(tx, row_text(row, "accession_number"));
    db_run(tx, "DELETE FROM searched WHERE study = ?", db_int(study));
    db_run(
        tx,
        "UPDATE studies SET patient_id = NULL, accession_number = NULL, patient_digest = coalesce(?, patient_digest),"
        " accession_digest = coalesce(?, accession_digest) WHERE id = ?",
        db_text(patient), db_text(accession), db_int(study));
}

static json_t *find_by_name(Transaction *tx, const char *name)
{
    AUTO_FREE char *digest = digest_of(tx, name);
    json_t *found = db_run(tx,
                           "SELECT id FROM studies WHERE uid = ?1 OR accession_number = nullif(?1, '')"
                           " OR accession_digest = ?2 UNION SELECT study FROM series WHERE uid = ?1",
                           db_text(name), db_text(digest));
    if (json_array_size(found) > 0)
        return found;
    return db_run(tx, "SELECT id FROM studies WHERE patient_id = nullif(?, '') OR patient_digest = ?", db_text(name),
                  db_text(digest));
}

json_t *studies_find(Transaction *tx, char *const *names)
{
    AUTO(json_t) ids = json_array();
    for (; *names; names++) {
        json_t *found = find_by_name(tx, *names);
        json_array_extend(ids, found);
        if (json_array_size(found) == 0) {
            Error error;
            error_set(&error, ERROR_INPUT, "no study has the UID, series UID, accession number or patient ID \"%s\"",
                      *names);
            db_fail(tx, &error);
        }
    }
    AUTO_FREE char *text = json_dumps(ids, 0);
    return db_run(tx, "SELECT DISTINCT json_extract(value, '$.id') AS id FROM json_each(?) ORDER BY 1", db_text(text));
}
