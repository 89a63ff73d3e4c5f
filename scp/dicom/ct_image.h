// One CT image, a whole instance or a frame of one, as its header describes it.
#pragma once

#include "analysis/core/grid.h"
#include "scp/base/base.h"
#include "scp/dicom/dataset.h"

enum { CT_IMAGES_MOST = 20000 }; // In one instance, and in one series.

// The spool stores these numbers.
typedef enum {
    IMAGE_SLICE = 0,
    IMAGE_LOCALIZER = 1,
    IMAGE_PROJECTION = 2, // Of the highest or lowest values in a slab.
    IMAGE_PAGE = 3,       // A dose report, a protocol or a saved screen.
    IMAGE_UNPLACED = 4,   // Without a usable size, position, orientation or pixel spacing.
    IMAGE_KINDS,
} ImageKind;

typedef struct {
    ImageKind kind;
    int frame;       // From 1 in a multi-frame object, else 0.
    int number;      // As a viewer shows it: the instance number, or the frame.
    int acquisition; // 0 if absent.
    double time;     // Of the acquisition, as the number HHMMSS.F; good only for ordering.
    bool derived;
    bool hounsfield; // Nothing declares other units.
    double slope, intercept;
    double thickness_mm; // 0 if absent.
    Grid grid;           // Of a slice: columns, rows and 1; step_mm[2] is the unit normal, towards the head.
} CtImage;

// An array of CtImage; empty unless the data set is a CT, Enhanced CT or Legacy Converted CT image.
GArray *ct_images_read(const Dataset *dataset, Error *error);

// The reconstruction kernel of the first image; "" if absent. The caller frees it.
char *ct_kernel_read(const Dataset *dataset);

json_t *ct_image_to_json(const CtImage *image);
bool ct_image_from_json(json_t *json, CtImage *image);
