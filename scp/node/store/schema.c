#include "scp/node/store/schema.h"

// Times are seconds since 1970. Paths are relative to the spool.
static const char FORMAT_1[] =
    "CREATE TABLE studies ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  uid TEXT NOT NULL UNIQUE,"
    "  patient_id TEXT, accession_number TEXT,"
    "  patient_digest TEXT, accession_digest TEXT," // They take the place of those when the images are deleted.
    "  state TEXT NOT NULL,"                        // receiving, undecided or settled.
    "  folder TEXT,"                                // Of its images. NULL once they are deleted.
    "  received REAL NOT NULL);"
    "CREATE INDEX studies_unsettled ON studies (state) WHERE state != 'settled';"
    "CREATE INDEX studies_kept ON studies (received) WHERE folder IS NOT NULL;"
    "CREATE INDEX studies_by_patient ON studies (patient_id);"
    "CREATE INDEX studies_by_accession ON studies (accession_number);"
    "CREATE INDEX studies_by_patient_digest ON studies (patient_digest);"
    "CREATE INDEX studies_by_accession_digest ON studies (accession_digest);"

    "CREATE TABLE salt (value TEXT NOT NULL);"
    "INSERT INTO salt VALUES (hex(randomblob(32)));"

    "CREATE TABLE series ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  study INTEGER NOT NULL REFERENCES studies,"
    "  uid TEXT NOT NULL,"
    "  modality TEXT, description TEXT, calling_title TEXT, called_title TEXT,"
    "  revision INTEGER NOT NULL DEFAULT 0," // The id of its newest instance.
    "  UNIQUE (study, uid));"
    "CREATE INDEX series_by_uid ON series (uid);"

    // A file never changes: an instance that is sent again with other bytes is a new row. Revision R of a series is its
    // rows with id <= R that no row with id <= R has replaced.
    "CREATE TABLE instances ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  series INTEGER NOT NULL REFERENCES series,"
    "  uid TEXT NOT NULL,"
    "  file TEXT NOT NULL,"
    "  checksum TEXT NOT NULL,"
    "  header TEXT NOT NULL," // instance_to_json.
    "  replaced_by INTEGER);"
    "CREATE INDEX instances_by_series ON instances (series, uid);"

    // Why an analysis did not take a series.
    "CREATE TABLE reasons ("
    "  series INTEGER NOT NULL REFERENCES series,"
    "  analysis TEXT NOT NULL,"
    "  reason TEXT NOT NULL,"
    "  PRIMARY KEY (series, analysis));"

    "CREATE TABLE jobs ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  study INTEGER NOT NULL REFERENCES studies,"
    "  series INTEGER NOT NULL REFERENCES series,"
    "  revision INTEGER NOT NULL," // The newest revision of the series that is known to be the same input.
    "  instances INTEGER NOT NULL,"
    "  analysis TEXT NOT NULL,"
    "  skip_reason TEXT,"    // Set if the job is only to say why the study was not analysed.
    "  state TEXT NOT NULL," // waiting, queued, running or done.
    "  tries INTEGER NOT NULL DEFAULT 0, not_before REAL NOT NULL DEFAULT 0, error TEXT,"
    "  fingerprint TEXT,"
    "  status TEXT, reason TEXT, findings_uid TEXT, headline TEXT, backend TEXT," // From its findings, once it has
                                                                                  // them.
    "  published INTEGER NOT NULL DEFAULT 0,"                                     // Its results are, or will be, sent.
    "  replaces INTEGER REFERENCES jobs,"
    "  rerun INTEGER NOT NULL DEFAULT 0," // The administrator wants the series analysed again.
    "  folder TEXT);"                     // Of its results.
    "CREATE INDEX jobs_open ON jobs (state) WHERE state != 'done';"
    "CREATE INDEX jobs_kept ON jobs (study) WHERE folder IS NOT NULL;"
    "CREATE INDEX jobs_by_study ON jobs (study);"
    "CREATE INDEX jobs_by_series ON jobs (series);"
    "CREATE INDEX jobs_by_replaced ON jobs (replaces);"

    // The jobs whose results count: sent or to be sent, and not replaced.
    "CREATE VIEW standing_jobs AS"
    "  SELECT * FROM jobs j WHERE published AND NOT EXISTS (SELECT 1 FROM jobs WHERE replaces = j.id);"

    // A job waits while one of its inputs has no series, at most until `wait_until`.
    "CREATE TABLE job_inputs ("
    "  job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,"
    "  role TEXT NOT NULL,"
    "  series INTEGER REFERENCES series, revision INTEGER, wait_until REAL);"
    "CREATE INDEX job_inputs_by_job ON job_inputs (job);"
    "CREATE INDEX job_inputs_by_series ON job_inputs (series);"

    "CREATE TABLE findings ("
    "  job INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,"
    "  document TEXT NOT NULL);" // findings_to_json.

    "CREATE TABLE results ("
    "  id INTEGER PRIMARY KEY,"
    "  job INTEGER NOT NULL REFERENCES jobs,"
    "  kind TEXT NOT NULL, sop_class_uid TEXT NOT NULL, uid TEXT NOT NULL, file TEXT NOT NULL);"
    "CREATE INDEX results_by_job ON results (job);"

    "CREATE TABLE deliveries ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  job INTEGER NOT NULL REFERENCES jobs,"
    "  destination TEXT NOT NULL,"
    "  state TEXT NOT NULL," // held, pending, delivered or declined.
    "  tries INTEGER NOT NULL DEFAULT 0, not_before REAL NOT NULL DEFAULT 0, error TEXT,"
    "  UNIQUE (job, destination));"
    "CREATE INDEX deliveries_pending ON deliveries (destination) WHERE state = 'pending';"

    // The results of the kinds that the destination wants.
    "CREATE TABLE delivery_items ("
    "  delivery INTEGER NOT NULL REFERENCES deliveries ON DELETE CASCADE,"
    "  result INTEGER NOT NULL REFERENCES results ON DELETE CASCADE,"
    "  state TEXT NOT NULL," // pending, stored (and not committed yet), delivered or declined.
    "  PRIMARY KEY (delivery, result));"
    "CREATE INDEX delivery_items_by_result ON delivery_items (result);"

    // Requests for storage commitment that may still be answered.
    "CREATE TABLE commitments ("
    "  uid TEXT PRIMARY KEY,"
    "  delivery INTEGER NOT NULL REFERENCES deliveries ON DELETE CASCADE);"
    "CREATE INDEX commitments_by_delivery ON commitments (delivery);"

    "CREATE TABLE events ("
    "  id INTEGER PRIMARY KEY,"
    "  study INTEGER NOT NULL REFERENCES studies,"
    "  time REAL NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL);"
    "CREATE INDEX events_by_study ON events (study);"

    // Folders that nothing names any more, until they are gone from the disk.
    "CREATE TABLE trash (folder TEXT PRIMARY KEY);";

