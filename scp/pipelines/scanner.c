#include "scp/pipelines/scanner.h"

#include "analysis/cone_beam/plan.h"

// The same text packs and unpacks.
static const char FORM[] = "{sf sf s[ff] s[ff] sf sb sb sb sf sf si si sf sb si s[iii] s[fff] sf so so}";

static void scanner_destroy(void *item)
{
    Scanner *scanner = item;
    g_free(scanner->name);
    scanner_profile_destroy(&scanner->profile);
}

GPtrArray *scanners_create(void)
{
    return g_ptr_array_new_with_free_func(scanner_destroy);
}

void *scanners_add(GPtrArray *scanners)
{
    g_ptr_array_add(scanners, g_new0(Scanner, 1));
    return scanners->pdata[scanners->len - 1];
}

const Scanner *scanners_find(const GPtrArray *scanners, const char *name)
{
    for (guint i = 0; scanners && name && i < scanners->len; i++)
        if (g_str_equal(((const Scanner *)scanners->pdata[i])->name, name))
            return scanners->pdata[i];
    return NULL;
}

static json_t *numbers_to_json(const GArray *numbers)
{
    json_t *json = json_array();
    for (guint i = 0; numbers && i < numbers->len; i++)
        json_array_append_new(json, json_real(g_array_index(numbers, double, i)));
    return json;
}

static GArray *numbers_from_json(const json_t *json)
{
    GArray *numbers = json_array_size(json) ? g_array_new(FALSE, FALSE, sizeof(double)) : NULL;
    for (size_t i = 0; i < json_array_size(json); i++)
        g_array_append_vals(numbers, &(double){json_number_value(json_array_get(json, i))}, 1);
    return numbers;
}

json_t *scanner_to_json(const ScannerProfile *p)
{
    json_t *json =
        json_pack(FORM, "source_to_axis_mm", p->source_to_axis_mm, "source_to_detector_mm", p->source_to_detector_mm,
                  "pixel_mm", p->detector.pixel_mm[0], p->detector.pixel_mm[1], "offset_mm", p->detector.offset_mm[0],
                  p->detector.offset_mm[1], "roll_deg", p->detector.roll_deg, "axis_horizontal",
                  p->detector.axis_horizontal, "mirrored", p->detector.mirrored, "find_axis", p->detector.find_axis,
                  "first_deg", p->angles.first_deg, "step_deg", p->angles.step_deg, "count", p->angles.count, "values",
                  p->values, "air_level", p->air_level, "reduce_rings", p->reduce_rings, "window", p->window, "size",
                  p->volume.size[0], p->volume.size[1], p->volume.size[2], "voxel_mm", p->volume.voxel_mm[0],
                  p->volume.voxel_mm[1], p->volume.voxel_mm[2], "water_per_mm", p->water_per_mm, "list_deg",
                  numbers_to_json(p->angles.list_deg), "beds_mm", numbers_to_json(p->beds_mm));
    // Only if it is set, so that a profile without it keeps its place in the memos that are stored.
    if (p->trust_geometry)
        json_object_set_new(json, "trust_geometry", json_true());
    return json;
}

ScannerProfile *scanner_from_json(json_t *json, Error *error)
{
    AUTO(ScannerProfile) p = g_new0(ScannerProfile, 1);
    if (!json)
        return STEAL(p);
    int horizontal, mirrored, find_axis, reduce_rings;
    json_t *angles, *beds;
    if (json_unpack(json, FORM, "source_to_axis_mm", &p->source_to_axis_mm, "source_to_detector_mm",
                    &p->source_to_detector_mm, "pixel_mm", p->detector.pixel_mm, p->detector.pixel_mm + 1, "offset_mm",
                    p->detector.offset_mm, p->detector.offset_mm + 1, "roll_deg", &p->detector.roll_deg,
                    "axis_horizontal", &horizontal, "mirrored", &mirrored, "find_axis", &find_axis, "first_deg",
                    &p->angles.first_deg, "step_deg", &p->angles.step_deg, "count", &p->angles.count, "values",
                    &p->values, "air_level", &p->air_level, "reduce_rings", &reduce_rings, "window", &p->window, "size",
                    p->volume.size, p->volume.size + 1, p->volume.size + 2, "voxel_mm", p->volume.voxel_mm,
                    p->volume.voxel_mm + 1, p->volume.voxel_mm + 2, "water_per_mm", &p->water_per_mm, "list_deg",
                    &angles, "beds_mm", &beds)
        || p->window < 0 || p->window >= WINDOW_KINDS || json_array_size(beds) > CONE_BEDS_MOST) {
        error_set(error, ERROR_INPUT, "the job's scanner profile is damaged");
        return NULL;
    }
    p->detector.axis_horizontal = horizontal;
    p->detector.mirrored = mirrored;
    p->detector.find_axis = find_axis;
    p->reduce_rings = reduce_rings;
    p->trust_geometry = json_is_true(json_object_get(json, "trust_geometry"));
    p->angles.list_deg = numbers_from_json(angles);
    p->beds_mm = numbers_from_json(beds);
    return STEAL(p);
}
