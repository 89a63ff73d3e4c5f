// What the viewer fetches for one slice: its pixels, and the outlines on it.
#include "scp/node/review/reviews.h"
#include "scp/web/api/marks.h"
#include "scp/web/api/request.h"

// With `findings`, also those of the job, if that is one of the instance's series.
static bool load_instance(const Request *request, int64_t job, json_t **row, Findings **findings)
{
    AUTO(Transaction) tx = db_begin(request->api->reader->db, DB_READ);
    *row = json_incref(db_row(tx,
                              "SELECT file, iif(j.id, header, NULL) AS header, r.study, s.uid, j.id AS job"
                              " FROM instances i JOIN series r ON r.id = i.series JOIN studies s ON s.id = r.study"
                              " LEFT JOIN jobs j ON j.id = ? AND j.series = r.id WHERE i.id = ?",
                              db_int(job), db_int(request->id)));
    if (findings)
        *findings = reviews_findings(tx, row_int(*row, "job"), EDITION_FOUND);
    return request_commit(request, tx);
}

static bool view_instance(const Request *request, int64_t job, json_t **row, Findings **findings)
{
    if (!load_instance(request, job, row, findings))
        return false;
    if (!*row)
        return http_refuse(request->exchange, HTTP_NOT_FOUND, "the node does not hold this image");
    request_audit_view(request, row_int(*row, "study"), row_text(*row, "uid"));
    return true;
}

bool pixels_get(const Request *request)
{
    int64_t frame = 0;
    AUTO(json_t) row = NULL;
    if (!request_number(request, "frame", CT_IMAGES_MOST, &frame) || !view_instance(request, 0, &row, NULL))
        return false;
    AUTO_FREE char *path = spool_path(request->api->reader, row_text(row, "file"));
    Error error = {0};
    AUTO(GBytes) pixels = darkroom_decode(request->api->darkroom, path, (int)frame, &error);
    if (!pixels)
        return http_refuse(request->exchange, HTTP_UNPROCESSABLE, "this image cannot be shown: %s", error.message);
    http_reply(request->exchange, HTTP_OK, "application/octet-stream", g_bytes_get_data(pixels, NULL),
               g_bytes_get_size(pixels));
    return true;
}

bool outlines_get(const Request *request)
{
    int64_t frame = 0, job = 0;
    AUTO(json_t) row = NULL;
    AUTO(Findings) findings = NULL;
    if (!request_number(request, "frame", CT_IMAGES_MOST, &frame) || !request_number(request, "job", G_MAXINT64, &job)
        || !view_instance(request, job, &row, &findings))
        return false;
    if (!findings)
        return http_refuse(request->exchange, HTTP_NOT_FOUND, "the node holds no findings of this job and image");
    Error error = {0};
    AUTO(json_t) header = row_json(row, "header");
    AUTO(Instance) instance = instance_from_json(header, row_text(row, "file"), &error);
    if (!instance)
        return request_fail(request, &error);
    for (guint i = 0; i < instance->images->len; i++) {
        const CtImage *image = &g_array_index(instance->images, CtImage, i);
        if (image->frame != frame || image->kind != IMAGE_SLICE)
            continue;
        json_t *marks = marks_trace(findings, image->grid.origin_mm, image->grid.step_mm[2], &error);
        return marks ? request_reply(request, json_pack("{so}", "marks", marks)) : request_fail(request, &error);
    }
    return http_refuse(request->exchange, HTTP_UNPROCESSABLE, "the instance has no such slice");
}
