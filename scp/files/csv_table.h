// CSV as spreadsheets save it, with commas, semicolons or tabs.
#pragma once

#include "scp/base/base.h"

typedef struct CsvTable CsvTable;

// The header is the first line with a cell named `key_column`, and what stands above it is passed over. Without such a
// line the table has no column names, and every line is a row. Empty rows are left out.
CsvTable *csv_table_read(const char *path, const char *key_column, Error *error);
void csv_table_destroy(CsvTable *table);
DEFINE_AUTO(CsvTable, csv_table_destroy)

size_t csv_table_rows(const CsvTable *table);

// The column of this name in any case, or -1.
int csv_table_column(const CsvTable *table, const char *name);

// "" for an empty cell and for column -1. Undoes csv_append_text.
const char *csv_table_text(const CsvTable *table, size_t row, int column);

// A finite number. A table may have decimal points or decimal commas, but not both.
bool csv_table_number(CsvTable *table, size_t row, int column, double *number, Error *error);

// Fails with the file, line, column and value of a cell, followed by `complaint`.
bool csv_table_refuse(const CsvTable *table, size_t row, int column, const char *complaint, Error *error);

// Appends one cell, which a spreadsheet will not take for a formula.
void csv_append_text(GString *line, const char *text);
