#include "scp/evaluation/names.h"

#include <string.h>

#include "scp/files/luna_table.h"

GPtrArray *names_create(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

void names_add(GPtrArray *names, const char *name)
{
    g_ptr_array_add(names, g_strdup(name));
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void names_settle(GPtrArray *names)
{
    g_ptr_array_sort(names, by_name);
    int kept = 0;
    for (size_t i = 0; i < names->len; i++) {
        char *name = STEAL(names->pdata[i]);
        if (kept && strcmp(name, names->pdata[kept - 1]) == 0)
            g_free(name);
        else
            names->pdata[kept++] = name;
    }
    g_ptr_array_set_size(names, kept);
}

bool names_find(const GPtrArray *names, const char *name, size_t *index)
{
    void **found = names->len ? bsearch(&name, names->pdata, names->len, sizeof(char *), by_name) : NULL;
    if (found && index)
        *index = (size_t)(found - names->pdata);
    return found;
}

GPtrArray *names_of_scans(const GArray *rows)
{
    GPtrArray *names = names_create();
    for (size_t i = 0; i < rows->len; i++)
        names_add(names, g_array_index(rows, LunaRow, i).series_uid);
    names_settle(names);
    return names;
}

GPtrArray *names_of_crops(const GArray *rows)
{
    GPtrArray *names = names_create();
    for (size_t i = 0; i < rows->len; i++)
        if (g_array_index(rows, LunaRow, i).crop)
            names_add(names, g_array_index(rows, LunaRow, i).crop);
    names_settle(names);
    return names;
}
