// The tables of the spool's database. Its user_version is the format of the whole spool.
#pragma once

#include "scp/node/store/db.h"

// SQL: whether a later job's results have taken the place of those of the job with this ID.
#define IS_REPLACED(job) "EXISTS (SELECT 1 FROM jobs WHERE replaces = " job " OR withdraws = " job ")"

// SQL: the IDs of the studies that have the UID of the one with this ID. Each is of another patient.
#define NAMESAKES_OF(study) "(SELECT other FROM namesakes WHERE namesakes.study = " study ")"

// Brings an empty or older database up to date if `may_migrate`. A newer one is an error.
bool schema_prepare(Db *db, bool may_migrate, Error *error);
