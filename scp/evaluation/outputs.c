#include "scp/evaluation/outputs.h"

#include "scp/base/text_file.h"
#include "scp/evaluation/listings.h"
#include "scp/evaluation/plot.h"
#include "scp/evaluation/summary.h"

static const char *const PLOT_NAMES[SCORE_KINDS] = {[SCORE_LUNA16] = "froc.png", [SCORE_POOLED] = "froc-pooled.png"};

bool outputs_write(const GPtrArray *scores, const char *folder, Error *error)
{
    const Score *first = scores->pdata[0];
    for (ScoreKind kind = 0; kind < SCORE_KINDS; kind++) {
        AUTO_FREE char *path = g_build_filename(folder, PLOT_NAMES[kind], NULL);
        if (first->found[kind] && !plot_write(scores, kind, path, error))
            return false;
    }
    AUTO(json_t) summary = summary_json(scores);
    AUTO_FREE char *json = json_dumps(summary, JSON_INDENT(2));
    AUTO(GString) nodules = listing_of_nodules(scores);
    AUTO(GString) false_marks = listing_of_false_marks(scores);
    return text_file_write(folder, "scores.json", json, error)
           && text_file_write(folder, "nodule-outcomes.csv", nodules->str, error)
           && text_file_write(folder, "false-marks.csv", false_marks->str, error);
}

bool outputs_write_marks(const GArray *marks, const char *folder, const char *name, Error *error)
{
    AUTO(GString) table = luna_marks_begin();
    for (size_t i = 0; i < marks->len; i++) {
        const LunaRow *mark = &g_array_index(marks, LunaRow, i);
        luna_marks_add(table, mark->series_uid, mark->centre_mm, mark->value);
    }
    return text_file_write(folder, name, table->str, error);
}
