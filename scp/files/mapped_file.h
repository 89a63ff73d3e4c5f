#pragma once

#include "scp/base/base.h"

// Maps a regular file for reading. The error names the path.
GMappedFile *mapped_file_open(const char *path, Error *error);
