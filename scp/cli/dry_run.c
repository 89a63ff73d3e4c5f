#include "scp/cli/dry_run.h"

#include <math.h>

#include "scp/cli/command.h"
#include "scp/pipelines/analysis.h"
#include "scp/pipelines/batch.h"

// A scan, and what is to be said of it.
typedef struct {
    const Scan *scan;
    Facts *facts;
    GPtrArray *lines; // Of char.
} Entry;

static void entry_clear(void *item)
{
    Entry *entry = item;
    facts_destroy(entry->facts);
    g_ptr_array_unref(entry->lines);
}

#define SAY(entry, ...) g_ptr_array_add((entry)->lines, g_strdup_printf(__VA_ARGS__))

static void say_facts(const Entry *entry)
{
    const Facts *facts = entry->facts;
    for (int i = 0; i < TEXT_FACTS; i++)
        if (*facts->texts[i])
            SAY(entry, "%s = \"%s\"", TEXT_FACT_NAMES[i], facts->texts[i]);
    for (int i = 0; i < NUMBER_FACTS; i++)
        if (!isnan(facts->numbers[i]))
            SAY(entry, "%s = %g", NUMBER_FACT_NAMES[i], facts->numbers[i]);
}

static void say_rules(const Entry *entry, const GPtrArray *rules)
{
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        AUTO_FREE char *title = rule_title(rule);
        AUTO_FREE char *objection = rule_objection(rule, entry->facts);
        AUTO_FREE char *scope = rule->analyses ? g_strjoinv(" and ", rule->analyses) : NULL;
        if (objection)
            SAY(entry, "%s does not fit: %s", title, objection);
        else
            SAY(entry, "%s fits%s%s", title, scope ? ", for " : "", scope ? scope : "");
    }
}

static void say_settings(const Entry *entry, const Analysis *analysis, const Ruling *ruling)
{
    const JobSettings *settings = &ruling->settings;
    if (analysis->settings & SETTING_THRESHOLD && settings->nodule_threshold > 0)
        SAY(entry, "  with threshold %g", settings->nodule_threshold);
    if (analysis->settings & SETTING_PROGRAMME && settings->programme != PROGRAMME_NONE)
        SAY(entry, "  with programme \"%s\"", programme_name(settings->programme));
    if (analysis->settings & SETTING_STRENGTH && settings->strength > 0)
        SAY(entry, "  with strength %g", settings->strength);
    if (analysis->settings & SETTING_PROFILE && settings->profile)
        SAY(entry, "  with profile \"%s\"", settings->profile);
    if (analysis->settings & SETTING_FEED && ruling->feed)
        SAY(entry, "  and feeds the new series to the other analyses");
}

static void say_destinations(const Entry *entry, const Config *config, const Analysis *analysis, const Ruling *ruling)
{
    const guint said = entry->lines->len;
    for (guint i = 0; i < config->destinations->len; i++) {
        const Peer *destination = config->destinations->pdata[i];
        if (!ruling_sends_to(ruling, destination->name))
            continue;
        AUTO_FREE char *kinds = destination_describe_results(destination, config_kinds_for(destination, ruling));
        SAY(entry, "  to %s: %s%s", destination->name,
            analysis->derive && destination->kind != PEER_WEBHOOK ? "the new series" : kinds,
            destination->review ? ", after review" : "");
    }
    if (entry->lines->len == said)
        SAY(entry, "  to no destination");
}

