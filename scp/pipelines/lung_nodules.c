// The analysis "lung-nodules".
#include "scp/files/luna_table.h"
#include "scp/files/lung_model_file.h"
#include "scp/pipelines/analysis.h"
#include "scp/results/lung_text.h"

static const char *const CHEST_WORDS[] = {"CHEST", "THORA", "TORA", "TÓRA",      "LUNG", "PULM", "POUMON", "POLMON",
                                          "LDCT",  "HRCT",  "CTPA", "WHOLEBODY", "胸",   "肺",   NULL};
static const char *const OTHER_WORDS[] = {"HEAD",  "BRAIN",  "SKULL",  "SINUS", "NECK",  "ABD",
                                          "LIVER", "KIDNEY", "PELVI",  "HIP",   "KNEE",  "LEG",
                                          "FOOT",  "ANKLE",  "EXTREM", "HAND",  "WRIST", NULL};

static const struct {
    LungCut cut;
    const char *limit;
} CUTS[] = {
    {LUNGS_CUT_ABOVE, "The top of the lungs is cut off: what lies above the scan was not searched."},
    {LUNGS_CUT_BELOW, "The bases of the lungs are cut off: what lies below the scan was not searched."},
    {LUNGS_CUT_AT_SIDE, "The lungs are cut off at the side: what lies outside the field of view was not searched."},
};

static const char CHILD[] = "The patient is under 18, and the model has learnt from adults only.";

enum { ADULT_YEARS = 18 };

// Headers often name the wrong part of the body, or none, so the pixels decide.
static Aim aim(UNUSED const Analysis *analysis, const GPtrArray *instances)
{
    for (guint i = 0; instances && i < instances->len; i++)
        if (((const Instance *)instances->pdata[i])->images->len > 0)
            return AIM_BY_DEFAULT;
    return instances ? AIM_NEVER : AIM_BY_DEFAULT;
}

static void *load_model(const EngineSettings *settings, Error *error)
{
    return lung_model_load(settings->lung_model, error);
}

static void destroy_model(void *model)
{
    lung_model_destroy(model);
}

// A scan of the abdomen holds only the bases of the lungs, and a liver reaches further below them than this.
static bool is_chest_scan(const Volume *scan, const LungFindings *lung)
{
    static const double BASES_MOST_MM = 150, LIVER_LEAST_MM = 80;
    Vec3 low_mm, high_mm;
    grid_bounds(&scan->grid, &low_mm, &high_mm);
    const bool bases_only =
        (lung->cuts & LUNGS_CUT_ABOVE) && lung->lungs_high_mm.z - lung->lungs_low_mm.z < BASES_MOST_MM;
    return !bases_only && lung->lungs_low_mm.z - low_mm.z < LIVER_LEAST_MM;
}

static char *describe_uneven(const LungFindings *lung)
{
    if (lung->lung_balance == 0)
        return g_strdup("Only one lung was searched: the other is removed, airless or out of view.");
    return g_strdup_printf("The %s holds only %.0f%% as much air as the other: any airless part was not searched.",
                           place_name(lesser_lung(lung), LOBE_UNKNOWN, ZONE_UNKNOWN), 100 * lung->lung_balance);
}

static bool find_nodules(const AnalysisInput *input, Findings *findings, Steps *steps, Error *error)
{
    findings->model = g_strdup(lung_model_name(input->model));
    const LungSettings settings = {.threshold = input->settings->nodule_threshold, .crop = input->settings->crops};
    AUTO(LungFindings) lung = lung_detect(input->backend, input->model, input->scan, &settings, steps, error);
    if (!lung)
        return false;
    if (!lung->lungs_found) {
        findings_refuse(findings, STATUS_SKIPPED, "no lungs were found in it: it does not look like a chest CT");
        return true;
    }
    findings->chest_scan = is_chest_scan(input->scan, lung);
    if (input->series && !ct_series_check_gaps(input->series, lung->lungs_low_mm, lung->lungs_high_mm, error))
        return FAIL(error, error->kind, "slices are missing inside the lungs: %s", error->message);
    if (input->thickness_mm > RELIABLE_THICKNESS_MM)
        g_ptr_array_add(findings->limits,
                        g_strdup_printf("Slices are up to %.3g mm thick, so the result is less reliable: small "
                                        "nodules may be missed, and sizes are rough.",
                                        input->thickness_mm));
    for (size_t i = 0; i < COUNT_OF(CUTS); i++)
        if (lung->cuts & CUTS[i].cut)
            g_ptr_array_add(findings->limits, g_strdup(CUTS[i].limit));
    if (lungs_are_uneven(lung))
        g_ptr_array_add(findings->limits, describe_uneven(lung));
    const Visit *visit = input->follow_up.visit;
    if (visit && visit->age_years != AGE_UNKNOWN && visit->age_years < ADULT_YEARS)
        g_ptr_array_add(findings->limits, g_strdup(CHILD));
    findings->lung = STEAL(lung);
    return follow_up(&input->follow_up, findings, steps, error);
}

static void advise(const JobSettings *settings, int age_years, Findings *findings)
{
    findings->age_years = age_years;
    findings->guidance =
        guidance_suggest_unreviewed(findings->lung, findings->comparison, settings->programme, age_years);
}

static void tabulate(const Findings *findings, GString *candidates)
{
    for (size_t i = 0; findings->lung && i < findings->lung->mark_count; i++)
        luna_marks_add(candidates, findings->series_uid, findings->lung->marks[i].centre_mm,
                       findings->lung->marks[i].probability);
}

const Analysis lung_nodules_analysis = {
    .name = "lung-nodules",
    .aim = aim,
    .settings = SETTING_THRESHOLD | SETTING_PROGRAMME,
    .region = {.name = "chest", .words = CHEST_WORDS, .other_words = OTHER_WORDS, .length_mm = 270},
    .thickest_mm = 5,
    .compares = true,
    .answers = true,
    .model_load = load_model,
    .model_destroy = destroy_model,
    .run = find_nodules,
    .advise = advise,
    .describe = lung_describe,
    .tabulate = tabulate,
};
