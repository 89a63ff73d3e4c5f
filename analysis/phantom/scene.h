// A body as a list of shapes, and its cross-sections.
//
// A section has two layers: tissue in Hounsfield units and, over it, the share of each pixel that is lung. A hole in
// the lung shows the tissue beneath, so a vessel needs no clipping at the pleura.
#pragma once

#include "analysis/core/volume.h"

typedef enum { SHAPE_ELLIPSOID, SHAPE_TUBE } ShapeKind;

typedef enum {
    INK_TISSUE, // Sets the tissue to `hu`.
    INK_LUNG,   // Adds lung.
    INK_HOLE,   // Takes lung away.
} InkKind;

typedef struct {
    InkKind kind;
    float hu;
} Ink;

typedef struct {
    Vec3 centre_mm, radii_mm;
} Ellipsoid;

// Rounded at both ends; its radius changes evenly between them.
typedef struct {
    Vec3 end_mm[2];
    double radius_mm[2];
} Tube;

typedef struct {
    ShapeKind kind;
    Ink ink;
    Vec3 low_mm, high_mm; // The box that holds it.
    union {
        Ellipsoid ellipsoid;
        Tube tube;
    };
} Shape;

enum { SCENE_SHAPES_MOST = 32768, SCENE_COLUMNS_MOST = 2048 };

// Later shapes cover earlier ones.
typedef struct {
    size_t count;
    bool overflowed;
    Shape shapes[SCENE_SHAPES_MOST];
} Scene;

void scene_add_ellipsoid(Scene *scene, Ink ink, Ellipsoid ellipsoid);
void scene_add_tube(Scene *scene, Ink ink, Tube tube);

// Enlarges the shapes that are there so far, about the origin.
void scene_scale(Scene *scene, double factor);

// How far a position lies inside the lungs, roughly; negative outside.
double scene_lung_depth_mm(const Scene *scene, Vec3 position_mm);

// Draws the section at `z_mm` into two planes with the columns and rows of the upright `grid`.
void scene_draw(const Scene *scene, const Grid *grid, double z_mm, float *tissue_hu, float *lung_share);
