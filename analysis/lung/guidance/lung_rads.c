#include "analysis/lung/guidance/lung_rads.h"

#include "analysis/lung/guidance/rating.h"
#include "analysis/lung/guidance/wording.h"

static const double PET_FROM_MM = 8, JUXTAPLEURAL_BELOW_MM = 10;

static const char *const NEXT_STEPS[] = {
    [LUNG_RADS_1] = "Screening low-dose CT in 12 months.",
    [LUNG_RADS_2] = "Screening low-dose CT in 12 months.",
    [LUNG_RADS_3] = "Low-dose CT in 6 months.",
    [LUNG_RADS_4A] = "Low-dose CT in 3 months.",
    [LUNG_RADS_4B] = "Diagnostic chest CT, tissue sampling or referral, as the clinical picture warrants.",
};

static const char *const COURSES[] = {
    [COURSE_BASELINE] = "at baseline",
    [COURSE_NEW] = "new",
    [COURSE_GROWING] = "growing",
    [COURSE_SLOWLY_GROWING] = "slowly growing over several scans",
    [COURSE_CROSSED] = "now in a higher class of size",
    [COURSE_HELD] = "not grown by over 1.5 mm",
    [COURSE_STEPPED_DOWN] = "stable or smaller",
};

// Something that keeps the scan from being wholly assessed.
typedef struct {
    const char *reason, *next_step;
} Obstacle;

enum { OBSTACLES_MOST = 4 };

// The highest category that a prior nodule had which can now be neither measured nor called gone.
static LungRads worst_lost(const Comparison *comparison)
{
    LungRads worst = LUNG_RADS_NONE;
    for (size_t i = 0; comparison && i < comparison->absent_count; i++) {
        const LungRads last = rating_last(&comparison->absent[i]);
        if (comparison->absent[i].change != CHANGE_GONE && last > worst)
            worst = last;
    }
    return worst;
}

// The most pressing first.
static int list_obstacles(const LungFindings *findings, LungRads lost, Obstacle obstacles[OBSTACLES_MOST])
{
    int count = 0;
    if (findings->opacity_count > 0)
        obstacles[count++] =
            (Obstacle){UNMEASURED_OPACITY, "Review the opacity now: a mass is 4B, collapse or fluid needs a work-up, "
                                           "and likely infection a low-dose CT in 1 to 3 months."};
    if (lost >= LUNG_RADS_3)
        obstacles[count++] = (Obstacle){LOST_NODULE, "Review the place of the prior nodule."};
    if (lungs_are_cut_off(findings))
        obstacles[count++] = (Obstacle){CUT_LUNGS, "Review what is missing, and complete the scan."};
    if (lungs_are_uneven(findings))
        obstacles[count++] = (Obstacle){UNEVEN_LUNGS, "Review the smaller lung for collapse or an effusion."};
    return count;
}

// Of two nodules in one category, the one with more solid tissue decides, and then the larger.
static bool outweighs(const Nodule *one, const Nodule *other)
{
    return one->core_diameter_mm != other->core_diameter_mm ? one->core_diameter_mm > other->core_diameter_mm
                                                            : one->diameter_mm > other->diameter_mm;
}

static Rating worst_rating(const LungFindings *findings, const Comparison *comparison, const Nodule **deciding)
{
    Rating worst = {.category = LUNG_RADS_1};
    for (size_t i = 0; i < findings->nodule_count; i++) {
        const Nodule *nodule = &findings->nodules[i];
        const Rating rating = rating_now(nodule, track_of(comparison, i));
        if (!*deciding || rating.category > worst.category
            || (rating.category == worst.category && outweighs(nodule, *deciding))) {
            worst = rating;
            *deciding = nodule;
        }
    }
    return worst;
}

static void explain_nodule(Guidance *guidance, const Nodule *nodule, Rating rating)
{
    describe_nodule(guidance->reason, nodule);
    text_append(guidance->reason, ", %s: %s.", COURSES[rating.course], rating.rule);
    text_append(guidance->next_step, "%s", NEXT_STEPS[rating.category]);
    if (rating.category >= LUNG_RADS_4A && printed_mm(nodule->core_diameter_mm) >= PET_FROM_MM)
        text_append(guidance->next_step, " PET/CT may be considered.");
    if (nodule->calcified)
        guidance_add_caveat(guidance, "The nodule is rated as solid. If its calcification has a benign pattern, which "
                                      "is not assessed, it is category 1.");
    else if (nodule->type == NODULE_SOLID && printed_mm(nodule->diameter_mm) < JUXTAPLEURAL_BELOW_MM
             && rating.category > LUNG_RADS_2 && rating.course != COURSE_GROWING
             && rating.course != COURSE_SLOWLY_GROWING)
        guidance_add_caveat(guidance, "Shape is not assessed. If the nodule is juxtapleural, smooth, and oval, "
                                      "lentiform or triangular, it is category 2.");
}

