#include "scp/training/corpus.h"

#include <string.h>

#include "scp/files/luna_table.h"

typedef struct {
    Corpus *corpus;
    const GArray *nodules, *ignored; // Of LunaRow.
} Gathering;

void corpus_destroy(Corpus *corpus)
{
    if (!corpus)
        return;
    g_array_unref(corpus->cases);
    g_ptr_array_unref(corpus->arrays);
    g_ptr_array_unref(corpus->inventories);
    g_free(corpus->digest);
    g_free(corpus);
}

static GArray *keep(Corpus *corpus, GArray *array)
{
    if (array)
        g_ptr_array_add(corpus->arrays, array);
    return array;
}

static void annotate(GArray *annotations, const LunaRow *row)
{
    const FrocAnnotation annotation = {.centre_mm = row->centre_mm, .diameter_mm = row->value};
    g_array_append_val(annotations, annotation);
}

// The first row of the nodule table whose series UID, or crop, is `name`.
static const LunaRow *find_row(const GArray *rows, const char *name, bool crop)
{
    for (guint i = 0; i < rows->len; i++) {
        const LunaRow *row = &g_array_index(rows, LunaRow, i);
        if (g_strcmp0(crop ? row->crop : row->series_uid, name) == 0)
            return row;
    }
    return NULL;
}

static void add_case(const Gathering *gathering, const Scan *scan, CaseKind kind)
{
    const bool crop = kind == CASE_CROP;
    const LunaRow *named = find_row(gathering->nodules, scan->series_uid, crop);
    if (crop && !named)
        return;
    const char *series_uid = named ? named->series_uid : scan->series_uid;
    GArray *nodules = keep(gathering->corpus, g_array_new(FALSE, FALSE, sizeof(FrocAnnotation)));
    GArray *ignored = keep(gathering->corpus, g_array_new(FALSE, FALSE, sizeof(FrocAnnotation)));
    for (guint i = 0; i < gathering->nodules->len; i++) {
        const LunaRow *row = &g_array_index(gathering->nodules, LunaRow, i);
        if (strcmp(row->series_uid, series_uid) == 0)
            annotate(!crop || row == named ? nodules : ignored, row);
    }
    for (guint i = 0; i < gathering->ignored->len; i++)
        if (strcmp(g_array_index(gathering->ignored, LunaRow, i).series_uid, series_uid) == 0)
            annotate(ignored, &g_array_index(gathering->ignored, LunaRow, i));

    const bool has_id = scan->patient_id && *scan->patient_id;
    const Case added = {
        .kind = kind,
        .scan = scan,
        .patient = named && named->patient ? named->patient
                   : has_id                ? scan->patient_id
                                           : series_uid,
        .truth = {crop, (FrocAnnotation *)nodules->data, nodules->len, (FrocAnnotation *)ignored->data, ignored->len},
    };
    g_array_append_val(gathering->corpus->cases, added);
}

static bool add_cases(const Gathering *gathering, char *const *paths, CaseKind kind, Error *error)
{
    if (!paths)
        return true;
    AUTO(GPtrArray) strays = g_ptr_array_new_with_free_func(g_free);
    GPtrArray *scans = inventory_take(paths, strays, error);
    if (!scans)
        return false;
    g_ptr_array_add(gathering->corpus->inventories, scans);
    const guint before = gathering->corpus->cases->len;
    for (guint i = 0; i < scans->len; i++)
        add_case(gathering, scans->pdata[i], kind);
    if (gathering->corpus->cases->len > before)
        return true;
    if (kind == CASE_CROP)
        return FAIL(error, ERROR_INPUT, "%s holds no crop that the nodule table's column \"cube\" names", paths[0]);
    return FAIL(error, ERROR_INPUT, "%s holds no DICOM series, MetaImage or NIfTI file", paths[0]);
}

static bool check_table_fits(const GArray *cases, const char *table, Error *error)
{
    for (guint i = 0; i < cases->len; i++)
        if (g_array_index(cases, Case, i).truth.nodule_count > 0)
            return true;
    return FAIL(error, ERROR_INPUT, "%s names none of the scans; the first is %s", table,
                g_array_index(cases, Case, 0).scan->series_uid);
}

// Patients are dealt out in turn. Those with whole scans come first, so each fold gets its share of them.
static bool deal_folds(GArray *cases, int folds, Error *error)
{
    AUTO(GHashTable) turns = g_hash_table_new(g_str_hash, g_str_equal);
    int with_whole_scan = 0;
    for (guint i = 0; i < cases->len; i++) {
        Case *dealt = &g_array_index(cases, Case, i);
        if (!g_hash_table_contains(turns, dealt->patient)) {
            g_hash_table_insert(turns, (char *)dealt->patient, GUINT_TO_POINTER(g_hash_table_size(turns)));
            with_whole_scan += dealt->kind == CASE_WHOLE;
        }
        dealt->fold = GPOINTER_TO_INT(g_hash_table_lookup(turns, dealt->patient)) % folds;
    }
    return with_whole_scan >= folds
           || FAIL(error, ERROR_INPUT, "%d folds need whole scans of %d patients, and there are %d", folds, folds,
                   with_whole_scan);
}

static char *digest_of(const GArray *cases)
{
    AUTO(GString) text = g_string_new(NULL);
    for (const Case *each = (Case *)cases->data; each < (Case *)cases->data + cases->len; each++) {
        g_string_append_printf(text, "\n%s %d %d %zu", each->scan->series_uid, each->kind, each->fold,
                               each->truth.ignored_count);
        for (const FrocAnnotation *nodule = each->truth.nodules;
             nodule < each->truth.nodules + each->truth.nodule_count; nodule++)
            g_string_append_printf(text, " %.1f %.1f %.1f", nodule->centre_mm.x, nodule->centre_mm.y,
                                   nodule->centre_mm.z);
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
}

Corpus *corpus_open(const CorpusRequest *request, Error *error)
{
    AUTO(Corpus) corpus = g_new(Corpus, 1);
    *corpus =
        (Corpus){g_array_new(FALSE, FALSE, sizeof(Case)), g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                 g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref), request->folds, NULL};
    Gathering gathering = {corpus, keep(corpus, luna_table_read(request->nodules_path, "diameter_mm", error)), NULL};
    if (!gathering.nodules)
        return NULL;
    gathering.ignored =
        keep(corpus, request->ignored_path ? luna_table_read(request->ignored_path, "diameter_mm", error)
                                           : luna_table_create());
    const bool opened = gathering.ignored && add_cases(&gathering, request->scan_paths, CASE_WHOLE, error)
                        && check_table_fits(corpus->cases, request->nodules_path, error)
                        && add_cases(&gathering, request->crop_paths, CASE_CROP, error)
                        && add_cases(&gathering, request->unlabelled_paths, CASE_UNLABELLED, error)
                        && deal_folds(corpus->cases, request->folds, error);
    corpus->digest = digest_of(corpus->cases);
    return opened ? STEAL(corpus) : NULL;
}
