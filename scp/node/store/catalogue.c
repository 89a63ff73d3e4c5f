#include "scp/node/store/catalogue.h"

#include "scp/base/log.h"
#include "scp/dicom/tags.h"
#include "scp/node/store/search.h"
#include "scp/node/store/studies.h"
#include "scp/results/subject.h"

void catalogue_describe(const Dataset *dataset, Level top, Level bottom, json_t *texts, json_t *bytes)
{
    for (const Attribute *attribute = ATTRIBUTES; attribute->keyword; attribute++) {
        if (attribute->counted || attribute->level < top || attribute->level > bottom)
            continue;
        AUTO_FREE char *text = dataset_display_text(dataset, attribute->tag);
        AUTO_FREE char *stored = dataset_text(dataset, attribute->tag);
        AUTO_FREE char *escaped = g_strescape(stored, NULL);
        if (*text)
            json_object_set_new(texts, attribute->keyword, json_string(text));
        if (bytes && !g_str_equal(text, escaped))
            json_object_set_new(bytes, attribute->keyword, json_string(escaped));
    }
}

json_t *catalogue_describe_image(const Dataset *dataset)
{
    json_t *texts = json_pack("{ss}", "TransferSyntaxUID", dataset_transfer_syntax(dataset));
    catalogue_describe(dataset, LEVEL_IMAGE, LEVEL_IMAGE, texts, NULL);
    return texts;
}

const char *catalogue_text(const json_t *texts, const char *keyword)
{
    const char *text = row_text(texts, keyword);
    return text ? text : "";
}

char *catalogue_fold_name(const char *name)
{
    AUTO_FREE char *composed = g_utf8_normalize(name, -1, G_NORMALIZE_NFC);
    AUTO_FREE char *lower = g_utf8_strdown(composed, -1);
    AUTO(Strings) groups = g_strsplit(lower, "=", -1);
    for (char **group = groups; *group; group++)
        for (size_t length = strlen(*group); length > 0 && strchr("^ ", (*group)[length - 1]);)
            (*group)[--length] = '\0';
    return g_strjoinv("=", groups);
}

json_t *catalogue_files(Transaction *tx, const json_t *entry)
{
    if (row_int(entry, "series"))
        return studies_instances(tx, row_int(entry, "series"), row_int(entry, "revision"));
    // Several jobs may have added to one derived series.
    return db_run(tx,
                  "SELECT r.uid, file FROM jobs j JOIN jobs e ON e.study = j.study"
                  " AND (e.id = j.id OR e.derived_uid = j.derived_uid)"
                  " JOIN best_results r ON r.job = e.id WHERE j.id = ? AND kind = ? ORDER BY r.id",
                  db_int(row_int(entry, "job")), db_text(row_text(entry, "kind")));
}

// A result that the PACS has forwarded to the node. It may have been replaced since.
static bool is_returned(const json_t *entry, const json_t *texts)
{
    return row_int(entry, "made")
           || (row_int(entry, "series") && g_str_equal(catalogue_text(texts, "Manufacturer"), SOFTWARE_NAME)
               && !g_str_equal(catalogue_text(texts, "Modality"), "CT"));
}

