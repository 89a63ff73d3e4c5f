// What a configuration says, once load.c has read it.
#include "scp/config/config.h"

void config_free(Config *config)
{
    g_free(config->node.ae_title);
    g_free(config->node.bind);
    g_free(config->node.spool);
    g_free(config->console.bind);
    g_free(config->console.certificate);
    g_free(config->console.key);
    g_free(config->tls.certificate);
    g_free(config->tls.key);
    g_free(config->tls.trusted);
    tls_destroy(config->tls.context);
    g_ptr_array_unref(config->sources);
    g_ptr_array_unref(config->viewers);
    g_ptr_array_unref(config->priors.archives);
    g_ptr_array_unref(config->destinations);
    g_ptr_array_unref(config->rules);
    cluster_keys_clear(&config->cluster);
    g_ptr_array_unref(config->job.scanners);
    g_free(config->engine.lung_model);
    g_free(config);
}

const Peer *config_destination(const Config *config, const char *name)
{
    return peers_find(config->destinations, name);
}

const Peer *config_archive(const Config *config, const char *name)
{
    return peers_find(config->priors.archives, name);
}

bool config_answers_to(const Config *config, const char *title)
{
    for (guint i = 0; i < config->rules->len; i++) {
        char *const *titles = ((const Rule *)config->rules->pdata[i])->patterns[FACT_CALLED];
        if (titles && g_strv_contains((const char *const *)titles, title))
            return true;
    }
    return g_str_equal(title, config->node.ae_title);
}

bool config_can_follow(const Config *old, const Config *fresh, Error *error)
{
    const BackendSettings *was = &old->engine.backend, *is = &fresh->engine.backend;
    const struct {
        const char *key;
        bool same;
    } fixed[] = {
        {"node.spool", g_str_equal(old->node.spool, fresh->node.spool)},
        {"node.bind", g_str_equal(old->node.bind, fresh->node.bind)},
        {"node.port", old->node.port == fresh->node.port},
        {"tls.port", old->tls.port == fresh->tls.port},
        {"console.bind", g_strcmp0(old->console.bind, fresh->console.bind) == 0},
        {"console.port", old->console.port == fresh->console.port},
        {"the group cluster", cluster_keys_equal(&old->cluster, &fresh->cluster)},
        {"analysis.backend", was->choice == is->choice},
        {"analysis.device_memory_mb", was->device_memory_bytes == is->device_memory_bytes},
        {"analysis.workers", old->workers == fresh->workers},
        {"analysis.timeout_seconds", old->job_seconds == fresh->job_seconds},
        {"analysis.model", g_strcmp0(old->engine.lung_model, fresh->engine.lung_model) == 0},
    };
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        if (!fixed[i].same)
            return FAIL(error, ERROR_USAGE, "a change of %s needs a restart", fixed[i].key);
    return true;
}

unsigned config_result_kinds(const GPtrArray *destinations)
{
    unsigned kinds = 0;
    for (guint i = 0; i < destinations->len; i++)
        kinds |= ((const Peer *)destinations->pdata[i])->results;
    return kinds ? kinds : RESULT_KINDS_DEFAULT;
}

unsigned config_kinds_for(const Peer *destination, const Ruling *ruling)
{
    if (destination->kind == PEER_WEBHOOK)
        return 0;
    const bool ruled = ruling->kinds && ruling_sends_to(ruling, destination->name);
    return (ruled ? ruling->kinds : destination->results) | RESULT_DERIVED;
}

unsigned config_kinds_to_write(const Config *config, const Ruling *ruling)
{
    if (!ruling->kinds)
        return config_result_kinds(config->destinations);
    // One that the rules leave out gets its own kinds if these results replace what it has.
    unsigned kinds = ruling->kinds;
    for (guint i = 0; i < config->destinations->len; i++)
        kinds |= config_kinds_for(config->destinations->pdata[i], ruling);
    return kinds & ~RESULT_DERIVED;
}
