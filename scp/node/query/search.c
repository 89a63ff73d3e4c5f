#include "scp/node/query/search.h"

#include "scp/node/store/catalogue.h"

// So many take a few milliseconds, for which nothing can be stored.
enum { STUDIES_PER_SIFTING = 1000 };

struct Search {
    const Spool *spool;
    const Query *query;
    json_t *studies;      // The IDs of those that may match and are still to be looked at, in ascending order.
    int64_t unsifted;     // The studies up to this ID are still to be put into that list.
    GHashTable *patients; // Those that were found.
};

// A pattern for GLOB, in which "[" is special too.
static char *to_glob(const char *pattern)
{
    GString *glob = g_string_new(pattern);
    g_string_replace(glob, "[", "[[]", 0);
    return g_string_free(glob, FALSE);
}

// It takes in every name that may match, in any of its spellings.
static char *name_to_glob(const char *pattern)
{
    AUTO_FREE char *first = g_strndup(pattern, strcspn(pattern, "="));
    AUTO_FREE char *wide = g_strconcat(g_str_is_ascii(first) ? "" : "*", first, "*", NULL);
    return to_glob(wide);
}

static char *to_json_list(char *const *values)
{
    AUTO(json_t) list = json_array();
    for (; *values; values++)
        json_array_append_new(list, json_string(*values));
    return json_dumps(list, JSON_COMPACT);
}

// The plus sign keeps SQLite from walking all studies in their order.
#define STUDIES_WHERE(condition)                                                                            \
    "SELECT json_group_array(id) AS ids FROM (SELECT DISTINCT +study AS id FROM catalogue WHERE " condition \
    " ORDER BY 1)"

// The keys that have an index, with the one that is likely to leave the fewest studies first.
static const struct {
    const char *keyword, *sql;
    char *(*to_glob)(const char *pattern); // NULL: the statement takes the key's values as a JSON list.
} INDEXES[] = {
    {"StudyInstanceUID", STUDIES_WHERE("study IN (SELECT s.id FROM json_each(?) JOIN studies s ON uid = value)"), NULL},
    {"SeriesInstanceUID", STUDIES_WHERE("series_uid IN (SELECT value FROM json_each(?))"), NULL},
    {"AccessionNumber", STUDIES_WHERE("accession_number GLOB ?"), to_glob},
    {"PatientID", STUDIES_WHERE("patient_id GLOB ?"), to_glob},
    {"PatientName", STUDIES_WHERE("patient_name GLOB ?"), name_to_glob},
    {"StudyDate", STUDIES_WHERE("study_date BETWEEN ?1 ->> 0 AND ?1 ->> 1"), NULL},
};

// A row with the `ids` of the studies that may match or, without a key that has an index, with the highest ID as
// `unsifted`. query_matches has the last word.
static const json_t *narrow(Transaction *tx, const Query *query)
{
    for (size_t i = 0; i < COUNT_OF(INDEXES); i++) {
        const QueryKey *key = query_condition(query, INDEXES[i].keyword);
        if (!key)
            continue;
        AUTO_FREE char *value = INDEXES[i].to_glob ? INDEXES[i].to_glob(key->values[0]) : to_json_list(key->values);
        return json_array_get(db_execute(tx, INDEXES[i].sql, (const DbValue[]){{0}, db_text(value)}, 1), 0);
    }
    return db_row(tx, "SELECT '[]' AS ids, max(study) AS unsifted FROM catalogue");
}

// The keyword of a text that some series of a matching study must have, and a pattern for it. NULL if there is none.
static const char *choose_sieve(const Query *query, char **glob)
{
    for (guint i = 0; i < query->keys->len; i++) {
        const QueryKey *key = &g_array_index(query->keys, QueryKey, i);
        const Attribute *attribute = key->attribute;
        if (!key->values || key->values[1] || (attribute->form != FORM_TEXT && attribute->form != FORM_CODES))
            continue;
        // A code may be one of several.
        AUTO_FREE char *wide = g_strconcat("*", key->values[0], "*", NULL);
        *glob = to_glob(wide);
        return g_str_equal(attribute->keyword, "ModalitiesInStudy") ? "Modality" : attribute->keyword;
    }
    return NULL;
}

static bool sift(Search *search, Error *error)
{
    AUTO_FREE char *glob = NULL;
    const char *keyword = choose_sieve(search->query, &glob);
    const int64_t last = search->unsifted;
    search->unsifted = MAX(last - STUDIES_PER_SIFTING, 0);
    AUTO(Transaction) tx = db_begin(search->spool->db, DB_READ);
    const json_t *found =
        db_row(tx, STUDIES_WHERE("study > ?1 AND study <= ?2 AND (?3 IS NULL OR ifnull(texts ->> ?3, '') GLOB ?4)"),
               db_int(search->unsifted), db_int(last), db_text(keyword), db_text(glob));
    AUTO(json_t) ids = row_json(found, "ids");
    json_array_extend(search->studies, ids);
    return db_commit(tx, error);
}

