// What the database keeps of an instance's file.
#pragma once

#include "scp/dicom/instance.h"

typedef struct {
    Instance *instance;
    char *stamp, *texts; // As in Arrival.
} Record;

Record *record_create(const Dataset *dataset, const char *path, Error *error);
void record_destroy(Record *record);
DEFINE_AUTO(Record, record_destroy)

// With which the file's name ends, before ".dcm". The caller frees it.
char *record_checksum(unsigned long crc, size_t size);