// Queries, priors and the console. What format 1 holds is described by catalogue_complete.
static const char FORMAT_2[] =
    // A row for each series that was received, and for each kind of result of a job. It is deleted with their files.
    "CREATE TABLE catalogue ("
    "  id INTEGER PRIMARY KEY,"
    "  study INTEGER NOT NULL REFERENCES studies,"
    "  series INTEGER UNIQUE REFERENCES series, revision INTEGER,"
    "  job INTEGER REFERENCES jobs, kind TEXT,"
    "  instances INTEGER NOT NULL,"
    "  returned INTEGER NOT NULL," // It is a result that was sent back to the node.
    "  patient_id TEXT NOT NULL, accession_number TEXT NOT NULL, study_date TEXT NOT NULL, series_uid TEXT NOT NULL,"
    "  patient_name TEXT NOT NULL,"               // catalogue_fold_name.
    "  texts TEXT NOT NULL, bytes TEXT NOT NULL," // catalogue_describe.
    "  UNIQUE (job, kind));"
    "CREATE INDEX catalogue_by_study ON catalogue (study);"
    "CREATE INDEX catalogue_by_patient ON catalogue (patient_id, study);"
    "CREATE INDEX catalogue_by_name ON catalogue (patient_name, study);"
    "CREATE INDEX catalogue_by_accession ON catalogue (accession_number, study);"
    "CREATE INDEX catalogue_by_date ON catalogue (study_date, study);"
    "CREATE INDEX catalogue_by_series ON catalogue (series_uid);"

    // What viewers may find and retrieve.
    "CREATE VIEW offered AS SELECT * FROM catalogue c WHERE NOT returned"
    "  AND NOT EXISTS (SELECT 1 FROM series WHERE id = c.series AND origin = 'fetching')"
    "  AND (job IS NULL OR EXISTS (SELECT 1 FROM standing_jobs WHERE id = c.job))"
    "  AND NOT EXISTS (SELECT 1 FROM deliveries WHERE job = c.job AND state = 'held');"

    // sent, by a source in its own right; fetching, as a prior; or fetched, once all of it has come.
    "ALTER TABLE series ADD COLUMN origin TEXT NOT NULL DEFAULT 'sent';"
    // It analyses a fetched series, and has no results.
    "ALTER TABLE jobs ADD COLUMN silent INTEGER NOT NULL DEFAULT 0;"

    "ALTER TABLE jobs ADD COLUMN guess INTEGER NOT NULL DEFAULT 0;"      // As in JobSettings.
    "ALTER TABLE jobs ADD COLUMN chest_scan INTEGER NOT NULL DEFAULT 0;" // As in its findings.
    "UPDATE jobs SET chest_scan = 1 WHERE status = 'analysed';"

    // Of a job that has made a series: its UID, and what the next job with the same source is to know.
    "ALTER TABLE jobs ADD COLUMN derived_uid TEXT;"
    "ALTER TABLE jobs ADD COLUMN memo TEXT;"
    "ALTER TABLE jobs ADD COLUMN unfinished INTEGER NOT NULL DEFAULT 0;" // Another job is to say what it left out.
    "ALTER TABLE jobs ADD COLUMN fed_revision INTEGER;" // That of the made series which the other analyses get.

    // Of the input with the role of a prior.
    "ALTER TABLE job_inputs ADD COLUMN findings INTEGER REFERENCES jobs;" // The job that has analysed it.
    "ALTER TABLE job_inputs ADD COLUMN reason TEXT;"                      // Why there is none.
    "ALTER TABLE job_inputs ADD COLUMN asked INTEGER NOT NULL DEFAULT 0;" // The archives were asked.
    "ALTER TABLE job_inputs ADD COLUMN problem TEXT;"                     // What went wrong with one of them.
    "ALTER TABLE job_inputs ADD COLUMN errand TEXT;" // 'ask', or the UID of the study that is to be fetched.
    "CREATE INDEX job_inputs_by_findings ON job_inputs (findings) WHERE findings IS NOT NULL;"
    "CREATE INDEX job_inputs_by_errand ON job_inputs (errand) WHERE errand IS NOT NULL;"

    // The earlier studies that archives have listed for a job that has no findings yet.
    "CREATE TABLE archived_studies ("
    "  job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,"
    "  uid TEXT NOT NULL, archive TEXT NOT NULL,"
    "  moment TEXT NOT NULL,"             // Its date and time, as digits.
    "  tried INTEGER NOT NULL DEFAULT 0," // A fetch has ended.
    "  PRIMARY KEY (job, uid, archive));"

    // The console: reviews, the order of the worklist, and indexes for the metrics.
    // The second edition of a job's results, for the destinations with `review`.
    "CREATE TABLE reviews ("
    "  job INTEGER PRIMARY KEY REFERENCES jobs,"
    "  reviewer TEXT," // NULL if the job says "not analysed", and so left nothing to decide.
    "  time REAL NOT NULL, findings_uid TEXT NOT NULL, headline TEXT NOT NULL,"
    "  rendered INTEGER NOT NULL DEFAULT 0,"
    "  tries INTEGER NOT NULL DEFAULT 0, not_before REAL NOT NULL DEFAULT 0, error TEXT);"
    "CREATE INDEX reviews_unrendered ON reviews (job) WHERE NOT rendered;"
    "CREATE TABLE reviewed_findings ("
    "  job INTEGER PRIMARY KEY REFERENCES findings ON DELETE CASCADE,"
    "  document TEXT NOT NULL);"
    "CREATE TABLE decisions ("
    "  job INTEGER NOT NULL REFERENCES jobs,"
    "  key TEXT NOT NULL, accepted INTEGER NOT NULL,"
    "  x_mm REAL NOT NULL, y_mm REAL NOT NULL, z_mm REAL NOT NULL,"
    "  diameter_mm REAL," // NULL if it could not be measured.
    "  PRIMARY KEY (job, key));"
    "ALTER TABLE results ADD COLUMN reviewed INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE deliveries ADD COLUMN reviewed INTEGER NOT NULL DEFAULT 0;"
    "CREATE VIEW awaited_reviews AS SELECT job, destination FROM deliveries d"
    "  WHERE state != 'delivered' AND state = 'held' AND NOT EXISTS (SELECT 1 FROM reviews WHERE job = d.job)"
    "  AND NOT EXISTS (SELECT 1 FROM jobs WHERE replaces = d.job);"
    // The reviewed edition of a job, once it has one.
    "CREATE VIEW best_results AS SELECT * FROM results r"
    "  WHERE reviewed = EXISTS (SELECT 1 FROM reviews WHERE job = r.job AND rendered);"

    // As in review/suspicion.h. Earlier findings rank by their size alone.
    "ALTER TABLE jobs ADD COLUMN suspicion REAL NOT NULL DEFAULT 0;"
    "ALTER TABLE jobs ADD COLUMN gist TEXT;"
    "ALTER TABLE studies ADD COLUMN suspicion REAL NOT NULL DEFAULT -3;"
    "UPDATE jobs SET suspicion = CASE WHEN headline = 'no nodules found' THEN -2"
    "  WHEN headline LIKE 'no nodules found%' THEN -1"
    "  ELSE max(iif(headline LIKE '%opacit%', 30, 1), coalesce((SELECT max(value ->> 'diameter_mm')"
    "   FROM findings, json_each(document, '$.lung.nodules') WHERE job = jobs.id AND json_valid(document)), 0)) END"
    "  WHERE status = 'analysed';"
    "UPDATE studies SET suspicion = coalesce((SELECT max(suspicion) FROM standing_jobs WHERE study = studies.id), -3);"
    "CREATE INDEX studies_by_suspicion ON studies (suspicion) WHERE folder IS NOT NULL;"
    "CREATE TABLE searched (study INTEGER PRIMARY KEY REFERENCES studies, words TEXT NOT NULL);" // search.h.

    "ALTER TABLE deliveries ADD COLUMN since REAL NOT NULL DEFAULT 0;" // When it was queued.
    "UPDATE deliveries SET since = (SELECT received FROM jobs j JOIN studies s ON s.id = study WHERE j.id = job);"
    "CREATE INDEX deliveries_by_state ON deliveries (destination, state);"
    "CREATE INDEX deliveries_open ON deliveries (job) WHERE state != 'delivered';"
    "CREATE INDEX jobs_by_status ON jobs (status) WHERE status IS NOT NULL;"
    "CREATE INDEX series_by_source ON series (calling_title);";

