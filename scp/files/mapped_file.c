#include "scp/files/mapped_file.h"

GMappedFile *mapped_file_open(const char *path, Error *error)
{
    // A pipe would block, or map as an empty file.
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        error_set(error, ERROR_INPUT, "%s is not a regular file", path);
        return NULL;
    }
    GError *cause = NULL;
    GMappedFile *file = g_mapped_file_new(path, FALSE, &cause);
    if (!file)
        error_take(error, ERROR_INPUT, cause);
    return file;
}