Search *search_begin(const Spool *spool, const Query *query, Error *error)
{
    if (!catalogue_catch_up(spool, error))
        return NULL;
    AUTO(Transaction) tx = db_begin(spool->db, DB_READ);
    const json_t *studies = narrow(tx, query);
    if (!db_commit(tx, error))
        return NULL;
    const Search search = {spool, query, row_json(studies, "ids"), row_int(studies, "unsifted"),
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return g_memdup2(&search, sizeof search);
}

void search_end(Search *search)
{
    json_decref(search->studies);
    g_hash_table_unref(search->patients);
    g_free(search);
}

bool search_is_over(const Search *search)
{
    return json_array_size(search->studies) == 0 && search->unsifted == 0;
}

static void put_count(json_t *texts, const char *keyword, int64_t count)
{
    json_object_set_new(texts, keyword, json_sprintf("%" G_GINT64_FORMAT, count));
}

// Parses each entry's `texts`, and adds the attributes that are counted.
static void complete_entries(json_t *entries)
{
    int64_t instances = 0;
    AUTO(GPtrArray) modalities = g_ptr_array_new();
    foreach (entry, entries) {
        json_object_set_new(entry, "texts", row_json(entry, "texts"));
        const char *modality = catalogue_text(json_object_get(entry, "texts"), "Modality");
        if (*modality && !g_ptr_array_find_with_equal_func(modalities, modality, g_str_equal, NULL))
            g_ptr_array_add(modalities, (char *)modality);
        instances += row_int(entry, "instances");
    }
    g_ptr_array_sort(modalities, compare_string_items);
    g_ptr_array_add(modalities, NULL);
    AUTO_FREE char *joined = g_strjoinv("\\", (char **)modalities->pdata);
    foreach (entry, entries) {
        json_t *texts = json_object_get(entry, "texts");
        json_object_set_new(texts, "ModalitiesInStudy", json_string(joined));
        put_count(texts, "NumberOfStudyRelatedSeries", (int64_t)json_array_size(entries));
        put_count(texts, "NumberOfStudyRelatedInstances", instances);
        put_count(texts, "NumberOfSeriesRelatedInstances", row_int(entry, "instances"));
    }
}

static json_t *load_entries(const Spool *spool, int64_t study, Error *error)
{
    AUTO(Transaction) tx = db_begin(spool->db, DB_READ);
    json_t *entries = db_run(tx, "SELECT * FROM offered WHERE study = ? ORDER BY id", db_int(study));
    return db_commit(tx, error) ? json_incref(entries) : NULL;
}

static json_t *load_files(const Spool *spool, const json_t *entry, Error *error)
{
    AUTO(Transaction) tx = db_begin(spool->db, DB_READ);
    json_t *files = catalogue_files(tx, entry);
    return db_commit(tx, error) ? json_incref(files) : NULL;
}

static json_t *describe_file(const Spool *spool, const json_t *file, Error *error)
{
    json_t *recorded = row_json(file, "texts");
    if (recorded)
        return recorded;
    AUTO_FREE char *path = spool_path(spool, row_text(file, "file"));
    AUTO(Dataset) dataset = dataset_load(path, error);
    return dataset ? catalogue_describe_image(dataset) : NULL;
}

static bool add_instances(const Search *search, const json_t *entry, json_t *matches, Error *error)
{
    AUTO(json_t) files = load_files(search->spool, entry, error);
    const QueryKey *wanted = query_condition(search->query, "SOPInstanceUID");
    foreach (file, files) {
        // Some viewers ask for one image at a time, which must not cost a look at every file.
        if (wanted && !g_hash_table_contains(wanted->uids, row_text(file, "uid")))
            continue;
        AUTO(json_t) texts = describe_file(search->spool, file, error);
        if (!texts)
            return false;
        json_object_update(texts, json_object_get(entry, "texts"));
        if (query_matches(search->query, texts, LEVEL_IMAGE))
            json_array_append_new(matches, json_pack("{sO sO ss}", "texts", texts, "bytes",
                                                     json_object_get(entry, "bytes"), "file", row_text(file, "file")));
    }
    return files != NULL;
}

// Patients without an ID are told apart by their names.
static bool is_new_patient(Search *search, const json_t *texts)
{
    const char *id = catalogue_text(texts, "PatientID");
    return g_hash_table_add(search->patients, g_strjoin("\n", id, catalogue_text(texts, "IssuerOfPatientID"),
                                                        *id ? "" : catalogue_text(texts, "PatientName"), NULL));
}

json_t *search_next(Search *search, Error *error)
{
    const Query *query = search->query;
    if (json_array_size(search->studies) == 0)
        return sift(search, error) ? json_array() : NULL;
    const size_t last = json_array_size(search->studies) - 1;
    AUTO(json_t) entries =
        load_entries(search->spool, json_integer_value(json_array_get(search->studies, last)), error);
    json_array_remove(search->studies, last);
    if (!entries)
        return NULL;
    complete_entries(entries);
    AUTO(json_t) matches = json_array();
    foreach (entry, entries) {
        const json_t *texts = json_object_get(entry, "texts");
        if (!query_matches(query, texts, LEVEL_SERIES))
            continue;
        json_object_set_new(entry, "bytes", row_json(entry, "bytes"));
        if (query->retrieving || query->level == LEVEL_IMAGE) {
            if (!add_instances(search, entry, matches, error))
                return NULL;
        } else if (query->level != LEVEL_PATIENT || is_new_patient(search, texts)) {
            // Where the series of a study differ, the last that matches speaks for it.
            if (query->level == LEVEL_STUDY)
                json_array_clear(matches);
            json_array_append(matches, entry);
        }
    }
    return STEAL(matches);
}
