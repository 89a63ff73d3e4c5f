// A plane through the patient, shown in a box of a canvas the way radiologists expect, however the patient lay.
#pragma once

#include "analysis/core/volume.h"
#include "scp/results/pictures/canvas.h"

typedef struct {
    Box box;
    Vec3 centre_mm;   // At the middle of the box.
    Vec3 right, down; // Unit directions in the patient.
    double pixel_mm;
} View;

typedef struct {
    double x, y;
} Point;

// In Hounsfield units.
typedef struct {
    double level, width;
} Window;

static const Window LUNG_WINDOW = {-600, 1500}, SOFT_TISSUE_WINDOW = {40, 400};

// The box's height shows `span_mm`. An axial view lies in the plane with `normal`, which a tilted gantry turns.
View view_axial(Box box, Vec3 centre_mm, Vec3 normal, double span_mm);
View view_coronal(Box box, Vec3 centre_mm, double span_mm);
View view_sagittal(Box box, Vec3 centre_mm, double span_mm);

Vec3 view_normal(const View *view);

// Where on the canvas a position is projected.
Point view_point(const View *view, Vec3 position_mm);

// Shows a CT scan in the plane.
void view_draw_scan(const View *view, Canvas *canvas, const Volume *scan, Window window);

// Shows the mean of a slab around the plane, which looks like a radiograph.
void view_draw_slab(const View *view, Canvas *canvas, const Volume *scan, Window window, double thickness_mm);

// The letters of the patient's sides at the four edges.
void view_draw_sides(const View *view, Canvas *canvas, double text_size);
void view_draw_scale(const View *view, Canvas *canvas);
