// Suggests what should happen next: a Lung-RADS v2022 category in screening, Fleischner 2017 advice for incidental
// nodules. docs/guidance.md has the rules.
#pragma once

#include "analysis/lung/findings.h"
#include "analysis/lung/follow/comparison.h"

// Why the scans were made, as the site declares it.
typedef enum { PROGRAMME_NONE, PROGRAMME_SCREENING, PROGRAMME_INCIDENTAL } Programme;

typedef enum { GUIDELINE_NONE, GUIDELINE_LUNG_RADS, GUIDELINE_FLEISCHNER } Guideline;

// From 1 on, in the order of suspicion.
typedef enum {
    LUNG_RADS_NONE,
    LUNG_RADS_0,
    LUNG_RADS_1,
    LUNG_RADS_2,
    LUNG_RADS_3,
    LUNG_RADS_4A,
    LUNG_RADS_4B
} LungRads;

enum { AGE_UNKNOWN = -1, GUIDANCE_TEXT_BYTES = 256, GUIDANCE_CAVEATS_MOST = 10 };

// It owns no memory. The texts are ASCII, and all but the headline are sentences for a radiologist.
typedef struct {
    Guideline guideline; // With GUIDELINE_NONE all else is empty, and nothing is to be shown.
    LungRads category;   // LUNG_RADS_NONE unless the guideline is Lung-RADS.
    int nodule;          // The place in the findings' nodules, from 1, of the one that decides. 0 if none does.
    char headline[GUIDANCE_TEXT_BYTES];  // "Lung-RADS 4A", "Fleischner: CT at 6 to 12 months".
    char reason[GUIDANCE_TEXT_BYTES];    // "Solid nodule of 9.2 mm (right upper lobe) at baseline: 8 to under 15 mm."
    char next_step[GUIDANCE_TEXT_BYTES]; // Empty where the guideline gives no advice.
    int caveat_count;
    char caveats[GUIDANCE_CAVEATS_MOST][GUIDANCE_TEXT_BYTES];
} Guidance;

// `findings` is NULL for a series that was not analysed, and `comparison` where no prior was compared. The age is in
// whole years at the time of the scan.
Guidance guidance_suggest(const LungFindings *findings, const Comparison *comparison, Programme programme,
                          int age_years);

// Whether the detector holds it more likely to be no nodule than one.
bool nodule_is_doubtful(const Nodule *nodule);

// The same suggestion, for findings that nobody has reviewed. If it would be another without the doubtful nodules, a
// caveat says which.
Guidance guidance_suggest_unreviewed(const LungFindings *findings, const Comparison *comparison, Programme programme,
                                     int age_years);

// "none", "screening" or "incidental".
const char *programme_name(Programme programme);

// "none", "Lung-RADS v2022" or "Fleischner 2017".
const char *guideline_name(Guideline guideline);

// "none", "0", "1", "2", "3", "4A" or "4B".
const char *lung_rads_name(LungRads category);
extern const char *const LUNG_RADS_NAMES[]; // They end with NULL.
