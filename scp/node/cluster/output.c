#include "scp/node/cluster/output.h"

#include <unistd.h>

#include "scp/dicom/uid.h"
#include "scp/node/store/disk.h"

Output *output_create(void)
{
    return g_memdup2(&(Output){.files = result_files_create()}, sizeof(Output));
}

void output_destroy(Output *output)
{
    for (guint i = 0; i < output->files->len; i++)
        unlink(((const ResultFile *)output->files->pdata[i])->path);
    g_ptr_array_unref(output->files);
    g_clear_pointer(&output->findings, findings_destroy);
    g_free(output->fingerprint);
    g_free(output);
}

Bundle *output_bundle(const Output *output, Error *error)
{
    AUTO(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    json_t *files = json_array();
    for (guint i = 0; i < output->files->len; i++) {
        const ResultFile *file = output->files->pdata[i];
        g_ptr_array_add(paths, g_strdup(file->path));
        json_array_append_new(files, json_pack("{ss ss ss}", "kind", result_kind_name(file->kind), "sop_class_uid",
                                               file->sop_class_uid, "sop_instance_uid", file->sop_instance_uid));
    }
    AUTO(json_t) letter =
        json_pack("{so* ss* so}", "findings", output->findings ? findings_to_json(output->findings) : NULL,
                  "fingerprint", output->fingerprint, "files", files);
    return bundle_create(letter, paths, error);
}

static bool is_about(const Findings *findings, const json_t *manifest)
{
    foreach (input, json_object_get(manifest, "inputs"))
        if (g_str_equal(row_text(input, "role"), ROLE_CURRENT))
            return g_strcmp0(findings->series_uid, row_text(input, "series_instance_uid")) == 0
                   && g_strcmp0(findings->analysis, row_text(manifest, "analysis")) == 0;
    return false;
}

static bool answers(const Output *output, const Order *order, size_t files)
{
    const Findings *findings = output->findings;
    if (!findings)
        return order->known_fingerprint && g_strcmp0(output->fingerprint, order->known_fingerprint) == 0;
    return is_about(findings, order->manifest)
           && (!findings->derived || (order->folder && json_array_size(findings->derived->files) == files));
}

static bool receive_file(Output *output, Arrival *arrival, json_t *entry, const Spool *spool, Error *error)
{
    const char *kind_name, *class_uid, *uid;
    ResultKind kind = RESULT_DERIVED;
    if (json_unpack(entry, "{ss ss ss}", "kind", &kind_name, "sop_class_uid", &class_uid, "sop_instance_uid", &uid) != 0
        || !uid_is_valid(class_uid) || !uid_is_valid(uid))
        return FAIL(error, ERROR_INPUT, "its list of results is damaged");
    if (!g_str_equal(kind_name, result_kind_name(RESULT_DERIVED)) && !result_kind_parse(kind_name, &kind, error))
        return false;
    const ResultFile file = {kind, spool_part_path(spool), g_strdup(class_uid), g_strdup(uid)};
    g_ptr_array_add(output->files, g_memdup2(&file, sizeof file));
    return arrival_save(arrival, file.path, error);
}

Output *output_receive(Arrival *arrival, const Order *order, const Spool *spool, Error *error)
{
    AUTO(json_t) letter = arrival_open(arrival, error);
    AUTO(Output) output = output_create();
    json_t *document = json_object_get(letter, "findings"), *files = json_object_get(letter, "files");
    if (!letter || (document && !(output->findings = findings_from_json(document, error))))
        return NULL;
    output->fingerprint = g_strdup(row_text(letter, "fingerprint"));
    if (!answers(output, order, json_array_size(files))) {
        error_set(error, ERROR_INPUT, "its answer does not fit the job");
        return NULL;
    }
    foreach (entry, files)
        if (!receive_file(output, arrival, entry, spool, error))
            return NULL;
    return STEAL(output);
}

bool output_move_files(Output *output, const char *folder, GPtrArray *files, Error *error)
{
    for (guint i = 0; i < output->files->len; i++) {
        ResultFile *file = output->files->pdata[i];
        AUTO_FREE char *path = g_strdup_printf("%s/%s-%05u.dcm", folder, result_kind_name(file->kind), i + 1);
        if (rename(file->path, path) != 0)
            return disk_fail("create", path, error);
        g_free(file->path);
        file->path = STEAL(path);
    }
    g_ptr_array_extend_and_steal(files, output->files);
    output->files = result_files_create();
    return true;
}

bool output_move_derived(Output *output, const char *folder, Error *error)
{
    AUTO(GPtrArray) files = result_files_create();
    if (!output_move_files(output, folder, files, error))
        return false;
    Derived *derived = output->findings->derived;
    json_array_clear(derived->files);
    for (guint i = 0; i < files->len; i++) {
        const ResultFile *file = files->pdata[i];
        derived_add_file(derived, file->path, file->sop_class_uid, file->sop_instance_uid);
    }
    return true;
}
