#include "scp/node/store/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "scp/base/log.h"
#include "scp/node/store/disk.h"

#define DATABASE "cadnode.db"
#define LOCK "lock"
#define WAKE "wake"
#define RESERVE "reserve"

static const size_t RESERVE_BYTES = 8 << 20;

char *spool_path(const Spool *spool, const char *relative)
{
    return g_build_filename(spool->folder, relative, NULL);
}

char *spool_part_path(const Spool *spool)
{
    AUTO_FREE char *name = g_uuid_string_random();
    return g_strdup_printf("%s/" SPOOL_INCOMING "/%s" SPOOL_PART, spool->folder, name);
}

static Spool *spool_create(const char *folder)
{
    Spool *spool = g_new(Spool, 1);
    *spool = (Spool){.folder = g_strdup(folder), .lock_fd = -1, .wake_fd = -1};
    return spool;
}

// A folder that holds other things keeps its mode: what the node puts into it is private in any case.
static bool make_private(const char *folder, Error *error)
{
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return disk_make_folder(folder, error);
    AUTO(GPtrArray) names = disk_list(folder);
    if (names->len == 0 && chmod(folder, S_IRWXU) != 0)
        log_warning("cannot close %s to other users: %s", folder, g_strerror(errno));
    return true;
}

static bool take_lock(Spool *spool, Error *error)
{
    AUTO_FREE char *path = spool_path(spool, LOCK);
    spool->lock_fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (spool->lock_fd >= 0 && flock(spool->lock_fd, LOCK_EX | LOCK_NB) == 0)
        return true;
    return errno == EWOULDBLOCK ? FAIL(error, ERROR_USAGE, "another node is running on it; give each node its own")
                                : disk_fail("lock", path, error);
}

static bool open_database(Spool *spool, bool may_migrate, Error *error)
{
    AUTO_FREE char *path = spool_path(spool, DATABASE);
    spool->db = db_open(path, error);
    return spool->db && schema_prepare(spool->db, may_migrate, error);
}

static bool make_layout(Spool *spool, Error *error)
{
    static const char *const FOLDERS[] = {SPOOL_INCOMING, SPOOL_IMAGES, SPOOL_RESULTS, SPOOL_AUDIT};
    for (size_t i = 0; i < COUNT_OF(FOLDERS); i++) {
        AUTO_FREE char *path = spool_path(spool, FOLDERS[i]);
        if (!disk_make_folder(path, error))
            return false;
    }
    AUTO_FREE char *wake = spool_path(spool, WAKE);
    if (mkfifo(wake, S_IRUSR | S_IWUSR) != 0 && errno != EEXIST)
        return disk_fail("create", wake, error);
    spool->wake_fd = open(wake, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    return spool->wake_fd >= 0 || disk_fail("open", wake, error);
}

bool spool_is_full(const Spool *spool)
{
    return !disk_has_room(spool->folder, 2 * RESERVE_BYTES);
}

void spool_tend_reserve(const Spool *spool)
{
    AUTO_FREE char *path = spool_path(spool, RESERVE);
    if (!disk_has_room(spool->folder, RESERVE_BYTES / 2))
        unlink(path);
    if (spool_is_full(spool))
        return;
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return;
    if (posix_fallocate(file, 0, (off_t)RESERVE_BYTES) != 0)
        unlink(path);
    close(file);
}

Spool *spool_own(const char *folder, Error *error)
{
    // SQLite and the workers create files too.
    umask(S_IRWXG | S_IRWXO);
    AUTO(Spool) spool = spool_create(folder);
    if (make_private(folder, error) && take_lock(spool, error)) {
        spool_tend_reserve(spool);
        if (open_database(spool, true, error) && make_layout(spool, error))
            return STEAL(spool);
    }
    error_prefix(error, "spool %s", folder);
    return NULL;
}

bool spool_exists(const char *folder)
{
    AUTO_FREE char *path = g_build_filename(folder, DATABASE, NULL);
    return access(path, F_OK) == 0 || errno != ENOENT;
}

Spool *spool_visit(const char *folder, Error *error)
{
    AUTO(Spool) spool = spool_create(folder);
    AUTO_FREE char *path = spool_path(spool, DATABASE);
    if (access(path, R_OK | W_OK) != 0)
        error_set(error, ERROR_USAGE, "%s",
                  errno == EACCES ? "it is private; run this command as the node's user" : "no node has used it yet");
    else if (open_database(spool, false, error))
        return STEAL(spool);
    error_prefix(error, "spool %s", folder);
    return NULL;
}

void spool_close(Spool *spool)
{
    if (spool->db)
        db_close(spool->db);
    if (spool->wake_fd >= 0)
        close(spool->wake_fd);
    if (spool->lock_fd >= 0)
        close(spool->lock_fd);
    g_free(spool->folder);
    g_free(spool);
}

bool spool_wake(const Spool *spool)
{
    AUTO_FREE char *path = spool_path(spool, WAKE);
    const int pipe = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    if (pipe < 0)
        return false;
    const bool heard = write(pipe, "", 1) == 1 || errno == EAGAIN;
    close(pipe);
    return heard;
}

double spool_now(void)
{
    return (double)g_get_real_time() / G_USEC_PER_SEC;
}

void spool_event(Transaction *tx, int64_t study, const char *kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (db_row(tx, "INSERT INTO events (study, time, kind, text) VALUES (?, ?, ?, ?) RETURNING id", db_int(study),
               db_real(spool_now()), db_text(kind), db_text(text)))
        log_info("study %" G_GINT64_FORMAT ": %s", study, text);
}
