#include "scp/dicom/ct_image.h"

#include "scp/dicom/tags.h"

static const char CT_CLASS[] = "1.2.840.10008.5.1.4.1.1.2";
static const char *const MULTI_FRAME_CT_CLASSES[] = {"1.2.840.10008.5.1.4.1.1.2.1", "1.2.840.10008.5.1.4.1.1.2.2",
                                                     NULL};

// Values of Image Type: the standard's, and those that scanners use where it has none.
static const struct {
    const char *value;
    ImageKind kind;
} TYPE_VALUES[] = {
    {"LOCALIZER", IMAGE_LOCALIZER}, {"MIP", IMAGE_PROJECTION},     {"MINIP", IMAGE_PROJECTION},
    {"MAXIMUM", IMAGE_PROJECTION},  {"MINIMUM", IMAGE_PROJECTION}, {"MAX_IP", IMAGE_PROJECTION},
    {"MIN_IP", IMAGE_PROJECTION},   {"CSA MIP", IMAGE_PROJECTION}, {"CSA MIP THIN", IMAGE_PROJECTION},
    {"SCREEN SAVE", IMAGE_PAGE},    {"DOSE_INFO", IMAGE_PAGE},     {"CT_SOM5 PROT", IMAGE_PAGE},
};

static const double COSINE_TOLERANCE = 0.02; // Some writers round direction cosines to two places.
static const double FARTHEST_MM = 1e6, SMALLEST_PIXEL_MM = 0.001;

// The places that may hold an attribute of one image, most particular first (PS3.3 C.7.6.16).
typedef struct {
    const Dataset *own_groups, *shared_groups, *dataset;
} Places;

static Places first_frame_of(const Dataset *dataset)
{
    return (Places){.own_groups = dataset_item(dataset, TAG_PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE, 0),
                    .shared_groups = dataset_item(dataset, TAG_SHARED_FUNCTIONAL_GROUPS_SEQUENCE, 0),
                    .dataset = dataset};
}

static const Dataset *group_of(const Places *places, Tag sequence)
{
    const Dataset *group = dataset_item(places->own_groups, sequence, 0);
    if (!group)
        group = dataset_item(places->shared_groups, sequence, 0);
    return group ? group : places->dataset;
}

static void read_type(const Places *places, CtImage *image)
{
    const Dataset *group = group_of(places, TAG_CT_IMAGE_FRAME_TYPE_SEQUENCE);
    AUTO_FREE char *type = dataset_text(group, group == places->dataset ? TAG_IMAGE_TYPE : TAG_FRAME_TYPE);
    image->derived = g_str_has_prefix(type, "DERIVED");
    AUTO(Strings) values = g_strsplit(type, "\\", -1);
    for (char **value = values; *value; value++) {
        g_strstrip(*value);
        for (size_t i = 0; i < COUNT_OF(TYPE_VALUES); i++)
            if (g_ascii_strcasecmp(*value, TYPE_VALUES[i].value) == 0)
                image->kind = TYPE_VALUES[i].kind;
    }
}

static void read_rescale(const Places *places, CtImage *image)
{
    const Dataset *group = group_of(places, TAG_PIXEL_VALUE_TRANSFORMATION_SEQUENCE);
    image->slope = dataset_number(group, TAG_RESCALE_SLOPE, 1);
    image->intercept = dataset_number(group, TAG_RESCALE_INTERCEPT, 0);
    AUTO_FREE char *units = dataset_text(group, TAG_RESCALE_TYPE);
    // ITK and many anonymisers write US, "unspecified", on true CT. The values decide then.
    image->hounsfield = image->slope != 0
                        && (!*units || g_ascii_strcasecmp(units, "HU") == 0 || g_ascii_strcasecmp(units, "US") == 0
                            || g_ascii_strncasecmp(units, "HOUNSFIELD", strlen("HOUNSFIELD")) == 0);
}

static Vec3 normal_towards_head(Vec3 along_row, Vec3 along_column)
{
    const Vec3 normal = vec3_unit(vec3_cross(along_row, along_column));
    return vec3_scale(normal, normal.z < 0 ? -1 : 1);
}

static bool read_grid(const Places *places, Grid *grid)
{
    double position[3], cosines[6], spacing[2];
    if (!dataset_numbers(group_of(places, TAG_PLANE_POSITION_SEQUENCE), TAG_IMAGE_POSITION_PATIENT, position, 3)
        || !dataset_numbers(group_of(places, TAG_PLANE_ORIENTATION_SEQUENCE), TAG_IMAGE_ORIENTATION_PATIENT, cosines, 6)
        || !dataset_numbers(group_of(places, TAG_PIXEL_MEASURES_SEQUENCE), TAG_PIXEL_SPACING, spacing, 2))
        return false;
    const Vec3 origin = vec3(position[0], position[1], position[2]);
    const Vec3 along_row = vec3(cosines[0], cosines[1], cosines[2]);
    const Vec3 along_column = vec3(cosines[3], cosines[4], cosines[5]);
    const int columns = dataset_integer(places->dataset, TAG_COLUMNS, 0);
    const int rows = dataset_integer(places->dataset, TAG_ROWS, 0);
    if (MIN(columns, rows) < 1 || fmin(spacing[0], spacing[1]) < SMALLEST_PIXEL_MM
        || fmax(spacing[0], spacing[1]) > FARTHEST_MM || vec3_length(origin) > FARTHEST_MM
        || fabs(vec3_length(along_row) - 1) > COSINE_TOLERANCE || fabs(vec3_length(along_column) - 1) > COSINE_TOLERANCE
        || fabs(vec3_dot(along_row, along_column)) > COSINE_TOLERANCE)
        return false;
    // Pixel Spacing gives the distance between rows first (PS3.3 10.7.1.3).
    *grid = (Grid){.size = {columns, rows, 1},
                   .origin_mm = origin,
                   .step_mm = {vec3_scale(vec3_unit(along_row), spacing[1]),
                               vec3_scale(vec3_unit(along_column), spacing[0]),
                               normal_towards_head(along_row, along_column)}};
    return true;
}

