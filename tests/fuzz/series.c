// The input is the DICOM files of a series with a separator between them, which become a volume.
#include "scp/dicom/ct_series.h"
#include "scp/pipelines/choice.h"
#include "tests/fuzz/fuzz.h"

static const char SEPARATOR[] = "<next file>";

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *count, G_GNUC_UNUSED char ***arguments)
{
    Error error;
    g_assert_true(dicom_start(&error));
    return 0;
}

// As the node does, from what its spool has kept of each file.
static void choose(const GPtrArray *instances)
{
    AUTO(GPtrArray) kept = instances_create();
    for (guint i = 0; i < instances->len; i++) {
        Error error;
        AUTO(json_t) json = instance_to_json(instances->pdata[i]);
        g_ptr_array_add(kept, instance_from_json(json, "path", &error));
        g_assert_nonnull(kept->pdata[i]);
    }
    const StudySeries series = {.series_uid = "1", .instances = kept};
    AUTO_FREE char *reason = NULL;
    const int chosen = study_choose(analysis_names()[0], &series, 1, &reason);
    g_assert_true((chosen == 0) == (reason == NULL));
    study_needs_answer(analysis_names()[0], &series, 1);
}

static bool assemble(const GPtrArray *paths, Error *error)
{
    AUTO(CtFiles) files = ct_files_open(paths, error);
    if (!files)
        return false;
    choose(ct_files_instances(files));
    Grid grid;
    bool resampled;
    if (!stack_grid(ct_files_stack(files), &grid, &resampled, error))
        return false;
    if (grid_voxels(&grid) > MOST_FUZZED_VOXELS)
        return true;
    AUTO(CtSeries) series = ct_files_decode(files, error);
    if (!series)
        return false;
    g_assert_true(isnormal(grid_voxel_mm3(&grid)));
    Vec3 low_mm, high_mm;
    grid_bounds(&grid, &low_mm, &high_mm);
    return ct_series_check_gaps(series, low_mm, high_mm, error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)memory_file_destroy);
    AUTO(GPtrArray) paths = g_ptr_array_new();
    for (size_t at = 0; at < size;) {
        const uint8_t *end = memmem(data + at, size - at, SEPARATOR, strlen(SEPARATOR));
        const size_t bytes = end ? (size_t)(end - data) - at : size - at;
        MemoryFile *file = memory_file_create(data + at, bytes);
        g_ptr_array_add(files, file);
        g_ptr_array_add(paths, file->path);
        at += bytes + strlen(SEPARATOR);
    }
    Error error = {0};
    return assemble(paths, &error) ? 0 : refused(&error);
}
