#include "scp/files/csv_table.h"

#include <csv.h>
#include <math.h>
#include <string.h>

#include "scp/files/mapped_file.h"

enum { MAX_TABLE_MIB = 1024 };

static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";
static const char DELIMITERS[] = ",;\t";
// A cell that begins with one of these is written after an apostrophe; all but the last would begin a formula.
static const char GUARDED[] = "=+-@\t\r\n'";

typedef struct {
    size_t line;
    size_t first_cell, cell_count;
} Row;

struct CsvTable {
    char *path;
    GStringChunk *text;
    GPtrArray *cells; // Of char, in `text`.
    GArray *rows;     // Of Row.
    Row header;       // Without cells if there is none.
    char decimal_mark;
};

static const char *cell_of(const CsvTable *table, const Row *row, size_t column)
{
    return column < row->cell_count ? table->cells->pdata[row->first_cell + column] : "";
}

static int column_named(const CsvTable *table, const Row *row, const char *name)
{
    for (size_t column = 0; column < row->cell_count; column++)
        if (g_ascii_strcasecmp(cell_of(table, row, column), name) == 0)
            return (int)column;
    return -1;
}

typedef struct {
    CsvTable *table;
    const char *key_column;
    size_t line; // The one being parsed.
    Row row;     // The one being filled. Empty cells at its end do not count.
} Reading;

static void end_cell(void *text, size_t length, void *context)
{
    Reading *reading = context;
    CsvTable *table = reading->table;
    g_ptr_array_add(table->cells, length ? g_string_chunk_insert_len(table->text, text, (gssize)length) : "");
    if (length)
        reading->row.cell_count = table->cells->len - reading->row.first_cell;
}

static void end_row(G_GNUC_UNUSED int terminator, void *context)
{
    Reading *reading = context;
    CsvTable *table = reading->table;
    Row row = reading->row;
    row.line = reading->line;
    g_ptr_array_set_size(table->cells, (int)(row.first_cell + row.cell_count));
    reading->row = (Row){.first_cell = table->cells->len};

    if (!table->header.cell_count && column_named(table, &row, reading->key_column) >= 0) {
        table->header = row;
        g_array_set_size(table->rows, 0);
    } else if (row.cell_count)
        g_array_append_val(table->rows, row);
}

// The delimiter next to the key column's name.
static char find_delimiter(const char *text, const char *key_column)
{
    for (const char *key = strcasestr(text, key_column); key; key = strcasestr(key + 1, key_column)) {
        const char *after = key + strlen(key_column), *before = key;
        after += strspn(after, "\" ");
        while (before > text && strchr("\" ", before[-1]))
            before--;
        if (*after && strchr(DELIMITERS, *after))
            return *after;
        if (before > text && strchr(DELIMITERS, before[-1]))
            return before[-1];
    }
    return ',';
}

// libcsv is fed a line at a time, because it counts none.
static bool parse(CsvTable *table, const char *text, const char *key_column, Error *error)
{
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT_FINI | CSV_STRICT);
    csv_set_delim(&parser, (unsigned char)find_delimiter(text, key_column));
    csv_set_blk_size(&parser, 1 << 20);
    Reading reading = {.table = table, .key_column = key_column};
    bool parsed = true;
    while (*text && parsed) {
        size_t length = strcspn(text, "\r\n");
        length += text[length] == '\r' && text[length + 1] == '\n' ? 2 : text[length] != '\0';
        reading.line++;
        parsed = csv_parse(&parser, text, length, end_cell, end_row, &reading) == length;
        text += length;
    }
    parsed = parsed && csv_fini(&parser, end_cell, end_row, &reading) == 0;
    csv_free(&parser);
    return parsed
           || FAIL(error, ERROR_INPUT, "%s, line %zu: a quotation mark is out of place or not closed", table->path,
                   reading.line);
}

static bool check_shape(const CsvTable *table, Error *error)
{
    const Row *header = &table->header;
    AUTO(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t column = 0; column < header->cell_count; column++) {
        const char *name = cell_of(table, header, column);
        if (*name && !g_hash_table_add(names, g_ascii_strdown(name, -1)))
            return FAIL(error, ERROR_INPUT, "%s, line %zu: two columns are named \"%s\"", table->path, header->line,
                        name);
    }
    for (size_t i = 0; i < table->rows->len && header->cell_count; i++) {
        const Row *row = &g_array_index(table->rows, Row, i);
        if (row->cell_count > header->cell_count)
            return FAIL(error, ERROR_INPUT,
                        "%s, line %zu: %zu cells under a header of %zu; with decimal commas, separate by semicolons",
                        table->path, row->line, row->cell_count, header->cell_count);
    }
    return true;
}

