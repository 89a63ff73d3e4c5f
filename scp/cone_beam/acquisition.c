#include "scp/cone_beam/acquisition.h"

#include <string.h>

#include "scp/cone_beam/xray.h"

#define USUAL_WATER_PER_MM 0.02 // At about 60 keV.
#define THICKEST_WATER_MM 10000 // No line integral stands for more. Raw counts do.
#define SAME_ANGLE_DEG 0.05

void acquisition_close(Acquisition *acquisition)
{
    g_clear_pointer(&acquisition->reader, reader_close);
    g_clear_pointer(&acquisition->first, picture_file_close);
    g_clear_pointer(&acquisition->listing, listing_destroy);
    g_array_unref(acquisition->angles_deg);
    free(acquisition->orbit);
    free(acquisition->flat);
    free(acquisition->dark);
    g_free(acquisition);
}

static bool choose(const Acquisition *acquisition, double stated, double own, const char *key, double *value,
                   Error *error)
{
    *value = stated > 0 ? stated : own;
    if (*value > 0)
        return true;
    return acquisition->first->dataset
               ? FAIL(error, ERROR_INPUT, "neither the projections nor the geometry state %s", key)
               : FAIL(error, ERROR_USAGE, "the geometry must state %s", key);
}

static bool settle_distances(Acquisition *acquisition, const ScannerProfile *profile, Error *error)
{
    const XrayDistances own = xray_distances(acquisition->first->dataset);
    const Listing *listing = acquisition->listing;
    const bool turned = profile->detector.axis_horizontal;
    ConeGeometry *geometry = &acquisition->geometry;
    geometry->columns = turned ? listing->rows : listing->columns;
    geometry->rows = turned ? listing->columns : listing->rows;
    geometry->roll_deg = profile->detector.roll_deg;
    memcpy(geometry->offset_mm, profile->detector.offset_mm, sizeof geometry->offset_mm);
    memcpy(geometry->size, profile->volume.size, sizeof geometry->size);
    memcpy(geometry->voxel_mm, profile->volume.voxel_mm, sizeof geometry->voxel_mm);
    const double *pixel_mm = profile->detector.pixel_mm;
    return choose(acquisition, profile->source_to_axis_mm, own.source_to_axis_mm, "source_to_axis_mm",
                  &geometry->source_to_axis_mm, error)
           && choose(acquisition, profile->source_to_detector_mm, own.source_to_detector_mm, "source_to_detector_mm",
                     &geometry->source_to_detector_mm, error)
           && choose(acquisition, pixel_mm[0], own.pixel_mm[turned], "detector.pixel_mm", geometry->pixel_mm, error)
           && choose(acquisition, pixel_mm[1], own.pixel_mm[!turned], "detector.pixel_mm", geometry->pixel_mm + 1,
                     error)
           && cone_geometry_check(geometry, error);
}

static bool settle_count(Acquisition *acquisition, const ScannerProfile *profile, Error *error)
{
    ConeGeometry *geometry = &acquisition->geometry;
    const int frames = acquisition->listing->frames;
    const int stated = profile->angles.list_deg ? (int)profile->angles.list_deg->len : profile->angles.count;
    geometry->beds = profile->beds_mm ? (int)profile->beds_mm->len : 1;
    if (profile->beds_mm)
        memcpy(geometry->beds_mm, profile->beds_mm->data, geometry->beds * sizeof(double));
    geometry->views = frames / geometry->beds;
    if (stated && stated * geometry->beds != frames)
        return geometry->beds == 1
                   ? FAIL(error, ERROR_INPUT, "there are %d projections, and the geometry has %d angles", frames,
                          stated)
                   : FAIL(error, ERROR_INPUT, "there are %d projections, and the geometry has %d beds of %d angles",
                          frames, geometry->beds, stated);
    if (frames % geometry->beds)
        return FAIL(error, ERROR_INPUT, "there are %d projections, which %d beds cannot share equally", frames,
                    geometry->beds);
    if (stated || profile->angles.step_deg == 0)
        return true;
    const double span_deg = fabs(profile->angles.step_deg) * (geometry->views - 1);
    return listing_check_numbers(acquisition->listing, error)
           && (span_deg < 360 + fabs(profile->angles.step_deg) / 2
               || FAIL(error, ERROR_INPUT,
                       "%d projections, %g degrees apart, make more than a turn; if that is right, state angles.count",
                       geometry->views, fabs(profile->angles.step_deg)));
}

