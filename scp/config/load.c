// The keys of the configuration file, and their defaults.
#include "analysis/despeckle/despeckle.h"
#include "scp/config/checks.h"
#include "scp/config/rule_keys.h"
#include "scp/config/scanner_keys.h"
#include "scp/dicom/file_limits.h"

enum { DAY_SECONDS = 86400, MEGABYTES_MOST = 1 << 30 };

static bool read_backend(const config_setting_t *setting, const Key *key, void *field, Error *error)
{
    AUTO_FREE char *name = NULL;
    return key_read_text(setting, key, &name, error) && backend_choice_parse(name, field, error);
}

bool config_read_programme(const config_setting_t *setting, G_GNUC_UNUSED const Key *key, void *field, Error *error)
{
    static const Programme PROGRAMMES[] = {PROGRAMME_SCREENING, PROGRAMME_INCIDENTAL, PROGRAMME_NONE};
    const char *names[COUNT_OF(PROGRAMMES)];
    for (size_t i = 0; i < COUNT_OF(PROGRAMMES); i++)
        names[i] = programme_name(PROGRAMMES[i]);
    const int index = key_read_word(setting, names, COUNT_OF(names), error);
    if (index >= 0)
        *(Programme *)field = PROGRAMMES[index];
    return index >= 0;
}

// A file, or the name of a shipped model.
static bool read_model(const config_setting_t *setting, const Key *key, void *field, Error *error)
{
    static const char *const SHIPPED[] = {"network", "voxel-svm", NULL};
    return key_read_text(setting, key, field, error)
           && (g_strv_contains(SHIPPED, *(char **)field) || key_read_path(setting, key, field, error));
}

static const Key NODE_KEYS[] = {
    KEY("ae_title", NodeSettings, ae_title, .read = peer_read_ae_title),
    KEY("port", NodeSettings, port, NUMBER(key_read_int, 1, PORT_MOST)),
    KEY("bind", NodeSettings, bind, .read = peer_read_address),
    KEY("spool", NodeSettings, spool, .read = key_read_path, .required = true),
    KEY("quiet_seconds", NodeSettings, quiet_seconds, NUMBER(key_read_double, 0, DAY_SECONDS)),
    KEY("idle_seconds", NodeSettings, idle_seconds, NUMBER(key_read_double, 1, DAY_SECONDS)),
    KEY("retry_seconds", NodeSettings, retry_seconds, NUMBER(key_read_double, 0.05, DAY_SECONDS)),
    KEY("drain_seconds", NodeSettings, drain_seconds, NUMBER(key_read_double, 0, DAY_SECONDS)),
    KEY("max_instance_mb", NodeSettings, max_instance_bytes, NUMBER(key_read_megabytes, 1, MOST_INSTANCE_MEGABYTES)),
    KEY("max_associations", NodeSettings, max_associations, NUMBER(key_read_int, 1, 256)),
    KEY("keep_days", NodeSettings, keep_days, NUMBER(key_read_double, 0, 36500)),
    KEY("min_free_mb", NodeSettings, min_free_bytes, NUMBER(key_read_megabytes, 0, MEGABYTES_MOST)),
    {0},
};

static const Key TLS_KEYS[] = {
    KEY("certificate", TlsSettings, certificate, .read = key_read_path, .required = true),
    KEY("key", TlsSettings, key, .read = key_read_path, .required = true),
    KEY("trusted", TlsSettings, trusted, .read = key_read_path, .required = true),
    KEY("port", TlsSettings, port, NUMBER(key_read_int, 1, PORT_MOST)),
    {0},
};

// The group turns the console on, even when it is empty.
static bool begin_console(G_GNUC_UNUSED const config_setting_t *setting, G_GNUC_UNUSED const Key *key, void *field,
                          G_GNUC_UNUSED Error *error)
{
    *(ConsoleSettings *)field = (ConsoleSettings){.bind = g_strdup("127.0.0.1"), .port = 11180};
    return true;
}

static const Key CONSOLE_KEYS[] = {
    KEY("bind", ConsoleSettings, bind, .read = peer_read_address),
    KEY("port", ConsoleSettings, port, NUMBER(key_read_int, 1, PORT_MOST)),
    KEY("certificate", ConsoleSettings, certificate, .read = key_read_path),
    KEY("key", ConsoleSettings, key, .read = key_read_path),
    {0},
};

static const Key ANALYSIS_KEYS[] = {
    KEY("backend", Config, engine.backend.choice, .read = read_backend),
    KEY("device_memory_mb", Config, engine.backend.device_memory_bytes, NUMBER(key_read_megabytes, 0, MEGABYTES_MOST)),
    KEY("workers", Config, workers, NUMBER(key_read_int, 1, 64)),
    KEY("timeout_seconds", Config, job_seconds, NUMBER(key_read_double, 1, DAY_SECONDS)),
    KEY("model", Config, engine.lung_model, .read = read_model),
    KEY("programme", Config, job.programme, .read = config_read_programme),
    KEY("threshold", Config, job.nodule_threshold, NUMBER(key_read_double, 0, 1)),
    KEY("strength", Config, job.strength, NUMBER(key_read_double, DESPECKLE_STRENGTH_LEAST, DESPECKLE_STRENGTH_MOST)),
    {0},
};

