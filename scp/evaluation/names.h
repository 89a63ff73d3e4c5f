// Numbers a set of names in sorted order, so that no result depends on the order of a table's rows.
#pragma once

#include "scp/base/base.h"

// An empty array of char, to which names_add adds copies.
GPtrArray *names_create(void);
void names_add(GPtrArray *names, const char *name);

// Sorts the names and drops repeated ones. Call it after the last names_add.
void names_settle(GPtrArray *names);

// `index` may be NULL.
bool names_find(const GPtrArray *names, const char *name, size_t *index);

// The settled series UIDs of an array of LunaRow.
GPtrArray *names_of_scans(const GArray *rows);

// The settled crops of an array of LunaRow.
GPtrArray *names_of_crops(const GArray *rows);
