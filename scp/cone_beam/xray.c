#include "scp/cone_beam/xray.h"

#include <string.h>

#include "analysis/cone_beam/geometry.h"
#include "scp/dicom/tags.h"

// A C-arm that leans further than this towards the head or the feet does not circle the patient's axis.
#define LEAN_MOST_DEG 1.0

// Less is a diagnostic sweep. A short scan needs over half a turn, and one that is just short of it fails with the
// cause.
#define SWEEP_LEAST_DEG 170.0

// An enhanced object keeps an attribute in a functional group: the frame's own, or a shared one.
static const Dataset *group_of(const Dataset *object, const Dataset *frame, Tag sequence)
{
    const Dataset *group = dataset_item(frame, sequence, 0);
    if (!group)
        group = dataset_item(dataset_item(object, TAG_SHARED_FUNCTIONAL_GROUPS_SEQUENCE, 0), sequence, 0);
    return group ? group : object;
}

static const Dataset *first_frame(const Dataset *object)
{
    return dataset_item(object, TAG_PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE, 0);
}

XrayDistances xray_distances(const Dataset *object)
{
    const Dataset *geometry = group_of(object, first_frame(object), TAG_X_RAY_GEOMETRY_SEQUENCE);
    const Dataset *pixels = group_of(object, first_frame(object), TAG_FRAME_PIXEL_DATA_PROPERTIES_SEQUENCE);
    double spacing_mm[2]; // That of the rows comes first.
    if (!dataset_numbers(pixels, TAG_IMAGER_PIXEL_SPACING, spacing_mm, 2))
        spacing_mm[0] = spacing_mm[1] = 0;
    return (XrayDistances){
        dataset_number(geometry, TAG_DISTANCE_SOURCE_TO_ISOCENTER,
                       dataset_number(object, TAG_DISTANCE_SOURCE_TO_PATIENT, 0)),
        dataset_number(geometry, TAG_DISTANCE_SOURCE_TO_DETECTOR, 0),
        {spacing_mm[1], spacing_mm[0]},
    };
}

bool xray_is_linear(const Dataset *object)
{
    const Dataset *pixels = group_of(object, first_frame(object), TAG_FRAME_PIXEL_DATA_PROPERTIES_SEQUENCE);
    AUTO_FREE char *relationship = dataset_text(pixels, TAG_PIXEL_INTENSITY_RELATIONSHIP);
    return g_str_equal(relationship, "LIN") && dataset_integer(pixels, TAG_PIXEL_INTENSITY_RELATIONSHIP_SIGN, 1) > 0;
}

typedef struct {
    Tag angle, increment;
    const char *name;
} Joint;

static const Joint PRIMARY = {TAG_POSITIONER_PRIMARY_ANGLE, TAG_POSITIONER_PRIMARY_ANGLE_INCREMENT,
                              "Positioner Primary Angle"};
static const Joint SECONDARY = {TAG_POSITIONER_SECONDARY_ANGLE, TAG_POSITIONER_SECONDARY_ANGLE_INCREMENT,
                                "Positioner Secondary Angle"};

// An increment is one step for all frames, or each frame's offset from the angle (PS3.3 C.8.7.5.1.3). `degrees` has
// room for one more than the frames. An angle that the object does not state is NAN.
static bool read_joint(const Dataset *object, int frames, Joint joint, double *degrees, Error *error)
{
    if (first_frame(object)) {
        const Dataset *frame = first_frame(object);
        for (int i = 0; i < frames; i++, frame = frame ? dataset_next_item(frame) : NULL)
            degrees[i] = dataset_number(group_of(object, frame, TAG_POSITIONER_POSITION_SEQUENCE), joint.angle, NAN);
        return true;
    }
    // A long list reads as absent unless enough of its values are asked for.
    const bool too_long =
        dataset_has_value(object, joint.increment) && !dataset_numbers(object, joint.increment, degrees, 1);
    const bool listed = frames > 1 && (too_long || dataset_numbers(object, joint.increment, degrees, 2));
    const bool whole = frames > 1 && !dataset_numbers(object, joint.increment, degrees, frames + 1)
                       && dataset_numbers(object, joint.increment, degrees, frames);
    if (listed && !whole)
        return FAIL(error, ERROR_INPUT, "its %s Increment has neither one value nor one for each of its %d frames",
                    joint.name, frames);
    const double start = dataset_number(object, joint.angle, NAN), step = dataset_number(object, joint.increment, 0);
    for (int i = 0; i < frames; i++)
        degrees[i] = start + (whole ? degrees[i] : i * step);
    return true;
}