static const Key PRIOR_KEYS[] = {
    KEY("compare", PriorSettings, compare, .read = key_read_bool),
    KEY("wait_seconds", PriorSettings, wait_seconds, NUMBER(key_read_double, 0, DAY_SECONDS)),
    KEY("answer_seconds", PriorSettings, answer_seconds, NUMBER(key_read_double, 0.1, DAY_SECONDS)),
    KEY("archives", PriorSettings, archives, .members = CALLED_PEER_KEYS, .add_item = peers_add),
    {0},
};

static Config *config_defaults(void)
{
    Config *config = g_new(Config, 1);
    *config = (Config){
        .node = {.ae_title = g_strdup("CADNODE"),
                 .bind = g_strdup("0.0.0.0"),
                 .port = 11112,
                 .max_associations = 64,
                 .quiet_seconds = 30,
                 .idle_seconds = 60,
                 .retry_seconds = 1,
                 .drain_seconds = 8,
                 .keep_days = 7,
                 .max_instance_bytes = (size_t)MOST_INSTANCE_MEGABYTES << 20,
                 .min_free_bytes = (size_t)1024 << 20},
        .priors = {.compare = true, .wait_seconds = 120, .answer_seconds = 5, .archives = peers_create()},
        .sources = peers_create(),
        .viewers = peers_create(),
        .destinations = peers_create(),
        .rules = rules_create(),
        .job = {.scanners = scanners_create()},
        .workers = 1,
        .job_seconds = 900,
    };
    return config;
}

static void borrow_archives(Config *config)
{
    g_ptr_array_set_free_func(config->priors.archives, NULL);
    for (guint i = 0; i < config->destinations->len; i++)
        if (((const Peer *)config->destinations->pdata[i])->kind == PEER_DICOM)
            g_ptr_array_add(config->priors.archives, config->destinations->pdata[i]);
}

static bool read_keys(const char *path, bool needs_node, Config *config, Error *error)
{
    const Key keys[] = {
        KEY("node", Config, node, .members = NODE_KEYS, .required = needs_node),
        KEY("tls", Config, tls, .members = TLS_KEYS),
        KEY("console", Config, console, .members = CONSOLE_KEYS, .read = begin_console),
        KEY("sources", Config, sources, .members = SOURCE_KEYS, .add_item = peers_add),
        KEY("viewers", Config, viewers, .members = CALLED_PEER_KEYS, .add_item = peers_add),
        KEY("destinations", Config, destinations, .members = DESTINATION_KEYS, .add_item = peers_add,
            .check = destination_check),
        KEY("rules", Config, rules, .members = RULE_KEYS, .add_item = rules_add, .check = rule_check),
        KEY("scanners", Config, job.scanners, .members = NAMED_SCANNER_KEYS, .add_item = scanners_add),
        KEY("cluster", Config, cluster, .members = CLUSTER_KEYS, .read = cluster_keys_begin,
            .check = cluster_keys_check),
        KEY("priors", Config, priors, .members = PRIOR_KEYS),
        {.name = "analysis", .members = ANALYSIS_KEYS},
        {0},
    };
    return keys_read(path, keys, config, error);
}

static bool read_file(const char *path, ConfigUse use, Config *config, Error *error)
{
    if (!path && use != CONFIG_FOR_WORKING)
        return use == CONFIG_FOR_ANALYSIS || FAIL(error, ERROR_USAGE, "name the configuration with --config FILE");
    if (path && !read_keys(path, use == CONFIG_FOR_SERVING || use == CONFIG_FOR_NODE, config, error))
        return false;
    if (use == CONFIG_FOR_EITHER && !config->node.spool && !config->cluster.servers)
        return FAIL(error, ERROR_USAGE, "%s: the key \"node\" is missing, or for a worker the key \"cluster\"", path);
    if (use == CONFIG_FOR_EITHER)
        use = config->node.spool ? CONFIG_FOR_SERVING : CONFIG_FOR_WORKING;
    if (use == CONFIG_FOR_WORKING && !config->cluster.servers)
        return FAIL(error, ERROR_USAGE,
                    "a worker needs --config FILE with the group cluster, which names the NATS servers");
    return config_check(path, config, use, error);
}

Config *config_load(const char *path, ConfigUse use, Error *error)
{
    AUTO(Config) config = config_defaults();
    if (!read_file(path, use, config, error))
        return NULL;
    if (config->priors.archives->len == 0)
        borrow_archives(config);
    return STEAL(config);
}