// A study for each patient of a study UID, and what tells a correction from another patient.
static const char FORMAT_3[] =
    // SQLite drops a constraint only with its table.
    "PRAGMA defer_foreign_keys = ON;"
    "CREATE TABLE old_studies AS SELECT * FROM studies;"
    "DROP TABLE studies;"
    "CREATE TABLE studies ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  uid TEXT NOT NULL,"
    "  patient_id TEXT, accession_number TEXT, patient_digest TEXT, accession_digest TEXT,"
    "  state TEXT NOT NULL, folder TEXT, received REAL NOT NULL, suspicion REAL NOT NULL DEFAULT -3);"
    "INSERT INTO studies SELECT * FROM old_studies;"
    "DROP TABLE old_studies;"
    "CREATE INDEX studies_by_uid ON studies (uid);"
    "CREATE INDEX studies_unsettled ON studies (state) WHERE state != 'settled';"
    "CREATE INDEX studies_kept ON studies (received) WHERE folder IS NOT NULL;"
    "CREATE INDEX studies_by_patient ON studies (patient_id);"
    "CREATE INDEX studies_by_accession ON studies (accession_number);"
    "CREATE INDEX studies_by_patient_digest ON studies (patient_digest);"
    "CREATE INDEX studies_by_accession_digest ON studies (accession_digest);"
    "CREATE INDEX studies_by_suspicion ON studies (suspicion) WHERE folder IS NOT NULL;"
    // Each study with every one that has its UID, itself included.
    "CREATE VIEW namesakes AS SELECT s.id AS study, o.id AS other FROM studies s JOIN studies o USING (uid);"

    "ALTER TABLE instances ADD COLUMN stamp TEXT;" // pixel_stamp_take. NULL if it is not known.
    "ALTER TABLE instances ADD COLUMN texts TEXT;" // catalogue_describe_image. NULL: only the file has them.
    "ALTER TABLE series ADD COLUMN samples TEXT;"  // Of its deleted images; see corrections.c.
    // The series that has brought its images again, with other patient data.
    "ALTER TABLE series ADD COLUMN corrected_by INTEGER REFERENCES series;"
    // A second job whose results this one's take back.
    "ALTER TABLE jobs ADD COLUMN withdraws INTEGER REFERENCES jobs;"
    "CREATE INDEX jobs_by_withdrawn ON jobs (withdraws) WHERE withdraws IS NOT NULL;"

    "DROP VIEW standing_jobs;"
    "CREATE VIEW standing_jobs AS SELECT * FROM jobs j"
    "  WHERE published AND NOT EXISTS (SELECT 1 FROM jobs WHERE replaces = j.id OR withdraws = j.id);"
    "DROP VIEW offered;"
    "CREATE VIEW offered AS SELECT * FROM catalogue c WHERE NOT returned"
    "  AND NOT EXISTS (SELECT 1 FROM series WHERE id = c.series AND (origin = 'fetching' OR corrected_by))"
    "  AND (job IS NULL OR EXISTS (SELECT 1 FROM standing_jobs WHERE id = c.job))"
    "  AND NOT EXISTS (SELECT 1 FROM deliveries WHERE job = c.job AND state = 'held');";

// Entry N turns format N into N + 1. An entry that has been released never changes.
static const char *const MIGRATIONS[] = {FORMAT_1, FORMAT_2, FORMAT_3};

bool schema_prepare(Db *db, bool may_migrate, Error *error)
{
    const int newest = COUNT_OF(MIGRATIONS);
    AUTO(Transaction) tx = db_begin(db, may_migrate ? DB_DURABLE : DB_READ);
    const json_t *found = db_row(tx, "PRAGMA user_version");
    const int format = (int)row_int(found, "user_version");
    if (format < 0 || format > newest)
        return FAIL(error, ERROR_USAGE, "it has format %d, and cadnode %s knows formats up to %d; use a newer cadnode",
                    format, CADNODE_VERSION, newest);
    if (found && format < newest && !may_migrate)
        return FAIL(error, ERROR_USAGE, "it has the older format %d; start cadnode serve to bring it up to date",
                    format);
    for (int from = format; from < newest; from++) {
        AUTO_FREE char *stamp = g_strdup_printf("PRAGMA user_version = %d", from + 1);
        db_script(tx, MIGRATIONS[from]);
        db_script(tx, stamp);
    }
    return db_commit(tx, error);
}
