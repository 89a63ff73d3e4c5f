#include "scp/node/receive/intake.h"

#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "scp/base/log.h"
#include "scp/node/priors/search.h"
#include "scp/node/receive/record.h"
#include "scp/node/store/disk.h"
#include "scp/node/store/studies.h"

static const size_t ROOM_CHECK_BYTES = 16 << 20;

struct Intake {
    const Site *site;
    const Party *caller;
    const char *called_title;
    char *part_path;
    GHashTable *series; // Those that it has stored, each with whether it was fetched.

    // The instance that is arriving.
    Origin origin;
    bool fetched;
    FILE *part;
    char buffer[1 << 16];
    size_t size;
    uLong crc;
    Error failure;

    // The study that is held, or 0.
    int64_t study, last_instance;
    char *study_uid, *patient_id, *study_folder;
};

Intake *intake_create(const Site *site, const Party *caller, const char *called_title)
{
    Intake *intake = g_new0(Intake, 1);
    intake->site = site;
    intake->caller = caller;
    intake->series = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    intake->called_title = called_title;
    intake->part_path = spool_part_path(site->spool);
    return intake;
}

static void drop_part(Intake *intake)
{
    if (!intake->part)
        return;
    fclose(STEAL(intake->part));
    unlink(intake->part_path);
}

void intake_destroy(Intake *intake)
{
    drop_part(intake);
    intake_let_go(intake);
    g_hash_table_unref(intake->series);
    g_free(intake->part_path);
    g_free(intake);
}

void intake_let_go(Intake *intake)
{
    g_clear_pointer(&intake->study_uid, g_free);
    g_clear_pointer(&intake->patient_id, g_free);
    g_clear_pointer(&intake->study_folder, g_free);
    if (!intake->study)
        return;
    // It writes to memory alone, so a full or busy disk cannot leave the study held.
    AUTO(Transaction) tx = db_begin(intake->site->spool->db, DB_READ);
    studies_release(tx, intake->study, intake->last_instance);
    Error error = {0};
    if (!db_commit(tx, &error))
        log_warning("%s", error.message);
    intake->study = 0;
    bell_ring(intake->site->bell);
}

static bool check_room(const Site *site, Error *error)
{
    const size_t least = site->config->node.min_free_bytes;
    return disk_has_room(site->spool->folder, least)
           || FAIL(error, ERROR_SYSTEM, "the disk of %s has less than %zu MB free", site->spool->folder, least >> 20);
}

void intake_begin(Intake *intake, Origin origin)
{
    intake->origin = origin;
    intake->fetched = origin == ORIGIN_FETCHED;
    intake->size = 0;
    intake->crc = 0;
    intake->failure.kind = ERROR_NONE;
    if (!check_room(intake->site, &intake->failure))
        return;
    intake->part = fopen(intake->part_path, "wbe");
    if (intake->part)
        setvbuf(intake->part, intake->buffer, _IOFBF, sizeof intake->buffer);
    else
        disk_fail("create", intake->part_path, &intake->failure);
}

void intake_write(void *context, const void *bytes, size_t count)
{
    Intake *intake = context;
    if (intake->failure.kind || count == 0)
        return;
    intake->size += count;
    intake->crc = crc32_z(intake->crc, bytes, count);
    const size_t most = intake->site->config->node.max_instance_bytes;
    if (intake->size > most)
        error_set(&intake->failure, ERROR_INPUT, "it is larger than max_instance_mb, %zu", most >> 20);
    else if (fwrite(bytes, 1, count, intake->part) != count)
        disk_fail("write", intake->part_path, &intake->failure);
    else if (intake->size % ROOM_CHECK_BYTES < count)
        check_room(intake->site, &intake->failure);
    if (intake->failure.kind)
        drop_part(intake);
}

// Durable, since recovery looks only into the folders of studies that are being received.
static char *record_hold(Intake *intake, const Instance *instance, Error *error)
{
    AUTO(Transaction) tx = db_begin(intake->site->spool->db, DB_DURABLE);
    const json_t *study = studies_hold(tx, instance);
    if (!db_commit(tx, error))
        return NULL;
    intake->study = row_int(study, "id");
    return g_strdup(row_text(study, "folder"));
}

static bool hold_study(Intake *intake, const Instance *instance, Error *error)
{
    if (g_strcmp0(intake->study_uid, instance->study_uid) == 0 && g_str_equal(intake->patient_id, instance->patient_id))
        return true;
    intake_let_go(intake);
    intake->study_folder = record_hold(intake, instance, error);
    if (!intake->study_folder)
        return false;
    AUTO_FREE char *folder = spool_path(intake->site->spool, intake->study_folder);
    if (!disk_make_folder(folder, error))
        return false;
    intake->study_uid = g_strdup(instance->study_uid);
    intake->patient_id = g_strdup(instance->patient_id);
    return true;
}

