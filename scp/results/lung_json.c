#include "scp/results/lung_json.h"

#include "scp/results/mask_json.h"

typedef enum { KIND_BOOL, KIND_FLAGS, KIND_NUMBER, KIND_POINT, KIND_LINE, KIND_SIDE, KIND_TYPE, KIND_MASK } Kind;

enum {
    IN_ENTRY = 1, // Also shown in findings.json.
    OPTIONAL = 2, // Zero when absent, as every member is that older documents lack.
};

// A member of a structure, stored under its own name. Adding one to the document is adding its row below.
typedef struct {
    const char *name;
    size_t offset;
    Kind kind;
    unsigned flags;
} Member;

#define MEMBER(Type, name, kind, flags)          \
    {                                            \
#name, offsetof(Type, name), kind, flags \
    }

static const Member LUNG[] = {
    MEMBER(LungFindings, lungs_found, KIND_BOOL, 0),
    MEMBER(LungFindings, lungs_ml, KIND_NUMBER, 0),
    MEMBER(LungFindings, lungs_low_mm, KIND_POINT, 0),
    MEMBER(LungFindings, lungs_high_mm, KIND_POINT, 0),
    MEMBER(LungFindings, cuts, KIND_FLAGS, 0),
    MEMBER(LungFindings, threshold, KIND_NUMBER, IN_ENTRY),
    {0},
};

static const Member MARK[] = {
    MEMBER(Mark, centre_mm, KIND_POINT, 0),
    MEMBER(Mark, probability, KIND_NUMBER, 0),
    {0},
};

static const Member NODULE[] = {
    MEMBER(Nodule, centre_mm, KIND_POINT, IN_ENTRY),
    MEMBER(Nodule, side, KIND_SIDE, IN_ENTRY),
    MEMBER(Nodule, probability, KIND_NUMBER, IN_ENTRY),
    MEMBER(Nodule, diameter_mm, KIND_NUMBER, IN_ENTRY),
    MEMBER(Nodule, long_axis_mm, KIND_NUMBER, IN_ENTRY),
    MEMBER(Nodule, short_axis_mm, KIND_NUMBER, IN_ENTRY),
    MEMBER(Nodule, volume_mm3, KIND_NUMBER, IN_ENTRY),
    MEMBER(Nodule, mean_hu, KIND_NUMBER, IN_ENTRY),
    MEMBER(Nodule, type, KIND_TYPE, IN_ENTRY),
    MEMBER(Nodule, core_diameter_mm, KIND_NUMBER, IN_ENTRY),
    MEMBER(Nodule, calcified, KIND_BOOL, IN_ENTRY),
    MEMBER(Nodule, long_axis_ends_mm, KIND_LINE, 0),
    MEMBER(Nodule, short_axis_ends_mm, KIND_LINE, 0),
    MEMBER(Nodule, mask, KIND_MASK, OPTIONAL),
    {0},
};

static const Member OPACITY[] = {
    MEMBER(Opacity, centre_mm, KIND_POINT, IN_ENTRY),
    MEMBER(Opacity, side, KIND_SIDE, IN_ENTRY),
    {0},
};

static const char *const SIDE_NAMES[] = {[SIDE_UNKNOWN] = "unknown", [SIDE_RIGHT] = "right", [SIDE_LEFT] = "left"};
static const char *const TYPE_NAMES[] = {
    [NODULE_SOLID] = "solid", [NODULE_PART_SOLID] = "part-solid", [NODULE_GROUND_GLASS] = "ground-glass"};

const char *side_name(Side side)
{
    return SIDE_NAMES[side];
}

const char *nodule_type_name(NoduleType type)
{
    return TYPE_NAMES[type];
}

static double rounded(double number)
{
    return round(number * 1e4) / 1e4;
}

static json_t *value_to_json(const void *value, Kind kind, bool entry)
{
    const Vec3 *points = value;
    switch (kind) {
    case KIND_BOOL:
        return json_boolean(*(const bool *)value);
    case KIND_FLAGS:
        return json_integer(*(const unsigned *)value);
    case KIND_NUMBER:
        return json_real(entry ? rounded(*(const double *)value) : *(const double *)value);
    case KIND_POINT:
        return point_to_json(entry ? vec3(rounded(points->x), rounded(points->y), rounded(points->z)) : *points);
    case KIND_LINE:
        return json_pack("[oo]", point_to_json(points[0]), point_to_json(points[1]));
    case KIND_SIDE:
        return json_string(side_name(*(const Side *)value));
    case KIND_TYPE:
        return json_string(nodule_type_name(*(const NoduleType *)value));
    case KIND_MASK:
        return *(Volume *const *)value ? mask_to_json(*(Volume *const *)value) : NULL;
    }
    return NULL;
}

