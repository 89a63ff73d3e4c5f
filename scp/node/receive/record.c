#include "scp/node/receive/record.h"

#include "scp/dicom/pixel_data.h"
#include "scp/dicom/pixel_stamp.h"
#include "scp/node/store/catalogue.h"

Record *record_create(const Dataset *dataset, const char *path, Error *error)
{
    Instance *instance = instance_from_dataset(dataset, path, error);
    if (!instance)
        return NULL;
    const bool has_pixels = pixel_data_bytes(dataset) > 0 || pixel_data_next_fragment(dataset, NULL);
    AUTO(json_t) texts = catalogue_describe_image(dataset);
    // Damaged pixels are for the analysis to report.
    const Record record = {instance, has_pixels ? pixel_stamp_take(dataset, &(Error){0}) : NULL,
                           json_dumps(texts, JSON_COMPACT)};
    return g_memdup2(&record, sizeof record);
}

void record_destroy(Record *record)
{
    instance_destroy(record->instance);
    g_free(record->stamp);
    g_free(record->texts);
    g_free(record);
}

char *record_checksum(unsigned long crc, size_t size)
{
    return g_strdup_printf("%08lx-%zu", crc, size);
}
