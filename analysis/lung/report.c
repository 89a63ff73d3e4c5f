#include "analysis/lung/report.h"

#include "analysis/core/parallel.h"
#include "analysis/lung/airless.h"
#include "analysis/lung/lobes/lobes.h"
#include "analysis/lung/masses.h"
#include "analysis/lung/measure.h"

static const double OPACITIES_APART_MM = 40;

typedef struct {
    const Volume *scan;
    const Candidate *candidates;
    Nodule *measured;
    size_t count;
} Measuring;

static void measuring_destroy(Measuring *measuring)
{
    for (size_t i = 0; measuring->measured && i < measuring->count; i++)
        volume_destroy(measuring->measured[i].mask);
    free(measuring->measured);
    free(measuring);
}

DEFINE_AUTO(Measuring, measuring_destroy)

static bool measure_one(const void *context, int index, UNUSED void *scratch, Error *error)
{
    const Measuring *job = context;
    const Candidate *candidate = &job->candidates[index];
    job->measured[index].probability = candidate->probability;
    return nodule_measure(job->scan, candidate->centre_mm, candidate->guess_mm, &job->measured[index], error);
}

static Measuring *measure_probable(const Candidates *candidates, const Volume *scan, double threshold, Error *error)
{
    AUTO(Measuring) job = allocate(1, sizeof *job, error);
    if (!job)
        return NULL;
    *job = (Measuring){.scan = scan, .candidates = candidates->items};
    while (job->count < candidates->count && candidates->items[job->count].probability >= threshold)
        job->count++;
    job->measured = allocate(job->count, sizeof *job->measured, error);
    return job->measured && parallel_try((int)job->count, measure_one, job, 0, error) ? STEAL(job) : NULL;
}

static void add_opacity(LungFindings *findings, Vec3 centre_mm)
{
    for (size_t i = 0; i < findings->opacity_count; i++)
        if (vec3_distance(findings->opacities[i].centre_mm, centre_mm) < OPACITIES_APART_MM)
            return;
    findings->opacities[findings->opacity_count++] = (Opacity){.centre_mm = centre_mm};
}

// A large nodule draws several candidates. The most probable stands for it, and the others give no mark.
static void collect(const Candidates *candidates, Measuring *measuring, LungFindings *findings)
{
    for (size_t i = 0; i < candidates->count; i++) {
        const Candidate *candidate = &candidates->items[i];
        Nodule *nodule = i < measuring->count ? &measuring->measured[i] : NULL;
        if (lies_in_nodule(findings, candidate->centre_mm) || (nodule && lies_in_nodule(findings, nodule->centre_mm)))
            continue;
        const Vec3 centre_mm = nodule && !nodule->unbounded ? nodule->centre_mm : candidate->centre_mm;
        findings->marks[findings->mark_count++] = (Mark){centre_mm, candidate->probability};
        if (nodule && nodule->unbounded) {
            add_opacity(findings, candidate->centre_mm);
        } else if (nodule) {
            findings->nodules[findings->nodule_count++] = *nodule;
            nodule->mask = NULL;
        }
    }
}

static void add_unmeasured(LungFindings *findings, const Vec3 *centres_mm, int count)
{
    for (int i = 0; i < count; i++)
        if (!lies_in_nodule(findings, centres_mm[i]))
            add_opacity(findings, centres_mm[i]);
}

static bool add_large(const Sides *sides, const Volume *scan, LungFindings *findings, Error *error)
{
    Masses masses;
    Airless airless;
    if (!masses_find(sides, &masses, error) || !airless_find(sides, scan, &airless, error))
        return false;
    add_unmeasured(findings, masses.centres_mm, masses.count);
    add_unmeasured(findings, airless.centres_mm, airless.count);
    return true;
}

static bool name_sides(const Sides *sides, LungFindings *findings, Error *error)
{
    for (size_t i = 0; i < findings->nodule_count; i++)
        if (!sides_at(sides, findings->nodules[i].centre_mm, &findings->nodules[i].side, error))
            return false;
    for (size_t i = 0; i < findings->opacity_count; i++)
        if (!sides_at(sides, findings->opacities[i].centre_mm, &findings->opacities[i].side, error))
            return false;
    return true;
}

LungFindings *search_report(const Search *search, const Volume *scan, double threshold, Error *error)
{
    const Lungs *lungs = search->lungs;
    AUTO(LungFindings) findings = allocate(1, sizeof *findings, error);
    if (!findings || !lungs->found)
        return STEAL(findings);
    *findings = (LungFindings){.lungs_found = true,
                               .lungs_ml = lungs->volume_ml,
                               .lungs_low_mm = lungs->low_mm,
                               .lungs_high_mm = lungs->high_mm,
                               .cuts = lungs->cuts,
                               .threshold = threshold};
    AUTO(Measuring) measuring = measure_probable(search->candidates, scan, threshold, error);
    if (!measuring)
        return NULL;
    findings->marks = allocate(search->candidates->count, sizeof *findings->marks, error);
    findings->nodules = allocate(measuring->count, sizeof *findings->nodules, error);
    findings->opacities = allocate(measuring->count + MASSES_MOST + AIRLESS_MOST, sizeof *findings->opacities, error);
    if (!findings->marks || !findings->nodules || !findings->opacities)
        return NULL;
    collect(search->candidates, measuring, findings);
    Sides sides;
    const bool complete = sides_find(lungs, &sides, error) && add_large(&sides, scan, findings, error)
                          && name_sides(&sides, findings, error) && lobes_report(&sides, scan, findings, error);
    findings->lung_balance = sides.balance;
    return complete ? STEAL(findings) : NULL;
}
