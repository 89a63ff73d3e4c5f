// What the header of an ultrasound image says.
#pragma once

#include "scp/dicom/dataset.h"

#define ULTRASOUND_IMAGE "1.2.840.10008.5.1.4.1.1.6.1"
#define ULTRASOUND_CINE "1.2.840.10008.5.1.4.1.1.3.1"

// How the result stores a pixel. RGB also stands for YBR.
typedef enum { STORED_GREY, STORED_RGB, STORED_PALETTE } Stored;

typedef struct {
    int columns, rows, frames;
    bool cine; // A multi-frame object, be it of one frame.
    Stored stored;
    int pixel_bytes;
} UltrasoundImage;

static inline size_t image_pixels(const UltrasoundImage *image)
{
    return (size_t)image->columns * (size_t)image->rows;
}

static inline size_t image_frame_bytes(const UltrasoundImage *image)
{
    return image_pixels(image) * image->pixel_bytes;
}

// Whether the SOP class is one of ultrasound, volumes included.
bool ultrasound_is_class(const char *sop_class_uid);

// As much of ultrasound_refusal as these two attributes tell.
const char *ultrasound_header_refusal(const char *sop_class_uid, const char *manufacturer);

// Why an instance is not meant for despeckling, or NULL if it is.
const char *ultrasound_refusal(const Dataset *dataset);

// Fails for an image that is meant, but malformed or past a limit.
bool image_read(const Dataset *dataset, UltrasoundImage *image, Error *error);

// Fills a frame with 1 where the declared regions allow tissue. If none is declared, that is everywhere.
void image_regions(const Dataset *dataset, const UltrasoundImage *image, uint8_t *regions);
