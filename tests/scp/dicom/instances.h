// Makes the instances of a series without files.
#pragma once

#include "scp/dicom/instance.h"

// Appends `count` axial slices of 512 x 512 pixels, as thick as they are apart, numbered on from the last.
static inline void add_slices(GPtrArray *instances, int count, double first_mm, double step_mm, int acquisition)
{
    for (int k = 0; k < count; k++) {
        const CtImage image = {
            .number = (int)instances->len + 1,
            .acquisition = acquisition,
            .hounsfield = true,
            .slope = 1,
            .thickness_mm = fabs(step_mm),
            .grid = grid_upright((int[]){512, 512, 1}, vec3(-180, -180, first_mm + k * step_mm), vec3(0.7, 0.7, 1)),
        };
        AUTO_FREE char *uid = g_strdup_printf("1.%d", image.number);
        AUTO(json_t) json = json_pack("{ss ss ss ss s[o]}", "sop_class_uid", "1", "sop_instance_uid", uid, "series_uid",
                                      "2", "study_uid", "3", "images", ct_image_to_json(&image));
        Error error;
        g_ptr_array_add(instances, instance_from_json(json, uid, &error));
    }
}

static inline GPtrArray *make_slices(int count, double first_mm, double step_mm)
{
    GPtrArray *instances = instances_create();
    add_slices(instances, count, first_mm, step_mm, 1);
    return instances;
}

static inline CtImage *image_at(const GPtrArray *instances, guint index)
{
    return (CtImage *)((Instance *)instances->pdata[index])->images->data;
}
