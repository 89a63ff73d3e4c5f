#include "scp/ultrasound/image.h"

#include "scp/dicom/tags.h"
#include "scp/results/subject.h"

#define RETIRED_IMAGE "1.2.840.10008.5.1.4.1.1.6"
#define RETIRED_CINE "1.2.840.10008.5.1.4.1.1.3"
#define ULTRASOUND_VOLUME "1.2.840.10008.5.1.4.1.1.6.2"

enum { MOST_SIDE_PIXELS = 4096, MOST_PIXEL_BYTES = INT32_MAX };

// PS3.3 C.8.5.5.1.1 and C.8.5.5.1.2.
enum { FORMAT_NONE, FORMAT_2D, FORMAT_GRAPHICS = 5 };
enum { DATA_NONE, DATA_TISSUE, DATA_COLOUR_FLOW };

typedef enum {
    REGION_VAGUE = 1, // It says nothing, and often covers the whole screen.
    REGION_TISSUE = 2,
    REGION_OTHER = 4, // M-mode, a spectrum, a trace or a bar.
} RegionKind;

static RegionKind region_kind(const Dataset *region)
{
    const int format = dataset_integer(region, TAG_REGION_SPATIAL_FORMAT, FORMAT_NONE);
    const int data = dataset_integer(region, TAG_REGION_DATA_TYPE, DATA_NONE);
    if (format == FORMAT_2D && data <= DATA_COLOUR_FLOW)
        return REGION_TISSUE;
    return (format == FORMAT_NONE || format == FORMAT_GRAPHICS) && data <= DATA_COLOUR_FLOW ? REGION_VAGUE
                                                                                            : REGION_OTHER;
}

static const Dataset *first_region(const Dataset *dataset)
{
    return dataset_item(dataset, TAG_SEQUENCE_OF_ULTRASOUND_REGIONS, 0);
}

static unsigned region_kinds(const Dataset *dataset)
{
    unsigned kinds = 0;
    for (const Dataset *region = first_region(dataset); region; region = dataset_next_item(region))
        kinds |= region_kind(region);
    return kinds;
}

static bool has_text(const Dataset *dataset, Tag tag, const char *expected)
{
    AUTO_FREE char *text = dataset_text(dataset, tag);
    return g_str_equal(text, expected);
}

static bool is_class(const Dataset *dataset, const char *current, const char *retired)
{
    return has_text(dataset, TAG_SOP_CLASS_UID, current) || has_text(dataset, TAG_SOP_CLASS_UID, retired);
}

bool ultrasound_is_class(const char *sop_class_uid)
{
    static const char *const CLASSES[] = {ULTRASOUND_IMAGE, RETIRED_IMAGE,     ULTRASOUND_CINE,
                                          RETIRED_CINE,     ULTRASOUND_VOLUME, NULL};
    return g_strv_contains(CLASSES, sop_class_uid);
}

const char *ultrasound_header_refusal(const char *sop_class_uid, const char *manufacturer)
{
    if (g_str_equal(sop_class_uid, ULTRASOUND_VOLUME))
        return "it is an ultrasound volume, and only 2-D images and cine loops are despeckled";
    if (!ultrasound_is_class(sop_class_uid))
        return "it is not an ultrasound image";
    return g_str_equal(manufacturer, SOFTWARE_NAME) ? "it is a result of " SOFTWARE_NAME : NULL;
}

const char *ultrasound_refusal(const Dataset *dataset)
{
    AUTO_FREE char *sop_class_uid = dataset_text(dataset, TAG_SOP_CLASS_UID);
    AUTO_FREE char *manufacturer = dataset_text(dataset, TAG_MANUFACTURER);
    const char *refusal = ultrasound_header_refusal(sop_class_uid, manufacturer);
    if (refusal)
        return refusal;
    if ((region_kinds(dataset) & ~REGION_VAGUE) == REGION_OTHER)
        return "it shows M-mode, a spectrum or a trace, and no 2-D region";
    return NULL;
}

