// The configuration file.
#pragma once

#include "scp/pipelines/job.h"

typedef struct {
    EngineSettings engine;
    JobSettings job;
} Config;

typedef enum {
    CONFIG_FOR_NODE,     // The `node` group must be there.
    CONFIG_FOR_ANALYSIS, // It need not.
} ConfigUse;

// NULL for `path`, with CONFIG_FOR_ANALYSIS, gives the defaults. An error names the file, the line and the key.
Config *config_load(const char *path, ConfigUse use, Error *error);
void config_free(Config *config);
DEFINE_AUTO(Config, config_free)
