#include "scp/web/csv.h"

#include "scp/base/log.h"

// Where a semicolon parts the cells, as in much of Europe, quotes do not hold a text together: so a formula can also
// begin after one. Spreadsheets skip spaces and quotes before it, and some take full-width signs too.
static char *defuse(const char *text)
{
    static GRegex *formula;
    if (g_once_init_enter(&formula))
        g_once_init_leave(&formula, g_regex_new("(^|;)(?=[\\s\"]*[-+=@－＋＝＠])", 0, 0, NULL));
    AUTO_FREE char *printable = log_printable(text);
    return g_regex_replace(formula, printable, -1, 0, "\\1'", 0, NULL);
}

static void add_text(GString *table, const char *text)
{
    // Most cells are UIDs, times and words, which need no care.
    if (g_ascii_isalnum(*text) && !text[strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS ".:-")]) {
        g_string_append(table, text);
        return;
    }
    AUTO_FREE char *safe = defuse(text);
    AUTO(GString) cell = g_string_new(safe);
    g_string_replace(cell, "\"", "\"\"", 0);
    g_string_append_printf(table, strpbrk(safe, "\",;") ? "\"%s\"" : "%s", cell->str);
}

static void add_number(GString *table, double number)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append(table, g_ascii_formatd(digits, sizeof digits, "%.2f", number));
}

void csv_add_line(GString *table, const json_t *cells)
{
    for (size_t i = 0; i < json_array_size(cells); i++) {
        const json_t *cell = json_array_get(cells, i);
        if (i > 0)
            g_string_append_c(table, ',');
        if (json_is_string(cell))
            add_text(table, json_string_value(cell));
        else if (json_is_number(cell))
            add_number(table, json_number_value(cell));
    }
    g_string_append(table, "\r\n");
}
