#include "analysis/lung/guidance/fleischner.h"

#include "analysis/lung/guidance/wording.h"

enum { AGE_LEAST_YEARS = 35 };
static const double DAYS_PER_MONTH = 30.44;

enum {
    SOLID = 1 << NODULE_SOLID,
    PART_SOLID = 1 << NODULE_PART_SOLID,
    GROUND_GLASS = 1 << NODULE_GROUND_GLASS,
    SUBSOLID = PART_SOLID | GROUND_GLASS,
};

// Sizes are in whole millimetres, as the guideline has them.
typedef struct {
    unsigned types;
    int from_mm, core_from_mm;
    bool several; // It needs a second nodule of its kind, solid or subsolid.
    bool grown;
    const char *rule, *headline, *next_step;
} Row;

// The most pressing first. The first row that fits any nodule decides.
static const Row TABLE[] = {
    {SOLID | PART_SOLID, LARGEST_NODULE_MM + 1, .rule = "over 30 mm, beyond the guideline", .headline = "work-up",
     .next_step = "Diagnostic work-up without delay."},
    {SOLID | PART_SOLID, .grown = true, .rule = "grown since the prior scan", .headline = "work-up",
     .next_step = "The intervals are not for a growing nodule: consider PET/CT, tissue sampling or early CT."},
    {PART_SOLID, 6, 9, .rule = "solid part over 8 mm", .headline = "PET/CT, biopsy or resection",
     .next_step = "Consider PET/CT, biopsy or resection; CT at 3 to 6 months if it may be transient."},
    {SOLID, 9, .several = true, .rule = "over 8 mm, one of several", .headline = "CT at 3 to 6 months, or work-up",
     .next_step = "CT at 3 to 6 months, then at 18 to 24 (optional at low risk). The most suspicious nodule guides: "
                  "for this one, consider CT at 3 months, PET/CT or tissue sampling."},
    {SOLID, 9, .rule = "over 8 mm", .headline = "CT at 3 months, PET/CT or biopsy",
     .next_step = "Consider CT at 3 months, PET/CT or tissue sampling."},
    {PART_SOLID, 6, 6, .rule = "solid part 6 to 8 mm", .headline = "CT at 3 to 6 months",
     .next_step = "CT at 3 to 6 months. If it persists, it is highly suspicious."},
    {SUBSOLID, 6, .several = true, .rule = "6 mm or more, one of several", .headline = "CT at 3 to 6 months",
     .next_step = "CT at 3 to 6 months, then as the most suspicious nodule requires."},
    {PART_SOLID, 6, .rule = "6 mm or more, solid part under 6 mm", .headline = "CT at 3 to 6 months",
     .next_step = "CT at 3 to 6 months. If it is unchanged, CT every year for 5 years."},
    {SOLID, 6, .several = true, .rule = "6 to 8 mm, one of several", .headline = "CT at 3 to 6 months",
     .next_step = "CT at 3 to 6 months, then at 18 to 24 (optional at low risk)."},
    {GROUND_GLASS, .grown = true, .rule = "grown since the prior scan", .headline = "closer follow-up",
     .next_step = "The intervals are not for a growing nodule: consider closer follow-up or resection."},
    {SUBSOLID, .several = true, .rule = "under 6 mm, one of several", .headline = "CT at 3 to 6 months",
     .next_step = "CT at 3 to 6 months. If they are stable, consider CT at 2 and 4 years."},
    {SOLID, 6, .rule = "6 to 8 mm", .headline = "CT at 6 to 12 months",
     .next_step = "CT at 6 to 12 months, then at 18 to 24 (optional at low risk)."},
    {GROUND_GLASS, 6, .rule = "6 mm or more", .headline = "CT at 6 to 12 months",
     .next_step = "CT at 6 to 12 months. If it persists, CT every 2 years until 5 years."},
    {SOLID, .rule = "under 6 mm", .headline = "no routine follow-up",
     .next_step = "No routine follow-up at low risk; optional CT at 12 months at high risk."},
    {SUBSOLID, .rule = "under 6 mm", .headline = "no routine follow-up", .next_step = "No routine follow-up."},
};

static bool fits(const Row *row, const Nodule *nodule, bool several, bool grown)
{
    // What is printed as over 30 mm is a mass, though it may round to 30.
    const double printed = printed_mm(nodule->diameter_mm);
    const double whole_mm = nodule_is_mass(nodule) ? ceil(printed) : round(printed);
    return row->types & 1U << nodule->type && whole_mm >= row->from_mm
           && round(printed_mm(nodule->core_diameter_mm)) >= row->core_from_mm && (several || !row->several)
           && (grown || !row->grown);
}

