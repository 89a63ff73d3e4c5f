#include "scp/node/store/standing.h"

#include "scp/node/store/derivations.h"

// The standing jobs `e` of analysis ?2, with their series `s`: those of study ?1, and those that it has corrected.
#define RIVALS                                                                                           \
    " FROM standing_jobs e JOIN series s ON s.id = e.series LEFT JOIN series c ON c.id = s.corrected_by" \
    " WHERE e.study IN " NAMESAKES " AND analysis = ?2 AND ?1 IN (e.study, c.study)"

bool standing_is_outdated(Transaction *tx, int64_t study, const char *analysis)
{
    return db_row(tx, "SELECT 1" RIVALS " AND (c.study = ?1 OR status = 'failed' AND e.revision < s.revision)",
                  db_int(study), db_text(analysis));
}

// Rows with the id and findings_uid of the job that the findings replace, and then of one that they withdraw. "Not
// analysed" never takes back what another series has given, unless that was corrected.
static json_t *find_outdated(Transaction *tx, const Claim *claim, const Findings *findings, int64_t series)
{
    return db_run(tx,
                  "SELECT e.id, findings_uid" RIVALS " AND e.id != ?3"
                  " AND (?4 OR e.series = ?5 OR status = 'skipped' OR c.id IS NOT NULL)"
                  " ORDER BY status = 'analysed' DESC, e.series = ?5 DESC, e.id DESC LIMIT 2",
                  db_int(claim->study), db_text(claim->analysis), db_int(claim->id),
                  db_int(findings->status == STATUS_ANALYSED), db_int(series));
}

// A study says "not analysed" once, however many series fail. A series that has a result must still take it back.
static bool is_news(Transaction *tx, const Claim *claim, const Findings *findings, int64_t series)
{
    if (findings->status != STATUS_FAILED)
        return findings->status == STATUS_ANALYSED || claim->skip_reason;
    if (claim->derives)
        return !derivations_have_said(tx, claim->id, findings->reason);
    const json_t *standing =
        db_row(tx, "SELECT max(e.series = ?3 OR c.id IS NOT NULL) AS own, max(status = 'failed') AS failed" RIVALS,
               db_int(claim->study), db_text(claim->analysis), db_int(series));
    return row_int(standing, "own") || !row_int(standing, "failed");
}

bool standing_enter(Transaction *tx, const Claim *claim, Findings *findings)
{
    const json_t *job =
        db_row(tx,
               "UPDATE jobs SET replaces = NULL, withdraws = NULL WHERE id = ?"
               " RETURNING series, (SELECT corrected_by FROM series WHERE id = jobs.series) AS corrected_by",
               db_int(claim->id));
    const int64_t series = row_int(job, "series");
    // The correction has come while the job ran, and its result may have been written already.
    const bool overtaken = row_int(job, "corrected_by") && !claim->derives && !claim->findings;
    const bool published = !claim->silent && !overtaken && is_news(tx, claim, findings, series);
    const json_t *outdated = published && !claim->derives ? find_outdated(tx, claim, findings, series) : NULL;
    const json_t *replaced =
        published && claim->derives ? derivations_find_replaced(tx, claim->id, findings) : json_array_get(outdated, 0);
    const json_t *withdrawn = json_array_get(outdated, 1);
    db_run(tx, "UPDATE jobs SET published = ?, replaces = nullif(?, 0), withdraws = nullif(?, 0) WHERE id = ?",
           db_int(published), db_int(row_int(replaced, "id")), db_int(row_int(withdrawn, "id")), db_int(claim->id));
    g_free(findings->replaces_uid);
    findings->replaces_uid = g_strdup(row_text(replaced, "findings_uid"));
    g_free(findings->withdraws_uid);
    findings->withdraws_uid = g_strdup(row_text(withdrawn, "findings_uid"));
    return published;
}
