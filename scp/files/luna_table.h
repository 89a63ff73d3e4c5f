// The CSV tables of LUNA16: annotations (seriesuid, coordX, coordY, coordZ, diameter_mm) and marks (the same with
// probability).
#pragma once

#include "analysis/core/vec3.h"
#include "scp/base/base.h"

typedef struct {
    char *series_uid;
    Vec3 centre_mm;
    double value;             // Of the column that was asked for.
    char *patient;            // From the optional column "patient", else NULL.
    char *crop;               // The file name, without its ending, in the optional column "cube", else NULL.
    double texture, slice_mm; // From the optional columns of these names, else NAN.
} LunaRow;

// An array of LunaRow that owns their strings. `value_column` is "diameter_mm" or "probability".
GArray *luna_table_read(const char *path, const char *value_column, Error *error);

// An empty array of the same kind.
GArray *luna_table_create(void);

// An array of char: the column "seriesuid", or the lines of a file without a header, such as LUNA16's seriesuids.csv.
GPtrArray *luna_scans_read(const char *path, Error *error);

// Builds the text of a table of marks.
GString *luna_marks_begin(void);
void luna_marks_add(GString *table, const char *series_uid, Vec3 centre_mm, double probability);
