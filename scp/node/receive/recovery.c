#include "scp/node/receive/recovery.h"

#include <unistd.h>
#include <zlib.h>

#include "scp/base/log.h"
#include "scp/node/receive/record.h"
#include "scp/node/store/disk.h"
#include "scp/node/store/studies.h"

static void recover_file(Transaction *tx, const Spool *spool, int64_t study, const char *file)
{
    Error error = {0};
    GError *cause = NULL;
    AUTO_FREE char *path = spool_path(spool, file);
    AUTO(GMappedFile) content = g_mapped_file_new(path, FALSE, &cause);
    if (!content) {
        error_take(&error, ERROR_SYSTEM, cause);
        db_fail(tx, &error);
        return;
    }
    const size_t size = g_mapped_file_get_length(content);
    AUTO_FREE char *checksum =
        record_checksum(crc32_z(0, (const Bytef *)g_mapped_file_get_contents(content), size), size);
    AUTO_FREE char *ending = g_strdup_printf("-%s.dcm", checksum);
    if (!g_str_has_suffix(file, ending)) {
        log_warning("removing %s, which was never acknowledged", path);
        unlink(path);
        return;
    }
    // After a mere crash it may be whole and not yet on the disk.
    AUTO_FREE char *folder = g_path_get_dirname(path);
    AUTO(Dataset) dataset = disk_sync(path, &error) && disk_sync(folder, &error) ? dataset_load(path, &error) : NULL;
    AUTO(Record) record = dataset ? record_create(dataset, path, &error) : NULL;
    if (record)
        studies_add(tx, study,
                    &(Arrival){record->instance, file, checksum, .stamp = record->stamp, .texts = record->texts});
    else if (error.kind == ERROR_INPUT)
        log_warning("%s", error.message);
    else
        db_fail(tx, &error);
}

static void recover_study(Transaction *tx, const Spool *spool, int64_t study, const char *folder)
{
    AUTO(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    foreach (row,
             db_run(tx, "SELECT file FROM series s JOIN instances i ON i.series = s.id WHERE study = ?", db_int(study)))
        g_hash_table_add(known, (void *)row_text(row, "file"));
    AUTO_FREE char *path = spool_path(spool, folder);
    AUTO(GPtrArray) names = disk_list(path);
    for (guint i = 0; i < names->len && !db_failed(tx); i++) {
        AUTO_FREE char *file = g_build_filename(folder, names->pdata[i], NULL);
        if (!g_hash_table_contains(known, file))
            recover_file(tx, spool, study, file);
    }
}

bool recovery_run(const Spool *spool, Error *error)
{
    AUTO_FREE char *incoming = spool_path(spool, SPOOL_INCOMING);
    AUTO(GPtrArray) names = disk_list(incoming);
    for (guint i = 0; i < names->len; i++) {
        AUTO_FREE char *path = g_build_filename(incoming, names->pdata[i], NULL);
        if (g_str_has_suffix(path, SPOOL_PART))
            unlink(path);
    }
    AUTO(Transaction) tx = db_begin(spool->db, DB_DURABLE);
    foreach (study, db_run(tx, "SELECT id, folder FROM studies WHERE state != 'settled' AND state = 'receiving'"))
        recover_study(tx, spool, row_int(study, "id"), row_text(study, "folder"));
    studies_start(tx);
    return db_commit(tx, error);
}
