#include "scp/results/comparison_json.h"

#include "scp/results/lung_json.h"
#include "scp/results/record_json.h"

static const char *const GUIDELINE_NAMES[] = {"none", "lung-rads-2022", "fleischner-2017", NULL};

static const Member SIGHTING[] = {
    {MEMBER(Sighting, days_before, KIND_INTEGER, IN_ENTRY)},
    {MEMBER(Sighting, diameter_mm, KIND_NUMBER, IN_ENTRY)},
    {MEMBER(Sighting, long_axis_mm, KIND_NUMBER, IN_ENTRY)},
    {MEMBER(Sighting, short_axis_mm, KIND_NUMBER, IN_ENTRY)},
    {MEMBER(Sighting, core_diameter_mm, KIND_NUMBER, IN_ENTRY)},
    {MEMBER(Sighting, volume_mm3, KIND_NUMBER, IN_ENTRY)},
    {CHOICE(Sighting, type, NODULE_TYPE_NAMES, IN_ENTRY)},
    {CHOICE(Sighting, change, CHANGE_NAMES, 0)},
    {0},
};

static const Member TRACK[] = {
    {MEMBER(Track, number, KIND_INTEGER, 0)},
    {TEXT(Track, uid, 0)},
    {CHOICE(Track, change, CHANGE_NAMES, IN_ENTRY)},
    {MEMBER(Track, missed, KIND_BOOL, IN_ENTRY)},
    {LIST(Track, history, history_count, SIGHTING, IN_ENTRY)},
    {MEMBER(Track, volume_change, KIND_NUMBER, 0)},
    {MEMBER(Track, diameter_change_mm, KIND_NUMBER, 0)},
    {MEMBER(Track, doubling_days, KIND_NUMBER, 0)},
    {MEMBER(Track, by_tissue, KIND_BOOL, 0)},
    {MEMBER(Track, place_mm, KIND_POINT, IN_ENTRY)},
    {MEMBER(Track, prior_place_mm, KIND_POINT, IN_ENTRY)},
    {MEMBER(Track, prior_picture, KIND_PICTURE, OPTIONAL)},
    {MEMBER(Track, prior_image_number, KIND_INTEGER, 0)},
    {MEMBER(Track, prior_mask, KIND_MASK, OPTIONAL)},
    {0},
};

static const Member COMPARISON[] = {
    {MEMBER(Comparison, compared, KIND_BOOL, IN_ENTRY)},
    {TEXT(Comparison, prior_study_uid, IN_ENTRY)},
    {TEXT(Comparison, prior_series_uid, IN_ENTRY)},
    {TEXT(Comparison, prior_date, IN_ENTRY)},
    {MEMBER(Comparison, days, KIND_INTEGER, IN_ENTRY)},
    {MEMBER(Comparison, agreement, KIND_NUMBER, IN_ENTRY)},
    {MEMBER(Comparison, prior_thickness_mm, KIND_NUMBER, IN_ENTRY)},
    {MEMBER(Comparison, thickness_changed, KIND_BOOL, IN_ENTRY)},
    {MEMBER(Comparison, kernel_changed, KIND_BOOL, IN_ENTRY)},
    {LIST(Comparison, tracks, track_count, TRACK, 0)},
    {LIST(Comparison, absent, absent_count, TRACK, 0)},
    {MEMBER(Comparison, numbers_used, KIND_INTEGER, 0)},
    {0},
};

static const Member GUIDANCE[] = {
    {CHOICE(Guidance, guideline, GUIDELINE_NAMES, IN_ENTRY)},
    {CHOICE(Guidance, category, LUNG_RADS_NAMES, IN_ENTRY)},
    {MEMBER(Guidance, nodule, KIND_INTEGER, 0)},
    {TEXT(Guidance, headline, IN_ENTRY)},
    {TEXT(Guidance, reason, IN_ENTRY)},
    {TEXT(Guidance, next_step, IN_ENTRY)},
    {0},
};

