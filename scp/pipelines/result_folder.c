#include "scp/pipelines/result_folder.h"

#include <errno.h>
#include <unistd.h>

#include "scp/dicom/uid.h"
#include "scp/results/results.h"

// A derived series has names such as CT0001.dcm.
static bool is_result_file(const char *name)
{
    AUTO_FREE char *kind_name = g_strndup(name, strcspn(name, "-"));
    ResultKind kind;
    Error ignored;
    return g_str_has_suffix(name, ".dcm")
           && (result_kind_parse(kind_name, &kind, &ignored) || g_str_equal(kind_name, result_kind_name(RESULT_DERIVED))
               || g_regex_match_simple("^[A-Z]{2}[0-9]{4,}\\.dcm$", name, G_REGEX_RAW, 0));
}

// An earlier run may have left more pages than this one will write.
static bool prepare(const char *folder, Error *error)
{
    AUTO(GDir) listing = g_mkdir_with_parents(folder, 0777) == 0 ? g_dir_open(folder, 0, NULL) : NULL;
    if (!listing)
        return FAIL(error, ERROR_SYSTEM, "cannot make the folder %s: %s", folder, g_strerror(errno));
    for (const char *name = g_dir_read_name(listing); name; name = g_dir_read_name(listing)) {
        AUTO_FREE char *path = g_build_filename(folder, name, NULL);
        if (is_result_file(name) && unlink(path) != 0)
            return FAIL(error, ERROR_SYSTEM, "cannot replace %s: %s", path, g_strerror(errno));
    }
    return true;
}

char *result_folder_make(const char *parent, const char *analysis, const char *series_uid, GHashTable *taken,
                         Error *error)
{
    // A UID that is not safe in a path gives way to one derived from it.
    AUTO_FREE char *uid = uid_is_usable(series_uid) ? g_strdup(series_uid) : uid_derive(series_uid, "folder");
    char *name = g_strdup_printf("%s-%s", analysis, uid);
    for (int copy = 2; g_hash_table_contains(taken, name); copy++) {
        g_free(name);
        name = g_strdup_printf("%s-%s-%d", analysis, uid, copy);
    }
    g_hash_table_add(taken, name);
    AUTO_FREE char *folder = g_build_filename(parent, name, NULL);
    return prepare(folder, error) ? STEAL(folder) : NULL;
}
