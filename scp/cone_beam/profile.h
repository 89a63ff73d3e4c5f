// What a site says about a cone-beam scanner and the volume that it wants. docs/cone-beam.md explains each field.
#pragma once

#include <stdbool.h>

#include "scp/base/base.h"

typedef enum { VALUES_UNSTATED, VALUES_LINE_INTEGRALS, VALUES_INTENSITIES } ProjectionValues;

// Zeroed, it leaves everything to the projections' own attributes and the defaults.
typedef struct {
    double source_to_axis_mm, source_to_detector_mm;
    struct {
        double pixel_mm[2], offset_mm[2], roll_deg;
        bool axis_horizontal, mirrored, find_axis;
    } detector;
    struct {
        double first_deg, step_deg;
        int count;
        GArray *list_deg; // Of double.
    } angles;
    GArray *beds_mm; // Of double.
    int values;      // A ProjectionValues.
    char *flat, *dark;
    double air_level;
    bool reduce_rings, trust_geometry;
    int window; // A RampWindow.
    struct {
        int size[3];
        double voxel_mm[3];
    } volume;
    double water_per_mm;
} ScannerProfile;

static inline void scanner_profile_destroy(ScannerProfile *profile)
{
    g_clear_pointer(&profile->angles.list_deg, g_array_unref);
    g_clear_pointer(&profile->beds_mm, g_array_unref);
    g_free(profile->flat);
    g_free(profile->dark);
    g_free(profile);
}

DEFINE_AUTO(ScannerProfile, scanner_profile_destroy)
