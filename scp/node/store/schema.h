// The tables of the spool's database. Its user_version is the format of the whole spool.
#pragma once

#include "scp/node/store/db.h"

// SQL: whether a later job's results have taken the place of those of job `j`.
#define IS_REPLACED "EXISTS (SELECT 1 FROM jobs WHERE replaces = j.id OR withdraws = j.id)"

// SQL: the IDs of study ?1 and of the other patients' studies that have its UID.
#define NAMESAKES "(SELECT other FROM namesakes WHERE namesakes.study = ?1)"

// Brings an empty or older database up to date if `may_migrate`. A newer one is an error.
bool schema_prepare(Db *db, bool may_migrate, Error *error);