// Takes over `middle`, which may be NULL. A figure that does not apply is left out, not shown as 0.
static json_t *track_entry(const Comparison *comparison, const Track *track, json_t *middle)
{
    json_t *entry = json_pack("{si ss}", "number", track->number, "tracking_uid", track->uid);
    json_object_update_new(entry, middle);
    if (comparison->compared)
        json_object_update_new(entry, record_entry(track, TRACK));
    if (track->change == CHANGE_STABLE || track->change == CHANGE_GROWN || track->change == CHANGE_SHRUNK) {
        json_object_set_new(entry, "volume_change", number_entry(track->volume_change));
        json_object_set_new(entry, "by_tissue", json_boolean(track->by_tissue));
        json_object_set_new(entry, "diameter_change_mm", number_entry(track->diameter_change_mm));
    }
    if (track->doubling_days != 0)
        json_object_set_new(entry, "doubling_days", number_entry(track->doubling_days));
    return entry;
}

void comparison_add_to_entry(const Comparison *comparison, json_t *entry)
{
    json_t *nodules = json_object_get(entry, "nodules");
    for (size_t i = 0; i < comparison->track_count; i++)
        json_array_set_new(nodules, i,
                           track_entry(comparison, &comparison->tracks[i], json_incref(json_array_get(nodules, i))));
    if (!comparison->compared) {
        json_object_set_new(entry, "comparison",
                            json_pack("{sb so*}", "compared", false, "reason", text_to_json(comparison->reason)));
        return;
    }
    json_t *json = record_entry(comparison, COMPARISON), *absent = json_array();
    for (size_t i = 0; i < comparison->absent_count; i++)
        json_array_append_new(absent, track_entry(comparison, &comparison->absent[i], NULL));
    json_object_set_new(json, "absent", absent);
    json_object_set_new(entry, "comparison", json);
}

json_t *comparison_to_json(const Comparison *comparison)
{
    json_t *json = record_to_json(comparison, COMPARISON);
    json_object_set_new(json, "reason", text_to_json(comparison->reason));
    return json;
}

Comparison *comparison_from_json(json_t *json, size_t nodule_count, Error *error)
{
    AUTO(Comparison) comparison = allocate(1, sizeof *comparison, error);
    if (!comparison || !record_from_json(json, COMPARISON, comparison, error))
        return NULL;
    if (comparison->track_count != nodule_count) {
        error_set(error, ERROR_INPUT, "it has %zu nodules and %zu tracks", nodule_count, comparison->track_count);
        return NULL;
    }
    comparison->reason = g_strdup(json_string_value(json_object_get(json, "reason")));
    return STEAL(comparison);
}

json_t *guidance_to_json(const Guidance *guidance, bool entry)
{
    if (guidance->guideline == GUIDELINE_NONE)
        return NULL;
    json_t *json = entry ? record_entry(guidance, GUIDANCE) : record_to_json(guidance, GUIDANCE);
    json_t *caveats = json_array();
    for (int i = 0; i < guidance->caveat_count; i++)
        json_array_append_new(caveats, text_to_json(guidance->caveats[i]));
    json_object_set_new(json, "caveats", caveats);
    return json;
}

bool guidance_from_json(json_t *json, size_t nodule_count, Guidance *guidance, Error *error)
{
    if (!record_from_json(json, GUIDANCE, guidance, error))
        return false;
    if ((size_t)guidance->nodule > nodule_count)
        return FAIL(error, ERROR_INPUT, "its guidance rests on a nodule that it does not have");
    json_t *caveats = json_object_get(json, "caveats");
    for (size_t i = 0; i < json_array_size(caveats); i++) {
        const char *caveat = json_string_value(json_array_get(caveats, i));
        if (!caveat || i == GUIDANCE_CAVEATS_MOST)
            return FAIL(error, ERROR_INPUT, "its caveats are not a short list of sentences");
        g_strlcpy(guidance->caveats[guidance->caveat_count++], caveat, GUIDANCE_TEXT_BYTES);
    }
    return true;
}