// The entries compete for the analysis, as in the node's scheduler.
static void say_choice(const Config *config, const Analysis *analysis, Entry *const *entries, size_t count)
{
    AUTO_FREE StudySeries *series = g_new(StudySeries, count);
    for (size_t i = 0; i < count; i++)
        series[i] =
            (StudySeries){.series_uid = entries[i]->scan->series_uid,
                          .instances = entries[i]->scan->instances,
                          .ruling = rules_apply(config->rules, entries[i]->facts, analysis->name, &config->job)};
    AUTO_FREE char **reasons = g_new0(char *, count);
    const bool dicom = series[0].instances != NULL;
    int chosen = dicom ? study_choose(analysis->name, series, count, reasons) : 0;
    if (!dicom && (reasons[0] = ruling_refusal(&series[0].ruling)))
        chosen = -1;
    const int answer = dicom && chosen < 0 ? study_needs_answer(analysis->name, series, count) : -1;
    for (int i = 0; i < (int)count; i++) {
        AUTO_FREE char *reason = reasons[i];
        if (i == chosen) {
            SAY(entries[i], "%s takes it", analysis->name);
            say_settings(entries[i], analysis, &series[i].ruling);
        } else {
            SAY(entries[i], "%s %s, because %s", analysis->name, i == answer ? "sends \"not analysed\"" : "skips it",
                reason);
        }
        if (dicom && (i == chosen || i == answer))
            say_destinations(entries[i], config, analysis, &series[i].ruling);
    }
}

static void say_guess(const Config *config, const Policy *policy, const Analysis *analysis, const Entry *entry)
{
    const Ruling ruling = rules_apply(config->rules, entry->facts, analysis->name, &config->job);
    if (ruling.wish == WISH_REMOVED || !policy_may_guess(policy, analysis->name, entry->scan->instances))
        return;
    SAY(entry, "%s may try it, unless it proves to be a chest scan", analysis->name);
    if (entry->scan->instances)
        say_destinations(entry, config, analysis, &ruling);
}

static void say_analysis(const Config *config, const char *only, const Analysis *analysis, const GArray *entries)
{
    const Policy policy = {config->rules, &config->job, only};
    AUTO(GPtrArray) concerned = g_ptr_array_new();
    for (guint i = 0; i < entries->len; i++) {
        Entry *entry = &g_array_index(entries, Entry, i);
        if (policy_concerns(&policy, analysis->name, entry->scan->instances, entry->facts))
            g_ptr_array_add(concerned, entry);
    }
    for (guint i = 0; concerned->len == 0 && i < entries->len; i++)
        say_guess(config, &policy, analysis, &g_array_index(entries, Entry, i));
    const guint rivals = analysis->derive ? 1 : concerned->len;
    for (guint first = 0; first < concerned->len; first += rivals)
        say_choice(config, analysis, (Entry **)concerned->pdata + first, rivals);
}

static void print_study(const GArray *entries)
{
    const char *study_uid = g_array_index(entries, Entry, 0).scan->study_uid;
    if (study_uid)
        command_print(stdout, "Study %s", study_uid);
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        command_print(stdout, "%s %s", study_uid ? "  Series" : "Volume", entry->scan->series_uid);
        for (guint k = 0; k < entry->lines->len; k++)
            command_print(stdout, "    %s", (const char *)entry->lines->pdata[k]);
    }
}

bool dry_run(const Config *config, const GPtrArray *scans, Titles titles, const char *only, Error *error)
{
    if (scans->len == 0)
        return FAIL(error, ERROR_INPUT, "nothing to explain: there is no DICOM series, MetaImage or NIfTI file");
    if (!config_answers_to(config, titles.called))
        command_print(stdout, "The node would reject a call to \"%s\", which no rule names.", titles.called);
    AUTO(GArray) study = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_array_set_clear_func(study, entry_clear);
    for (guint i = 0; i < scans->len; i++) {
        const Scan *scan = scans->pdata[i];
        const Entry entry = {scan, facts_gather(scan->instances, titles), g_ptr_array_new_with_free_func(g_free)};
        say_facts(&entry);
        say_rules(&entry, config->rules);
        g_array_append_val(study, entry);
        if (i + 1 < scans->len && scans_share_study(scan, scans->pdata[i + 1]))
            continue;
        for (size_t k = 0; analysis_at(k); k++)
            say_analysis(config, only, analysis_at(k), study);
        print_study(study);
        g_array_set_size(study, 0);
    }
    puts("Only headers were read: an analysis may still skip a series for its pixels, and take the next best.");
    return true;
}
