// Runs a group of tests in an empty folder, so that they can write files under plain names.
#pragma once

#include <glib/gstdio.h>

#include "scp/base/base.h"
#include "tests/support/check.h"

static inline int scratch_enter(G_GNUC_UNUSED void **state)
{
    AUTO_FREE char *folder = g_dir_make_tmp("cadnode-test-XXXXXX", NULL);
    return folder ? g_chdir(folder) : -1;
}

static inline int scratch_leave(G_GNUC_UNUSED void **state)
{
    AUTO_FREE char *folder = g_get_current_dir();
    if (!strstr(folder, "/cadnode-test-"))
        return -1;
    AUTO(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(files));)
        g_remove(name);
    return g_rmdir(folder);
}

// A `length` of -1 is that of a string.
static inline void scratch_write(const char *name, const void *bytes, gssize length)
{
    assert_true(g_file_set_contents_full(name, bytes, length, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL));
}
