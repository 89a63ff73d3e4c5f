#include "scp/results/liver/objects.h"

#include "analysis/core/parallel.h"
#include "scp/dicom/uid.h"
#include "scp/results/report/document.h"
#include "scp/results/segmentation/segmentation.h"

#define TRACKING_ID "Liver"

static const Code CODE_LIVER = {"10200004", "SCT", "Liver"};
static const Code CODE_ANATOMICAL_STRUCTURE = {"91723000", "SCT", "Anatomical Structure"};

// The report outlines slices at least so far apart, and no specks. The segmentation has every voxel.
static const double OUTLINES_APART_MM = 4.9, OUTLINE_LEAST_MM2 = 20;

static char *tracking_uid(const Subject *subject)
{
    return uid_derive(subject->findings->uid, TRACKING_ID);
}

typedef struct {
    const CtSlice *slice;
    Outline *outline;
} Outlined;

static void outlined_clear(void *outlined)
{
    outline_destroy(((Outlined *)outlined)->outline);
}

static GArray *choose_slices(const CtSeries *series)
{
    GArray *chosen = g_array_new(FALSE, FALSE, sizeof(Outlined));
    g_array_set_clear_func(chosen, outlined_clear);
    double last_mm = -INFINITY;
    for (guint k = 0; k < series->slices->len; k++) {
        const Outlined next = {.slice = &g_array_index(series->slices, CtSlice, k)};
        const double height_mm = vec3_dot(next.slice->grid.origin_mm, series->normal);
        if (height_mm - last_mm >= OUTLINES_APART_MM) {
            g_array_append_val(chosen, next);
            last_mm = height_mm;
        }
    }
    return chosen;
}

typedef struct {
    const Subject *subject;
    GArray *slices; // Of Outlined.
} Outlining;

static bool outline_slice(const void *context, int index, UNUSED void *scratch, Error *error)
{
    const Outlining *job = context;
    Outlined *one = &g_array_index(job->slices, Outlined, index);
    one->outline = outline_trace(job->subject->findings->liver->mask, one->slice->grid.origin_mm,
                                 job->subject->series->normal, error);
    return one->outline;
}

static bool add_outlines(Dataset *group, const Subject *subject, Error *error)
{
    AUTO(GArray) slices = choose_slices(subject->series);
    if (!parallel_try((int)slices->len, outline_slice, &(Outlining){subject, slices}, 0, error))
        return false;
    for (guint k = 0; k < slices->len; k++) {
        const Outlined *one = &g_array_index(slices, Outlined, k);
        for (size_t i = 0; i < one->outline->count && one->outline->loops[i].area_mm2 >= OUTLINE_LEAST_MM2; i++) {
            const Shape shape = shape_of_loop(&one->outline->loops[i]);
            content_shape(group, CONTAINS, CODE_IMAGE_REGION, one->slice, shape.points_mm, shape.count);
        }
    }
    return true;
}

static bool add_group(Dataset *measurements, const Subject *subject, Error *error)
{
    const LiverFindings *liver = subject->findings->liver;
    Dataset *group = content_container(measurements, CONTAINS, CODE_MEASUREMENT_GROUP, "1411");
    AUTO_FREE char *uid = tracking_uid(subject);
    content_text(group, HAS_OBS_CONTEXT, CODE_TRACKING_IDENTIFIER, TRACKING_ID);
    content_uid(group, HAS_OBS_CONTEXT, CODE_TRACKING_UID, uid);
    content_code(group, CONTAINS, CODE_FINDING, CODE_LIVER);
    if (!add_outlines(group, subject, error))
        return false;
    content_code(group, HAS_CONCEPT_MOD, CODE_FINDING_SITE, CODE_LIVER);
    document_add_algorithm(group, HAS_CONCEPT_MOD, subject->findings);
    if (!liver->cuts)
        content_number(group, CONTAINS, CODE_VOLUME, liver->scanned_ml, 0, CODE_ML);
    Dataset *attenuation = content_number(group, CONTAINS, CODE_ATTENUATION, liver->mean_hu, 0, CODE_HU);
    content_code(attenuation, HAS_CONCEPT_MOD, CODE_DERIVATION, CODE_MEAN);
    return true;
}

bool liver_report_write(const Subject *subject, const char *folder, GPtrArray *files, Error *error)
{
    AUTO(Dataset) report = document_create(subject, RESULT_REPORT, COMPREHENSIVE_SR, CODE_MEASUREMENT_REPORT, "1500");
    document_add_context(report, subject);
    if (!subject->series)
        document_add_summary(report, subject->findings);
    document_add_comments(report, CONTAINS, subject);
    Dataset *measurements = document_add_measurements(report, subject);
    return (!subject->series || add_group(measurements, subject, error))
           && object_save(report, RESULT_REPORT, folder, files, error);
}

bool liver_segment_write(const Subject *subject, const char *folder, GPtrArray *files, Error *error)
{
    AUTO_FREE char *uid = tracking_uid(subject);
    const Segment segment = {.label = TRACKING_ID,
                             .description = subject->headline,
                             .tracking_id = TRACKING_ID,
                             .tracking_uid = uid,
                             .category = CODE_ANATOMICAL_STRUCTURE,
                             .type = CODE_LIVER,
                             .colour = LAB_YELLOW,
                             .mask = subject->findings->liver->mask};
    return segmentation_write(subject, subject->topic->body_part, &segment, 1, folder, files, error);
}
