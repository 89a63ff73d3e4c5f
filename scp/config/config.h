// The configuration file. config/cadnode.conf describes every key.
#pragma once

#include "scp/pipelines/job.h"

typedef struct {
    char *ae_title, *host;
    int port;         // 0 for a source.
    unsigned results; // ResultKind flags, for a destination.
    char *name; // Of a destination, in the spool and in messages: its AE title, and its address if that is shared.
} Peer;

typedef struct {
    char *ae_title, *bind, *spool;
    int port, max_associations;
    double quiet_seconds, idle_seconds, retry_seconds, keep_days;
    size_t min_free_bytes;
} NodeSettings;

typedef struct {
    NodeSettings node;
    GPtrArray *sources, *viewers, *destinations; // Of Peer.
    EngineSettings engine;
    JobSettings job;
    int workers;
    double job_seconds;
} Config;

typedef enum {
    CONFIG_FOR_NODE,     // The `node` group must be there.
    CONFIG_FOR_ANALYSIS, // It need not.
} ConfigUse;

// NULL for `path`, with CONFIG_FOR_ANALYSIS, gives the defaults. An error names the file, the line and the key.
Config *config_load(const char *path, ConfigUse use, Error *error);
void config_free(Config *config);
DEFINE_AUTO(Config, config_free)
