#include "analysis/lung/guidance/guidance.h"

#include <string.h>

#include "analysis/lung/guidance/fleischner.h"
#include "analysis/lung/guidance/lung_rads.h"
#include "analysis/lung/guidance/wording.h"

enum { DOUBTFUL_BELOW_PERCENT = 50 };

Guidance guidance_suggest(const LungFindings *findings, const Comparison *comparison, Programme programme,
                          int age_years)
{
    if (!findings || !findings->lungs_found || programme == PROGRAMME_NONE)
        return (Guidance){0};
    return programme == PROGRAMME_SCREENING ? lung_rads_suggest(findings, comparison)
                                            : fleischner_suggest(findings, comparison, age_years);
}

// The models know only nodules, so their certainty says nothing of a mass.
bool nodule_is_doubtful(const Nodule *nodule)
{
    return !nodule_is_mass(nodule) && round(100 * nodule->probability) < DOUBTFUL_BELOW_PERCENT;
}

// Without a guideline if memory runs out.
static Guidance suggest_without_doubtful(const LungFindings *findings, const Comparison *comparison,
                                         Programme programme, int age_years)
{
    AUTO_FREE Nodule *nodules = allocate(findings->nodule_count, sizeof *nodules, &(Error){0});
    AUTO_FREE Track *tracks = allocate(findings->nodule_count, sizeof *tracks, &(Error){0});
    if (!nodules || !tracks)
        return (Guidance){0};
    size_t count = 0;
    for (size_t i = 0; i < findings->nodule_count; i++) {
        if (nodule_is_doubtful(&findings->nodules[i]))
            continue;
        if (track_of(comparison, i))
            tracks[count] = comparison->tracks[i];
        nodules[count++] = findings->nodules[i];
    }
    LungFindings fewer = *findings;
    Comparison theirs = comparison ? *comparison : (Comparison){0};
    fewer.nodules = nodules;
    theirs.tracks = tracks;
    fewer.nodule_count = theirs.track_count = count;
    return guidance_suggest(&fewer, &theirs, programme, age_years);
}

Guidance guidance_suggest_unreviewed(const LungFindings *findings, const Comparison *comparison, Programme programme,
                                     int age_years)
{
    Guidance guidance = guidance_suggest(findings, comparison, programme, age_years);
    if (!guidance.nodule)
        return guidance;
    const Guidance other = suggest_without_doubtful(findings, comparison, programme, age_years);
    if (other.guideline != GUIDELINE_NONE && strcmp(other.headline, guidance.headline) != 0)
        guidance_add_caveat(&guidance, "Marks with a certainty under %d%% may be no nodules. Without them: %s.",
                            DOUBTFUL_BELOW_PERCENT, other.headline);
    return guidance;
}

const char *programme_name(Programme programme)
{
    static const char *const NAMES[] = {"none", "screening", "incidental"};
    return NAMES[programme];
}

const char *guideline_name(Guideline guideline)
{
    static const char *const NAMES[] = {"none", "Lung-RADS v2022", "Fleischner 2017"};
    return NAMES[guideline];
}

const char *const LUNG_RADS_NAMES[] = {"none", "0", "1", "2", "3", "4A", "4B", NULL};

const char *lung_rads_name(LungRads category)
{
    return LUNG_RADS_NAMES[category];
}
