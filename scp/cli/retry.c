#include "scp/node/retry.h"
#include "scp/cli/command.h"

static const char DESCRIPTION[] =
    "Analyses failed series again, and sends undelivered results at once: of the studies\n"
    "that are named, or of all.";

static ExitStatus run(char **arguments)
{
    Error error = {0};
    AUTO_FREE char *path = NULL;
    AUTO(Strings) names = NULL;
    gboolean rerun = FALSE, resend = FALSE;
    const GOptionEntry options[] = {
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &path, "The configuration", "FILE"},
        {"rerun", 0, 0, G_OPTION_ARG_NONE, &rerun, "Analyse the named studies again, and replace their results", NULL},
        {"resend", 0, 0, G_OPTION_ARG_NONE, &resend, "Send their results again, even if they were delivered", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &names, NULL, "[ACCESSION|UID|PATIENT...]"},
        {0},
    };
    if (!command_parse(arguments, DESCRIPTION, options, &error))
        return command_fail(&error);
    if ((rerun || resend) && !names) {
        error_set(&error, ERROR_USAGE, "--rerun and --resend need an accession number, a study UID or a series UID");
        return command_fail(&error);
    }
    AUTO(Config) config = config_load(path, CONFIG_FOR_NODE, &error);
    RetryOutcome outcome;
    if (!config || !retry_ask(config, &(RetryRequest){names, rerun, resend}, &outcome, &error))
        return command_fail(&error);
    printf("Series to analyse again: %zu. Deliveries to send: %zu.\n", outcome.series, outcome.deliveries);
    if (!outcome.node_is_running)
        puts("The node is not running; it will carry on when it starts.");
    return EXIT_DONE;
}

const Command retry_command = {"retry", "Analyse or send again", run};
