// The findings document: all that one analysis of one series found. Every result is rendered from it and its source.
#pragma once

#include "analysis/liver/findings.h"
#include "analysis/lung/guidance/guidance.h"
#include "scp/results/derived.h"

typedef enum { STATUS_ANALYSED, STATUS_SKIPPED, STATUS_FAILED } FindingsStatus;

// Every member is owned, and a string may be NULL unless findings_create sets it.
typedef struct {
    char *uid;     // Result UIDs derive from it, so that rendering twice gives the same objects.
    char *created; // ISO 8601.
    char *series_uid, *analysis, *version;
    char *backend, *model;
    char *replaces_uid;  // The `uid` of the findings whose results these replace.
    char *withdraws_uid; // That of a "not analysed" for this series, which stood beside those and is replaced too.
    FindingsStatus status;
    char *reason;           // Unless analysed. It completes "not analysed, because ".
    GPtrArray *limits;      // Of char: what weakens the result, as sentences for a radiologist.
    LungFindings *lung;     // When lung-nodules has analysed.
    Comparison *comparison; // With `lung`, whether a prior was compared or not: it holds the nodules' numbers and UIDs.
    bool chest_scan;        // lung-nodules has seen the chest, and too little below it for a whole liver.
    LiverFindings *liver;   // When liver has analysed.
    Derived *derived;       // When an analysis has made a series.
    Guidance guidance;
    int age_years;   // What the guidance was given, or AGE_UNKNOWN. It is needed again after a review.
    char *review;    // A sentence, if a radiologist has decided which of the findings stay.
    json_t *seconds; // An object: each step's name and its time, and "total".
} Findings;

// Analysed findings with a new `uid`, the time, this program's version, and empty `limits` and `seconds`.
Findings *findings_create(const char *analysis, const char *series_uid);
void findings_destroy(Findings *findings);
DEFINE_AUTO(Findings, findings_destroy)

// Marks the findings as skipped or failed.
G_GNUC_PRINTF(3, 4) void findings_refuse(Findings *findings, FindingsStatus status, const char *format, ...);

// Gives each nodule of `lung` that has none yet the next number, and a tracking UID. Makes `comparison` if need be.
bool findings_number_nodules(Findings *findings, Error *error);

// "analysed", "skipped" or "failed".
const char *findings_status_name(FindingsStatus status);

// What a reader must be able to tell apart at a glance.
typedef enum { OUTCOME_FINDINGS, OUTCOME_NONE, OUTCOME_NONE_BUT_LIMITED, OUTCOME_NOT_ANALYSED } Outcome;

Outcome findings_outcome(const Findings *findings);

// Whether anything weakens the result: a limit, or lungs that are cut off.
bool findings_are_limited(const Findings *findings);

// One line for a person: "1 mass and 3 nodules", "not analysed, because ...". The caller frees it.
char *findings_headline(const Findings *findings);

// An entry of findings.json's "results".
json_t *findings_entry(const Findings *findings);

// The whole document, with its masks and a format version, and back.
json_t *findings_to_json(const Findings *findings);
Findings *findings_from_json(json_t *json, Error *error);
