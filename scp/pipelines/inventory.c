#include "scp/pipelines/inventory.h"

#include <errno.h>
#include <sys/stat.h>

#include "scp/dicom/ct_series.h"
#include "scp/files/volume_file.h"

enum { PREAMBLE_BYTES = 128 };

typedef enum {
    FILE_STRAY,     // Nothing that holds a scan.
    FILE_COMPANION, // A DICOMDIR, or the voxels of a MetaImage header.
    FILE_UNREADABLE,
    FILE_DICOM,
    FILE_VOLUME,
} FileKind;

typedef struct {
    char *path;
    bool named; // By the user, and not merely found in a folder.
    FileKind kind;
    char *problem;
    Instance *instance;
} Entry;

typedef struct {
    GArray *entries;  // Of Entry.
    GHashTable *seen; // Devices and inodes, so that links neither repeat a file nor loop.
} Walk;

static void entry_clear(void *item)
{
    Entry *entry = item;
    g_free(entry->path);
    g_free(entry->problem);
    instance_destroy(entry->instance);
}

// Takes over `problem`.
static void add_entry(Walk *walk, const char *path, bool named, FileKind kind, char *problem)
{
    Entry entry = {.path = g_strdup(path), .named = named, .kind = kind};
    entry.problem = problem;
    g_array_append_val(walk->entries, entry);
}

