#include "scp/cone_beam/ct_output.h"

#include <glib/gstdio.h>

#include "analysis/core/parallel.h"
#include "scp/base/folder.h"
#include "scp/dicom/ct_write.h"
#include "scp/dicom/moment.h"
#include "scp/dicom/tags.h"
#include "scp/dicom/uid.h"
#include "scp/files/nifti.h"
#include "scp/results/derived.h"
#include "scp/results/identity.h"
#include "scp/results/object.h"

// After the scanner's series, and before the results of analyses.
enum { SERIES_NUMBER = 8001, WINDOW_CENTRE_HU = 0, WINDOW_WIDTH_HU = 2000 };

enum { FOLDER_MODE = 0700 }; // It holds patient data.

struct CtOutput {
    CtOutputSettings settings;
    NiftiWriter *nifti; // NULL for a series.
    GDateTime *created;
    GAsyncQueue *headers; // Idle ones: each writing thread needs its own.
    GMutex source_lock;
    bool unfinished;
};

static bool is_nifti(const char *path)
{
    return g_str_has_suffix(path, ".nii");
}

bool ct_output_check(const char *path, Error *error)
{
    if (g_regex_match_simple("\\.(nii\\.gz|mh[ad]|dcm|tiff?)$", path, G_REGEX_RAW | G_REGEX_CASELESS, 0))
        return FAIL(error, ERROR_USAGE, "cannot write %s: give a folder for DICOM, or a file ending in .nii", path);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    return is_nifti(path) ? FAIL(error, ERROR_USAGE, "%s exists; give a new name", path)
                          : folder_create_empty(path, FOLDER_MODE, error);
}

static void header_destroy(void *header)
{
    dataset_destroy(header);
}

CtOutput *ct_output_create(const CtOutputSettings *settings, Error *error)
{
    AUTO(CtOutput) output = g_new(CtOutput, 1);
    *output = (CtOutput){*settings, NULL, g_date_time_new_now_local(), g_async_queue_new_full(header_destroy),
                         .unfinished = false};
    g_mutex_init(&output->source_lock);
    output->unfinished = is_nifti(settings->path)
                             ? (output->nifti = nifti_writer_create(settings->path, &settings->grid, error)) != NULL
                             : folder_create_empty(settings->path, FOLDER_MODE, error);
    return output->unfinished ? STEAL(output) : NULL;
}

void ct_output_destroy(CtOutput *output)
{
    for (int slice = 0; output->unfinished && !output->nifti && slice < output->settings.grid.size[2]; slice++) {
        AUTO_FREE char *path = ct_slice_path(output->settings.path, slice);
        g_unlink(path);
    }
    g_clear_pointer(&output->nifti, nifti_writer_destroy);
    g_date_time_unref(output->created);
    g_async_queue_unref(output->headers);
    g_mutex_clear(&output->source_lock);
    g_free(output);
}

static void put_source(Dataset *header, const Dataset *source)
{
    static const Tag COPIED[] = {TAG_PATIENT_POSITION, TAG_KVP};
    identity_copy(header, source);
    for (size_t i = 0; i < COUNT_OF(COPIED); i++)
        dataset_copy(header, source, COPIED[i]);
    AUTO_FREE char *class_uid = dataset_text(source, TAG_SOP_CLASS_UID);
    AUTO_FREE char *instance_uid = dataset_text(source, TAG_SOP_INSTANCE_UID);
    if (*class_uid && *instance_uid)
        object_cite(header, TAG_SOURCE_IMAGE_SEQUENCE, class_uid, instance_uid);
}

static Dataset *header_create(CtOutput *output)
{
    const CtOutputSettings *settings = &output->settings;
    AUTO_FREE char *study_uid = uid_derive(settings->series_uid, "study");
    AUTO_FREE char *frame_uid = uid_derive(settings->series_uid, "frame of reference");
    Dataset *header = ct_header_create();
    dataset_put_text(header, TAG_STUDY_INSTANCE_UID, study_uid);
    dataset_put_text(header, TAG_SERIES_INSTANCE_UID, settings->series_uid);
    dataset_put_text(header, TAG_FRAME_OF_REFERENCE_UID, frame_uid);
    dataset_put_number(header, TAG_SERIES_NUMBER, SERIES_NUMBER);
    AUTO_FREE char *description = g_strconcat("Cone-beam CT", settings->doubted ? ", geometry in doubt" : "",
                                              settings->calibrated ? "" : ", HU not calibrated", NULL);
    dataset_put_text(header, TAG_SERIES_DESCRIPTION, description);
    dataset_put_text(header, TAG_CONVOLUTION_KERNEL, settings->window_name);
    dataset_put_text(header, TAG_DERIVATION_DESCRIPTION, settings->derivation);
    dataset_put_text(header, TAG_IMAGE_COMMENTS, DISCLAIMER);
    dataset_put_number(header, TAG_WINDOW_CENTER, WINDOW_CENTRE_HU);
    dataset_put_number(header, TAG_WINDOW_WIDTH, WINDOW_WIDTH_HU);
    moment_put(header, TAG_STUDY_DATE, TAG_STUDY_TIME, output->created);
    moment_put(header, TAG_SERIES_DATE, TAG_SERIES_TIME, output->created);
    AUTO(GMutexLocker) locker = g_mutex_locker_new(&output->source_lock);
    if (settings->source)
        put_source(header, settings->source);
    derived_copy_body_part(header, settings->source);
    return header;
}

typedef struct {
    CtOutput *output;
    int first;
    const int16_t *hu;
} Slices;

static bool write_slice(const void *context, int index, UNUSED void *scratch, Error *error)
{
    const Slices *slices = context;
    CtOutput *output = slices->output;
    const Grid *grid = &output->settings.grid;
    const int16_t *hu = slices->hu + (size_t)index * grid->size[0] * grid->size[1];
    if (output->nifti)
        return nifti_writer_put(output->nifti, slices->first + index, hu, error);
    Dataset *idle = g_async_queue_try_pop(output->headers), *header = idle ? idle : header_create(output);
    const bool written = ct_write_slice(header, grid, slices->first + index, hu, output->settings.path, error);
    g_async_queue_push(output->headers, header);
    return written;
}

bool ct_output_write(void *context, int first, int count, const int16_t *hu, Error *error)
{
    return parallel_try(count, write_slice, &(Slices){context, first, hu}, 0, error);
}

bool ct_output_finish(CtOutput *output, Error *error)
{
    output->unfinished = output->nifti && !nifti_writer_finish(output->nifti, error);
    return !output->unfinished;
}
