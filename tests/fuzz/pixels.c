// The input is one DICOM file, whose images are unpacked.
#include "scp/dicom/pixels.h"

#include "scp/dicom/instance.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *count, G_GNUC_UNUSED char ***arguments)
{
    Error error;
    g_assert_true(dicom_start(&error));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error = {0};
    AUTO(MemoryFile) file = memory_file_create(data, size);
    AUTO(Dataset) dataset = dataset_load(file->path, &error);
    AUTO(Instance) instance = dataset ? instance_from_dataset(dataset, file->path, &error) : NULL;
    AUTO(Pixels) pixels = instance ? pixels_open(STEAL(dataset), &error) : NULL;
    if (!pixels)
        return refused(&error);
    for (guint i = 0; i < instance->images->len; i++) {
        const CtImage *image = &g_array_index(instance->images, CtImage, i);
        const size_t count = grid_voxels(&image->grid);
        if (image->kind != IMAGE_SLICE || count > MOST_FUZZED_VOXELS)
            continue;
        // Every pixel is written, so what the buffer held makes no difference.
        AUTO_FREE int16_t *first = g_new0(int16_t, count);
        AUTO_FREE int16_t *second = memset(g_new(int16_t, count), 7, count * sizeof *second);
        if (!pixels_read(pixels, image, first, &error) || !pixels_read(pixels, image, second, &error))
            return refused(&error);
        g_assert_true(memcmp(first, second, count * sizeof *first) == 0);
    }
    return 0;
}
