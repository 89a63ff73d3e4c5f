#include "scp/evaluation/marking.h"

#include "analysis/lung/froc.h"
#include "scp/base/progress.h"
#include "scp/evaluation/names.h"
#include "scp/files/luna_table.h"
#include "scp/files/volume_file.h"
#include "scp/pipelines/inventory.h"
#include "scp/pipelines/job.h"

// Of a scan's thousands, only the most probable count, and the next one tells of a tie.
static void add_marks(GArray *rows, const char *series_uid, const LungFindings *lung)
{
    for (size_t i = 0; i < lung->mark_count && i <= FROC_MARKS_PER_SCAN; i++) {
        const Mark *mark = &lung->marks[i];
        const LunaRow row = {
            .series_uid = g_strdup(series_uid), .centre_mm = mark->centre_mm, .value = mark->probability};
        g_array_append_val(rows, row);
    }
}

static bool mark_scan(Marking *marking, const MarkingRequest *request, const Scan *scan, Engine *engine, Steps *steps,
                      Error *error)
{
    AUTO(Job) job = job_create("lung-nodules", &(JobSettings){.crops = request->crops});
    job_add_input(job, ROLE_CURRENT, scan->series_uid, scan->paths);
    AUTO(Findings) findings = job_analyse(job, engine, steps, error);
    if (!findings) {
        error_prefix(error, "%s", scan->series_uid);
        return false;
    }
    const bool counts =
        findings->status != STATUS_SKIPPED || request->wanted || names_find(request->annotated, scan->series_uid, NULL);
    if (counts)
        names_add(marking->scans, scan->series_uid);
    if (findings->status == STATUS_ANALYSED)
        add_marks(marking->marks, scan->series_uid, findings->lung);
    else
        g_ptr_array_add(counts ? marking->failures : marking->passed_over,
                        g_strdup_printf("%s was not analysed, because %s", scan->series_uid, findings->reason));
    return true;
}

// The Scan to analyse, which stay the inventory's.
static GPtrArray *choose_scans(const GPtrArray *inventory, const GPtrArray *wanted, Marking *marking, Error *error)
{
    AUTO(GPtrArray) chosen = g_ptr_array_new();
    AUTO(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < inventory->len; i++) {
        Scan *scan = inventory->pdata[i];
        // The inventory renames files of one name, after which no table would match them.
        AUTO_FREE char *file_name = volume_file_name(scan->paths->pdata[0]);
        const char *name = file_name ? file_name : scan->series_uid;
        if (wanted && !names_find(wanted, name, NULL))
            continue;
        if (!g_hash_table_add(seen, g_strdup(name))) {
            error_set(error, ERROR_INPUT, "two scans are named %s; leave one out", name);
            return NULL;
        }
        g_ptr_array_add(chosen, scan);
    }
    for (size_t i = 0; wanted && i < wanted->len; i++) {
        const char *name = wanted->pdata[i];
        if (!g_hash_table_contains(seen, name)) {
            names_add(marking->scans, name);
            g_ptr_array_add(marking->failures, g_strdup_printf("%s is not under the given paths", name));
        }
    }
    return STEAL(chosen);
}

Marking *marking_run(const MarkingRequest *request, Engine *engine, Error *error)
{
    AUTO(Marking) marking = g_new(Marking, 1);
    *marking = (Marking){luna_table_create(), names_create(), names_create(), names_create()};
    AUTO(GPtrArray) strays = names_create();
    AUTO(GPtrArray) inventory = inventory_survey(request->paths, strays, marking->failures, error);
    AUTO(GPtrArray) chosen = inventory ? choose_scans(inventory, request->wanted, marking, error) : NULL;
    if (!chosen)
        return NULL;
    if (!chosen->len) {
        error_set(error, ERROR_INPUT, "found no %s%s under %s", request->crops ? "crop" : "scan",
                  request->wanted ? " that the tables name" : "", request->paths[0]);
        return NULL;
    }
    bool marked = true;
    Progress progress = progress_start(chosen->len);
    for (; marked && progress.done < progress.total; progress.done++) {
        Steps steps = progress_steps(&progress);
        marked = mark_scan(marking, request, chosen->pdata[progress.done], engine, &steps, error);
    }
    progress_clear(&progress);
    names_settle(marking->scans);
    return marked ? STEAL(marking) : NULL;
}

void marking_destroy(Marking *marking)
{
    if (!marking)
        return;
    g_array_unref(marking->marks);
    g_ptr_array_unref(marking->scans);
    g_ptr_array_unref(marking->failures);
    g_ptr_array_unref(marking->passed_over);
    g_free(marking);
}
