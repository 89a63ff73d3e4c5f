// What is known of a DICOM file without its pixels: enough to file it, choose its series and place its images.
#pragma once

#include "scp/base/base.h"

typedef struct {
    char *path;
    char *sop_class_uid, *sop_instance_uid, *series_uid, *study_uid;
    char *patient_id, *accession_number, *modality, *series_description; // UTF-8, "" if absent.
} Instance;

Instance *instance_read(const char *path, Error *error);
void instance_destroy(Instance *instance);
DEFINE_AUTO(Instance, instance_destroy)

// Everything but the path, for the spool to keep, so that choosing a series opens no file.
json_t *instance_to_json(const Instance *instance);
Instance *instance_from_json(json_t *json, const char *path, Error *error);
