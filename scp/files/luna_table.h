// The CSV tables of LUNA16: annotations (seriesuid, coordX, coordY, coordZ, diameter_mm) and marks (the same with
// probability).
#pragma once

#include "analysis/core/vec3.h"
#include "scp/base/base.h"

typedef struct {
    char *series_uid;
    Vec3 centre_mm;
    double value;  // Of the column that was asked for.
    char *patient; // From the optional column "patient", else NULL.
    char *crop;    // The file name, without its ending, in the optional column "cube", else NULL.
} LunaRow;

// An array of LunaRow that owns their strings. `value_column` is "diameter_mm" or "probability".
GArray *luna_table_read(const char *path, const char *value_column, Error *error);

// Builds the text of a table of marks.
GString *luna_marks_begin(void);
void luna_marks_add(GString *table, const char *series_uid, Vec3 centre_mm, double probability);
