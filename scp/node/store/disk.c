#include "scp/node/store/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

bool disk_fail(const char *verb, const char *path, Error *error)
{
    return FAIL(error, ERROR_SYSTEM, "cannot %s %s: %s", verb, path, g_strerror(errno));
}

bool disk_sync(const char *path, Error *error)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return disk_fail("open", path, error);
    const bool synced = fsync(file) == 0 || disk_fail("sync", path, error);
    close(file);
    return synced;
}

typedef struct {
    const char *path;
    Error failure;
} FolderSync;

static void *sync_folder(void *context)
{
    FolderSync *sync = context;
    disk_sync(sync->path, &sync->failure);
    return NULL;
}

bool disk_sync_with_name(int file, const char *path, Error *error)
{
    AUTO_FREE char *folder = g_path_get_dirname(path);
    FolderSync name = {.path = folder};
    GError *cause = NULL;
    GThread *thread = g_thread_try_new("sync", sync_folder, &name, &cause);
    if (!thread)
        return error_take(error, ERROR_SYSTEM, cause);
    const bool synced = fsync(file) == 0 || disk_fail("sync", path, error);
    g_thread_join(thread);
    if (name.failure.kind)
        *error = name.failure;
    return synced && !name.failure.kind;
}

void disk_start_writing(int file)
{
    sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WRITE);
}

bool disk_make_folder(const char *path, Error *error)
{
    AUTO_FREE char *parent = g_path_get_dirname(path);
    return (g_mkdir_with_parents(path, S_IRWXU) == 0 || disk_fail("create", path, error)) && disk_sync(parent, error);
}

bool disk_remove_folder(const char *path, Error *error)
{
    AUTO(GPtrArray) names = disk_list(path);
    for (guint i = 0; i < names->len; i++) {
        AUTO_FREE char *file = g_build_filename(path, names->pdata[i], NULL);
        if (unlink(file) != 0)
            return disk_fail("remove", file, error);
    }
    return rmdir(path) == 0 || errno == ENOENT || disk_fail("remove", path, error);
}

GPtrArray *disk_list(const char *folder)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    AUTO(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_string_items);
    return names;
}

bool disk_has_room(const char *path, size_t bytes)
{
    struct statvfs system;
    return statvfs(path, &system) == 0 && system.f_bavail * system.f_frsize >= bytes;
}