bool xray_angles(const Dataset *object, int frames, GArray *angles_deg, Error *error)
{
    AUTO_FREE double *around = g_new(double, frames + 1);
    AUTO_FREE double *lean = g_new(double, frames + 1);
    if (!read_joint(object, frames, PRIMARY, around, error) || !read_joint(object, frames, SECONDARY, lean, error))
        return false;
    for (int i = 0; i < frames; i++) {
        if (isnan(around[i]))
            return FAIL(error, ERROR_INPUT, "it has no %s; state the angles in the geometry", PRIMARY.name);
        if (fabs(lean[i]) > LEAN_MOST_DEG)
            return FAIL(error, ERROR_INPUT, "its %s is %g in frame %d: the source does not circle the patient's axis",
                        SECONDARY.name, lean[i], i + 1);
        // The primary angle is that of the detector, which faces the source.
        const double source_deg = around[i] + 180;
        g_array_append_val(angles_deg, source_deg);
    }
    return true;
}

// Unless it says otherwise, a frame shows the patient head up and as the detector sees them: the mirror image of what
// the source sees.
bool xray_turning(const Dataset *object, double first_deg, Turning *turning, Error *error)
{
    AUTO_FREE char *stated = dataset_text(
        group_of(object, first_frame(object), TAG_PATIENT_ORIENTATION_IN_FRAME_SEQUENCE), TAG_PATIENT_ORIENTATION);
    *turning = (Turning){.mirror = true};
    if (!*stated)
        return true;
    // A quarter turn apart, as the column index points at 0, 90, 180 and 270 degrees.
    static const char AROUND[] = "LPRA";
    const char *across = strchr(AROUND, stated[0]), *down = strchr(stated, '\\');
    const double agreement = across ? cos((first_deg - 90.0 * (double)(across - AROUND)) * RADIANS_PER_DEGREE) : 0;
    if (fabs(agreement) < 0.5 || !down || (down[1] != 'F' && down[1] != 'H'))
        return FAIL(
            error, ERROR_INPUT,
            "its Patient Orientation, %.20s, does not fit its first angle, so left and right are unknown; state "
            "the angles in the geometry",
            stated);
    *turning = (Turning){.mirror = agreement < 0, .upside_down = down[1] == 'H'};
    return true;
}

// How far apart the outermost primary angles lie, or 0 if that is not stated.
static double own_sweep_deg(const Dataset *object, int frames)
{
    AUTO_FREE double *around = g_new(double, frames + 1);
    // Angles that do not fit the frames are for the reconstruction to refuse.
    if (!read_joint(object, frames, PRIMARY, around, &(Error){0}))
        return INFINITY;
    double turned = 0, least = 0, most = 0;
    for (int i = 1; i < frames; i++) {
        turned += remainder(around[i] - around[i - 1], 360);
        least = fmin(least, turned);
        most = fmax(most, turned);
    }
    return most - least;
}

bool xray_is_scan(const Dataset *object, const ScannerProfile *profile)
{
    enum { POSITIONER_MOTION = 0x00181500, FRAMES_MOST = CONE_ANGLES_MOST * CONE_BEDS_MOST };
    const int frames = dataset_integer(object, TAG_NUMBER_OF_FRAMES, 1);
    AUTO_FREE char *motion = dataset_text(object, POSITIONER_MOTION);
    if (frames < 2 || g_str_equal(motion, "STATIC"))
        return false;
    const double sweep_deg = frames <= FRAMES_MOST ? own_sweep_deg(object, frames) : INFINITY;
    if (sweep_deg > 0)
        return sweep_deg >= SWEEP_LEAST_DEG;
    const int stated = profile->angles.list_deg ? (int)profile->angles.list_deg->len : profile->angles.count;
    return stated ? frames % stated == 0 : fabs(profile->angles.step_deg) * frames >= SWEEP_LEAST_DEG;
}
