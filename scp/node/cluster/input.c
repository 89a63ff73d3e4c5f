// The letter is the order, with a shape for each path of the manifest: true for a file, false for one that cannot be
// read, and for a folder the paths in it. The files follow in that order. The worker finds out what is missing, so that
// the job ends as it would on the listener.
#include "scp/node/cluster/input.h"

#include <sys/stat.h>
#include <unistd.h>

#include "scp/cone_beam/picture_file.h"
#include "scp/node/store/db.h"
#include "scp/node/store/disk.h"
#include "scp/results/record_json.h"

static json_t *add_file(const char *path, GPtrArray *files)
{
    const bool readable = g_file_test(path, G_FILE_TEST_IS_REGULAR) && access(path, R_OK) == 0;
    if (readable)
        g_ptr_array_add(files, g_strdup(path));
    return json_boolean(readable);
}

// Of flat or dark fields. Whatever else lies there stays here.
static json_t *add_folder(const char *path, GPtrArray *files)
{
    json_t *members = json_array();
    AUTO(GPtrArray) names = disk_list(path);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        AUTO_FREE char *inner = g_build_filename(path, name, NULL);
        if (name[0] == '.' || g_str_equal(name, "DICOMDIR") || !picture_format_of(inner))
            continue;
        json_array_append_new(members, text_to_json(inner));
        g_ptr_array_add(files, STEAL(inner));
    }
    return members;
}

// This machine's present offset, since a worker may not know the zone by name. POSIX counts westwards.
static char *describe_zone(void)
{
    AUTO(GDateTime) now = g_date_time_new_now_local();
    const int minutes = (int)(g_date_time_get_utc_offset(now) / G_TIME_SPAN_MINUTE);
    return g_strdup_printf("SITE%c%02d:%02d", minutes > 0 ? '-' : '+', ABS(minutes) / 60, ABS(minutes) % 60);
}

Bundle *input_bundle(const Order *order, Error *error)
{
    AUTO(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    json_t *shapes = json_array();
    foreach (input, json_object_get(order->manifest, "inputs"))
        foreach (entry, json_object_get(input, "paths")) {
            const char *path = json_string_value(entry);
            json_array_append_new(shapes, (g_file_test(path, G_FILE_TEST_IS_DIR) ? add_folder : add_file)(path, files));
        }
    AUTO_FREE char *zone = describe_zone();
    AUTO(json_t) letter = json_pack("{sO so ss* sb sb si ss}", "manifest", order->manifest, "shapes", shapes,
                                    "known_fingerprint", order->known_fingerprint, "derives", order->folder != NULL,
                                    "on_cpu", order->on_cpu, "kinds", order->kinds, "zone", zone);
    return bundle_create(letter, files, error);
}

// The numbers keep the order of the names. A picture's ending may be all that tells its format.
static char *name_copy(Input *input, const char *folder, json_t *origin)
{
    static const char *const ENDINGS[] = {".dcm", ".png", ".tif", ".tiff"};
    AUTO_FREE char *lower = g_ascii_strdown(json_is_string(origin) ? json_string_value(origin) : "", -1);
    const char *ending = "";
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++)
        if (g_str_has_suffix(lower, ENDINGS[i]))
            ending = ENDINGS[i];
    char *path = g_strdup_printf("%s/%08zu%s", folder, json_object_size(input->origins), ending);
    json_object_set(input->origins, path, origin);
    return path;
}

static bool receive_path(Input *input, Arrival *arrival, const char *path, json_t *shape, Error *error)
{
    if (json_is_true(shape))
        return arrival_save(arrival, path, error);
    if (json_is_array(shape) && mkdir(path, S_IRWXU) != 0)
        return disk_fail("create", path, error);
    foreach (member, shape) {
        AUTO_FREE char *inner = name_copy(input, path, member);
        if (!arrival_save(arrival, inner, error))
            return false;
    }
    return true;
}

static bool receive_files(Input *input, Arrival *arrival, const char *folder, Error *error)
{
    const json_t *shapes = json_object_get(input->letter, "shapes");
    size_t count = 0;
    foreach (item, json_object_get(input->order.manifest, "inputs")) {
        AUTO(json_t) copies = json_array();
        foreach (origin, json_object_get(item, "paths")) {
            AUTO_FREE char *path = name_copy(input, folder, origin);
            if (!receive_path(input, arrival, path, json_array_get(shapes, count++), error))
                return false;
            json_array_append_new(copies, json_string(path));
        }
        json_object_set(item, "paths", copies);
    }
    return true;
}

Input *input_receive(Arrival *arrival, const char *folder, Error *error)
{
    AUTO(Input) input = g_new0(Input, 1);
    input->origins = json_object();
    input->letter = arrival_open(arrival, error);
    if (!input->letter)
        return NULL;
    input->derives = json_is_true(json_object_get(input->letter, "derives"));
    input->order = (Order){.manifest = json_object_get(input->letter, "manifest"),
                           .known_fingerprint = row_text(input->letter, "known_fingerprint"),
                           .zone = row_text(input->letter, "zone"),
                           .on_cpu = json_is_true(json_object_get(input->letter, "on_cpu")),
                           .kinds = (unsigned)row_int(input->letter, "kinds")};
    if (json_is_object(input->order.manifest))
        return receive_files(input, arrival, folder, error) ? STEAL(input) : NULL;
    error_set(error, ERROR_INPUT, "the job has no manifest");
    return NULL;
}

void input_destroy(Input *input)
{
    json_decref(input->letter);
    json_decref(input->origins);
    g_free(input);
}

void input_name_origins(const Input *input, char **text)
{
    if (!*text)
        return;
    GString *changed = g_string_new(*text);
    const char *copy;
    json_t *origin;
    json_object_foreach(input->origins, copy, origin)
    {
        if (json_is_string(origin))
            g_string_replace(changed, copy, json_string_value(origin), 0);
    }
    g_free(*text);
    *text = g_string_free(changed, FALSE);
}
