// One analysis of one set of inputs. Its manifest and the files that it names are all that a worker needs.
#pragma once

#include "analysis/core/steps.h"
#include "analysis/lung/guidance/guidance.h"
#include "scp/pipelines/engine.h"
#include "scp/pipelines/scanner.h"
#include "scp/pipelines/visit.h"
#include "scp/results/results.h"

typedef struct Job Job;

// What a site may choose about an analysis. Zeroed, it holds the defaults.
typedef struct {
    double nodule_threshold; // 0: the model's own.
    bool crops;
    bool guess; // Nobody asked for this analysis, so what would fail is skipped.
    Programme programme;
    double strength;     // Of despeckling. 0: the default.
    char *profile;       // The name of one of the scanners. NULL: projections state their own geometry.
    GPtrArray *scanners; // Of Scanner. A job copies what it needs of these two.
} JobSettings;

#define ROLE_CURRENT "current"
#define ROLE_PRIOR "prior"
#define ROLE_FLAT "flat"
#define ROLE_DARK "dark"

enum { PRIORS_MOST = 3 }; // That are tried for one job.

Job *job_create(const char *analysis, const JobSettings *settings);
void job_destroy(Job *job);
DEFINE_AUTO(Job, job_destroy)

// Adds the DICOM files of a series, or one MetaImage or NIfTI file. Copies what it is given.
void job_add_input(Job *job, const char *role, const char *series_uid, const GPtrArray *paths);

// Adds the DICOM files of a series from an earlier study of the patient, to compare with. `document` is what
// findings_to_json made of it, or NULL: then the job analyses it, and it causes no results of its own. Of several
// priors, the first that can be compared is taken. The job checks patient and date itself, and no prior can make it
// fail: the findings then say why none was compared. Copies what it is given.
void job_add_prior(Job *job, const char *series_uid, const GPtrArray *paths, json_t *document);

// Says why there is no prior. The reason completes "no prior was compared, because ", and goes into the results.
void job_lack_prior(Job *job, const char *reason);

// For an analysis that makes a series: the `memo` of the last findings that made one of this source. `again`: see Memo.
void job_remember(Job *job, json_t *memo, bool again);

// Where job_analyse is to put a series that it makes: an empty folder. The manifest does not hold it.
void job_set_folder(Job *job, const char *folder);

// The paths of the input with this role, or NULL.
const GPtrArray *job_paths(const Job *job, const char *role);

json_t *job_manifest(const Job *job);
Job *job_from_manifest(json_t *manifest, Error *error);

// The current DICOM series, which the job owns. It is decoded once, for this call, job_analyse and job_render alike.
const CtSeries *job_series(Job *job, Error *error);

// Does the part of job_analyse's reading that needs no engine.
void job_read_ahead(Job *job);

// Who the current DICOM series is of, and when. The caller owns it.
Visit *job_visit(const Job *job, Error *error);

// Input that is not meant for the analysis, or cannot be analysed, gives skipped or failed findings. NULL is for a
// fault of the machine, after which another try may work.
Findings *job_analyse(Job *job, Engine *engine, Steps *steps, Error *error);

// Renders findings of this job as results_write does. It decodes no pixels for findings that were not analysed. A
// series that the job made is in the folder already, and is only listed.
bool job_render(Job *job, const Findings *findings, unsigned kinds, const char *folder, GPtrArray *files, Error *error);

// Ends the running step, and sets the findings' `seconds` from the steps so far. job_analyse does it for its own.
void job_record_seconds(Findings *findings, Steps *steps);
