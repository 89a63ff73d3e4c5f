// One finding as every result gives it: its name, its words, its codes and its place on the images.
#pragma once

#include "analysis/core/outline.h"
#include "scp/dicom/ct_series.h"
#include "scp/results/code.h"
#include "scp/results/findings.h"

#define OPACITY_MEANING "too large or merged to outline; maybe a mass, airless lung or fluid"

enum { MOST_SHAPE_POINTS = 129, LABEL_BYTES = 24, NAME_BYTES = 32 };

// "1" and "Nodule 1", or "Mass 1"; `nodule` is NULL for one that is absent. "A" and "Opacity A".
void name_nodule(const Nodule *nodule, const Track *track, char label[LABEL_BYTES], char name[NAME_BYTES]);
void name_opacity(size_t index, char label[LABEL_BYTES], char name[NAME_BYTES]);

// A nodule, a mass, an opacity, or a nodule of the prior that is absent now. It owns no memory.
typedef struct {
    char label[LABEL_BYTES], name[NAME_BYTES];
    char tracking_uid[UID_BYTES];
    const Nodule *nodule;  // NULL unless it was measured in this scan.
    const Track *track;    // NULL for an opacity.
    const Sighting *prior; // NULL unless it was measured in the prior.
    Side side;
    Lobe lobe;
    Zone zone;
    Vec3 centre_mm;       // In the plane in which it was measured.
    const CtSlice *slice; // The key image: the one nearest to that plane.
    const char *change;   // "Grown", or NULL unless it was compared.
    char since[160];      // Then a sentence that begins with that word, and gives the figures.
} Spot;

// Of the findings' nodule, opacity or absent nodule with this index.
Spot spot_of_nodule(const Findings *findings, size_t index, const CtSeries *series);
Spot spot_of_opacity(const Findings *findings, size_t index, const CtSeries *series);
Spot spot_of_absent(const Findings *findings, size_t index, const CtSeries *series);

bool spot_is_absent(const Spot *spot);

// Whether it is new or has grown.
bool spot_has_progressed(const Spot *spot);

// How far from its centre a spot's mark reaches. That of an opacity is fixed, as its size is not known.
double spot_reach_mm(const Spot *spot);

// "right upper lobe", "right lung, upper zone".
const char *spot_place(const Spot *spot);

// "solid", "calcified", "part-solid" or "ground-glass".
const char *nodule_type_word(const Nodule *nodule);

// "13.1 mm, solid, right upper lobe". The caller frees it.
char *spot_describe(const Spot *spot);

// At most 99: rounding must not turn a likely nodule into a certain one. It is not shown for a mass: the models know
// only nodules, and a low figure would read as doubt that the mass is there.
int certainty_percent(const Nodule *nodule);

// Nodule, mass or abnormal opacity.
Code spot_finding_code(const Spot *spot);

// The lobe, or else the zone. These two give no code for what is not known.
Code spot_part_code(const Spot *spot);
Code side_code(Side side);

// The spot's section in a slice: no loops if it has no mask. The key image is cut through the spot's own centre, as in
// an unevenly spaced series it may just miss the mask.
Outline *spot_outline(const Spot *spot, const CtSlice *slice, Error *error);

// A point, or a polygon whose last point repeats its first.
typedef struct {
    Vec3 points_mm[MOST_SHAPE_POINTS];
    size_t count;
} Shape;

Shape shape_of_loop(const Loop *loop);

// The largest loop on the key image, or the centre of what has none.
bool spot_region(const Spot *spot, Shape *region, Error *error);
