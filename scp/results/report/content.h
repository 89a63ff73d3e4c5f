// The content tree of a structured report (PS3.3 C.17.3). Each function adds an item under `parent` and returns it.
#pragma once

#include "scp/dicom/ct_series.h"
#include "scp/dicom/dataset.h"

typedef struct {
    const char *value, *scheme, *meaning;
} Code;

typedef enum { CONTAINS, HAS_OBS_CONTEXT, HAS_CONCEPT_MOD, INFERRED_FROM, SELECTED_FROM } Relation;

// Makes the document itself the root container. `tid` names a template of PS3.16, and may be NULL.
void content_root(Dataset *document, Code title, const char *tid);
Dataset *content_container(Dataset *parent, Code name, const char *tid);

Dataset *content_code(Dataset *parent, Relation relation, Code name, Code value);
Dataset *content_text(Dataset *parent, Relation relation, Code name, const char *text);
Dataset *content_uid(Dataset *parent, Relation relation, Code name, const char *uid);
Dataset *content_number(Dataset *parent, Code name, double value, int decimals, Code unit);
Dataset *content_image(Dataset *parent, Relation relation, const CtSlice *slice);

// A point or a polyline, projected onto an image.
Dataset *content_shape(Dataset *parent, Relation relation, Code name, const CtSlice *slice, const Vec3 *points_mm,
                       size_t count);
