#include "scp/results/report/report.h"

#include "analysis/core/outline.h"
#include "scp/dicom/tags.h"
#include "scp/dicom/uid.h"
#include "scp/results/object.h"
#include "scp/results/report/codes.h"

#define COMPREHENSIVE_SR "1.2.840.10008.5.1.4.1.1.88.33"

enum { MOST_OUTLINE_POINTS = 128 };

// Adds an item for one series of the report's study to a sequence, and returns it for its instances (PS3.3 C.17.2.1).
static Dataset *cite_series(Dataset *report, Tag sequence, const char *series_uid)
{
    Dataset *study = dataset_add_item(report, sequence);
    dataset_copy(study, report, TAG_STUDY_INSTANCE_UID);
    Dataset *series = dataset_add_item(study, TAG_REFERENCED_SERIES_SEQUENCE);
    dataset_put_text(series, TAG_SERIES_INSTANCE_UID, series_uid);
    return series;
}

static void put_evidence(Dataset *report, const Subject *subject)
{
    AUTO_FREE char *series_uid = dataset_text(subject->source, TAG_SERIES_INSTANCE_UID);
    Dataset *series = cite_series(report, TAG_CURRENT_REQUESTED_PROCEDURE_EVIDENCE_SEQUENCE, series_uid);
    AUTO(GHashTable) cited = g_hash_table_new(g_str_hash, g_str_equal);
    const CtSlice *slices = subject->series ? &g_array_index(subject->series->slices, CtSlice, 0) : &subject->cited;
    const guint count = subject->series ? subject->series->slices->len : 1;
    for (const CtSlice *slice = slices; slice < slices + count; slice++) {
        if (g_hash_table_add(cited, slice->sop_instance_uid))
            object_cite(series, TAG_REFERENCED_SOP_SEQUENCE, slice->sop_class_uid, slice->sop_instance_uid, 0);
    }
}

static void put_predecessor(Dataset *report, const char *findings_uid)
{
    AUTO_FREE char *series_uid = object_series_uid(findings_uid, RESULT_REPORT);
    AUTO_FREE char *instance_uid = object_instance_uid(findings_uid, RESULT_REPORT, 1);
    Dataset *series = cite_series(report, TAG_PREDECESSOR_DOCUMENTS_SEQUENCE, series_uid);
    object_cite(series, TAG_REFERENCED_SOP_SEQUENCE, COMPREHENSIVE_SR, instance_uid, 0);
}

static void put_document(Dataset *report, const Subject *subject)
{
    dataset_put_empty_sequence(report, TAG_REFERENCED_PERFORMED_PROCEDURE_STEP_SEQUENCE);
    dataset_put_empty_sequence(report, TAG_PERFORMED_PROCEDURE_CODE_SEQUENCE);
    dataset_put_text(report, TAG_COMPLETION_FLAG, "COMPLETE");
    dataset_put_text(report, TAG_VERIFICATION_FLAG, "UNVERIFIED");
    put_evidence(report, subject);
    if (subject->findings->replaces_uid)
        put_predecessor(report, subject->findings->replaces_uid);
}

static void add_context(Dataset *report, const Subject *subject)
{
    AUTO_FREE char *device_uid = uid_derive(SOFTWARE_NAME, "%s", subject->software);
    content_code(report, HAS_CONCEPT_MOD, CODE_LANGUAGE, CODE_ENGLISH);
    content_code(report, HAS_OBS_CONTEXT, CODE_OBSERVER_TYPE, CODE_DEVICE);
    content_uid(report, HAS_OBS_CONTEXT, CODE_DEVICE_UID, device_uid);
    content_text(report, HAS_OBS_CONTEXT, CODE_DEVICE_NAME, subject->software);
    content_code(report, HAS_CONCEPT_MOD, CODE_PROCEDURE_REPORTED, CODE_CT_PROCEDURE);
}