static char *read_text(const char *path, Error *error)
{
    AUTO(GMappedFile) file = mapped_file_open(path, error);
    if (!file)
        return NULL;
    const size_t length = g_mapped_file_get_length(file);
    const char *bytes = length ? g_mapped_file_get_contents(file) : "";
    if (length > (size_t)MAX_TABLE_MIB << 20)
        error_set(error, ERROR_INPUT, "%s is larger than the limit of %d MiB for a table", path, MAX_TABLE_MIB);
    else if (memchr(bytes, '\0', length))
        error_set(error, ERROR_INPUT, "%s is not UTF-8 text; save it as \"CSV UTF-8\"", path);
    else
        return g_strndup(bytes, length);
    return NULL;
}

CsvTable *csv_table_read(const char *path, const char *key_column, Error *error)
{
    AUTO_FREE char *text = read_text(path, error);
    if (!text)
        return NULL;
    AUTO(CsvTable) table = g_new0(CsvTable, 1);
    table->path = g_strdup(path);
    table->text = g_string_chunk_new(1 << 16);
    table->cells = g_ptr_array_new();
    table->rows = g_array_new(FALSE, FALSE, sizeof(Row));
    const char *start = g_str_has_prefix(text, BYTE_ORDER_MARK) ? text + strlen(BYTE_ORDER_MARK) : text;
    return parse(table, start, key_column, error) && check_shape(table, error) ? STEAL(table) : NULL;
}

void csv_table_destroy(CsvTable *table)
{
    if (!table)
        return;
    g_free(table->path);
    g_string_chunk_free(table->text);
    g_ptr_array_unref(table->cells);
    g_array_unref(table->rows);
    g_free(table);
}

size_t csv_table_rows(const CsvTable *table)
{
    return table->rows->len;
}

int csv_table_column(const CsvTable *table, const char *name)
{
    return column_named(table, &table->header, name);
}

static bool needs_guard(const char *text)
{
    return *text && strchr(GUARDED, *text);
}

const char *csv_table_text(const CsvTable *table, size_t row, int column)
{
    const char *text = column < 0 ? "" : cell_of(table, &g_array_index(table->rows, Row, row), (size_t)column);
    return text[0] == '\'' && needs_guard(text + 1) ? text + 1 : text;
}

bool csv_table_refuse(const CsvTable *table, size_t row, int column, const char *complaint, Error *error)
{
    return FAIL(error, ERROR_INPUT, "%s, line %zu: %s \"%.80s\" %s", table->path,
                g_array_index(table->rows, Row, row).line, cell_of(table, &table->header, (size_t)column),
                csv_table_text(table, row, column), complaint);
}

bool csv_table_number(CsvTable *table, size_t row, int column, double *number, Error *error)
{
    AUTO_FREE char *text = g_strstrip(g_strdup(csv_table_text(table, row, column)));
    char *mark = strpbrk(text, ".,"), *end = NULL;
    if (mark) {
        if (table->decimal_mark && table->decimal_mark != *mark)
            return csv_table_refuse(table, row, column,
                                    "is ambiguous in a table with both points and commas in its numbers; use one "
                                    "decimal mark and no thousands separator",
                                    error);
        table->decimal_mark = *mark;
        *mark = '.';
    }
    *number = g_ascii_strtod(text, &end);
    return (end > text && !*end && isfinite(*number)) || csv_table_refuse(table, row, column, "is not a number", error);
}

void csv_append_text(GString *line, const char *text)
{
    const bool quoted = strpbrk(text, "\" ,;\t\r\n");
    if (quoted)
        g_string_append_c(line, '"');
    if (needs_guard(text))
        g_string_append_c(line, '\'');
    for (; *text; text++) {
        if (*text == '"')
            g_string_append_c(line, '"');
        g_string_append_c(line, *text);
    }
    if (quoted)
        g_string_append_c(line, '"');
}
