// Where the slices of a series lie, from the database alone.
#include "scp/node/review/reviews.h"
#include "scp/node/store/studies.h"
#include "scp/results/mask_json.h"
#include "scp/results/pictures/view.h"
#include "scp/web/api/marks.h"
#include "scp/web/api/request.h"

typedef struct {
    json_t *rows;         // Of studies_instances.
    GPtrArray *instances; // One for each row.
    Findings *findings;   // May be NULL.
    char *study_uid;
} Source;

static void source_destroy(Source *source)
{
    json_decref(source->rows);
    g_ptr_array_unref(source->instances);
    findings_destroy(source->findings);
    g_free(source->study_uid);
    g_free(source);
}
DEFINE_AUTO(Source, source_destroy)

// With a job, the series is as that job saw it, whatever has come since.
static bool load_source(const Request *request, int64_t job, Source *source)
{
    AUTO(Transaction) tx = db_begin(request->api->reader->db, DB_READ);
    const json_t *series = db_row(tx,
                                  "SELECT r.id, coalesce(j.revision, r.revision) AS revision, s.uid FROM series r"
                                  " JOIN studies s ON s.id = r.study LEFT JOIN jobs j ON j.id = ?1 AND j.series = r.id"
                                  " WHERE r.study = ?2 AND r.uid = ?3 AND (?1 = 0 OR j.id)",
                                  db_int(job), db_int(request->id), db_text(request->word));
    source->study_uid = g_strdup(row_text(series, "uid"));
    source->rows = json_incref(studies_instances(tx, row_int(series, "id"), row_int(series, "revision")));
    source->findings = series ? reviews_findings(tx, job, EDITION_FOUND) : NULL;
    return request_commit(request, tx);
}

static bool parse_headers(Source *source, Error *error)
{
    foreach (row, source->rows) {
        AUTO(json_t) header = row_json(row, "header");
        Instance *instance = instance_from_json(header, row_text(row, "file"), error);
        if (!instance)
            return false;
        g_ptr_array_add(source->instances, instance);
    }
    return true;
}

static json_t *describe_slice(const Source *source, const StackSlice *slice)
{
    const Grid *grid = &slice->image->grid;
    return json_pack(
        "{sI si si so so so s[]}", "instance", (json_int_t)row_int(json_array_get(source->rows, slice->source), "id"),
        "frame", slice->image->frame, "number", slice->image->number, "origin_mm", point_to_json(grid->origin_mm),
        "column_step_mm", point_to_json(grid->step_mm[0]), "row_step_mm", point_to_json(grid->step_mm[1]), "marks");
}

// From the head to the feet, and axial slices as radiologists expect them, however the patient lay.
static json_t *describe_stack(const Source *source, const Stack *stack, bool trace, Error *error)
{
    AUTO(json_t) slices = json_array();
    for (guint k = stack->slices->len; k-- > 0;)
        json_array_append_new(slices, describe_slice(source, stack_slice(stack, k)));
    if (source->findings && !marks_add(slices, stack, source->findings, trace, error))
        return NULL;
    const Grid *grid = &stack_slice(stack, 0)->image->grid;
    const View view = stack_is_axial(stack)
                          ? view_axial((Box){0, 0, 1, 1}, grid->origin_mm, stack->normal, 1)
                          : (View){.right = vec3_unit(grid->step_mm[0]), .down = vec3_unit(grid->step_mm[1])};
    return json_pack("{si si so so so sO}", "columns", grid->size[0], "rows", grid->size[1], "right",
                     point_to_json(view.right), "down", point_to_json(view.down), "normal",
                     point_to_json(stack->normal), "slices", slices);
}

bool slices_get(const Request *request)
{
    enum { OUTLINES_ALL };
    static const char *const OUTLINES[] = {[OUTLINES_ALL] = "all", "none", NULL};
    int outlines = OUTLINES_ALL;
    int64_t job = 0;
    AUTO(Source) source = g_new0(Source, 1);
    source->instances = instances_create();
    if (!request_number(request, "job", G_MAXINT64, &job) || !request_choice(request, "outlines", OUTLINES, &outlines)
        || !load_source(request, job, source))
        return false;
    if (json_array_size(source->rows) == 0)
        return http_refuse(request->exchange, HTTP_NOT_FOUND, "the node holds no images of this series");
    Error error = {0};
    if (!parse_headers(source, &error))
        return request_fail(request, &error);
    AUTO(Stack) stack = stack_select(source->instances);
    if (stack->slices->len == 0)
        return http_refuse(request->exchange, HTTP_UNPROCESSABLE, "this series has no CT slices to show");
    json_t *description = describe_stack(source, stack, outlines == OUTLINES_ALL, &error);
    request_audit_view(request, request->id, source->study_uid);
    return description ? request_reply(request, description) : request_fail(request, &error);
}