static void note_assumed_baseline(Guidance *guidance, const LungFindings *findings, const Comparison *comparison,
                                  LungRads category)
{
    LungRads if_new = LUNG_RADS_NONE;
    for (size_t i = 0; i < findings->nodule_count; i++) {
        const Nodule *nodule = &findings->nodules[i];
        if (rating_now(nodule, track_of(comparison, i)).course == COURSE_BASELINE && rating_if_new(nodule) > if_new)
            if_new = rating_if_new(nodule);
    }
    if (if_new == LUNG_RADS_NONE)
        return;
    guidance_add_caveat(guidance, "Baseline is assumed, as %s.",
                        comparison && comparison->compared ? "not every nodule could be compared with the prior scan"
                                                           : "no prior scan was compared");
    if (if_new > category)
        text_append(guidance->caveats[guidance->caveat_count - 1], " As a new finding it would be category %s.",
                    lung_rads_name(if_new));
}

static void note_doubtful_growth(Guidance *guidance, const Track *track, Rating rating)
{
    if (track && track->change != CHANGE_GROWN && rating.course == COURSE_GROWING)
        guidance_add_caveat(guidance, "Growth here means in diameter or in the solid part. The volume has not clearly "
                                      "risen since the prior scan: compare the two.");
}

// Category 0 names a nodule that needs attention whatever the rest of the lungs holds.
static void explain_incomplete(Guidance *guidance, Obstacle obstacle, const Nodule *nodule, Rating rating)
{
    guidance->category = LUNG_RADS_0;
    text_append(guidance->headline, "Lung-RADS 0");
    text_append(guidance->reason, "%s", obstacle.reason);
    text_append(guidance->next_step, "%s", obstacle.next_step);
    if (!nodule || rating.category < LUNG_RADS_3) {
        guidance->nodule = 0;
        return;
    }
    text_append(guidance->headline, ", at least %s", lung_rads_name(rating.category));
    text_append(guidance->reason, " ");
    text_append(guidance->next_step, " For the nodule: ");
    explain_nodule(guidance, nodule, rating);
}

static void explain_complete(Guidance *guidance, const Nodule *nodule, Rating rating, LungRads lost)
{
    guidance->category = lost == LUNG_RADS_2 && !nodule ? lost : rating.category;
    text_append(guidance->headline, "Lung-RADS %s", lung_rads_name(guidance->category));
    if (nodule) {
        explain_nodule(guidance, nodule, rating);
        return;
    }
    text_append(guidance->reason, "%s%s.", NO_NODULE, lost ? ", but a small prior one may remain" : "");
    text_append(guidance->next_step, "%s", NEXT_STEPS[guidance->category]);
}

Guidance lung_rads_suggest(const LungFindings *findings, const Comparison *comparison)
{
    const Nodule *nodule = NULL;
    const Rating rating = worst_rating(findings, comparison, &nodule);
    const LungRads lost = worst_lost(comparison);
    Obstacle obstacles[OBSTACLES_MOST];
    const int obstacle_count = list_obstacles(findings, lost, obstacles);
    const bool incomplete = obstacle_count > 0;

    Guidance guidance = {.guideline = GUIDELINE_LUNG_RADS,
                         .nodule = nodule ? (int)(nodule - findings->nodules) + 1 : 0};
    for (int i = incomplete; i < obstacle_count; i++)
        guidance_add_caveat(&guidance, "%s", obstacles[i].reason);
    if (lost == LUNG_RADS_2)
        guidance_add_caveat(&guidance, "%s", LOST_NODULE);
    note_assumed_baseline(&guidance, findings, comparison, rating.category);
    if (nodule)
        note_doubtful_growth(&guidance, track_of(comparison, nodule - findings->nodules), rating);
    if (incomplete)
        explain_incomplete(&guidance, obstacles[0], nodule, rating);
    else
        explain_complete(&guidance, nodule, rating, lost);
    guidance_add_caveat(&guidance, "4X, S, cysts, airway nodules and infection are not assessed.");
    return guidance;
}
