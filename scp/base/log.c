#include "scp/base/log.h"

char *log_printable(const char *text)
{
    AUTO_FREE char *valid = g_utf8_make_valid(text, -1);
    GString *printable = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        const gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(printable, g_unichar_iscntrl(character) ? '?' : character);
    }
    return g_string_free(printable, FALSE);
}

G_GNUC_PRINTF(2, 0) static void log_line(const char *level, const char *format, va_list arguments)
{
    AUTO_FREE char *message = g_strdup_vprintf(format, arguments);
    AUTO_FREE char *printable = log_printable(message);
    AUTO(GDateTime) now = g_date_time_new_now_local();
    AUTO_FREE char *time = g_date_time_format(now, "%F %T");
    fprintf(stderr, "%s.%03d %s%s\n", time, g_date_time_get_microsecond(now) / 1000, level, printable);
}

void log_info(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_line("", format, arguments);
    va_end(arguments);
}

void log_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_line("warning: ", format, arguments);
    va_end(arguments);
}
