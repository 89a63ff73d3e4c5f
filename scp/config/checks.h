// What must hold between the keys of a configuration, and of the files that they name.
#pragma once

#include "scp/config/config.h"

// Once the file at `path` has been read. It also names the peers and, for serving, reads the files of TLS.
bool config_check(const char *path, Config *config, ConfigUse use, Error *error);
