// What an analysis tells the rest of the program. Each is defined in a file of its own and has a row in analysis.c.
#pragma once

#include "scp/pipelines/follow_up.h"
#include "scp/pipelines/memo.h"

// The part of the body that an analysis looks at. Headers only hint at it; the pixels decide.
typedef struct {
    const char *name;
    const char *const *words;       // Upper-case beginnings of words that name it, NULL-terminated.
    const char *const *other_words; // Those that name other parts.
    double length_mm;               // A series this long can hold it whole.
} Region;

typedef struct {
    const Backend *backend;
    const void *model;
    const JobSettings *settings;
    const Volume *scan;
    double thickness_mm;    // Of its thickest slice.
    const CtSeries *series; // NULL unless the scan came from DICOM.
    FollowUp follow_up;     // Without priors unless it came from DICOM.
} AnalysisInput;

// The same, for an analysis that makes a new series.
typedef struct {
    const Backend *backend;
    BackendSettings backend_settings; // Those that open one like it.
    const JobSettings *settings;
    const ScannerProfile *scanner;
    const GPtrArray *paths; // Of char.
    const char *folder;     // Empty.
    const Memo *memo;
} DerivationInput;

// Takes the input's paths out of a message. It goes to the PACS, and must read the same wherever the files lie.
void derivation_hide_paths(const DerivationInput *input, Error *error);

// The same for one path, which may be NULL.
void analysis_hide_path(Error *error, const char *path, const char *words);

typedef enum {
    AIM_NEVER,      // The series is plainly for something else, and nothing is said of it.
    AIM_WHEN_ASKED, // By a rule, or by `--only`.
    AIM_ON_A_GUESS, // When asked, or on a guess: its headers name no part of the body.
    AIM_BY_DEFAULT,
} Aim;

// What a rule can set for an analysis, as flags.
typedef enum {
    SETTING_THRESHOLD = 1 << 0,
    SETTING_PROGRAMME = 1 << 1,
    SETTING_STRENGTH = 1 << 2,
    SETTING_PROFILE = 1 << 3,
    SETTING_FEED = 1 << 4,
} Setting;

typedef struct Analysis Analysis;

// It has either `run`, for the best CT series of a study, or `derive`, for every series that it takes.
struct Analysis {
    const char *name;
    // From the headers. `instances`, of Instance, is NULL for a volume file.
    Aim (*aim)(const Analysis *analysis, const GPtrArray *instances);
    unsigned settings; // Setting flags: those that it heeds.

    // Fills the findings, or marks them as skipped. An ERROR_INPUT makes them failed.
    bool (*run)(const AnalysisInput *input, Findings *findings, Steps *steps, Error *error);
    Region region;
    double thickest_mm;  // Thicker slices are refused.
    bool compares;       // With a prior, which the node then looks for.
    bool answers;        // A study of its region gets "not analysed" rather than no result.
    unsigned kept_kinds; // ResultKind flags: results that are written even if no destination asks for them.

    // As `run`, and sets the findings' `derived`. It skips what the memo says was done.
    bool (*derive)(const DerivationInput *input, Findings *findings, Steps *steps, Error *error);
    // Why it does not take such an instance, or NULL.
    const char *(*refuse)(const Instance *instance);

    // Each of the rest may be NULL.
    void *(*model_load)(const EngineSettings *settings, Error *error);
    void (*model_destroy)(void *model);
    // Adds what should happen next, to findings of any status.
    void (*advise)(const JobSettings *settings, int age_years, Findings *findings);
    // Appends lines for a terminal, which go below the headline.
    void (*describe)(const Findings *findings, GString *text);
    // Adds rows to candidates.csv.
    void (*tabulate)(const Findings *findings, GString *candidates);
};

// NULL past the last.
const Analysis *analysis_at(size_t index);

// The error lists the names that there are.
const Analysis *analysis_find(const char *name, Error *error);

// An `aim`: by default for CT whose headers name the analysis' region, and when asked for CT that names another.
Aim analysis_aim_at_region(const Analysis *analysis, const GPtrArray *instances);

// Whether the analysis of this name has `derive`.
bool analysis_derives(const char *name);

// Why the analysis does not take a series, or slices so thick; NULL if it does. The caller frees it.
char *analysis_refuse_series(const Analysis *analysis, const GPtrArray *instances, const Stack *stack);
char *analysis_refuse_thickness(const Analysis *analysis, double thickness_mm);

// Loads it at the first call. It is NULL for an analysis without one.
bool engine_model(Engine *engine, const Analysis *analysis, const void **model, Error *error);
