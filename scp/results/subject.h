// What every result is about: findings, placed on the images of their source.
#pragma once

#include "scp/dicom/ct_series.h"
#include "scp/dicom/dataset.h"
#include "scp/results/findings.h"

#define SOFTWARE_NAME "cadnode"
#define DISCLAIMER "Not a certified medical device. A radiologist must read the whole study."
#define OPACITY_MEANING "too large or too merged to outline; a mass is not excluded"

// A nodule, a mass or an opacity.
typedef struct {
    char label[24];       // "1" for a nodule or a mass, "A" for an opacity.
    char name[32];        // "Nodule 1", "Mass 2", "Opacity A".
    const Nodule *nodule; // NULL for an opacity.
    Side side;
    Vec3 centre_mm;       // In the plane in which it was measured.
    const CtSlice *slice; // The key image: the one nearest to that plane.
} Spot;

// Borrows `findings` and `series`. Threads may share all of it but `source`, as DCMTK changes what it reads.
typedef struct {
    const Findings *findings;
    const CtSeries *series; // NULL unless the findings were analysed.
    Dataset *source;
    CtSlice cited;      // The image that stands for the whole series. Only its UIDs and frame are set.
    GDateTime *created; // In the time zone that the source states, if it states one.
    Spot *spots;        // The nodules, then the opacities.
    size_t spot_count;
    char *headline;                    // A sentence.
    char *software;                    // Its name, version and model.
    char *patient, *study, *described; // A line each, in UTF-8; the last is about the series.
} Subject;

// At most 99: rounding must not turn a likely nodule into a certain one. It is not shown for a mass: the models know
// only nodules, and a low figure would read as doubt that the mass is there.
int certainty_percent(const Nodule *nodule);

Subject *subject_create(const Findings *findings, const char *source_path, const CtSeries *series, Error *error);
void subject_destroy(Subject *subject);
DEFINE_AUTO(Subject, subject_destroy)
