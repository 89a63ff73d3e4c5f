#include "scp/node/receive/record.h"

#include "scp/node/store/catalogue.h"
#include "scp/node/store/corrections.h"

Record *record_create(const Dataset *dataset, const char *path, Error *error)
{
    Instance *instance = instance_from_dataset(dataset, path, error);
    if (!instance)
        return NULL;
    AUTO(json_t) texts = catalogue_describe_image(dataset);
    const Record record = {instance, corrections_stamp(dataset), json_dumps(texts, JSON_COMPACT)};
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
