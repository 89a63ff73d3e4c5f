// The lung nodules' part of the findings, and their results.
#include "scp/dicom/uid.h"
#include "scp/results/comparison_json.h"
#include "scp/results/lung_json.h"
#include "scp/results/pictures/capture.h"
#include "scp/results/pictures/pdf.h"
#include "scp/results/presentation_state.h"
#include "scp/results/report/chest_cad.h"
#include "scp/results/report/report.h"
#include "scp/results/segmentation/nodule_segments.h"

static const Writer WRITERS[] = {
    {RESULT_REPORT, .write = report_write},
    {RESULT_PICTURES, .write = pictures_write},
    {RESULT_STACK, stack_write, .overlay = true},
    {RESULT_SEG, nodule_segments_write, .overlay = true},
    {RESULT_GSPS, presentation_state_write, .overlay = true},
    {RESULT_CHEST_CAD, .write = chest_cad_write},
    {RESULT_REPORT_3D, .write = report_3d_write},
    {RESULT_PDF, .write = pdf_write},
    {0},
};

bool findings_number_nodules(Findings *findings, Error *error)
{
    if (!findings->comparison)
        findings->comparison = comparison_create(findings->lung->nodule_count, error);
    Comparison *comparison = findings->comparison;
    for (size_t i = 0; comparison && i < comparison->track_count; i++) {
        Track *track = &comparison->tracks[i];
        if (track->number)
            continue;
        track->number = ++comparison->numbers_used;
        // Documents of format 1 hold no tracking UIDs, and those in their reports came from this very text.
        AUTO_FREE char *uid = uid_derive(
            findings->uid, "%s %d", nodule_is_mass(&findings->lung->nodules[i]) ? "Mass" : "Nodule", track->number);
        g_strlcpy(track->uid, uid, sizeof track->uid);
    }
    return comparison != NULL;
}

static Outcome outcome(const Findings *findings)
{
    const LungFindings *lung = findings->lung;
    if (!lung)
        return OUTCOME_NOT_ANALYSED;
    if (lung->nodule_count || lung->opacity_count)
        return OUTCOME_FINDINGS;
    return findings_are_limited(findings) ? OUTCOME_NONE_BUT_LIMITED : OUTCOME_NONE;
}

// The largest kind comes first, as a list of series shows only the beginning of a description.
static void append_counts(GString *text, const LungFindings *lung)
{
    size_t masses = 0;
    for (size_t i = 0; i < lung->nodule_count; i++)
        masses += nodule_is_mass(&lung->nodules[i]);
    const struct {
        size_t count;
        const char *one, *many;
    } kinds[] = {
        {masses, "mass", "masses"},
        {lung->opacity_count, "large opacity", "large opacities"},
        {lung->nodule_count - masses, "nodule", "nodules"},
    };
    size_t left = lung->nodule_count + lung->opacity_count;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!kinds[i].count)
            continue;
        left -= kinds[i].count;
        if (text->len)
            g_string_append(text, left ? ", " : " and ");
        g_string_append_printf(text, "%zu %s", kinds[i].count, kinds[i].count == 1 ? kinds[i].one : kinds[i].many);
    }
}

static char *headline(const Findings *findings)
{
    GString *text = g_string_new(NULL);
    append_counts(text, findings->lung);
    if (!text->len)
        g_string_assign(text, "no nodules found");
    if (findings->lung->cuts)
        g_string_append(text, ", but the lungs are cut off");
    else if (findings_are_limited(findings))
        g_string_append(text, ", but the search was limited");
    else if (outcome(findings) == OUTCOME_NONE)
        g_string_append(text, " in aerated lung");
    return g_string_free(text, FALSE);
}

static void add_to_entry(const Findings *findings, json_t *entry)
{
    json_object_update_new(entry, lung_entry(findings->lung));
    json_object_set_new(entry, "scope", json_string(SEARCH_SCOPE));
    comparison_add_to_entry(findings->comparison, entry);
}

static void add_to_document(const Findings *findings, json_t *document)
{
    if (findings->lung)
        json_object_set_new(document, "lung", lung_to_json(findings->lung));
    if (findings->chest_scan)
        json_object_set_new(document, "chest_scan", json_true());
    if (findings->comparison)
        json_object_set_new(document, "comparison", comparison_to_json(findings->comparison));
}

// Format 1 has no comparison: its nodules are numbered by their places.
static bool read_document(json_t *json, Findings *findings, Error *error)
{
    json_t *lung = json_object_get(json, "lung"), *comparison = json_object_get(json, "comparison");
    findings->chest_scan = json_is_true(json_object_get(json, "chest_scan"));
    if (!lung)
        return true;
    findings->lung = lung_from_json(lung, error);
    if (!findings->lung)
        return false;
    if (!comparison)
        return findings_number_nodules(findings, error);
    findings->comparison = comparison_from_json(comparison, findings->lung->nodule_count, error);
    return findings->comparison != NULL;
}

const Topic LUNG_TOPIC = {
    .analysis = "lung-nodules",
    .title = "Computer-aided detection of lung nodules",
    .body_part = "CHEST",
    .refusal = "NOT ANALYSED",
    .unanswered = "This series was not searched for nodules.\nThis page does not mean that the lungs are clear.",
    .first_series_number = 9001,
    .writers = WRITERS,
    .outcome = outcome,
    .headline = headline,
    .add_to_entry = add_to_entry,
    .add_to_document = add_to_document,
    .read_document = read_document,
};
