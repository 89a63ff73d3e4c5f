// What all result objects share: their UIDs, their series, the software that made them, and how they cite images.
#pragma once

#include "scp/dicom/dataset_edit.h"
#include "scp/results/results.h"
#include "scp/results/subject.h"

// The UIDs that the findings with `findings_uid` give their results. `number` counts from 1. The caller frees them.
char *object_series_uid(const char *findings_uid, ResultKind kind);
char *object_instance_uid(const char *findings_uid, ResultKind kind, int number);

// An object with the patient, study, series, equipment and SOP modules.
Dataset *object_create(const Subject *subject, ResultKind kind, int number, const char *sop_class_uid,
                       const char *modality);

// Puts text of ours, as at most `most_characters` that mean the same in every character set that a source may name.
void object_put_words(Dataset *dataset, Tag tag, const char *text, size_t most_characters);

// Adds an item that cites an image, or a whole instance if `frame` is 0, to a sequence.
void object_cite(Dataset *dataset, Tag sequence, const char *sop_class_uid, const char *sop_instance_uid, int frame);

// Where an object is to be saved in `folder`, and what it is.
ResultFile *object_file(const Dataset *object, ResultKind kind, const char *folder);
