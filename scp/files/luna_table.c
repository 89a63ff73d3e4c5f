#include "scp/files/luna_table.h"

#include <string.h>

#include "scp/files/csv_table.h"
#include "scp/files/volume_file.h"

static const char UID_COLUMN[] = "seriesuid";

typedef struct {
    int uid, centre[3], value;
    int patient, crop, texture, slice; // -1 if absent.
} Columns;

static bool find_columns(const CsvTable *table, const char *path, const char *value_column, Columns *columns,
                         Error *error)
{
    const char *const names[] = {UID_COLUMN, "coordX", "coordY", "coordZ", value_column};
    int *const places[] = {&columns->uid, &columns->centre[0], &columns->centre[1], &columns->centre[2],
                           &columns->value};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        *places[i] = csv_table_column(table, names[i]);
        if (*places[i] < 0)
            return FAIL(error, ERROR_INPUT,
                        "%s has no column \"%s\"; its header must name seriesuid, coordX, coordY, coordZ and %s", path,
                        names[i], value_column);
    }
    columns->patient = csv_table_column(table, "patient");
    columns->crop = csv_table_column(table, "cube");
    columns->texture = csv_table_column(table, "texture");
    columns->slice = csv_table_column(table, "slice_mm");
    return true;
}

static bool is_one_of(const char *text, const char *const *words)
{
    while (*words && g_ascii_strcasecmp(text, *words) != 0)
        words++;
    return *words;
}

static bool is_blank(const char *text)
{
    return is_one_of(text, (const char *[]){"", "NA", "N/A", "#N/A", "NaN", "NULL", "-", NULL});
}

static bool read_optional_number(CsvTable *table, size_t row, int column, double *number, Error *error)
{
    *number = NAN;
    return is_blank(csv_table_text(table, row, column)) || csv_table_number(table, row, column, number, error);
}

static char *crop_name(const char *file)
{
    char *name = volume_file_name(file);
    return name ? name : g_strdup(file);
}

static bool read_row(CsvTable *table, size_t index, const Columns *columns, LunaRow *row, Error *error)
{
    const char *uid = csv_table_text(table, index, columns->uid);
    if (!*uid)
        return csv_table_refuse(table, index, columns->uid, "is empty", error);
    if (index + 1 == csv_table_rows(table) && is_one_of(uid, (const char *[]){"total", "sum", "average", NULL}))
        return csv_table_refuse(table, index, columns->uid, "sums up the table; remove that line", error);
    for (int axis = 0; axis < 3; axis++)
        if (!csv_table_number(table, index, columns->centre[axis], &row->centre_mm.at[axis], error))
            return false;
    if (!csv_table_number(table, index, columns->value, &row->value, error)
        || !read_optional_number(table, index, columns->texture, &row->texture, error)
        || !read_optional_number(table, index, columns->slice, &row->slice_mm, error))
        return false;

    const char *patient = csv_table_text(table, index, columns->patient);
    const char *crop = csv_table_text(table, index, columns->crop);
    row->series_uid = g_strdup(uid);
    row->patient = is_blank(patient) ? NULL : g_strdup(patient);
    row->crop = is_blank(crop) ? NULL : crop_name(crop);
    return true;
}

static void row_clear(void *element)
{
    const LunaRow *row = element;
    g_free(row->series_uid);
    g_free(row->patient);
    g_free(row->crop);
}

GArray *luna_table_create(void)
{
    GArray *rows = g_array_new(FALSE, TRUE, sizeof(LunaRow));
    g_array_set_clear_func(rows, row_clear);
    return rows;
}

GArray *luna_table_read(const char *path, const char *value_column, Error *error)
{
    AUTO(CsvTable) table = csv_table_read(path, UID_COLUMN, error);
    Columns columns;
    if (!table || !find_columns(table, path, value_column, &columns, error))
        return NULL;
    AUTO(GArray) rows = luna_table_create();
    g_array_set_size(rows, (unsigned)csv_table_rows(table));
    for (size_t i = 0; i < rows->len; i++)
        if (!read_row(table, i, &columns, &g_array_index(rows, LunaRow, i), error))
            return NULL;
    return STEAL(rows);
}

GPtrArray *luna_scans_read(const char *path, Error *error)
{
    AUTO(CsvTable) table = csv_table_read(path, UID_COLUMN, error);
    if (!table)
        return NULL;
    const int column = MAX(csv_table_column(table, UID_COLUMN), 0);
    GPtrArray *uids = g_ptr_array_new_with_free_func(g_free);
    for (size_t row = 0; row < csv_table_rows(table); row++)
        if (*csv_table_text(table, row, column))
            g_ptr_array_add(uids, g_strdup(csv_table_text(table, row, column)));
    return uids;
}

GString *luna_marks_begin(void)
{
    return g_string_new("seriesuid,coordX,coordY,coordZ,probability\n");
}

// Probabilities crowd near 1, where rounding them would make ties.
void luna_marks_add(GString *table, const char *series_uid, Vec3 centre_mm, double probability)
{
    csv_append_text(table, series_uid);
    g_string_append_printf(table, ",%.3f,%.3f,%.3f,%.15g\n", centre_mm.x, centre_mm.y, centre_mm.z, probability);
}