static void push_children(Walk *walk, const char *folder, GPtrArray *pending)
{
    AUTO(GError) cause = NULL;
    AUTO(GDir) listing = g_dir_open(folder, 0, &cause);
    if (!listing) {
        add_entry(walk, folder, false, FILE_UNREADABLE, g_strdup(cause->message));
        return;
    }
    AUTO(GPtrArray) children = g_ptr_array_new();
    for (const char *name = g_dir_read_name(listing); name; name = g_dir_read_name(listing))
        g_ptr_array_add(children, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(children, compare_string_items);
    for (guint i = children->len; i-- > 0;)
        g_ptr_array_add(pending, children->pdata[i]);
}

static bool walk_from(Walk *walk, const char *start, Error *error)
{
    AUTO(GPtrArray) pending = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(pending, g_strdup(start));
    for (bool named = true; pending->len > 0; named = false) {
        AUTO_FREE char *path = g_ptr_array_steal_index(pending, pending->len - 1);
        struct stat status;
        if (stat(path, &status) != 0) {
            error_set(error, ERROR_INPUT, "cannot read %s: %s", path, g_strerror(errno));
            if (named)
                return false;
            add_entry(walk, path, named, FILE_UNREADABLE, g_strdup(error->message));
        } else if (!g_hash_table_add(walk->seen,
                                     g_strdup_printf("%ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino))) {
            continue;
        } else if (S_ISDIR(status.st_mode)) {
            push_children(walk, path, pending);
        } else {
            add_entry(walk, path, named, FILE_STRAY,
                      S_ISREG(status.st_mode) ? NULL : g_strdup_printf("%s is not a regular file", path));
        }
    }
    return true;
}

static bool is_companion(const char *name)
{
    AUTO_FREE char *lower = g_ascii_strdown(name, -1);
    return g_str_has_prefix(lower, "dicomdir") || g_str_has_suffix(lower, ".raw") || g_str_has_suffix(lower, ".zraw");
}

// The files of PS3.10 say what they are. An older, bare data set begins with group 0002 or 0008.
static void read_dicom(Entry *entry)
{
    AUTO(FILE) file = fopen(entry->path, "rbe");
    uint8_t start[PREAMBLE_BYTES + 4] = {0};
    const bool long_enough = file && fread(start, 1, sizeof start, file) == sizeof start;
    const bool marked = memcmp(start + PREAMBLE_BYTES, "DICM", 4) == 0;
    const bool bare =
        long_enough && (start[0] == 0 || start[1] == 0) && (start[0] + start[1] == 2 || start[0] + start[1] == 8);
    Error cause;
    if (!file || marked || bare)
        entry->instance = instance_read(entry->path, &cause);
    if (entry->instance) {
        entry->kind = FILE_DICOM;
    } else if (!file || marked) {
        entry->kind = FILE_UNREADABLE;
        entry->problem = g_strdup(cause.message);
    }
}

static void classify(Entry *entry)
{
    if (entry->problem)
        return;
    AUTO_FREE char *name = g_path_get_basename(entry->path);
    AUTO_FREE char *volume_name = volume_file_name(entry->path);
    // macOS leaves a "._" file beside each one that it copies to another system's disk.
    if (volume_name && !g_str_has_prefix(name, "._"))
        entry->kind = FILE_VOLUME;
    else
        read_dicom(entry);
    if (entry->kind != FILE_DICOM && entry->kind != FILE_VOLUME && is_companion(name))
        entry->kind = FILE_COMPANION;
    else if (entry->kind == FILE_STRAY)
        entry->problem = g_strdup_printf("%s is not a DICOM, MetaImage or NIfTI file", entry->path);
}

static void scan_destroy(void *item)
{
    Scan *scan = item;
    g_free(scan->series_uid);
    g_free(scan->study_uid);
    g_free(scan->patient_id);
    g_ptr_array_unref(scan->paths);
    g_clear_pointer(&scan->instances, g_ptr_array_unref);
    g_free(scan);
}

static Scan *add_scan(GPtrArray *scans)
{
    Scan *scan = g_new0(Scan, 1);
    scan->paths = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(scans, scan);
    return scan;
}

// Careless anonymisers give several patients the same UIDs, so the patient is part of the key.
static void add_instance(GPtrArray *scans, GHashTable *by_key, Instance *instance)
{
    char *key = g_strjoin("\n", instance->patient_id, instance->study_uid, instance->series_uid, NULL);
    Scan *scan = g_hash_table_lookup(by_key, key);
    if (!scan) {
        scan = add_scan(scans);
        scan->series_uid = g_strdup(instance->series_uid);
        scan->study_uid = g_strdup(instance->study_uid);
        scan->patient_id = g_strdup(instance->patient_id);
        scan->instances = instances_create();
    }
    g_hash_table_insert(by_key, key, scan);
    g_ptr_array_add(scan->paths, g_strdup(instance->path));
    g_ptr_array_add(scan->instances, instance);
}

// Files of one name, such as a/ct.nii and b/ct.nii, go by their paths.
static void add_volume_file(GPtrArray *scans, GHashTable *by_key, const char *path)
{
    Scan *scan = add_scan(scans);
    g_ptr_array_add(scan->paths, g_strdup(path));
    char *name = volume_file_name(path);
    Scan *namesake = g_hash_table_lookup(by_key, name);
    scan->series_uid = g_utf8_make_valid(namesake ? path : name, -1);
    if (namesake) {
        g_free(namesake->series_uid);
        namesake->series_uid = g_utf8_make_valid(namesake->paths->pdata[0], -1);
    }
    g_hash_table_insert(by_key, name, scan);
}

static int compare_scans(const void *left, const void *right)
{
    const Scan *a = *(Scan *const *)left, *b = *(Scan *const *)right;
    int order = g_strcmp0(a->patient_id, b->patient_id);
    order = order ? order : g_strcmp0(a->study_uid, b->study_uid);
    return order ? order : strcmp(a->series_uid, b->series_uid);
}

GPtrArray *inventory_survey(char *const *paths, GPtrArray *strays, GPtrArray *unreadable, Error *error)
{
    AUTO(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_array_set_clear_func(entries, entry_clear);
    AUTO(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Walk walk = {entries, seen};
    for (; *paths; paths++)
        if (!walk_from(&walk, *paths, error))
            return NULL;

#pragma omp parallel for schedule(dynamic, 8)
    for (guint i = 0; i < entries->len; i++)
        classify(&g_array_index(entries, Entry, i));

    GPtrArray *scans = g_ptr_array_new_with_free_func(scan_destroy);
    AUTO(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < entries->len; i++) {
        Entry *entry = &g_array_index(entries, Entry, i);
        if (entry->kind == FILE_DICOM)
            add_instance(scans, by_key, STEAL(entry->instance));
        else if (entry->kind == FILE_VOLUME)
            add_volume_file(scans, by_key, entry->path);
        else if (entry->kind != FILE_COMPANION)
            g_ptr_array_add(entry->kind == FILE_STRAY && !entry->named ? strays : unreadable, STEAL(entry->problem));
    }
    g_ptr_array_sort(scans, compare_scans);
    return scans;
}

GPtrArray *inventory_take(char *const *paths, GPtrArray *strays, Error *error)
{
    return inventory_survey(paths, strays, strays, error);
}

bool scans_share_study(const Scan *a, const Scan *b)
{
    return a->instances && b->instances && strcmp(a->study_uid, b->study_uid) == 0
           && strcmp(a->patient_id, b->patient_id) == 0;
}

Volume *scan_read(const Scan *scan, Error *error)
{
    if (!scan->instances)
        return volume_file_read(scan->paths->pdata[0], error);
    AUTO(CtSeries) series = ct_series_load(scan->paths, error);
    return series ? STEAL(series->volume) : NULL;
}
