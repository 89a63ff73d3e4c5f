// Asks an archive for studies, and has it send them.
#pragma once

#include "scp/node/site.h"

// Gives rows with the patient and study attributes of what the archive has under the ID, by keyword. The ID has no
// wildcard. ERROR_USAGE: the archive takes no queries.
json_t *archive_list_studies(const Site *site, const Peer *archive, const char *patient_id, Error *error);

// The same for the series of a study.
json_t *archive_list_series(const Site *site, const Peer *archive, const char *study_uid, Error *error);

// Brings all of a series into the spool, by C-GET or else by C-MOVE.
bool archive_fetch_series(const Site *site, const Peer *archive, const char *patient_id, const char *study_uid,
                          const char *series_uid, Error *error);
