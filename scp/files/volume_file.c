#include "scp/files/volume_file.h"

#include <string.h>

#include "scp/files/mapped_file.h"
#include "scp/files/metaimage.h"
#include "scp/files/nifti.h"

typedef struct {
    const char *ending;
    Volume *(*read)(const char *path, const char *data, size_t length, Error *error);
} Format;

static const Format FORMATS[] = {
    {".mha", metaimage_read}, {".mhd", metaimage_read}, {".nii", nifti_read}, {".nii.gz", nifti_read}};

static const Format *format_of(const char *name)
{
    const size_t length = strlen(name);
    for (const Format *format = FORMATS; format < FORMATS + COUNT_OF(FORMATS); format++)
        if (length > strlen(format->ending)
            && g_ascii_strcasecmp(name + length - strlen(format->ending), format->ending) == 0)
            return format;
    return NULL;
}

char *volume_file_name(const char *path)
{
    AUTO_FREE char *name = g_path_get_basename(path);
    const Format *format = format_of(name);
    return format ? g_strndup(name, strlen(name) - strlen(format->ending)) : NULL;
}

Volume *volume_file_read(const char *path, Error *error)
{
    const Format *format = format_of(path);
    if (!format) {
        error_set(error, ERROR_INPUT, "%s does not end in .mha, .mhd, .nii or .nii.gz", path);
        return NULL;
    }
    AUTO(GMappedFile) file = mapped_file_open(path, error);
    if (!file)
        return NULL;
    Volume *volume = format->read(path, g_mapped_file_get_contents(file), g_mapped_file_get_length(file), error);
    if (!volume)
        error_prefix(error, "%s", path);
    return volume;
}
