#include "scp/base/text_file.h"

bool text_file_write(const char *folder, const char *name, const char *text, Error *error)
{
    AUTO_FREE char *path = g_build_filename(folder, name, NULL);
    GError *cause = NULL;
    return g_file_set_contents(path, text, -1, &cause) || error_take(error, ERROR_SYSTEM, cause);
}
