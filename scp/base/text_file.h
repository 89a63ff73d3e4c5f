#pragma once

#include "scp/base/base.h"

// Replaces the file in one step, so that a reader never sees half of it.
bool text_file_write(const char *folder, const char *name, const char *text, Error *error);
