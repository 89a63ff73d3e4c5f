// The analysis "cone-beam".
#include "scp/cone_beam/reconstruction.h"
#include "scp/cone_beam/xray.h"
#include "scp/dicom/ct_write.h"
#include "scp/dicom/pixel_stamp.h"
#include "scp/dicom/uid.h"
#include "scp/files/mapped_file.h"
#include "scp/pipelines/analysis.h"

static const char *refuse(const Instance *instance)
{
    // X-Ray Angiographic and Radiofluoroscopic, and their enhanced forms.
    static const char *const CLASSES[] = {"1.2.840.10008.5.1.4.1.1.12.1", "1.2.840.10008.5.1.4.1.1.12.1.1",
                                          "1.2.840.10008.5.1.4.1.1.12.2", "1.2.840.10008.5.1.4.1.1.12.2.1", NULL};
    return g_strv_contains(CLASSES, instance->sop_class_uid) ? NULL : "it is not a multi-frame X-ray object";
}

static Aim aim(UNUSED const Analysis *analysis, const GPtrArray *instances)
{
    for (guint i = 0; instances && i < instances->len; i++)
        if (!refuse(instances->pdata[i]))
            return AIM_BY_DEFAULT;
    return AIM_NEVER;
}

// What cannot be read is for the reconstruction to refuse.
static void add_digest(json_t *digests, const char *path)
{
    AUTO(GMappedFile) file = mapped_file_open(path, &(Error){0});
    AUTO(GBytes) bytes = file ? g_mapped_file_get_bytes(file) : NULL;
    AUTO_FREE char *digest = bytes ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes) : NULL;
    if (digest)
        json_object_set_new(digests, digest, json_true());
}

// A flat or dark field by its content, as the set of its files' digests: workers have it under different paths.
static json_t *describe_field(const char *path)
{
    json_t *digests = json_object();
    AUTO(GDir) folder = path ? g_dir_open(path, 0, NULL) : NULL;
    if (path && !folder)
        add_digest(digests, path);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        AUTO_FREE char *member = g_build_filename(path, name, NULL);
        add_digest(digests, member);
    }
    return digests;
}

// Adds the paths of the rotational runs to `runs`, and notes them in the memo. `news` tells whether it lacked any.
static bool find_runs(const DerivationInput *input, const Findings *findings, GPtrArray *runs, bool *news, Error *error)
{
    AUTO(json_t) settings =
        json_pack("{so so so}", "scanner", scanner_to_json(input->scanner), "flat",
                  describe_field(input->scanner->flat), "dark", describe_field(input->scanner->dark));
    AUTO(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < input->paths->len; i++) {
        const char *path = input->paths->pdata[i];
        AUTO(Dataset) object = dataset_load(path, error);
        AUTO(Instance) instance = object ? instance_from_dataset(object, path, error) : NULL;
        if (!instance)
            return false;
        if (refuse(instance) || !xray_is_scan(object, input->scanner)
            || !g_hash_table_add(seen, g_strdup(instance->sop_instance_uid)))
            continue;
        AUTO_FREE char *stamp = pixel_stamp_take(object, error);
        if (!stamp)
            return false;
        const Chapter chapter = memo_open(input->memo, object, settings, findings);
        *news |= !chapter_has(chapter, instance->sop_instance_uid, stamp);
        chapter_add(chapter, instance->sop_instance_uid, stamp);
        g_ptr_array_add(runs, (void *)path);
    }
    return runs->len <= 1 || input->scanner->beds_mm
           || FAIL(error, ERROR_INPUT,
                   "it holds %u rotational runs; send each as a series of its own, or state beds_mm in its profile",
                   runs->len);
}

static bool list_slices(Derived *derived, const char *folder, int slices, Error *error)
{
    for (int slice = 0; slice < slices; slice++) {
        AUTO_FREE char *path = ct_slice_path(folder, slice);
        AUTO(Instance) instance = instance_read(path, error);
        if (!instance)
            return false;
        derived_add_file(derived, path, instance->sop_class_uid, instance->sop_instance_uid);
    }
    return true;
}

static bool reconstruct(const DerivationInput *input, Findings *findings, Steps *steps, Error *error)
{
    AUTO(GPtrArray) runs = g_ptr_array_new();
    bool news = false;
    if (!find_runs(input, findings, runs, &news, error))
        return false;
    if (!news) {
        findings_refuse(findings, STATUS_SKIPPED, "%s",
                        runs->len ? "it was reconstructed before"
                                  : "it is no rotational scan: the source does not go half way round the patient");
        return true;
    }
    g_ptr_array_add(runs, NULL);
    AUTO(Derived) derived = derived_part_create();
    derived->series_uid = uid_derive(findings->uid, "reconstruction");
    const ReconstructionRequest request = {.paths = (const char *const *)runs->pdata,
                                           .profile = input->scanner,
                                           .out = input->folder,
                                           .series_uid = derived->series_uid,
                                           .backend = input->backend_settings};
    AUTO(Reconstruction) done = reconstruction_run(&request, steps, error);
    // A profile that does not fit the projections will not fit at another try.
    if (!done && error->kind == ERROR_USAGE)
        error->kind = ERROR_INPUT;
    if (!done || !list_slices(derived, input->folder, done->slices, error))
        return false;
    derived->headline = g_strdup_printf("%d CT slice%s reconstructed", done->slices, done->slices == 1 ? "" : "s");
    findings->derived = STEAL(derived);
    return true;
}

const Analysis cone_beam_analysis = {.name = "cone-beam",
                                     .aim = aim,
                                     .refuse = refuse,
                                     .derive = reconstruct,
                                     .settings = SETTING_PROFILE | SETTING_FEED};
