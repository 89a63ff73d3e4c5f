#include "scp/base/folder.h"

#include <errno.h>

bool folder_create_empty(const char *folder, int mode, Error *error)
{
    if (g_mkdir_with_parents(folder, mode) != 0)
        return FAIL(error, ERROR_SYSTEM, "cannot make the folder %s: %s", folder, g_strerror(errno));
    GError *cause = NULL;
    AUTO(GDir) listing = g_dir_open(folder, 0, &cause);
    if (!listing)
        return error_take(error, ERROR_SYSTEM, cause);
    return !g_dir_read_name(listing)
           || FAIL(error, ERROR_USAGE, "%s is not empty; give a new or an empty folder", folder);
}
