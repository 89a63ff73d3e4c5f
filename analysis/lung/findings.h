// What a search of the lungs returns.
#pragma once

#include "analysis/core/volume.h"

typedef enum { SIDE_UNKNOWN, SIDE_RIGHT, SIDE_LEFT } Side;

// From the fissures. The lingula is part of the left upper lobe. LOBE_UNKNOWN where no fissure was found near enough to
// decide, and always where the side is unknown.
typedef enum { LOBE_UNKNOWN, LOBE_UPPER, LOBE_MIDDLE, LOBE_LOWER } Lobe;

// A third of the lungs' height, which says nothing of the lobe. ZONE_UNKNOWN where their top or bases are cut off.
typedef enum { ZONE_UNKNOWN, ZONE_UPPER, ZONE_MIDDLE, ZONE_LOWER } Zone;

// The most that is known, for a person: "right upper lobe", or else "right lung, upper zone", "right lung", "upper
// zone" or "lung".
const char *place_name(Side side, Lobe lobe, Zone zone);

// A place that was scored, reported or not.
typedef struct {
    Vec3 centre_mm;
    double probability;
} Mark;

typedef enum { NODULE_SOLID, NODULE_PART_SOLID, NODULE_GROUND_GLASS } NoduleType;

typedef struct {
    Vec3 centre_mm;
    double probability;
    Side side; // SIDE_UNKNOWN in a crop, or in a field of view with one lung and little else.
    Lobe lobe;
    Zone zone;
    double diameter_mm; // The mean of the long and the short axis.
    double long_axis_mm, short_axis_mm;
    Vec3 long_axis_ends_mm[2],
        short_axis_ends_mm[2]; // In the plane of the key slice, the one with the largest section.
    double volume_mm3;
    double mean_hu;
    NoduleType type;
    double core_diameter_mm; // The mean axial diameter of the solid part: diameter_mm if solid, 0 if ground glass.
    bool calcified;
    // Too large or too merged with its surroundings to measure: the figures describe a part of it and must not be
    // shown.
    bool unbounded;
    // A small VOXEL_U8 host volume around the nodule, with the scan's slices and finer pixels: 1 inside, 0 outside.
    Volume *mask;
} Nodule;

// What is wider than this, as its diameter is printed, is called a mass.
enum { LARGEST_NODULE_MM = 30 };
bool nodule_is_mass(const Nodule *nodule);

// The diameter of a ball of its volume.
double nodule_ball_mm(const Nodule *nodule);

// Something large that was seen and not measured: a mass, airless lung or an effusion.
typedef struct {
    Vec3 centre_mm;
    Side side;
    Lobe lobe;
    Zone zone;
} Opacity;

// Of the part of one lung that was scanned. All 0 if it is not in view, or the lungs cannot be told apart.
typedef struct {
    double volume_ml;
    // The emphysema index, 0 to 1: the share of the scan's own voxels below EMPHYSEMA_BELOW_HU, without the trachea and
    // the main bronchi. Show EMPHYSEMA_CAVEAT with it.
    double emphysema_share;
} LungFigures;

enum { EMPHYSEMA_BELOW_HU = -950 };
extern const char EMPHYSEMA_CAVEAT[];

// What no search can vouch for. Every result that holds text says it.
extern const char SEARCH_SCOPE[];

// The ways in which a scan can fail to hold the whole lungs.
typedef enum { LUNGS_CUT_ABOVE = 1, LUNGS_CUT_BELOW = 2, LUNGS_CUT_AT_SIDE = 4 } LungCut;

typedef struct {
    bool lungs_found; // If not, nothing was searched.
    double lungs_ml;
    LungFigures right, left;
    double lung_balance;              // The lesser lung's air over the greater's: 0 with one lung, and 1 in a crop.
    Vec3 lungs_low_mm, lungs_high_mm; // The box that holds the lungs.
    unsigned cuts;                    // LungCut flags.
    double threshold;                 // The probability from which a mark was reported.

    Mark *marks; // Most probable first.
    size_t mark_count;
    Nodule *nodules; // Most probable first; a nodule's number is its place here, from 1.
    size_t nodule_count;
    Opacity *opacities;
    size_t opacity_count;
} LungFindings;

bool lies_in_nodule(const LungFindings *findings, Vec3 position_mm);

// Whether one lung holds so much less air than the other that a part of it may be airless, and which one.
bool lungs_are_uneven(const LungFindings *findings);
Side lesser_lung(const LungFindings *findings);

// Frees the findings, their three arrays and the masks.
void lung_findings_destroy(LungFindings *findings);
DEFINE_AUTO(LungFindings, lung_findings_destroy)