static CtImage read_image(const Places *places, int frame)
{
    const Dataset *dataset = places->dataset;
    CtImage image = {
        .frame = frame,
        .number = frame ? frame : dataset_integer(dataset, TAG_INSTANCE_NUMBER, 0),
        .acquisition = dataset_integer(group_of(places, TAG_FRAME_CONTENT_SEQUENCE),
                                       frame ? TAG_FRAME_ACQUISITION_NUMBER : TAG_ACQUISITION_NUMBER, 0),
        .time = dataset_number(dataset, TAG_ACQUISITION_TIME, 0),
        .thickness_mm = fabs(dataset_number(group_of(places, TAG_PIXEL_MEASURES_SEQUENCE), TAG_SLICE_THICKNESS, 0)),
    };
    read_type(places, &image);
    read_rescale(places, &image);
    if (image.kind == IMAGE_SLICE && !read_grid(places, &image.grid))
        image.kind = IMAGE_UNPLACED;
    return image;
}

GArray *ct_images_read(const Dataset *dataset, Error *error)
{
    AUTO(GArray) images = g_array_new(FALSE, FALSE, sizeof(CtImage));
    AUTO_FREE char *sop_class = dataset_text(dataset, TAG_SOP_CLASS_UID);
    const bool multi_frame = g_strv_contains(MULTI_FRAME_CT_CLASSES, sop_class);
    if (!multi_frame && strcmp(sop_class, CT_CLASS) != 0)
        return STEAL(images);
    const int count = multi_frame ? dataset_integer(dataset, TAG_NUMBER_OF_FRAMES, 1) : 1;
    if (count < 1 || count > CT_IMAGES_MOST) {
        error_set(error, ERROR_INPUT, "it has %d frames; from 1 to %d are allowed", count, CT_IMAGES_MOST);
        return NULL;
    }
    Places places = multi_frame ? first_frame_of(dataset) : (Places){.dataset = dataset};
    for (int i = 0; i < count; i++, places.own_groups = dataset_next_item(places.own_groups)) {
        const CtImage image = read_image(&places, multi_frame ? i + 1 : 0);
        g_array_append_val(images, image);
    }
    return STEAL(images);
}

char *ct_kernel_read(const Dataset *dataset)
{
    const Places places = first_frame_of(dataset);
    return dataset_display_text(group_of(&places, TAG_CT_RECONSTRUCTION_SEQUENCE), TAG_CONVOLUTION_KERNEL);
}

// An array and not an object, as a spool holds one for every slice.
#define IMAGE_FORMAT "[iiiifbbfff[ii][fff][fff][fff][fff]]"
#define POINT(point) (point).x, (point).y, (point).z
#define POINT_ADDRESSES(point) &(point).x, &(point).y, &(point).z

json_t *ct_image_to_json(const CtImage *image)
{
    const Grid *grid = &image->grid;
    return json_pack(IMAGE_FORMAT, (int)image->kind, image->frame, image->number, image->acquisition, image->time,
                     image->derived, image->hounsfield, image->slope, image->intercept, image->thickness_mm,
                     grid->size[0], grid->size[1], POINT(grid->origin_mm), POINT(grid->step_mm[0]),
                     POINT(grid->step_mm[1]), POINT(grid->step_mm[2]));
}

bool ct_image_from_json(json_t *json, CtImage *image)
{
    int kind, derived, hounsfield;
    Grid *grid = &image->grid;
    if (json_unpack(json, IMAGE_FORMAT, &kind, &image->frame, &image->number, &image->acquisition, &image->time,
                    &derived, &hounsfield, &image->slope, &image->intercept, &image->thickness_mm, &grid->size[0],
                    &grid->size[1], POINT_ADDRESSES(grid->origin_mm), POINT_ADDRESSES(grid->step_mm[0]),
                    POINT_ADDRESSES(grid->step_mm[1]), POINT_ADDRESSES(grid->step_mm[2]))
            != 0
        || kind < 0 || kind >= IMAGE_KINDS)
        return false;
    image->kind = (ImageKind)kind;
    image->derived = derived;
    image->hounsfield = hounsfield;
    grid->size[2] = image->kind == IMAGE_SLICE;
    return true;
}
