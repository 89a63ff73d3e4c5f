#include "scp/evaluation/summary.h"

#include <float.h>

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static bool rests_on_crops(const Score *score, ScoreKind kind)
{
    return kind == SCORE_POOLED && score->detector->crop_marks;
}

static char *basis_of(const Score *score, ScoreKind kind)
{
    const size_t nodules = score->found[kind]->nodules->len, scans = score->whole->scans->len;
    if (kind == SCORE_LUNA16)
        return g_strdup_printf("%zu nodule%s in %zu scan%s", nodules, plural(nodules), scans, plural(scans));
    return g_strdup_printf("%zu nodule%s of %zu patient%s%s, false positives on %zu scan%s", nodules, plural(nodules),
                           score->pooled_patients, plural(score->pooled_patients),
                           rests_on_crops(score, kind) ? " in crops" : "", scans, plural(scans));
}

static void print_subgroups(const Score *score, ScoreKind kind, FILE *stream)
{
    fprintf(stream, "\n  At one false positive per scan");
    if (score->threshold == -DBL_MAX)
        fprintf(stream, " (every mark)\n");
    else
        fprintf(stream, " (probability above %.6g)\n", score->threshold);
    AUTO(GArray) subgroups = score_subgroups(score, kind);
    for (size_t i = 0; i < subgroups->len; i++) {
        const Subgroup *subgroup = &g_array_index(subgroups, Subgroup, i);
        fprintf(stream, "  %-9s %-15s   %11.3f   %zu of %zu\n", subgroup->property, subgroup->range,
                (double)subgroup->found / (double)subgroup->nodules, subgroup->found, subgroup->nodules);
    }
}

static void print_kind(const Score *score, ScoreKind kind, FILE *stream)
{
    const CurveEstimate *curve = &score->curves[kind];
    const Matching *found = score->found[kind];
    AUTO_FREE char *basis = basis_of(score, kind);
    fprintf(stream, "%s: %s score %.3f (95%% interval %.3f to %.3f)\n  %s\n", score->detector->label,
            kind == SCORE_POOLED ? "pooled" : "LUNA16", curve->score.value, curve->score.low, curve->score.high, basis);
    if (found->unmarked_scans)
        fprintf(stream, "  No mark at all in %zu of %u %s; any nodules there count as missed\n", found->unmarked_scans,
                found->scans->len, rests_on_crops(score, kind) ? "crops" : "scans");

    fprintf(stream, "\n  False positives per scan    Sensitivity   95%% interval\n");
    for (int rate = 0; rate < FROC_RATE_COUNT; rate++) {
        const Estimate *at = curve_estimate_at(curve, rate);
        fprintf(stream, "  %-25g   %11.3f   %.3f to %.3f\n", FROC_RATES[rate], at->value, at->low, at->high);
    }
    print_subgroups(score, kind, stream);
    fputc('\n', stream);
}

void summary_print(const Score *score, FILE *stream)
{
    for (ScoreKind kind = 0; kind < SCORE_KINDS; kind++)
        if (score->found[kind])
            print_kind(score, kind, stream);
}

static json_t *interval_json(const Estimate *estimate)
{
    return json_pack("[ff]", estimate->low, estimate->high);
}

static json_t *kind_json(const Score *score, ScoreKind kind)
{
    const CurveEstimate *curve = &score->curves[kind];
    json_t *points = json_array(), *groups = json_array();
    for (int rate = 0; rate < FROC_RATE_COUNT; rate++) {
        const Estimate *at = curve_estimate_at(curve, rate);
        json_array_append_new(points, json_pack("{sf sf so}", "false_positives_per_scan", FROC_RATES[rate],
                                                "sensitivity", at->value, "interval", interval_json(at)));
    }
    AUTO(GArray) subgroups = score_subgroups(score, kind);
    for (size_t i = 0; i < subgroups->len; i++) {
        const Subgroup *group = &g_array_index(subgroups, Subgroup, i);
        json_array_append_new(groups, json_pack("{ss ss si si}", "property", group->property, "range", group->range,
                                                "nodules", (int)group->nodules, "found", (int)group->found));
    }
    return json_pack("{sf so si so so}", "score", curve->score.value, "interval", interval_json(&curve->score),
                     "nodules", (int)score->found[kind]->nodules->len, "froc", points, "subgroups", groups);
}

json_t *summary_json(const GPtrArray *scores)
{
    json_t *detectors = json_array();
    for (size_t i = 0; i < scores->len; i++) {
        const Score *score = scores->pdata[i];
        json_t *entry =
            json_pack("{ss si so?}", "label", score->detector->label, "scans", (int)score->whole->scans->len,
                      "threshold", score->threshold == -DBL_MAX ? NULL : json_real(score->threshold));
        for (ScoreKind kind = 0; kind < SCORE_KINDS; kind++)
            if (score->found[kind])
                json_object_set_new(entry, score_kind_name(kind), kind_json(score, kind));
        json_array_append_new(detectors, entry);
    }
    return json_pack("{so}", "detectors", detectors);
}
