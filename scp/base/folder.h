#pragma once

#include "scp/base/base.h"

// Makes the folder if need be, and refuses one that is in use: new files would replace some there and mix with the
// rest.
bool folder_create_empty(const char *folder, int mode, Error *error);
