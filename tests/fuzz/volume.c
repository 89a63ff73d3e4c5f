// The input is a volume file, which is read under each ending. It is written to the current folder.
#include "scp/files/volume_file.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const NAMES[] = {"input.mha", "input.nii", "input.nii.gz"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        g_assert_true(g_file_set_contents_full(NAMES[i], (const char *)data, (gssize)size, 0, 0600, NULL));
        Error error = {0};
        AUTO(Volume) volume = volume_file_read(NAMES[i], &error);
        unlink(NAMES[i]);
        if (volume)
            g_assert_true(isnormal(grid_voxel_mm3(&volume->grid)));
        else
            refused(&error);
    }
    return 0;
}
