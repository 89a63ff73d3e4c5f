#include "scp/results/report/content.h"

#include "scp/dicom/tags.h"
#include "scp/results/object.h"

static const char *const RELATION_NAMES[] = {[CONTAINS] = "CONTAINS",
                                             [HAS_OBS_CONTEXT] = "HAS OBS CONTEXT",
                                             [HAS_CONCEPT_MOD] = "HAS CONCEPT MOD",
                                             [INFERRED_FROM] = "INFERRED FROM",
                                             [SELECTED_FROM] = "SELECTED FROM"};

static void put_code(Dataset *dataset, Tag sequence, Code code)
{
    Dataset *item = dataset_add_item(dataset, sequence);
    dataset_put_text(item, TAG_CODE_VALUE, code.value);
    dataset_put_text(item, TAG_CODING_SCHEME_DESIGNATOR, code.scheme);
    dataset_put_text(item, TAG_CODE_MEANING, code.meaning);
}

static Dataset *add_child(Dataset *parent, Relation relation)
{
    Dataset *item = dataset_add_item(parent, TAG_CONTENT_SEQUENCE);
    dataset_put_text(item, TAG_RELATIONSHIP_TYPE, RELATION_NAMES[relation]);
    return item;
}

static Dataset *name_item(Dataset *item, const char *type, Code name)
{
    dataset_put_text(item, TAG_VALUE_TYPE, type);
    put_code(item, TAG_CONCEPT_NAME_CODE_SEQUENCE, name);
    return item;
}

void content_root(Dataset *document, Code title, const char *tid)
{
    name_item(document, "CONTAINER", title);
    dataset_put_text(document, TAG_CONTINUITY_OF_CONTENT, "SEPARATE");
    if (!tid)
        return;
    Dataset *item = dataset_add_item(document, TAG_CONTENT_TEMPLATE_SEQUENCE);
    dataset_put_text(item, TAG_MAPPING_RESOURCE, "DCMR");
    dataset_put_text(item, TAG_TEMPLATE_IDENTIFIER, tid);
}

Dataset *content_container(Dataset *parent, Code name, const char *tid)
{
    Dataset *item = add_child(parent, CONTAINS);
    content_root(item, name, tid);
    return item;
}

Dataset *content_code(Dataset *parent, Relation relation, Code name, Code value)
{
    Dataset *item = name_item(add_child(parent, relation), "CODE", name);
    put_code(item, TAG_CONCEPT_CODE_SEQUENCE, value);
    return item;
}

Dataset *content_text(Dataset *parent, Relation relation, Code name, const char *text)
{
    Dataset *item = name_item(add_child(parent, relation), "TEXT", name);
    object_put_words(item, TAG_TEXT_VALUE, text, SIZE_MAX);
    return item;
}

Dataset *content_uid(Dataset *parent, Relation relation, Code name, const char *uid)
{
    Dataset *item = name_item(add_child(parent, relation), "UIDREF", name);
    dataset_put_text(item, TAG_UID, uid);
    return item;
}

Dataset *content_number(Dataset *parent, Code name, double value, int decimals, Code unit)
{
    Dataset *item = name_item(add_child(parent, CONTAINS), "NUM", name);
    Dataset *measured = dataset_add_item(item, TAG_MEASURED_VALUE_SEQUENCE);
    dataset_put_format(measured, TAG_NUMERIC_VALUE, "%.*f", decimals, value);
    put_code(measured, TAG_MEASUREMENT_UNITS_CODE_SEQUENCE, unit);
    return item;
}

Dataset *content_image(Dataset *parent, Relation relation, const CtSlice *slice)
{
    Dataset *item = add_child(parent, relation);
    dataset_put_text(item, TAG_VALUE_TYPE, "IMAGE");
    object_cite(item, TAG_REFERENCED_SOP_SEQUENCE, slice->sop_class_uid, slice->sop_instance_uid, slice->frame);
    return item;
}

Dataset *content_shape(Dataset *parent, Relation relation, Code name, const CtSlice *slice, const Vec3 *points_mm,
                       size_t count)
{
    // Column, then row, from the outer corner of the first pixel, and never beyond the image (PS3.3 C.18.6).
    AUTO_FREE double *numbers = g_new(double, 2 * count);
    for (size_t i = 0; i < count; i++) {
        const Vec3 index = grid_index(&slice->grid, points_mm[i]);
        for (int axis = 0; axis < 2; axis++)
            numbers[2 * i + axis] = CLAMP(index.at[axis] + 0.5, 0, slice->grid.size[axis]);
    }
    Dataset *item = name_item(add_child(parent, relation), "SCOORD", name);
    dataset_put_text(item, TAG_GRAPHIC_TYPE, count == 1 ? "POINT" : "POLYLINE");
    dataset_put_numbers(item, TAG_GRAPHIC_DATA, numbers, 2 * count);
    content_image(item, SELECTED_FROM, slice);
    return item;
}