// `entry` has the columns that say what is described, and the file to describe it from.
static void describe_entry(Transaction *tx, const Spool *spool, int64_t study, const json_t *entry)
{
    Error error = {0};
    AUTO_FREE char *path = spool_path(spool, row_text(entry, "file"));
    AUTO(Dataset) dataset = dataset_load(path, &error);
    if (!dataset) {
        log_warning("%s", error.message);
        return;
    }
    AUTO_FREE char *character_set = dataset_text(dataset, TAG_SPECIFIC_CHARACTER_SET);
    AUTO(json_t) texts = json_object();
    AUTO(json_t) bytes = json_object();
    json_object_set_new(bytes, "SpecificCharacterSet", json_string(character_set));
    catalogue_describe(dataset, LEVEL_PATIENT, LEVEL_SERIES, texts, bytes);
    if (row_int(entry, "series") && !is_returned(entry, texts))
        search_index(tx, study, texts);
    AUTO_FREE char *texts_json = json_dumps(texts, JSON_COMPACT);
    AUTO_FREE char *bytes_json = json_dumps(bytes, JSON_COMPACT);
    AUTO_FREE char *name = catalogue_fold_name(catalogue_text(texts, "PatientName"));
    db_run(tx,
           "INSERT OR REPLACE INTO catalogue (study, series, revision, job, kind, instances, returned, patient_id,"
           " patient_name, accession_number, study_date, series_uid, texts, bytes)"
           " VALUES (?, nullif(?, 0), nullif(?, 0), nullif(?, 0), ?, ?, ?, ?, ?, ?, replace(?, '.', ''), ?, ?, ?)",
           db_int(study), db_int(row_int(entry, "series")), db_int(row_int(entry, "revision")),
           db_int(row_int(entry, "job")), db_text(row_text(entry, "kind")),
           db_int((int64_t)json_array_size(catalogue_files(tx, entry))), db_int(is_returned(entry, texts)),
           db_text(catalogue_text(texts, "PatientID")), db_text(name),
           db_text(catalogue_text(texts, "AccessionNumber")), db_text(catalogue_text(texts, "StudyDate")),
           db_text(catalogue_text(texts, "SeriesInstanceUID")), db_text(texts_json), db_text(bytes_json));
}

#define ADDED_TO_LATER                                                                                     \
    "EXISTS (SELECT 1 FROM jobs l JOIN results ON job = l.id WHERE l.study = j.study AND l.derived_uid = " \
    "j.derived_uid AND l.id > j.id)"

void catalogue_update(Transaction *tx, const Spool *spool, int64_t study)
{
    foreach (series, db_run(tx,
                            "SELECT s.id AS series, revision, file, EXISTS (SELECT 1 FROM jobs"
                            "  WHERE study IN " NAMESAKES " AND derived_uid = s.uid) AS made"
                            " FROM series s JOIN instances i ON i.id = revision WHERE study = ?1 AND NOT EXISTS"
                            "  (SELECT 1 FROM catalogue WHERE series = s.id AND revision = s.revision) ORDER BY i.id",
                            db_int(study)))
        describe_entry(tx, spool, study, series);
    // The last job that has added to a derived series stands for all of it.
    db_run(tx, "DELETE FROM catalogue WHERE job IN (SELECT id FROM jobs j WHERE study = ? AND " ADDED_TO_LATER ")",
           db_int(study));
    foreach (results,
             db_run(tx,
                    "SELECT job, kind, file, min(r.id) AS first FROM jobs j JOIN best_results r ON r.job = j.id"
                    " WHERE study = ? AND NOT EXISTS (SELECT 1 FROM catalogue WHERE job = j.id AND kind = r.kind)"
                    " AND NOT " ADDED_TO_LATER " GROUP BY job, kind ORDER BY first",
                    db_int(study)))
        describe_entry(tx, spool, study, results);
}

// Takes the rows.
static bool update_each(const Spool *spool, json_t *rows, Error *error)
{
    AUTO(json_t) studies = rows;
    foreach (study, studies) {
        AUTO(Transaction) tx = db_begin(spool->db, DB_WRITE);
        catalogue_update(tx, spool, row_int(study, "id"));
        if (!db_commit(tx, error))
            return false;
    }
    return studies != NULL;
}

static json_t *list_studies(const Spool *spool, bool unsettled, Error *error)
{
    AUTO(Transaction) tx = db_begin(spool->db, DB_READ);
    json_t *rows = unsettled ? db_run(tx, "SELECT id FROM studies WHERE state != 'settled'")
                             : db_run(tx, "SELECT id FROM (SELECT id FROM studies WHERE folder IS NOT NULL"
                                          "  UNION SELECT study FROM jobs WHERE folder IS NOT NULL) s"
                                          " WHERE NOT EXISTS (SELECT 1 FROM catalogue WHERE study = s.id)");
    return db_commit(tx, error) ? json_incref(rows) : NULL;
}

bool catalogue_catch_up(const Spool *spool, Error *error)
{
    return update_each(spool, list_studies(spool, true, error), error);
}

bool catalogue_complete(const Spool *spool, Error *error)
{
    return update_each(spool, list_studies(spool, false, error), error);
}
