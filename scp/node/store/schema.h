// The tables of the spool's database. Its user_version is the format of the whole spool.
#pragma once

#include "scp/node/store/db.h"

// Brings an empty or older database up to date if `may_migrate`. A newer one is an error.
bool schema_prepare(Db *db, bool may_migrate, Error *error);
