#include "scp/node/store/audit.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "scp/base/log.h"
#include "scp/node/store/disk.h"

static const off_t REFUSALS_UP_TO_BYTES = 16 << 20;

static void put_text(json_t *line, const char *key, const char *text)
{
    if (!text)
        return;
    AUTO_FREE char *printable = log_printable(text);
    json_object_set_new(line, key, json_string(printable));
}

// A power cut or a full disk may have left half a line, which must not spoil the next.
static bool write_lines(int file, off_t size, const char *lines)
{
    char last = '\n';
    if (size > 0 && pread(file, &last, 1, size - 1) != 1)
        return false;
    AUTO_FREE char *text = g_strconcat(last == '\n' ? "" : "\n", lines, NULL);
    return write(file, text, strlen(text)) == (ssize_t)strlen(text);
}

// The lock is not held during the sync, so that one flush of the disk can serve several threads.
static bool append(const char *folder, const char *name, const char *lines, off_t most_bytes, Error *error)
{
    AUTO_FREE char *path = g_build_filename(folder, name, NULL);
    const int file = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return disk_fail("open", path, error);
    flock(file, LOCK_EX);
    const off_t size = lseek(file, 0, SEEK_END);
    const bool written = size > most_bytes
                         || ((size > 0 || disk_sync(folder, error))
                             && (write_lines(file, size, lines) || disk_fail("write", path, error)));
    flock(file, LOCK_UN);
    const bool synced = written && (fdatasync(file) == 0 || disk_fail("sync", path, error));
    close(file);
    return synced;
}

static char *format_line(GDateTime *now, const char *event, const Party *party, json_t *details)
{
    AUTO_FREE char *time = g_date_time_format(now, "%FT%T.%fZ");
    AUTO(json_t) line = json_pack("{ss ss}", "time", time, "event", event);
    if (party) {
        put_text(line, "ae_title", party->title);
        put_text(line, "host", party->host);
        put_text(line, "certificate", party->certificate);
    }
    json_object_update(line, details);
    return json_dumps(line, JSON_COMPACT | JSON_ENSURE_ASCII);
}

// Takes the list.
static void record(const Spool *spool, const char *event, const Party *party, json_t *list, off_t most_bytes)
{
    AUTO(GDateTime) now = g_date_time_new_now_utc();
    AUTO(GString) lines = g_string_new(NULL);
    foreach (details, list) {
        AUTO_FREE char *line = format_line(now, event, party, details);
        g_string_append_printf(lines, "%s\n", line);
    }
    json_decref(list);
    AUTO_FREE char *name = g_date_time_format(now, "%F.jsonl");
    AUTO_FREE char *folder = spool_path(spool, SPOOL_AUDIT);
    Error error = {0};
    if (lines->len > 0 && !append(folder, name, lines->str, most_bytes, &error))
        log_warning("%s; it lacks %s", error.message, g_strchomp(lines->str));
}

void audit(const Spool *spool, const char *event, const Party *party, json_t *details)
{
    audit_each(spool, event, party, json_pack("[o]", details ? details : json_object()));
}

void audit_each(const Spool *spool, const char *event, const Party *party, json_t *list)
{
    record(spool, event, party, list, INT64_MAX);
}

void audit_refusal(const Spool *spool, const Party *party, const char *reason)
{
    json_t *details = json_object();
    put_text(details, "reason", reason);
    record(spool, "rejected", party, json_pack("[o]", details), REFUSALS_UP_TO_BYTES);
}
