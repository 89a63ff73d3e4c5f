#include "scp/results/subject.h"

#include "scp/dicom/tags.h"
#include "scp/results/identity.h"

DEFINE_AUTO(GTimeZone, g_time_zone_unref)

enum { LETTERS = 26 };

static void add_part(GString *line, const char *before, const char *part)
{
    if (*part)
        g_string_append_printf(line, "%s%s%s", line->len ? "  ·  " : "", before, part);
}

static void add_text(GString *line, const char *before, const Dataset *source, Tag tag)
{
    AUTO_FREE char *text = dataset_display_text(source, tag);
    add_part(line, before, text);
}

static void add_date(GString *line, const char *before, const Dataset *source, Tag tag)
{
    AUTO_FREE char *text = dataset_display_text(source, tag);
    AUTO(GString) date = g_string_new(text);
    if (g_regex_match_simple("^[0-9]{8}$", text, 0, 0))
        g_string_printf(date, "%.4s-%.2s-%.2s", text, text + 4, text + 6);
    add_part(line, before, date->str);
}

// "Family^Given^^=..." as "Family Given". Of several scripts, the first that is present.
static void add_name(GString *line, const Dataset *source)
{
    AUTO_FREE char *text = dataset_display_text(source, TAG_PATIENT_NAME);
    char *name = text + strspn(text, "=^ ");
    name[strcspn(name, "=")] = '\0';
    add_part(line, "", g_strchomp(g_strdelimit(name, "^", ' ')));
}

static char *describe_patient(const Dataset *source)
{
    GString *line = g_string_new(NULL);
    add_name(line, source);
    add_text(line, "ID ", source, TAG_PATIENT_ID);
    add_date(line, "born ", source, TAG_PATIENT_BIRTH_DATE);
    add_text(line, "", source, TAG_PATIENT_SEX);
    if (!line->len)
        g_string_assign(line, "Patient without name or ID");
    return g_string_free(line, FALSE);
}

static char *describe_study(const Dataset *source)
{
    GString *line = g_string_new(NULL);
    add_date(line, "Study of ", source, TAG_STUDY_DATE);
    add_text(line, "accession ", source, TAG_ACCESSION_NUMBER);
    return g_string_free(line, FALSE);
}

static char *describe_series(const Dataset *source, const CtSeries *series)
{
    GString *line = g_string_new(NULL);
    add_text(line, "Series ", source, TAG_SERIES_NUMBER);
    add_text(line, "", source, TAG_SERIES_DESCRIPTION);
    if (series) {
        AUTO_FREE char *images = g_strdup_printf("%u images of %.3g mm", series->slices->len, series->thickness_mm);
        add_part(line, "", images);
    }
    add_text(line, "kernel ", source, TAG_CONVOLUTION_KERNEL);
    return g_string_free(line, FALSE);
}

// The offset that a result copies from its source governs all of its times (PS3.3 C.12.1.1.8).
static GDateTime *creation_time(const Findings *findings, const Dataset *source, Error *error)
{
    AUTO(GDateTime) created = g_date_time_new_from_iso8601(findings->created, NULL);
    if (!created) {
        error_set(error, ERROR_INPUT, "the findings' time \"%s\" is not ISO 8601", findings->created);
        return NULL;
    }
    AUTO_FREE char *offset = dataset_text(source, TAG_TIMEZONE_OFFSET_FROM_UTC);
    AUTO(GTimeZone) zone = g_regex_match_simple(ZONE_FORM, offset, 0, 0) ? g_time_zone_new_identifier(offset) : NULL;
    return zone ? g_date_time_to_timezone(created, zone) : STEAL(created);
}

int certainty_percent(const Nodule *nodule)
{
    return (int)fmin(round(100 * nodule->probability), 99);
}

