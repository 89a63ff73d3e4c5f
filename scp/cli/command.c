#include "scp/cli/command.h"

#include <unistd.h>

#include "scp/base/log.h"

DEFINE_AUTO(GOptionContext, g_option_context_free)

bool command_parse(char **arguments, const char *description, const GOptionEntry *options, Error *error)
{
    AUTO_FREE char *name = g_strconcat("cadnode ", arguments[0], NULL);
    g_set_prgname(name);
    AUTO(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, description);
    g_option_context_add_main_entries(context, options, NULL);

    AUTO(Strings) rest = g_strdupv(arguments);
    GError *cause = NULL;
    if (!g_option_context_parse_strv(context, &rest, &cause))
        error_take(error, ERROR_USAGE, cause);
    else if (rest[1])
        error_set(error, ERROR_USAGE, "unexpected argument \"%s\"", rest[1]);
    else
        return true;
    return FAIL(error, ERROR_USAGE, "%s; see %s --help", error->message, name);
}

bool command_parse_service(char **arguments, const char *description, char **config_path, Error *error)
{
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        {"config", 0, 0, G_OPTION_ARG_FILENAME, config_path, "The configuration", "FILE"},
        {"log-json", 0, 0, G_OPTION_ARG_NONE, &json, "Write each line of the log as a JSON object", NULL},
        {0},
    };
    if (!command_parse(arguments, description, options, error))
        return false;
    if (json)
        log_use_json();
    return true;
}

bool command_make_folder(const char *path, Error *error)
{
    return (g_mkdir_with_parents(path, 0700) == 0 && access(path, W_OK) == 0)
           || FAIL(error, ERROR_USAGE, "cannot write to the folder %s: %s", path, g_strerror(errno));
}

ExitStatus command_fail(const Error *error)
{
    command_print(stderr, "cadnode: %s", error->message);
    return error->kind == ERROR_USAGE ? EXIT_USAGE : EXIT_NOT_DONE;
}

void command_print(FILE *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    for (char *letter = line; *letter; letter++)
        if (g_ascii_iscntrl(*letter))
            *letter = '?';
    fprintf(stream, "%s\n", line);
}
