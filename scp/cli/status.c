#include "scp/node/status.h"
#include "scp/cli/command.h"
#include "scp/node/store/db.h"

static const char *text_or(const json_t *row, const char *column, const char *otherwise)
{
    const char *text = row_text(row, column);
    return text && *text ? text : otherwise;
}

static void print_job(const json_t *job)
{
    command_print(stdout, "%14s%s: %s%s", "", row_text(job, "analysis"),
                  text_or(job, "headline", row_text(job, "state")),
                  row_text(job, "replaced_by_uid") ? " (replaced)" : "");
    if (row_text(job, "reviewer"))
        command_print(stdout, "%16sas reviewed by %s", "", row_text(job, "reviewer"));
    if (row_text(job, "error"))
        command_print(stdout, "%16sfailed tries: %d; the last: %s", "", (int)row_int(job, "tries"),
                      row_text(job, "error"));
    foreach (delivery, json_object_get(job, "deliveries"))
        command_print(stdout, "%16sto %s: %s%s%s", "", row_text(delivery, "destination"), row_text(delivery, "state"),
                      row_text(delivery, "error") ? "; " : "", text_or(delivery, "error", ""));
}

static void print_series(const json_t *series)
{
    json_t *jobs = json_object_get(series, "jobs");
    command_print(stdout, "  %-12s%s \"%s\" %s, %d kept", row_text(series, "state"), text_or(series, "modality", "?"),
                  text_or(series, "description", ""), row_text(series, "series_instance_uid"),
                  (int)row_int(series, "instances"));
    if (row_text(series, "reason")
        && (json_array_size(jobs) == 0 || g_str_equal(row_text(series, "state"), "replaced")))
        command_print(stdout, "%14sbecause %s", "", row_text(series, "reason"));
    foreach (job, jobs)
        print_job(job);
}

static void print_cluster(const json_t *cluster)
{
    if (row_text(cluster, "trouble"))
        command_print(stdout, "Jobs are held up: %s.", row_text(cluster, "trouble"));
    printf("Jobs: %d queued here; in NATS %d waiting and %d with workers.\n", (int)row_int(cluster, "queued"),
           (int)row_int(cluster, "waiting"), (int)row_int(cluster, "claimed"));
    foreach (worker, json_object_get(cluster, "workers"))
        if (row_text(worker, "refused"))
            command_print(stdout, "  worker %s is refused: %s", row_text(worker, "name"), row_text(worker, "refused"));
        else
            command_print(stdout, "  worker %s, %d of %d busy, on %s: %s", row_text(worker, "name"),
                          (int)row_int(worker, "busy"), (int)row_int(worker, "slots"), row_text(worker, "backend"),
                          row_text(worker, "device"));
}

static void print_overview(G_GNUC_UNUSED void *context, json_t *overview)
{
    printf("The node is %s.\n", json_is_true(json_object_get(overview, "running")) ? "running" : "not running");
    if (json_object_get(overview, "cluster"))
        print_cluster(json_object_get(overview, "cluster"));
}

static void print_study(void *printed, json_t *all_series)
{
    const json_t *first = json_array_get(all_series, 0);
    putchar('\n');
    command_print(stdout, "study %" G_GINT64_FORMAT "  %s  accession %s  patient %s  %s", row_int(first, "study"),
                  row_text(first, "received"), text_or(first, "accession_number", "-"),
                  text_or(first, "patient_id", "-"), row_text(first, "study_instance_uid"));
    foreach (series, all_series)
        print_series(series);
    *(bool *)printed = true;
}

static bool print_text(const Config *config, char *const *names, Error *error)
{
    bool printed = false;
    if (!status_report(config, names, &(StatusReader){print_overview, print_study, &printed}, error))
        return false;
    if (!printed)
        puts("Nothing has been received.");
    return true;
}

static void gather_overview(void *status, json_t *overview)
{
    json_object_update(status, overview);
    json_object_set_new(status, "series", json_array());
}

static void gather_study(void *status, json_t *series)
{
    json_array_extend(json_object_get(status, "series"), series);
}

static bool print_json(const Config *config, char *const *names, Error *error)
{
    AUTO(json_t) status = json_object();
    if (!status_report(config, names, &(StatusReader){gather_overview, gather_study, status}, error))
        return false;
    json_dumpf(status, stdout, JSON_INDENT(2));
    putchar('\n');
    return true;
}

static ExitStatus run(char **arguments)
{
    Error error = {0};
    AUTO_FREE char *path = NULL;
    AUTO(Strings) names = NULL;
    gboolean as_json = FALSE;
    const GOptionEntry options[] = {
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &path, "The configuration", "FILE"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &names, NULL, "[ACCESSION|UID|PATIENT...]"},
        {0},
    };
    if (!command_parse(arguments, "Shows each series and where it stands.", options, &error))
        return command_fail(&error);
    AUTO(Config) config = config_load(path, CONFIG_FOR_NODE, &error);
    return config && (as_json ? print_json : print_text)(config, names, &error) ? EXIT_DONE : command_fail(&error);
}

const Command status_command = {"status", "Show each series and where it stands", run};