// The row that decides and, as the largest that it fits, the nodule. NULL without nodules.
static const Row *decide(const LungFindings *findings, const Comparison *comparison, size_t *deciding)
{
    size_t solid = 0;
    for (size_t i = 0; i < findings->nodule_count; i++)
        solid += findings->nodules[i].type == NODULE_SOLID;
    for (const Row *row = TABLE; row < TABLE + COUNT_OF(TABLE); row++) {
        double largest_mm = -1;
        for (size_t i = 0; i < findings->nodule_count; i++) {
            const Nodule *nodule = &findings->nodules[i];
            const Track *track = track_of(comparison, i);
            const size_t alike = nodule->type == NODULE_SOLID ? solid : findings->nodule_count - solid;
            if (nodule->diameter_mm > largest_mm
                && fits(row, nodule, alike > 1, track && track->change == CHANGE_GROWN)) {
                largest_mm = nodule->diameter_mm;
                *deciding = i;
            }
        }
        if (largest_mm >= 0)
            return row;
    }
    return NULL;
}

static void advise(Guidance *guidance, const Row *row, const Nodule *nodule, const Track *track)
{
    describe_nodule(guidance->reason, nodule);
    text_append(guidance->reason, ": %s%s.", row->rule,
                row->grown || row->from_mm > LARGEST_NODULE_MM ? "" : ", to the nearest millimetre");
    text_append(guidance->next_step, "%s", row->next_step);
    if (track && track->history_count > 0 && !row->grown)
        guidance_add_caveat(guidance,
                            "Intervals count from the nodule's first scan. It has been known for %.0f months.",
                            floor(track->history[0].days_before / DAYS_PER_MONTH));
    if (nodule->type == NODULE_SOLID && !row->grown)
        guidance_add_caveat(guidance, "Shape, fat and the pattern of calcification are not assessed. A clearly benign "
                                      "nodule, or a typical perifissural one, needs no follow-up.");
}

static bool lost_a_nodule(const Comparison *comparison)
{
    for (size_t i = 0; comparison && i < comparison->absent_count; i++)
        if (comparison->absent[i].change != CHANGE_GONE)
            return true;
    return false;
}

// What must be looked at before the table's advice holds, the most pressing first. Returns whether there is any.
static bool ask_for_review(Guidance *guidance, const LungFindings *findings, const Comparison *comparison)
{
    const struct {
        bool applies;
        const char *what, *reason;
    } doubts[] = {
        {findings->opacity_count > 0, "the opacity", UNMEASURED_OPACITY},
        {lost_a_nodule(comparison), "the prior nodule", LOST_NODULE},
        {lungs_are_uneven(findings), "the smaller lung", UNEVEN_LUNGS},
    };
    bool asked = false;
    for (size_t i = 0; i < COUNT_OF(doubts); i++) {
        if (doubts[i].applies && asked) {
            guidance_add_caveat(guidance, "%s", doubts[i].reason);
        } else if (doubts[i].applies) {
            text_append(guidance->headline, "review %s", doubts[i].what);
            text_append(guidance->reason, "%s", doubts[i].reason);
            text_append(guidance->next_step, "Review it now.");
            asked = true;
        }
    }
    return asked;
}

static void advise_on_findings(Guidance *guidance, const LungFindings *findings, const Comparison *comparison)
{
    size_t deciding = 0;
    const Row *row = decide(findings, comparison, &deciding);
    const bool asked = ask_for_review(guidance, findings, comparison);
    if (row && asked) {
        text_append(guidance->headline, "; otherwise ");
        text_append(guidance->reason, " ");
        text_append(guidance->next_step, " For the rest: ");
    }
    if (row) {
        guidance->nodule = (int)deciding + 1;
        text_append(guidance->headline, "%s", row->headline);
        advise(guidance, row, &findings->nodules[deciding], track_of(comparison, deciding));
    } else if (!asked) {
        text_append(guidance->headline, "no nodule found to follow up");
        text_append(guidance->reason, "%s.", NO_NODULE);
    }
}

Guidance fleischner_suggest(const LungFindings *findings, const Comparison *comparison, int age_years)
{
    Guidance guidance = {.guideline = GUIDELINE_FLEISCHNER, .headline = "Fleischner: "};
    if (age_years != AGE_UNKNOWN && age_years < AGE_LEAST_YEARS) {
        text_append(guidance.headline, "does not apply");
        text_append(guidance.reason, "The patient is under %d: nodules are judged case by case.", AGE_LEAST_YEARS);
        return guidance;
    }
    guidance_add_caveat(&guidance,
                        "Not for screening, nor for patients under %d, with a known cancer or with "
                        "immunosuppression.",
                        AGE_LEAST_YEARS);
    if (age_years == AGE_UNKNOWN)
        guidance_add_caveat(&guidance, "The patient's age is unknown.");
    if (lungs_are_cut_off(findings))
        guidance_add_caveat(&guidance, "%s", CUT_LUNGS);
    advise_on_findings(&guidance, findings, comparison);
    return guidance;
}