// Adds the members to `json`, and returns it.
static json_t *add_members(json_t *json, const void *record, const Member *members, bool entry)
{
    for (const Member *member = members; member->name; member++)
        if (!entry || member->flags & IN_ENTRY)
            json_object_set_new(json, member->name,
                                value_to_json((const char *)record + member->offset, member->kind, entry));
    return json;
}

static json_t *list_to_json(const void *records, size_t count, size_t bytes, const Member *members, bool entry)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *json = entry ? json_pack("{si}", "number", (int)i + 1) : json_object();
        json_array_append_new(list, add_members(json, (const char *)records + i * bytes, members, entry));
    }
    return list;
}

static json_t *reported_to_json(const LungFindings *lung, bool entry)
{
    json_t *nodules = list_to_json(lung->nodules, lung->nodule_count, sizeof(Nodule), NODULE, entry);
    json_t *opacities = list_to_json(lung->opacities, lung->opacity_count, sizeof(Opacity), OPACITY, entry);
    return add_members(json_pack("{so so}", "nodules", nodules, "opacities", opacities), lung, LUNG, entry);
}

json_t *lung_entry(const LungFindings *lung)
{
    return reported_to_json(lung, true);
}

json_t *lung_to_json(const LungFindings *lung)
{
    json_t *json = reported_to_json(lung, false);
    json_object_set_new(json, "marks", list_to_json(lung->marks, lung->mark_count, sizeof(Mark), MARK, false));
    return json;
}

// Sets an enumeration to the place of its name.
static bool choice_from_json(json_t *json, const char *const *names, unsigned count, unsigned *choice)
{
    for (*choice = 0; *choice < count; (*choice)++)
        if (g_strcmp0(json_string_value(json), names[*choice]) == 0)
            return true;
    return false;
}

static bool value_from_json(json_t *json, Kind kind, void *value, Error *error)
{
    Vec3 *points = value;
    bool ok = false;
    switch (kind) {
    case KIND_BOOL:
        *(bool *)value = json_is_true(json);
        ok = json_is_boolean(json);
        break;
    case KIND_FLAGS:
        ok = json_unpack(json, "i", value) == 0;
        break;
    case KIND_NUMBER:
        ok = json_unpack(json, "F", value) == 0;
        break;
    case KIND_POINT:
        ok = point_from_json(json, points);
        break;
    case KIND_LINE:
        ok = point_from_json(json_array_get(json, 0), points) && point_from_json(json_array_get(json, 1), points + 1);
        break;
    case KIND_SIDE:
        ok = choice_from_json(json, SIDE_NAMES, COUNT_OF(SIDE_NAMES), value);
        break;
    case KIND_TYPE:
        ok = choice_from_json(json, TYPE_NAMES, COUNT_OF(TYPE_NAMES), value);
        break;
    case KIND_MASK:
        *(Volume **)value = mask_from_json(json, error);
        return *(Volume **)value != NULL;
    }
    return ok || FAIL(error, ERROR_INPUT, "missing or malformed");
}

static bool read_members(json_t *json, const Member *members, void *record, Error *error)
{
    for (const Member *member = members; member->name; member++) {
        json_t *value = json_object_get(json, member->name);
        if (!value && member->flags & OPTIONAL)
            continue;
        if (!value_from_json(value, member->kind, (char *)record + member->offset, error)) {
            error_prefix(error, "%s", member->name);
            return false;
        }
    }
    return true;
}

// `array` is the address of the pointer to the records. They are the caller's even after a failure.
static bool read_list(json_t *json, const char *name, const Member *members, size_t bytes, void *array, size_t *count,
                      Error *error)
{
    json_t *list = json_object_get(json, name);
    if (!json_is_array(list))
        return FAIL(error, ERROR_INPUT, "the list of %s is missing", name);
    char *records = allocate(json_array_size(list), bytes, error);
    if (!records)
        return false;
    memcpy(array, (void *)&records, sizeof records);
    *count = json_array_size(list);
    for (size_t i = 0; i < *count; i++)
        if (!read_members(json_array_get(list, i), members, records + i * bytes, error)) {
            error_prefix(error, "%s[%zu]", name, i);
            return false;
        }
    return true;
}

LungFindings *lung_from_json(json_t *json, Error *error)
{
    AUTO(LungFindings) lung = allocate(1, sizeof *lung, error);
    const bool ok =
        lung && read_members(json, LUNG, lung, error)
        && read_list(json, "marks", MARK, sizeof(Mark), (void *)&lung->marks, &lung->mark_count, error)
        && read_list(json, "nodules", NODULE, sizeof(Nodule), (void *)&lung->nodules, &lung->nodule_count, error)
        && read_list(json, "opacities", OPACITY, sizeof(Opacity), (void *)&lung->opacities, &lung->opacity_count,
                     error);
    return ok ? STEAL(lung) : NULL;
}
