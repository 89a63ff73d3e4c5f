#include "scp/evaluation/score.h"

#include "scp/evaluation/names.h"

const char *score_kind_name(ScoreKind kind)
{
    return kind == SCORE_POOLED ? "pooled" : "luna16";
}

static const char *patient_of(const LunaRow *nodule)
{
    return nodule->patient ? nodule->patient : nodule->series_uid;
}

static bool estimate_pooled(Score *score, Error *error)
{
    const Matching *found = score->found[SCORE_POOLED];
    AUTO(GPtrArray) names = names_create();
    for (size_t i = 0; i < found->nodules->len; i++)
        names_add(names, patient_of(found->nodules->pdata[i]));
    names_settle(names);
    AUTO_FREE size_t *of_scan = g_new0(size_t, found->scans->len);
    for (size_t i = 0; i < found->nodules->len; i++)
        names_find(names, patient_of(found->nodules->pdata[i]), &of_scan[found->outcome->hits[i].scan]);

    score->pooled_patients = names->len;
    const Patients patients = {names->len, of_scan};
    return bootstrap_curve(found->outcome, &patients, score->whole->outcome, &score->curves[SCORE_POOLED], error);
}

// Every nodule of the table counts, marked or not, unless it has no crop in which it could have been found.
static bool add_pooled(Score *score, const Truth *truth, Error *error)
{
    const GArray *crop_marks = score->detector->crop_marks;
    AUTO(GPtrArray) names = crop_marks ? names_of_crops(truth->nodules) : names_of_scans(truth->nodules);
    if (!names->len)
        return FAIL(error, ERROR_INPUT, "the table of nodules has none for the pooled score");
    const Matching *found = score->found[SCORE_POOLED] = matching_create(
        truth, crop_marks ? crop_marks : score->detector->marks, names, crop_marks ? BY_CROP : BY_SCAN, error);
    if (!found)
        return false;
    if (crop_marks && crop_marks->len && found->unmarked_scans == names->len)
        return FAIL(error, ERROR_INPUT, "the crop marks of %s name \"%s\" and the like, but the column \"cube\" \"%s\"",
                    score->detector->label, g_array_index(crop_marks, LunaRow, 0).series_uid,
                    (const char *)names->pdata[0]);
    return estimate_pooled(score, error);
}

static bool add_luna16(Score *score, Error *error)
{
    const FrocOutcome *outcome = score->whole->outcome;
    score->found[SCORE_LUNA16] = score->whole;
    return bootstrap_curve(outcome, NULL, outcome, &score->curves[SCORE_LUNA16], error);
}

Score *score_create(const Truth *truth, const Detector *detector, GPtrArray *scans, bool pooled, Error *error)
{
    if (!scans->len) {
        error_set(error, ERROR_INPUT, "there is no scan to score");
        return NULL;
    }
    AUTO(Score) score = g_new0(Score, 1);
    score->detector = detector;
    score->whole = matching_create(truth, detector->marks, scans, BY_SCAN, error);
    if (!score->whole)
        return NULL;
    score->threshold = froc_threshold(score->whole->outcome, 1);
    const bool has_nodules = score->whole->nodules->len > 0;
    if (!has_nodules && !pooled) {
        error_set(error, ERROR_INPUT, "the table has no nodule in the scans that count, such as \"%s\"",
                  (const char *)scans->pdata[0]);
        return NULL;
    }
    if ((has_nodules && !add_luna16(score, error)) || (pooled && !add_pooled(score, truth, error)))
        return NULL;
    return STEAL(score);
}

void score_destroy(Score *score)
{
    if (!score)
        return;
    matching_destroy(score->whole);
    matching_destroy(score->found[SCORE_POOLED]);
    g_free(score);
}

static double diameter_of(const LunaRow *nodule)
{
    return nodule->value;
}

static double texture_of(const LunaRow *nodule)
{
    return nodule->texture;
}

static double slice_of(const LunaRow *nodule)
{
    return nodule->slice_mm;
}

static const struct {
    const char *property, *range;
    double (*of)(const LunaRow *nodule);
    double from, below;
} SUBGROUPS[] = {
    {"diameter", "under 6 mm", diameter_of, 0, 6},          {"diameter", "6 to 10 mm", diameter_of, 6, 10},
    {"diameter", "10 to 20 mm", diameter_of, 10, 20},       {"diameter", "20 mm and over", diameter_of, 20, INFINITY},
    {"texture", "ground glass", texture_of, 1, 2.5}, // LIDC's ratings, from 1 to 5.
    {"texture", "part-solid", texture_of, 2.5, 4},          {"texture", "solid", texture_of, 4, INFINITY},
    {"slices", "under 1.5 mm", slice_of, 0, 1.5},           {"slices", "1.5 to 2.5 mm", slice_of, 1.5, 2.5},
    {"slices", "2.5 mm and over", slice_of, 2.5, INFINITY},
};

GArray *score_subgroups(const Score *score, ScoreKind kind)
{
    const Matching *found = score->found[kind];
    GArray *subgroups = g_array_new(FALSE, FALSE, sizeof(Subgroup));
    for (size_t s = 0; s < COUNT_OF(SUBGROUPS); s++) {
        Subgroup subgroup = {.property = SUBGROUPS[s].property, .range = SUBGROUPS[s].range};
        for (size_t i = 0; i < found->nodules->len; i++) {
            const double value = SUBGROUPS[s].of(found->nodules->pdata[i]);
            if (value >= SUBGROUPS[s].from && value < SUBGROUPS[s].below) {
                subgroup.nodules++;
                subgroup.found += found->outcome->hits[i].probability >= score->threshold;
            }
        }
        if (subgroup.nodules)
            g_array_append_val(subgroups, subgroup);
    }
    return subgroups;
}
