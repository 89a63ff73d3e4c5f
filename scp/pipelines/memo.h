// What an analysis that makes series remembers of a source series, so that it makes nothing twice. Images count as the
// same if their UIDs and their patient and study are, unless their header was corrected, or their pixels have
// changed within one encoding: an archive may send them back in another.
#pragma once

#include "scp/dicom/dataset.h"
#include "scp/results/findings.h"

typedef struct {
    const json_t *earlier; // The last job's chapters, or NULL.
    json_t *chapters;      // This job's, by the digest of a patient and a study. They are the caller's to keep.
    bool again;            // What was made with other settings is to be made anew.
} Memo;

// What has been made under one patient's name, and so belongs to one series. It points into the memo.
typedef struct {
    const char *uid, *created; // Of the findings that began it.
    json_t *done;              // The stamp of each source's pixels, by its UID.
    json_t *headers;           // The same for their headers. An older memo lacks some.
    json_t *header;            // The stamp of the source that it was last opened for.
} Chapter;

// That of the source, which the findings begin if there is none. `settings` are all that the result depends on.
// A chapter that no source opens is forgotten, so a correction that is taken back gives a series again.
Chapter memo_open(const Memo *memo, const Dataset *source, json_t *settings, const Findings *findings);

bool chapter_has(Chapter chapter, const char *sop_instance_uid, const char *pixel_stamp);
void chapter_add(Chapter chapter, const char *sop_instance_uid, const char *pixel_stamp);