// PS3.3 C.8.5.6.1.
static bool read_format(const Dataset *dataset, UltrasoundImage *image, Error *error)
{
    static const char *const COLOURS[] = {"RGB", "YBR_FULL", "YBR_FULL_422", "YBR_ICT", "YBR_RCT", NULL};
    AUTO_FREE char *name = dataset_display_text(dataset, TAG_PHOTOMETRIC_INTERPRETATION);
    const int samples = dataset_integer(dataset, TAG_SAMPLES_PER_PIXEL, 1);
    const int bits = dataset_integer(dataset, TAG_BITS_ALLOCATED, 0);
    const int stored_bits = dataset_integer(dataset, TAG_BITS_STORED, bits);
    if (samples == 1 && g_str_equal(name, "MONOCHROME2"))
        image->stored = STORED_GREY;
    else if (samples == 1 && g_str_equal(name, "PALETTE COLOR"))
        image->stored = STORED_PALETTE;
    else if (samples == 3 && g_strv_contains(COLOURS, name))
        image->stored = STORED_RGB;
    else
        return FAIL(
            error, ERROR_INPUT,
            "its pixels are \"%.16s\" with %d samples; MONOCHROME2, PALETTE COLOR, RGB and full-range YBR are read",
            name, samples);
    if (stored_bits != bits || (bits != 8 && (bits != 16 || image->stored != STORED_PALETTE)))
        return FAIL(error, ERROR_INPUT, "it stores %d of %d bits per sample; ultrasound has 8, or 16 with a palette",
                    stored_bits, bits);
    image->pixel_bytes = samples * bits / 8;
    return dataset_integer(dataset, TAG_PIXEL_REPRESENTATION, 0) == 0
           || FAIL(error, ERROR_INPUT, "its pixels are signed, which those of ultrasound never are");
}

bool image_read(const Dataset *dataset, UltrasoundImage *image, Error *error)
{
    image->columns = dataset_integer(dataset, TAG_COLUMNS, 0);
    image->rows = dataset_integer(dataset, TAG_ROWS, 0);
    image->frames = MAX(dataset_integer(dataset, TAG_NUMBER_OF_FRAMES, 1), 1);
    image->cine = image->frames > 1 || is_class(dataset, ULTRASOUND_CINE, RETIRED_CINE);
    if (MIN(image->columns, image->rows) < 1 || MAX(image->columns, image->rows) > MOST_SIDE_PIXELS)
        return FAIL(error, ERROR_INPUT, "it has %d x %d pixels, and a side must have from 1 to %d", image->columns,
                    image->rows, MOST_SIDE_PIXELS);
    return read_format(dataset, image, error)
           && (image_frame_bytes(image) * image->frames < MOST_PIXEL_BYTES
               || FAIL(error, ERROR_INPUT, "its %d frames unpack to more than the limit of 2 GiB", image->frames));
}

// Regions may reach past the image, and their last row and column belong to them.
static void fill_regions(const Dataset *dataset, const UltrasoundImage *image, RegionKind kind, uint8_t *regions)
{
    for (const Dataset *region = first_region(dataset); region; region = dataset_next_item(region)) {
        const int left = MAX(dataset_integer(region, TAG_REGION_LOCATION_MIN_X0, 0), 0);
        const int top = MAX(dataset_integer(region, TAG_REGION_LOCATION_MIN_Y0, 0), 0);
        const int right = MIN(dataset_integer(region, TAG_REGION_LOCATION_MAX_X1, INT_MAX), image->columns - 1);
        const int bottom = MIN(dataset_integer(region, TAG_REGION_LOCATION_MAX_Y1, INT_MAX), image->rows - 1);
        if (region_kind(region) != kind || left > right)
            continue;
        for (int y = top; y <= bottom; y++)
            memset(regions + (size_t)y * image->columns + left, kind == REGION_TISSUE, right - left + 1);
    }
}

void image_regions(const Dataset *dataset, const UltrasoundImage *image, uint8_t *regions)
{
    memset(regions, !(region_kinds(dataset) & REGION_TISSUE), image_pixels(image));
    fill_regions(dataset, image, REGION_TISSUE, regions);
    fill_regions(dataset, image, REGION_OTHER, regions);
}