static Code summary_code(const Findings *findings)
{
    switch (findings_outcome(findings)) {
    case OUTCOME_FINDINGS:
        return findings_are_limited(findings) ? CODE_PARTLY_WITH_FINDINGS : CODE_DONE_WITH_FINDINGS;
    case OUTCOME_NONE:
        return CODE_DONE_WITHOUT_FINDINGS;
    case OUTCOME_NONE_BUT_LIMITED:
        return CODE_PARTLY_WITHOUT_FINDINGS;
    case OUTCOME_NOT_ANALYSED:
        break;
    }
    return CODE_NOT_DONE;
}

// An extension of TID 1500. It comes early, where a viewer that shows the report as text has it in sight.
static void add_summary(Dataset *report, const Subject *subject)
{
    const Findings *findings = subject->findings;
    content_code(report, CONTAINS, CODE_CAD_SUMMARY, summary_code(findings));
    content_text(report, CONTAINS, CODE_COMMENT, subject->headline);
    for (guint i = 0; i < findings->limits->len; i++)
        content_text(report, CONTAINS, CODE_COMMENT, findings->limits->pdata[i]);
    content_text(report, CONTAINS, CODE_COMMENT, DISCLAIMER);
}

// The key images; the evidence lists the others. Readers such as highdicom fail on an empty container, so none is.
static void add_library(Dataset *report, const Subject *subject)
{
    Dataset *library = content_container(report, CODE_IMAGE_LIBRARY, "1600");
    Dataset *group = content_container(library, CODE_IMAGE_LIBRARY_GROUP, NULL);
    if (!subject->spot_count)
        content_image(group, CONTAINS, &subject->cited);
    AUTO(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < subject->spot_count; i++)
        if (g_hash_table_add(listed, (void *)subject->spots[i].slice))
            content_image(group, CONTAINS, subject->spots[i].slice);
}

// The outline, or the centre of what has none.
static bool add_region(Dataset *group, const Spot *spot, Error *error)
{
    Vec3 points_mm[MOST_OUTLINE_POINTS + 1] = {spot->centre_mm};
    size_t count = 0;
    if (spot->nodule && spot->nodule->mask) {
        AUTO(Outline) outline = outline_trace(spot->nodule->mask, spot->centre_mm, spot->slice->grid.step_mm[2], error);
        if (!outline)
            return false;
        const Loop *loop = outline->loops;
        count = outline->count ? MIN(loop->count, (size_t)MOST_OUTLINE_POINTS) : 0;
        for (size_t i = 0; i < count; i++)
            points_mm[i] = loop->points_mm[i * loop->count / count];
        points_mm[count] = points_mm[0];
    }
    content_shape(group, CONTAINS, CODE_IMAGE_REGION, spot->slice, points_mm, count + 1);
    return true;
}

static void add_axis(Dataset *group, Code name, double length_mm, const Vec3 ends_mm[2], const CtSlice *slice)
{
    Dataset *length = content_number(group, name, length_mm, 1, CODE_MM);
    content_shape(length, INFERRED_FROM, CODE_SOURCE_OF_MEASUREMENT, slice, ends_mm, 2);
}

static void add_measurements(Dataset *group, const Nodule *nodule, const CtSlice *slice)
{
    content_number(group, CODE_DIAMETER, nodule->diameter_mm, 1, CODE_MM);
    if (nodule->type == NODULE_PART_SOLID)
        content_number(group, CODE_CORE_DIAMETER, nodule->core_diameter_mm, 1, CODE_MM);
    add_axis(group, CODE_LONG_AXIS, nodule->long_axis_mm, nodule->long_axis_ends_mm, slice);
    add_axis(group, CODE_SHORT_AXIS, nodule->short_axis_mm, nodule->short_axis_ends_mm, slice);
    content_number(group, CODE_VOLUME, nodule->volume_mm3, 0, CODE_MM3);
    Dataset *attenuation = content_number(group, CODE_ATTENUATION, nodule->mean_hu, 0, CODE_HU);
    content_code(attenuation, HAS_CONCEPT_MOD, CODE_DERIVATION, CODE_MEAN);
    if (!nodule_is_mass(nodule))
        content_number(group, CODE_CERTAINTY, certainty_percent(nodule), 0, CODE_PERCENT);
}

