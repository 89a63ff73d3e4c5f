#include "scp/node/routes.h"

#include "scp/node/store/deliveries.h"
#include "scp/node/store/studies.h"

Facts *routes_facts(Transaction *tx, const Spool *spool, const Config *config, int64_t series, int64_t revision)
{
    if (config->rules->len == 0)
        return NULL;
    AUTO(GPtrArray) instances = studies_headers(tx, spool, series, revision);
    const json_t *row = db_row(tx, "SELECT calling_title, called_title FROM series WHERE id = ?", db_int(series));
    return facts_gather(instances, (Titles){row_text(row, "calling_title"), row_text(row, "called_title")});
}

Ruling routes_ruling(Transaction *tx, const Spool *spool, const Config *config, int64_t job)
{
    static char *const NOWHERE[] = {NULL};
    const json_t *row = db_row(tx,
                               "SELECT series, revision, analysis,"
                               " EXISTS (SELECT 1 FROM instances WHERE series = j.series AND id <= j.revision) AS kept"
                               " FROM jobs j WHERE id = ?",
                               db_int(job));
    if (config->rules->len > 0 && !row_int(row, "kept"))
        return (Ruling){.settings = config->job, .destinations = NOWHERE, .blind = true};
    AUTO(Facts) facts = routes_facts(tx, spool, config, row_int(row, "series"), row_int(row, "revision"));
    return rules_apply(config->rules, facts, row_text(row, "analysis"), &config->job);
}

static bool names_destination(json_t *rows, const char *name)
{
    foreach (row, rows)
        if (g_str_equal(row_text(row, "destination"), name))
            return true;
    return false;
}

void routes_queue(Transaction *tx, const Config *config, const Ruling *ruling, int64_t job)
{
    // Whatever the rules say, nobody is left with a result that no longer counts, or without one that was held.
    json_t *outdated = deliveries_of_replaced(tx, job);
    for (guint i = 0; i < config->destinations->len; i++) {
        const Peer *destination = config->destinations->pdata[i];
        if (ruling_sends_to(ruling, destination->name) || names_destination(outdated, destination->name))
            routes_queue_at(tx, destination, ruling, job, true);
    }
}

void routes_queue_at(Transaction *tx, const Peer *destination, const Ruling *ruling, int64_t job, bool all)
{
    if (ruling->blind) {
        deliveries_reopen(tx, job, destination->name, all);
        return;
    }
    Peer ruled = *destination;
    ruled.results = config_kinds_for(destination, ruling);
    deliveries_queue(tx, job, &ruled, all);
}
