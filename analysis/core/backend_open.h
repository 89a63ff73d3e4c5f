// Chooses and opens a back end.
#pragma once

#include "analysis/core/volume.h"

typedef enum { BACKEND_AUTO, BACKEND_CPU, BACKEND_CUDA } BackendChoice;

// "auto", "cpu" or "cuda".
bool backend_choice_parse(const char *name, BackendChoice *choice, Error *error);

typedef struct {
    BackendChoice choice;
    size_t device_memory_bytes; // The most that a GPU may use. 0: what it has free.
} BackendSettings;

// Loads the CUDA module from the program's own folder. BACKEND_AUTO takes the CPU where no device works. A process that
// has opened a back end must not fork without exec.
Backend *backend_open(const BackendSettings *settings, Error *error);
void backend_close(Backend *backend);
DEFINE_AUTO(Backend, backend_close)

// "cpu" or "cuda".
const char *backend_name(const Backend *backend);

// For a person: the device's name, or the CPU's threads and why no GPU was taken.
const char *backend_description(const Backend *backend);