// A speck of calcium does not make a nodule calcified, so no nodule is declared free of it.
static void add_type(Dataset *group, const Nodule *nodule)
{
    const Code types[] = {
        [NODULE_SOLID] = CODE_SOLID, [NODULE_PART_SOLID] = CODE_PART_SOLID, [NODULE_GROUND_GLASS] = CODE_NON_SOLID};
    content_code(group, CONTAINS, CODE_OPACITY_DESCRIPTOR, types[nodule->type]);
    if (nodule->calcified)
        content_code(group, CONTAINS, CODE_CALCIFICATION_DESCRIPTOR, CODE_CALCIFIED);
}

static Code finding_code(const Spot *spot)
{
    if (!spot->nodule)
        return CODE_ABNORMAL_OPACITY;
    return nodule_is_mass(spot->nodule) ? CODE_MASS : CODE_NODULE;
}

// TID 4019.
static void add_algorithm(Dataset *parent, const Findings *findings)
{
    AUTO_FREE char *name = g_strconcat(SOFTWARE_NAME " ", findings->analysis, NULL);
    content_text(parent, HAS_CONCEPT_MOD, CODE_ALGORITHM_NAME, name);
    content_text(parent, HAS_CONCEPT_MOD, CODE_ALGORITHM_VERSION, findings->version);
    if (findings->model)
        content_text(parent, HAS_CONCEPT_MOD, CODE_ALGORITHM_PARAMETERS, findings->model);
}

// TID 1410. Viewers draw a group's first coordinates, so the region comes before the axes.
static bool add_group(Dataset *measurements, const Findings *findings, const Spot *spot, Error *error)
{
    AUTO_FREE char *tracking_uid = uid_derive(findings->uid, "%s", spot->name);
    Dataset *group = content_container(measurements, CODE_MEASUREMENT_GROUP, "1410");
    content_text(group, HAS_OBS_CONTEXT, CODE_TRACKING_IDENTIFIER, spot->name);
    content_uid(group, HAS_OBS_CONTEXT, CODE_TRACKING_UID, tracking_uid);
    content_code(group, CONTAINS, CODE_FINDING, finding_code(spot));
    if (!add_region(group, spot, error))
        return false;
    Dataset *site = content_code(group, HAS_CONCEPT_MOD, CODE_FINDING_SITE, CODE_LUNG);
    if (spot->side != SIDE_UNKNOWN)
        content_code(site, HAS_CONCEPT_MOD, CODE_LATERALITY, spot->side == SIDE_RIGHT ? CODE_RIGHT : CODE_LEFT);
    add_algorithm(group, findings);
    if (spot->nodule) {
        add_measurements(group, spot->nodule, spot->slice);
        add_type(group, spot->nodule);
    } else {
        content_text(group, CONTAINS, CODE_COMMENT, "Not measured: " OPACITY_MEANING ".");
    }
    return true;
}

bool report_write(const Subject *subject, const char *folder, GPtrArray *files, Error *error)
{
    AUTO(Dataset) report = object_create(subject, RESULT_REPORT, 1, COMPREHENSIVE_SR, "SR");
    put_document(report, subject);
    content_root(report, CODE_MEASUREMENT_REPORT, "1500");
    add_context(report, subject);
    add_summary(report, subject);
    add_library(report, subject);
    Dataset *measurements = content_container(report, CODE_IMAGING_MEASUREMENTS, NULL);
    add_algorithm(measurements, subject->findings);
    for (size_t i = 0; i < subject->spot_count; i++)
        if (!add_group(measurements, subject->findings, &subject->spots[i], error))
            return false;

    ResultFile *file = object_file(report, RESULT_REPORT, folder);
    g_ptr_array_add(files, file);
    return dataset_save(report, file->path, error);
}
