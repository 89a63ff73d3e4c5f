// The input is the header of a model file. The shipped model's tensors follow it, too large to be worth mutating.
#include "analysis/core/beside.h"
#include "scp/files/lung_model_file.h"
#include "tests/fuzz/fuzz.h"

static char *shipped;
static gsize shipped_bytes;

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *count, G_GNUC_UNUSED char ***arguments)
{
    Error error;
    AUTO_FREE char *path = beside_program("models/lung-network.safetensors", &error);
    g_assert_true(path && g_file_get_contents(path, &shipped, &shipped_bytes, NULL));
    return 0;
}

static void load(const MemoryFile *file)
{
    Error error = {0};
    AUTO(LungModel) model = lung_model_load(file->path, &error);
    g_assert_true(model || (error.kind == ERROR_USAGE && *error.message));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(MemoryFile) whole = memory_file_create(data, size);
    load(whole);

    uint64_t length = size, shipped_length;
    memcpy(&shipped_length, shipped, sizeof shipped_length);
    const size_t start = sizeof length + shipped_length;
    AUTO(MemoryFile) headed = memory_file_create(&length, sizeof length);
    g_assert_true(write(headed->descriptor, data, size) >= 0);
    g_assert_true(write(headed->descriptor, shipped + start, shipped_bytes - start) > 0);
    load(headed);
    return 0;
}