static Spot nodule_spot(const Nodule *nodule, size_t index, const CtSeries *series)
{
    const Vec3 key_mm = vec3_scale(vec3_add(nodule->long_axis_ends_mm[0], nodule->long_axis_ends_mm[1]), 0.5);
    Spot spot = {.nodule = nodule, .side = nodule->side, .slice = ct_series_nearest_slice(series, key_mm)};
    const Vec3 normal = spot.slice->grid.step_mm[2];
    spot.centre_mm = vec3_along(nodule->centre_mm, normal, vec3_dot(vec3_sub(key_mm, nodule->centre_mm), normal));
    g_snprintf(spot.label, sizeof spot.label, "%zu", index + 1);
    g_snprintf(spot.name, sizeof spot.name, "%s %s", nodule_is_mass(nodule) ? "Mass" : "Nodule", spot.label);
    return spot;
}

static Spot opacity_spot(const Opacity *opacity, size_t index, const CtSeries *series)
{
    Spot spot = {.side = opacity->side,
                 .centre_mm = opacity->centre_mm,
                 .slice = ct_series_nearest_slice(series, opacity->centre_mm)};
    // A to Z, then A1: a precision of zero prints no digit for 0.
    g_snprintf(spot.label, sizeof spot.label, "%c%.0zu", (int)('A' + index % LETTERS), index / LETTERS);
    g_snprintf(spot.name, sizeof spot.name, "Opacity %s", spot.label);
    return spot;
}

static void place_spots(Subject *subject)
{
    const LungFindings *lung = subject->findings->lung;
    subject->spots = g_new(Spot, lung->nodule_count + lung->opacity_count);
    for (size_t i = 0; i < lung->nodule_count; i++)
        subject->spots[subject->spot_count++] = nodule_spot(&lung->nodules[i], i, subject->series);
    for (size_t i = 0; i < lung->opacity_count; i++)
        subject->spots[subject->spot_count++] = opacity_spot(&lung->opacities[i], i, subject->series);
}

static CtSlice image_to_cite(const Dataset *source, const CtSeries *series)
{
    if (!series)
        return (CtSlice){.sop_class_uid = dataset_text(source, TAG_SOP_CLASS_UID),
                         .sop_instance_uid = dataset_text(source, TAG_SOP_INSTANCE_UID)};
    const CtSlice *middle = &g_array_index(series->slices, CtSlice, series->slices->len / 2);
    return (CtSlice){.sop_class_uid = g_strdup(middle->sop_class_uid),
                     .sop_instance_uid = g_strdup(middle->sop_instance_uid),
                     .frame = middle->frame};
}

Subject *subject_create(const Findings *findings, const char *source_path, const CtSeries *series, Error *error)
{
    const bool analysed = findings_outcome(findings) != OUTCOME_NOT_ANALYSED;
    if (analysed && !series) {
        error_set(error, ERROR_USAGE, "analysed findings cannot be rendered without their series");
        return NULL;
    }
    AUTO(Subject) subject = g_new0(Subject, 1);
    subject->findings = findings;
    subject->series = analysed ? series : NULL;
    subject->source = dataset_load(source_path, error);
    subject->created = subject->source ? creation_time(findings, subject->source, error) : NULL;
    if (!subject->created)
        return NULL;

    subject->cited = image_to_cite(subject->source, subject->series);
    if (analysed)
        place_spots(subject);
    subject->headline = findings_headline(findings);
    subject->headline[0] = g_ascii_toupper(subject->headline[0]);
    subject->software =
        g_strdup_printf(SOFTWARE_NAME " %s, %s%s", findings->version, findings->model ? "model " : "no model used",
                        findings->model ? findings->model : "");
    subject->patient = describe_patient(subject->source);
    subject->study = describe_study(subject->source);
    subject->described = describe_series(subject->source, subject->series);
    return STEAL(subject);
}

void subject_destroy(Subject *subject)
{
    if (!subject)
        return;
    dataset_destroy(subject->source);
    g_clear_pointer(&subject->created, g_date_time_unref);
    g_free(subject->cited.sop_class_uid);
    g_free(subject->cited.sop_instance_uid);
    g_free(subject->spots);
    g_free(subject->headline);
    g_free(subject->software);
    g_free(subject->patient);
    g_free(subject->study);
    g_free(subject->described);
    g_free(subject);
}
