// The analysis "despeckle".
#include <malloc.h>

#include "scp/dicom/pixel_stamp.h"
#include "scp/pipelines/analysis.h"
#include "scp/ultrasound/ultrasound.h"

// What is noted of an image pins its freed buffers, and glibc cannot reuse such a hole for an aligned buffer of the
// same size. So the holes are handed back, or memory would grow with every image.
enum { TRIM_EVERY_IMAGES = 8 };

typedef struct {
    const DerivationInput *input;
    Findings *findings;
    Derived *derived;
    const char *refusal; // Of the last instance that is not meant for it.
    size_t done;         // The images that the derived series has, with those of earlier jobs.
    int failures;
    char *first_failure;
} Pass;

static Aim aim(UNUSED const Analysis *analysis, const GPtrArray *instances)
{
    for (guint i = 0; instances && i < instances->len; i++)
        if (ultrasound_is_class(((const Instance *)instances->pdata[i])->sop_class_uid))
            return AIM_BY_DEFAULT;
    return AIM_NEVER;
}

static const char *refuse(const Instance *instance)
{
    return ultrasound_header_refusal(instance->sop_class_uid, instance->manufacturer);
}

static bool despeckle_instance(Pass *pass, const char *path, char **uid, Error *error)
{
    const DerivationInput *input = pass->input;
    AUTO(Dataset) source = dataset_load(path, error);
    AUTO(Instance) instance = source ? instance_from_dataset(source, path, error) : NULL;
    if (!instance)
        return false;
    *uid = STEAL(instance->sop_instance_uid);
    AUTO_FREE char *stamp = pixel_stamp_take(source, error);
    if (!stamp)
        return false;
    const double strength = input->settings->strength ? input->settings->strength : DESPECKLE_STRENGTH_DEFAULT;
    AUTO(json_t) settings = json_real(strength);
    const Chapter chapter = memo_open(input->memo, source, settings, pass->findings);
    if (chapter_has(chapter, *uid, stamp))
        return true;
    g_clear_pointer(&source, dataset_destroy);

    AUTO_FREE char *result =
        g_strdup_printf("%s/US%04zu.dcm", input->folder, json_array_size(pass->derived->files) + 1);
    const DespeckleOrder order = {chapter.uid, chapter.created, strength, .image_seed = pass->findings->uid};
    Despeckled outcome;
    if (!ultrasound_despeckle(input->backend, &order, path, result, &outcome, error))
        return false;
    if (outcome.refusal) {
        pass->refusal = outcome.refusal;
        return true;
    }
    chapter_add(chapter, *uid, stamp);
    pass->done = json_object_size(chapter.done);
    derived_add_file(pass->derived, result, outcome.sop_class_uid, outcome.sop_instance_uid);
    g_free(pass->derived->series_uid);
    pass->derived->series_uid = g_strdup(outcome.series_uid);
    return true;
}

// An instance that is damaged costs no other its result.
static bool try_instance(Pass *pass, const char *path, Error *error)
{
    AUTO_FREE char *uid = NULL;
    if (despeckle_instance(pass, path, &uid, error))
        return true;
    if (error->kind != ERROR_INPUT)
        return false;
    derivation_hide_paths(pass->input, error);
    if (pass->failures++ == 0)
        pass->first_failure = g_strdup_printf("image %s: %s", uid ? uid : "without a UID", error->message);
    return true;
}

static char *describe_failures(const Pass *pass)
{
    return pass->failures == 0 ? NULL
                               : g_strdup_printf("%d of its images could not be despeckled (%s%s)", pass->failures,
                                                 pass->failures > 1 ? "the first, " : "", pass->first_failure);
}

static bool despeckle(const DerivationInput *input, Findings *findings, Steps *steps, Error *error)
{
    AUTO(Derived) derived = derived_part_create();
    Pass pass = {input, findings, derived, .refusal = "its images were despeckled before"};
    bool good = true;
    steps_begin(steps, "despeckle", 0);
    for (guint i = 0; good && i < input->paths->len; i++) {
        good = try_instance(&pass, input->paths->pdata[i], error);
        if ((i + 1) % TRIM_EVERY_IMAGES == 0)
            malloc_trim(0);
    }
    derived->shortfall = describe_failures(&pass);
    g_free(pass.first_failure);
    const size_t made = json_array_size(derived->files);
    if (good && made == 0)
        findings_refuse(findings, pass.failures ? STATUS_FAILED : STATUS_SKIPPED, "%s",
                        pass.failures ? derived->shortfall : pass.refusal);
    if (!good || made == 0)
        return good;
    derived->headline = pass.done > made ? g_strdup_printf("%zu images despeckled (%zu new)", pass.done, made)
                                         : g_strdup_printf("%zu image%s despeckled", made, made == 1 ? "" : "s");
    findings->derived = STEAL(derived);
    return true;
}

const Analysis despeckle_analysis = {
    .name = "despeckle", .aim = aim, .refuse = refuse, .derive = despeckle, .settings = SETTING_STRENGTH};
