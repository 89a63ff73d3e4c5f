#include "scp/evaluation/matching.h"

#include "scp/evaluation/names.h"

// An array of FrocAnnotation. The rows that it was made from are added to `taken`, unless that is NULL.
static GArray *annotations_on(const GPtrArray *scans, const GArray *rows, MatchKey key, GPtrArray *taken)
{
    GArray *annotations = g_array_new(FALSE, FALSE, sizeof(FrocAnnotation));
    for (size_t i = 0; i < rows->len; i++) {
        LunaRow *row = &g_array_index(rows, LunaRow, i);
        const char *name = key == BY_CROP ? row->crop : row->series_uid;
        FrocAnnotation annotation = {.centre_mm = row->centre_mm, .diameter_mm = row->value};
        if (!name || !names_find(scans, name, &annotation.scan))
            continue;
        g_array_append_val(annotations, annotation);
        if (taken)
            g_ptr_array_add(taken, row);
    }
    return annotations;
}

// An array of FrocMark.
static GArray *marks_on(const GPtrArray *scans, const GArray *rows, size_t *unmarked_scans)
{
    GArray *marks = g_array_new(FALSE, FALSE, sizeof(FrocMark));
    AUTO_FREE bool *marked = g_new0(bool, scans->len);
    *unmarked_scans = scans->len;
    for (size_t i = 0; i < rows->len; i++) {
        const LunaRow *row = &g_array_index(rows, LunaRow, i);
        FrocMark mark = {.centre_mm = row->centre_mm, .probability = row->value};
        if (!names_find(scans, row->series_uid, &mark.scan))
            continue;
        g_array_append_val(marks, mark);
        *unmarked_scans -= !marked[mark.scan];
        marked[mark.scan] = true;
    }
    return marks;
}

Matching *matching_create(const Truth *truth, const GArray *marks, GPtrArray *scans, MatchKey key, Error *error)
{
    AUTO(Matching) matching = g_new0(Matching, 1);
    matching->scans = g_ptr_array_ref(scans);
    matching->nodules = g_ptr_array_new();
    AUTO(GArray) placed = marks_on(scans, marks, &matching->unmarked_scans);
    AUTO(GArray) nodules = annotations_on(scans, truth->nodules, key, matching->nodules);
    AUTO(GArray) ignored = annotations_on(scans, truth->ignored, key, NULL);
    const FrocInput input = {
        .scan_count = scans->len,
        .marks = (const FrocMark *)placed->data,
        .mark_count = placed->len,
        .nodules = (const FrocAnnotation *)nodules->data,
        .nodule_count = nodules->len,
        .ignored = (const FrocAnnotation *)ignored->data,
        .ignored_count = ignored->len,
    };
    matching->outcome = froc_match(&input, error);
    return matching->outcome ? STEAL(matching) : NULL;
}

void matching_destroy(Matching *matching)
{
    if (!matching)
        return;
    g_ptr_array_unref(matching->scans);
    g_ptr_array_unref(matching->nodules);
    froc_outcome_destroy(matching->outcome);
    g_free(matching);
}
