#include "scp/config/checks.h"

#include <errno.h>
#include <unistd.h>

#include "scp/config/rule_keys.h"
#include "scp/config/scanner_keys.h"
#include "scp/config/web_access.h"

static bool check_tls_peers(const GPtrArray *peers, const char *list, bool possible, const char *need, Error *error)
{
    for (guint i = 0; i < peers->len; i++) {
        const Peer *peer = peers->pdata[i];
        if (peer->kind == PEER_DICOM && peer->tls && !possible)
            return FAIL(error, ERROR_USAGE, "%s[%u].tls needs %s", list, i + 1, need);
    }
    return true;
}

static bool prepare_tls(const char *path, Config *config, ConfigUse use, Error *error)
{
    TlsSettings *tls = &config->tls;
    bool good = check_tls_peers(config->sources, "sources", tls->port, "the group tls, with a port", error)
                && check_tls_peers(config->viewers, "viewers", tls->port, "the group tls, with a port", error)
                && check_tls_peers(config->priors.archives, "priors.archives", tls->key, "the group tls", error)
                && check_tls_peers(config->destinations, "destinations", tls->key, "the group tls", error)
                && (tls->port != config->node.port || FAIL(error, ERROR_USAGE, "tls.port must differ from node.port"));
    if (good && tls->key && use == CONFIG_FOR_SERVING) {
        tls->context = tls_create(tls->certificate, tls->key, tls->trusted, error);
        good = tls->context != NULL;
    }
    if (!good)
        error_prefix(error, "%s", path);
    return good;
}

static bool check_console(const char *path, const Config *config, ConfigUse use, Error *error)
{
    const ConsoleSettings *console = &config->console;
    for (guint i = 0; i < config->destinations->len; i++)
        if (((const Peer *)config->destinations->pdata[i])->review && !console->bind)
            return FAIL(error, ERROR_USAGE, "%s: destinations[%u].review needs the group console", path, i + 1);
    if (!console->certificate != !console->key)
        return FAIL(error, ERROR_USAGE, "%s: console.certificate and console.key need each other", path);
    if (console->bind && !console->key && !host_is_loopback(console->bind))
        return FAIL(error, ERROR_USAGE, "%s: a console on %s needs TLS; give console.certificate and console.key", path,
                    console->bind);
    if (console->port == config->node.port || (console->bind && console->port == config->tls.port))
        return FAIL(error, ERROR_USAGE, "%s: console.port must differ from node.port and tls.port", path);
    return !console->key || use != CONFIG_FOR_SERVING
           || tls_check_identity("console", console->certificate, console->key, error);
}

static bool check_web_files(const Peer *peer, Error *error)
{
    if (peer->trusted && access(peer->trusted, R_OK) != 0)
        return FAIL(error, ERROR_USAGE, "cannot read %s: %s", peer->trusted, g_strerror(errno));
    AUTO_FREE char *header = peer->credentials ? web_read_credentials(peer->credentials, error) : NULL;
    return header || !peer->credentials;
}

static bool prepare_peers(const char *path, const Config *config, ConfigUse use, Error *error)
{
    bool good = peers_name(config->destinations, "destinations", error)
                && peers_name(config->priors.archives, "priors.archives", error);
    for (guint i = 0; good && use == CONFIG_FOR_SERVING && i < config->destinations->len; i++) {
        good = check_web_files(config->destinations->pdata[i], error);
        if (!good)
            error_prefix(error, "destinations[%u]", i + 1);
    }
    if (!good)
        error_prefix(error, "%s", path);
    return good;
}

bool config_check(const char *path, Config *config, ConfigUse use, Error *error)
{
    const bool serving = use == CONFIG_FOR_SERVING;
    return prepare_peers(path, config, use, error) && scanners_check(path, config->job.scanners, serving, error)
           && rules_check_names(config, error) && prepare_tls(path, config, use, error)
           && check_console(path, config, use, error)
           && (!(serving || use == CONFIG_FOR_WORKING) || cluster_keys_check_files(&config->cluster, error));
}
