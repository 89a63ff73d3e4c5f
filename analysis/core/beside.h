// Finds what is installed beside the running program: its CUDA module and its models.
#pragma once

#include "analysis/core/error.h"

// The path of `name` in the folder of the program's real file. The caller frees it.
char *beside_program(const char *name, Error *error);