static bool is_known(const Intake *intake, const Arrival *arrival)
{
    AUTO(Transaction) tx = db_begin(intake->site->spool->db, DB_READ);
    return studies_has(tx, intake->study, arrival);
}

static bool add_row(const Intake *intake, const Arrival *arrival, Error *error)
{
    AUTO(Transaction) tx = db_begin(intake->site->spool->db, DB_WRITE);
    studies_add(tx, intake->study, arrival);
    return db_commit(tx, error);
}

// Durable, since recovery takes a file without a row for one that was sent. Mostly it has nothing to write.
static bool note_origin(const Intake *intake, const Instance *instance, Error *error)
{
    const Arrival arrival = {instance, .calling_title = intake->caller->title, .called_title = intake->called_title};
    AUTO(Transaction) tx = db_begin(intake->site->spool->db, DB_DURABLE);
    studies_note_origin(tx, intake->study, &arrival, intake->fetched);
    return db_commit(tx, error);
}

static bool keep(Intake *intake, const Record *record, Error *error)
{
    AUTO_FREE char *checksum = record_checksum(intake->crc, intake->size);
    // Names sort by their time of arrival.
    AUTO_FREE char *file =
        g_strdup_printf("%s/%" G_GINT64_FORMAT "-%s.dcm", intake->study_folder, g_get_real_time(), checksum);
    const Arrival arrival = {record->instance,     file,          checksum,     intake->caller->title,
                             intake->called_title, record->stamp, record->texts};
    if (is_known(intake, &arrival))
        return true;
    AUTO_FREE char *path = spool_path(intake->site->spool, file);
    if (rename(intake->part_path, path) != 0)
        return disk_fail("create", path, error);
    if (disk_sync_with_name(fileno(intake->part), path, error) && add_row(intake, &arrival, error))
        return true;
    unlink(path);
    return false;
}

static bool file_part(Intake *intake, const char *sop_instance_uid, Error *error)
{
    if (intake->failure.kind) {
        *error = intake->failure;
        return false;
    }
    if (fflush(intake->part) != 0)
        return disk_fail("write", intake->part_path, error);
    disk_start_writing(fileno(intake->part));
    AUTO(Dataset) dataset = dataset_load(intake->part_path, error);
    AUTO(Record) record = dataset ? record_create(dataset, intake->part_path, error) : NULL;
    const Instance *instance = record ? record->instance : NULL;
    if (instance && intake->origin == ORIGIN_FETCHED_IF_WANTED)
        intake->fetched = priors_are_wanted(intake->site->spool, instance->study_uid);
    if (!instance || (intake->fetched && !priors_check_object(intake->site->spool, dataset, error)))
        return false;
    if (strcmp(instance->sop_instance_uid, sop_instance_uid) != 0)
        return FAIL(error, ERROR_INPUT, "it holds another instance, %s", instance->sop_instance_uid);
    if (!hold_study(intake, instance, error))
        return false;
    AUTO_FREE char *series =
        g_strdup_printf("%" G_GINT64_FORMAT " %d %s", intake->study, intake->fetched, instance->series_uid);
    const bool first = !g_hash_table_contains(intake->series, series);
    if ((first && !note_origin(intake, instance, error)) || !keep(intake, record, error))
        return false;
    if (first)
        audit(intake->site->spool, intake->fetched ? "fetched" : "stored", intake->caller,
              json_pack("{ss ss}", "study", instance->study_uid, "series", instance->series_uid));
    g_hash_table_add(intake->series, STEAL(series));
    return true;
}

uint16_t intake_finish(Intake *intake, const char *sop_instance_uid)
{
    Error refusal = {0};
    const bool filed = file_part(intake, sop_instance_uid, &refusal);
    drop_part(intake);
    // The end of a fetch is known, so it needs no quiet time.
    if (!intake->fetched)
        intake->last_instance = g_get_monotonic_time();
    if (filed)
        return STORE_SUCCESS;
    log_warning("refused instance %s from %s: %s", sop_instance_uid, intake->caller->title, refusal.message);
    // Retention may be able to make room.
    bell_ring(intake->site->bell);
    return refusal.kind == ERROR_INPUT ? STORE_CANNOT_UNDERSTAND : STORE_OUT_OF_RESOURCES;
}
