#include "scp/node/store/corrections.h"

#include "scp/dicom/pixel_data.h"
#include "scp/dicom/pixel_stamp.h"
#include "scp/node/store/studies.h"

enum { SAMPLES_MOST = 8 };

char *corrections_stamp(const Dataset *dataset)
{
    const bool has_pixels = pixel_data_bytes(dataset) > 0 || pixel_data_next_fragment(dataset, NULL);
    // Damaged pixels are for the analysis to report.
    return has_pixels ? pixel_stamp_take(dataset, &(Error){0}) : NULL;
}

// An instance that was received before spool format 3 gets its stamp when that is first needed.
static const char *find_stamp(Transaction *tx, const Spool *spool, const json_t *row)
{
    if (row_text(row, "stamp") || row_text(row, "texts"))
        return row_text(row, "stamp");
    AUTO_FREE char *path = spool_path(spool, row_text(row, "file"));
    AUTO(Dataset) dataset = dataset_load(path, &(Error){0});
    AUTO_FREE char *stamp = dataset ? corrections_stamp(dataset) : NULL;
    const json_t *stamped = db_row(tx, "UPDATE instances SET stamp = ? WHERE id = ? RETURNING stamp", db_text(stamp),
                                   db_int(row_int(row, "id")));
    return row_text(stamped, "stamp");
}

// What an image is known by: its `uid`, its `stamp` and, for CT, its `place` with its number and whether that is
// `timed`.
static json_t *describe_image(Transaction *tx, const Spool *spool, const json_t *row)
{
    AUTO(json_t) header = row_json(row, "header");
    const json_t *first = json_array_get(json_object_get(header, "images"), 0);
    AUTO_FREE char *place = first ? json_dumps(first, JSON_COMPACT | JSON_SORT_KEYS | JSON_REAL_PRECISION(6)) : NULL;
    AUTO_FREE char *digest = place ? g_compute_checksum_for_string(G_CHECKSUM_SHA1, place, -1) : NULL;
    return json_pack("{ss ss* ss* sb}", "uid", row_text(row, "uid"), "stamp", find_stamp(tx, spool, row), "place",
                     digest, "timed", row_real(first, "time") != 0);
}

// At most `most` of the images of a row of `series`, evenly spread, or, once they are deleted, their samples. The
// caller owns the array, which is NULL if they were deleted before spool format 3.
static json_t *list_images(Transaction *tx, const Spool *spool, int64_t series, size_t most)
{
    const json_t *row = db_row(tx, "SELECT revision, samples FROM series WHERE id = ?", db_int(series));
    const json_t *instances = studies_instances(tx, series, row_int(row, "revision"));
    const size_t total = json_array_size(instances), count = MIN(total, most);
    if (total == 0)
        return row_json(row, "samples");
    json_t *images = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(images, describe_image(tx, spool, json_array_get(instances, i * total / count)));
    return images;
}

void corrections_keep_samples(Transaction *tx, const Spool *spool, int64_t study)
{
    foreach (series, db_run(tx, "SELECT id FROM series WHERE study = ?", db_int(study))) {
        AUTO(json_t) samples = list_images(tx, spool, row_int(series, "id"), SAMPLES_MOST);
        AUTO_FREE char *text = json_dumps(samples, JSON_COMPACT);
        db_run(tx, "UPDATE series SET samples = ? WHERE id = ?", db_text(text), db_int(row_int(series, "id")));
    }
}

// The node's process decodes nothing, so the headers decide between images in different encodings.
static bool is_same_image(const json_t *one, const json_t *other)
{
    const char *stamp = row_text(one, "stamp"), *other_stamp = row_text(other, "stamp");
    const bool stamped = stamp && other_stamp;
    if (stamped && (g_str_equal(stamp, other_stamp) || pixel_stamps_differ(stamp, other_stamp)))
        return g_str_equal(stamp, other_stamp);
    const bool same_moment = stamped && json_is_true(json_object_get(one, "timed"));
    return g_strcmp0(row_text(one, "place"), row_text(other, "place")) == 0
           && (same_moment || g_str_equal(row_text(one, "uid"), row_text(other, "uid")));
}

// Each image that is the same as another has one of these members in common with it.
static const char *const CLUES[] = {"stamp", "uid", "place"};

static bool is_among(const json_t *image, const json_t *by_clue)
{
    for (size_t i = 0; i < COUNT_OF(CLUES); i++) {
        const char *clue = row_text(image, CLUES[i]);
        const json_t *other = clue ? json_object_get(by_clue, clue) : NULL;
        if (other && is_same_image(image, other))
            return true;
    }
    return false;
}