static bool read_own_angles(Acquisition *acquisition, Turning *turning, Error *error)
{
    const GPtrArray *files = acquisition->listing->files;
    GArray *angles = acquisition->angles_deg;
    for (guint i = 0; i < files->len; i++) {
        const ListedFile *file = files->pdata[i];
        AUTO(Dataset) object = dataset_load(file->path, error);
        if (!object || !xray_angles(object, file->frames, angles, error)
            || (i == 0 && !xray_turning(object, g_array_index(angles, double, 0), turning, error))) {
            error_prefix(error, "%s", file->path);
            return false;
        }
    }
    const int views = acquisition->geometry.views;
    for (int i = views; i < (int)angles->len; i++)
        if (fabs(remainder(g_array_index(angles, double, i) - g_array_index(angles, double, i % views), 360))
            > SAME_ANGLE_DEG)
            return FAIL(error, ERROR_INPUT, "bed %d was scanned at other angles than the first", i / views + 1);
    return true;
}

static bool settle_angles(Acquisition *acquisition, const ScannerProfile *profile, Turning *turning, Error *error)
{
    GArray *angles = acquisition->angles_deg;
    const GArray *listed = profile->angles.list_deg;
    *turning = (Turning){.quarter_turn = profile->detector.axis_horizontal, .mirror = profile->detector.mirrored};
    if (listed && profile->angles.step_deg != 0)
        return FAIL(error, ERROR_USAGE, "the geometry has both angles.list_deg and angles.step_deg; keep one");
    if (listed || profile->angles.step_deg != 0)
        for (int view = 0; view < acquisition->geometry.views; view++) {
            const double angle = profile->angles.first_deg
                                 + (listed ? g_array_index(listed, double, view) : view * profile->angles.step_deg);
            g_array_append_val(angles, angle);
        }
    else if (!acquisition->first->dataset || turning->quarter_turn || turning->mirror || profile->angles.first_deg != 0)
        return FAIL(error, ERROR_USAGE, "the geometry must state angles.step_deg, other than 0, or angles.list_deg");
    else if (!read_own_angles(acquisition, turning, error))
        return false;
    acquisition->geometry.angles_deg = (const double *)angles->data;
    return (acquisition->orbit = orbit_create(&acquisition->geometry, error)) != NULL;
}

static bool settle_values(Acquisition *acquisition, const ScannerProfile *profile, Turning turning, Error *error)
{
    const Dataset *object = acquisition->first->dataset;
    const bool exposed = profile->flat || profile->dark || profile->air_level > 0;
    if (exposed && profile->values == VALUES_LINE_INTEGRALS)
        return FAIL(error, ERROR_USAGE, "flat, dark and air_level are for values = \"intensities\"");
    if (profile->flat && profile->air_level > 0)
        return FAIL(error, ERROR_USAGE, "the geometry has both flat and air_level; keep one");
    if (object && profile->values == VALUES_UNSTATED && !xray_is_linear(object))
        return FAIL(
            error, ERROR_INPUT,
            "the projections' Pixel Intensity Relationship is not LIN, so their values may be made for display; "
            "export them unprocessed, or state values in the geometry");
    const bool intensities = profile->values ? profile->values == VALUES_INTENSITIES : object || exposed;
    const Listing *listing = acquisition->listing;
    if ((profile->flat && !(acquisition->flat = reader_mean(profile->flat, listing, turning, error)))
        || (profile->dark && !(acquisition->dark = reader_mean(profile->dark, listing, turning, error))))
        return false;
    acquisition->corrections = (Corrections){
        .intensities = intensities,
        .flat = acquisition->flat,
        .dark = acquisition->dark,
        .air_level = profile->air_level,
        .reduce_rings = profile->reduce_rings,
        .find_axis = profile->detector.find_axis,
        .check_geometry = !profile->trust_geometry,
    };
    acquisition->calibrated = profile->water_per_mm > 0;
    acquisition->water_per_mm = acquisition->calibrated ? profile->water_per_mm : USUAL_WATER_PER_MM;
    acquisition->reader =
        reader_open(listing, turning, intensities ? INFINITY : (float)(THICKEST_WATER_MM * acquisition->water_per_mm));
    return true;
}

Acquisition *acquisition_open(const char *const *paths, const ScannerProfile *profile, Error *error)
{
    AUTO(Acquisition) acquisition = g_new0(Acquisition, 1);
    acquisition->angles_deg = g_array_new(FALSE, FALSE, sizeof(double));
    const char *fields[] = {profile->flat ? profile->flat : profile->dark, profile->dark, NULL};
    Turning turning;
    const bool good = (acquisition->listing = listing_create(paths, fields, error))
                      && (acquisition->first = picture_file_open(listing_file_of(acquisition->listing, 0)->path, error))
                      && settle_distances(acquisition, profile, error) && settle_count(acquisition, profile, error)
                      && settle_angles(acquisition, profile, &turning, error)
                      && settle_values(acquisition, profile, turning, error);
    return good ? STEAL(acquisition) : NULL;
}
