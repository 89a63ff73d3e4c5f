#include "scp/ultrasound/ultrasound.h"

#include "scp/dicom/instance.h"
#include "scp/dicom/tags.h"
#include "scp/ultrasound/derived.h"
#include "scp/ultrasound/reader.h"
#include "scp/ultrasound/shades.h"
#include "scp/ultrasound/writer.h"

typedef struct {
    UltrasoundImage image;
    CineReader *reader;
    Shades *shades;
} Cine;

// Some frames, as the despeckler takes them.
typedef struct {
    Volume *brightness;
    Volume *coloured; // NULL for a grey image.
} Batch;

static void batch_destroy(Batch *batch)
{
    volume_destroy(batch->brightness);
    volume_destroy(batch->coloured);
    g_free(batch);
}

DEFINE_AUTO(Batch, batch_destroy)

static Grid frames_grid(const UltrasoundImage *image, int count)
{
    return grid_upright((int[]){image->columns, image->rows, count}, vec3(0, 0, 0), vec3(1, 1, 1));
}

static Batch *batch_split(const Cine *cine, const uint8_t *frames, int count, Error *error)
{
    const UltrasoundImage *image = &cine->image;
    const Grid grid = frames_grid(image, count);
    AUTO(Batch) batch = g_new0(Batch, 1);
    if (!(batch->brightness = volume_create(NULL, &grid, VOXEL_U8, error))
        || (image->stored != STORED_GREY && !(batch->coloured = volume_create(NULL, &grid, VOXEL_U8, error))))
        return NULL;
#pragma omp parallel for if (count > 1)
    for (int i = 0; i < count; i++)
        shades_split(cine->shades, frames + image_frame_bytes(image) * i,
                     batch->brightness->u8 + image_pixels(image) * i,
                     batch->coloured ? batch->coloured->u8 + image_pixels(image) * i : NULL);
    return STEAL(batch);
}

// It reads the last frame too, so a cine that is cut short fails before anything is written.
static Despeckler *survey(const Cine *cine, const uint8_t *regions, double strength, Error *error)
{
    const int count = MIN(cine->image.frames, DESPECKLE_SURVEY_FRAMES);
    AUTO_FREE uint8_t *frames = allocate(count, image_frame_bytes(&cine->image), error);
    if (!frames || !cine_reader_read(cine->reader, 0, cine->image.frames - 1, count, frames, error))
        return NULL;
    shades_learn(cine->shades, frames, count, regions);
    AUTO(Batch) batch = batch_split(cine, frames, count, error);
    return batch ? despeckler_create(batch->brightness, batch->coloured, regions, strength, error) : NULL;
}

static bool smooth_batch(const Backend *backend, const Despeckler *despeckler, const Cine *cine, int count,
                         uint8_t *frames, Error *error)
{
    const UltrasoundImage *image = &cine->image;
    // Grey frames are their own brightness.
    if (image->stored == STORED_GREY) {
        Volume grey = {.grid = frames_grid(image, count), .type = VOXEL_U8, .borrowed = true, .u8 = frames};
        return despeckler_run(despeckler, backend, &grey, NULL, error);
    }
    AUTO(Batch) batch = batch_split(cine, frames, count, error);
    if (!batch || !despeckler_run(despeckler, backend, batch->brightness, batch->coloured, error))
        return false;
#pragma omp parallel for if (count > 1)
    for (int i = 0; i < count; i++)
        shades_merge(cine->shades, batch->brightness->u8 + image_pixels(image) * i,
                     frames + image_frame_bytes(image) * i);
    return true;
}

static bool write_result(const Backend *backend, const Despeckler *despeckler, const Cine *cine, Dataset *header,
                         const char *path, Error *error)
{
    const int total = cine->image.frames, most = MIN(despeckler_batch(despeckler, backend), total);
    AUTO(CineWriter) writer = cine_writer_open(header, path, &cine->image, most, error);
    for (int first = 0; writer && first < total; first += most) {
        const int count = MIN(most, total - first);
        uint8_t *frames = cine_writer_room(writer);
        if (!cine_reader_read(cine->reader, first, first + count - 1, count, frames, error)
            || !smooth_batch(backend, despeckler, cine, count, frames, error) || !cine_writer_put(writer, count, error))
            return false;
    }
    return writer && cine_writer_finish(writer, error);
}

static void copy_uid(char uid[RESULT_UID_BYTES], const Dataset *result, Tag tag)
{
    AUTO_FREE char *text = dataset_text(result, tag);
    g_strlcpy(uid, text, RESULT_UID_BYTES);
}

bool ultrasound_despeckle(const Backend *backend, const DespeckleOrder *order, const char *source_path,
                          const char *result_path, Despeckled *outcome, Error *error)
{
    AUTO(Dataset) source = dataset_load(source_path, error);
    if (!source)
        return false;
    *outcome = (Despeckled){.refusal = ultrasound_refusal(source)};
    if (outcome->refusal)
        return true;

    UltrasoundImage image;
    AUTO(Instance) instance = instance_from_dataset(source, source_path, error);
    if (!instance || !image_read(source, &image, error))
        return false;
    AUTO(Shades) shades = shades_create(source, &image, instance->lossy, error);
    AUTO(Dataset) result = shades ? derived_create(source, instance, &image, order, error) : NULL;
    if (!result)
        return false;
    AUTO_FREE uint8_t *regions = g_malloc(image_pixels(&image));
    image_regions(source, &image, regions);

    AUTO(CineReader) reader = cine_reader_open(STEAL(source), source_path, &image, error);
    const Cine cine = {image, reader, shades};
    AUTO(Despeckler) despeckler = reader ? survey(&cine, regions, order->strength, error) : NULL;
    if (!despeckler)
        return false;
    derived_describe(result, despeckler->noise, order->strength);
    copy_uid(outcome->sop_class_uid, result, TAG_SOP_CLASS_UID);
    copy_uid(outcome->sop_instance_uid, result, TAG_SOP_INSTANCE_UID);
    copy_uid(outcome->series_uid, result, TAG_SERIES_INSTANCE_UID);
    outcome->frames = image.frames;
    outcome->noise = despeckler->noise;
    return write_result(backend, despeckler, &cine, result, result_path, error);
}