// Most slices of a CT prove it to be the same scan. Other images stand each for itself, so all must have come.
static bool has_come_again(Transaction *tx, const Spool *spool, const json_t *pair)
{
    AUTO(json_t) images = list_images(tx, spool, row_int(pair, "series"), SIZE_MAX);
    if (!images)
        return row_int(pair, "same_uid");
    AUTO(json_t) later_images = list_images(tx, spool, row_int(pair, "later"), SIZE_MAX);
    AUTO(json_t) by_clue = json_object();
    foreach (image, later_images)
        for (size_t i = 0; i < COUNT_OF(CLUES); i++)
            if (row_text(image, CLUES[i]))
                json_object_set(by_clue, row_text(image, CLUES[i]), image);
    size_t found = 0, slices = 0;
    foreach (image, images) {
        const bool again = is_among(image, by_clue);
        found += again;
        slices += again && row_text(image, "place");
    }
    return found > 0 && (found == json_array_size(images) || 2 * slices > json_array_size(images));
}

static void mark_corrected(Transaction *tx, const json_t *pair)
{
    const DbValue series = db_int(row_int(pair, "series")), later = db_int(row_int(pair, "later"));
    // What the node has made of the series goes with it.
    db_run(tx,
           "UPDATE series SET corrected_by = ?1 WHERE study = ?3"
           " AND (id = ?2 OR uid IN (SELECT derived_uid FROM jobs WHERE series = ?2))",
           later, series, db_int(row_int(pair, "study")));
    // The series may have been a correction itself, and have had no result yet to replace that of the one before it.
    db_run(tx, "UPDATE series SET corrected_by = ?2 WHERE study IN " NAMESAKES " AND corrected_by = ?3",
           db_int(row_int(pair, "study")), later, series);
    db_run(tx, "UPDATE series SET corrected_by = NULL WHERE id = ?", later);
    db_run(tx, "DELETE FROM reasons WHERE series IN (?, ?)", series, later);
    db_run(tx, "UPDATE jobs SET published = 0, memo = NULL WHERE series = ? AND derived_uid IS NOT NULL", series);
    studies_reopen(tx, row_int(pair, "study"));
    studies_reopen(tx, row_int(pair, "later_study"));
    spool_event(tx, row_int(pair, "study"), "corrected",
                "series %s has come again with other patient data, in study %" G_GINT64_FORMAT, row_text(pair, "uid"),
                row_int(pair, "later_study"));
}

// The series of the study and its namesakes that may correct one another, each with the `later` one. Under one series
// UID the last to come counts. Under two, the one that began to come last does, so that a late copy of the wrong series
// undoes nothing. What the node has made for one patient corrects nothing by coming back under another.
static json_t *list_pairs(Transaction *tx, int64_t study)
{
    return db_run(tx,
                  "WITH s AS MATERIALIZED (SELECT r.id, r.study, uid, r.revision, modality, corrected_by,"
                  "  json_extract(texts, '$.PatientName', '$.IssuerOfPatientID', '$.PatientBirthDate', '$.PatientSex',"
                  "   '$.AccessionNumber', '$.StudyDate') AS patient,"
                  "  EXISTS (SELECT 1 FROM jobs WHERE study IN " NAMESAKES
                  "   AND study != r.study AND derived_uid = r.uid) AS returned"
                  "  FROM series r LEFT JOIN catalogue c ON c.series = r.id"
                  "  WHERE r.study IN " NAMESAKES " AND origin != 'fetching')"
                  " SELECT a.id AS series, a.uid, a.study, b.id AS later, b.study AS later_study,"
                  "  a.uid = b.uid AS same_uid FROM s a, s b"
                  " WHERE ?1 IN (a.study, b.study) AND a.modality = b.modality AND NOT b.returned"
                  " AND a.corrected_by IS NULL AND (a.study != b.study OR a.patient != b.patient)"
                  " AND iif(a.uid = b.uid, a.revision < b.revision, a.id < b.id AND b.corrected_by IS NULL)"
                  " ORDER BY b.revision",
                  db_int(study));
}

void corrections_update(Transaction *tx, const Spool *spool, int64_t study)
{
    foreach (pair, list_pairs(tx, study))
        if (has_come_again(tx, spool, pair))
            mark_corrected(tx, pair);
}
