#include "scp/evaluation/listings.h"

#include "scp/files/csv_table.h"

static void append_place(GString *table, const char *series_uid, Vec3 centre_mm)
{
    csv_append_text(g_string_append_c(table, ','), series_uid);
    g_string_append_printf(table, ",%.3f,%.3f,%.3f", centre_mm.x, centre_mm.y, centre_mm.z);
}

// The false positives per scan that come with reporting every mark of this probability and above.
static double rate_at(const FrocOutcome *whole, double probability)
{
    size_t low = 0, high = whole->false_count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (whole->false_marks[middle].probability >= probability)
            low = middle + 1;
        else
            high = middle;
    }
    return (double)low / (double)whole->scan_count;
}

static void append_probability(GString *table, const Score *score, double probability)
{
    g_string_append_printf(table, ",%.15g,%.6g\n", probability, rate_at(score->whole->outcome, probability));
}

static int least_probable_first(const void *first, const void *second)
{
    const FrocMark *a = *(FrocMark *const *)first, *b = *(FrocMark *const *)second;
    return (a->probability > b->probability) - (a->probability < b->probability);
}

static void append_nodules(GString *table, const Score *score, ScoreKind kind)
{
    const Matching *found = score->found[kind];
    AUTO(GPtrArray) hits = g_ptr_array_new();
    for (size_t i = 0; i < found->nodules->len; i++)
        g_ptr_array_add(hits, &found->outcome->hits[i]);
    g_ptr_array_sort(hits, least_probable_first);

    for (size_t i = 0; i < hits->len; i++) {
        const FrocMark *hit = hits->pdata[i];
        const LunaRow *nodule = found->nodules->pdata[hit - found->outcome->hits];
        csv_append_text(table, score->detector->label);
        g_string_append_printf(table, ",%s", score_kind_name(kind));
        append_place(table, nodule->series_uid, nodule->centre_mm);
        g_string_append_printf(table, ",%g,", nodule->value);
        csv_append_text(table, nodule->crop ? nodule->crop : "");
        if (hit->probability == FROC_MISSED) {
            g_string_append(table, ",unmarked,,\n");
            continue;
        }
        g_string_append(table, hit->probability >= score->threshold ? ",found" : ",below threshold");
        append_probability(table, score, hit->probability);
    }
}

GString *listing_of_nodules(const GPtrArray *scores)
{
    GString *table = g_string_new("detector,score,seriesuid,coordX,coordY,coordZ,diameter_mm,cube,outcome,probability,"
                                  "false_positives_per_scan\n");
    for (size_t i = 0; i < scores->len; i++) {
        const Score *score = scores->pdata[i];
        for (ScoreKind kind = 0; kind < SCORE_KINDS; kind++)
            if (score->found[kind])
                append_nodules(table, score, kind);
    }
    return table;
}

GString *listing_of_false_marks(const GPtrArray *scores)
{
    GString *table = g_string_new("detector,seriesuid,coordX,coordY,coordZ,probability,false_positives_per_scan\n");
    for (size_t i = 0; i < scores->len; i++) {
        const Score *score = scores->pdata[i];
        const FrocOutcome *outcome = score->whole->outcome;
        for (size_t m = 0; m < outcome->false_count; m++) {
            const FrocMark *mark = &outcome->false_marks[m];
            csv_append_text(table, score->detector->label);
            append_place(table, score->whole->scans->pdata[mark->scan], mark->centre_mm);
            append_probability(table, score, mark->probability);
        }
    }
    return table;
}
