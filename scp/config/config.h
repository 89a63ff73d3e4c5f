// The configuration file. config/cadnode.conf describes every key.
#pragma once

#include "scp/config/cluster_keys.h"
#include "scp/dicom/net/tls.h"
#include "scp/pipelines/rules/rules.h"

typedef struct {
    char *ae_title, *bind, *spool;
    int port, max_associations;
    double quiet_seconds, idle_seconds, retry_seconds, drain_seconds, keep_days;
    size_t min_free_bytes, max_instance_bytes;
} NodeSettings;

typedef struct {
    char *certificate, *key, *trusted; // All NULL without TLS.
    int port;                          // 0: the node only calls with TLS.
    Tls *context;                      // From the files, with CONFIG_FOR_SERVING.
} TlsSettings;

typedef struct {
    char *bind; // NULL without a console.
    int port;
    char *certificate, *key; // Both NULL for plain HTTP, which only a loopback address may have.
} ConsoleSettings;

typedef struct {
    bool compare;
    double wait_seconds, answer_seconds;
    GPtrArray *archives; // Of Peer. The DICOM destinations, unless the file lists them.
} PriorSettings;

typedef struct {
    NodeSettings node;
    PriorSettings priors;
    ConsoleSettings console;
    TlsSettings tls;
    ClusterSettings cluster;
    GPtrArray *sources, *viewers, *destinations; // Of Peer.
    GPtrArray *rules;                            // Of Rule.
    EngineSettings engine;
    JobSettings job;
    int workers;
    double job_seconds;
} Config;

typedef enum {
    CONFIG_FOR_SERVING,  // As the next, and the files of TLS are read.
    CONFIG_FOR_NODE,     // The `node` group must be there.
    CONFIG_FOR_ANALYSIS, // It need not.
    CONFIG_FOR_WORKING,  // The `cluster` group must be there, and its files are read.
    CONFIG_FOR_EITHER,   // For serving if it has the `node` group, and otherwise for working.
} ConfigUse;

// NULL for `path`, with CONFIG_FOR_ANALYSIS, gives the defaults. An error names the file, the line and the key.
Config *config_load(const char *path, ConfigUse use, Error *error);
void config_free(Config *config);
DEFINE_AUTO(Config, config_free)

KeyReader config_read_programme; // A Programme.

// The one with this name, or NULL.
const Peer *config_destination(const Config *config, const char *name);
const Peer *config_archive(const Config *config, const char *name);

// Whether a caller may call this: the node's own AE title, or one that a rule names.
bool config_answers_to(const Config *config, const char *title);

// The ResultKind flags that any of the destinations asks for. With none, the defaults: results are kept even so.
unsigned config_result_kinds(const GPtrArray *destinations);

// The ResultKind flags that the destination gets of a job, and those that are to be written for all of them together.
unsigned config_kinds_for(const Peer *destination, const Ruling *ruling);
unsigned config_kinds_to_write(const Config *config, const Ruling *ruling);

// Whether a node that runs with `old` can change to `fresh` without a restart.
bool config_can_follow(const Config *old, const Config *fresh, Error *error);
