#include "scp/node/review/items.h"
#include "scp/node/review/reviews.h"
#include "scp/node/status.h"
#include "scp/results/comparison_json.h"
#include "scp/results/lung_json.h"
#include "scp/results/mask_json.h"
#include "scp/results/subject.h"
#include "scp/web/api/request.h"
#include "scp/web/api/summary.h"

static json_t *describe_measures(const Nodule *nodule)
{
    return json_pack("{sf sf sf sf ss sb so*}", "diameter_mm", nodule->diameter_mm, "long_axis_mm",
                     nodule->long_axis_mm, "short_axis_mm", nodule->short_axis_mm, "volume_mm3", nodule->volume_mm3,
                     "type", nodule_type_name(nodule->type), "calcified", nodule->calcified, "certainty_percent",
                     nodule_is_mass(nodule) ? NULL : json_integer(certainty_percent(nodule)));
}

static json_t *describe_change(const Comparison *comparison, const Track *track)
{
    const Sighting *prior = track_prior(comparison, track);
    return json_pack("{ss so* so*}", "change", CHANGE_NAMES[track->change], "prior_diameter_mm",
                     prior ? json_real(prior->diameter_mm) : NULL, "doubling_days",
                     track->doubling_days != 0 ? json_real(track->doubling_days) : NULL);
}

static json_t *describe_item(Transaction *tx, int64_t job, const Findings *findings, const Item *item)
{
    json_t *json = json_pack("{ss ss ss so}", "key", item->key, "name", item->name, "place", item->place, "centre_mm",
                             point_to_json(item->centre_mm));
    if (item->measured)
        json_object_update_new(json, describe_measures(item->nodule));
    if (item->track && findings->comparison->compared)
        json_object_update_new(json, describe_change(findings->comparison, item->track));
    const json_t *decision =
        db_row(tx, "SELECT accepted FROM decisions WHERE job = ? AND key = ?", db_int(job), db_text(item->key));
    if (decision)
        json_object_set_new(json, "accepted", json_boolean(row_int(decision, "accepted")));
    return json;
}

// NULL if no prior was looked for.
static json_t *describe_comparison(const Comparison *comparison)
{
    if (!comparison || !comparison->compared)
        return comparison && comparison->reason ? json_sprintf("no prior was compared, because %s", comparison->reason)
                                                : NULL;
    const char *date = comparison->prior_date;
    AUTO(GString) text = g_string_new(NULL);
    g_string_printf(text, "compared with the study of %.4s-%.2s-%.2s", date, date + 4, date + 6);
    for (size_t i = 0; i < comparison->absent_count; i++)
        g_string_append_printf(text, "; its nodule %d is %s", comparison->absent[i].number,
                               comparison->absent[i].change == CHANGE_GONE ? "gone" : "not found for certain");
    return json_string(text->str);
}

// NULL if no destination has asked for one.
static json_t *describe_review(Transaction *tx, int64_t job)
{
    json_t *review = db_row(
        tx, "SELECT 'signed' AS state, reviewer, time, error FROM reviews WHERE job = ? AND reviewer IS NOT NULL",
        db_int(job));
    if (review) {
        row_make_time(review, "time");
        return json_incref(review);
    }
    AUTO(json_t) destinations = json_array();
    foreach (row, reviews_awaited_by(tx, job))
        json_array_append(destinations, json_object_get(row, "destination"));
    return json_array_size(destinations) ? json_pack("{ss sO}", "state", "waiting", "destinations", destinations)
                                         : NULL;
}

// Rejected findings stay in the list, and the guidance is that of the accepted ones.
static void add_findings(Transaction *tx, json_t *result)
{
    const int64_t job = row_int(result, "job");
    json_object_update_new(result,
                           json_pack("{s[] s[] so?}", "findings", "limits", "review", describe_review(tx, job)));
    AUTO(Findings) findings = reviews_findings(tx, job, EDITION_FOUND);
    if (!findings)
        return;
    AUTO(GArray) items = items_list(findings);
    for (guint i = 0; i < items->len; i++)
        json_array_append_new(json_object_get(result, "findings"),
                              describe_item(tx, job, findings, &g_array_index(items, Item, i)));
    for (guint i = 0; i < findings->limits->len; i++)
        json_array_append_new(json_object_get(result, "limits"), json_string(findings->limits->pdata[i]));
    if (findings->lung)
        json_object_set_new(result, "scope", json_string(SEARCH_SCOPE));
    AUTO(Findings) reviewed = reviews_findings(tx, job, EDITION_REVIEWED);
    json_object_set_new(result, "guidance", guidance_to_json(&(reviewed ? reviewed : findings)->guidance, true));
    json_object_set_new(result, "comparison", describe_comparison(findings->comparison));
}

static bool describe_study(const Request *request, json_t **study)
{
    AUTO(Transaction) tx = db_begin(request->api->reader->db, DB_READ);
    *study = json_incref(summary_of_study(tx, request->id));
    foreach (result, json_object_get(*study, "results"))
        add_findings(tx, result);
    json_t *events = db_run(tx, "SELECT time, kind, text FROM events WHERE study = ? ORDER BY id", db_int(request->id));
    foreach (event, events)
        row_make_time(event, "time");
    json_object_set(*study, "events", events);
    json_object_set(*study, "series", status_of_study(tx, request->config, request->id));
    return request_commit(request, tx);
}

bool study_get(const Request *request)
{
    AUTO(json_t) study = NULL;
    request_catch_up(request);
    if (!describe_study(request, &study))
        return false;
    if (!study)
        return http_refuse(request->exchange, HTTP_NOT_FOUND, "there is no such study");
    request_audit_view(request, request->id, row_text(study, "study_instance_uid"));
    return request_reply(request, STEAL(study));
}
