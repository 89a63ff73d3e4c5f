#include <netdb.h>
#include <signal.h>

#include "scp/cli/command.h"
#include "scp/config/config.h"
#include "scp/files/lung_model_file.h"
#include "scp/node/cluster/link.h"
#include "scp/node/echo.h"

static bool check_model(const char *path, const Config *config, Error *error)
{
    if (!config->engine.lung_model)
        return true;
    AUTO(LungModel) model = lung_model_load(config->engine.lung_model, error);
    return model || FAIL(error, ERROR_USAGE, "%s: analysis.model: %s", path, error->message);
}

static void print_priors(const PriorSettings *priors)
{
    if (!priors->compare)
        puts("No prior is compared.");
    for (guint i = 0; priors->compare && priors->wait_seconds > 0 && i < priors->archives->len; i++) {
        const Peer *archive = priors->archives->pdata[i];
        printf("%s at %s:%d is asked for priors, for at most %g s.\n", archive->ae_title, archive->host, archive->port,
               priors->wait_seconds);
    }
}

static void print_destination(const Peer *destination)
{
    AUTO_FREE char *results = destination_describe_results(destination, destination->results);
    printf("%s at %s gets: %s", destination->ae_title ? destination->ae_title : destination->name, destination->address,
           results);
    printf("%s%s%s%s.\n", destination->kind == PEER_DICOMWEB ? ", by STOW-RS" : "",
           destination->review ? ", after review" : "", destination->tls ? ", over TLS" : "",
           destination->commitment ? ", with storage commitment" : "");
}

static void print_rules(const GPtrArray *rules)
{
    if (rules->len > 0)
        printf("There %s %u %s; cadnode analyse --dry-run shows the effect on a scan.\n", rules->len > 1 ? "are" : "is",
               rules->len, rules->len > 1 ? "rules" : "rule");
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        for (char **title = rule->patterns[FACT_CALLED]; title && *title; title++)
            printf("For rule %d, scanners may call %s.\n", rule->number, *title);
    }
}

static void print_node(const char *path, const Config *config)
{
    const NodeSettings *node = &config->node;
    printf("%s is valid.\n%s listens on %s:%d, with its spool in %s.\n", path, node->ae_title, node->bind, node->port,
           node->spool);
    if (config->tls.port)
        printf("It listens for TLS on port %d.\n", config->tls.port);
    if (config->console.bind)
        printf("Its console is at %s://%s:%d/.\n", config->console.key ? "https" : "http", config->console.bind,
               config->console.port);
    if (config->sources->len == 0)
        puts("There are no sources: only this machine may store.");
    for (guint i = 0; i < config->sources->len; i++) {
        const Peer *source = config->sources->pdata[i];
        printf("%s at %s may store%s.\n", source->ae_title, source->host, source->tls ? ", over TLS only" : "");
    }
    for (guint i = 0; i < config->viewers->len; i++) {
        const Peer *viewer = config->viewers->pdata[i];
        printf("%s at %s may query and retrieve%s.\n", viewer->ae_title, viewer->host,
               viewer->tls ? ", over TLS only" : "");
    }
    print_priors(&config->priors);
    if (config->destinations->len == 0)
        puts("There are no destinations: results stay in the spool, and are deleted with their images.");
    for (guint i = 0; i < config->destinations->len; i++)
        print_destination(config->destinations->pdata[i]);
    print_rules(config->rules);
}

static int print_outcome(bool good, const char *subject, const char *text)
{
    command_print(stdout, "%-8s%s %s", good ? "ok" : "FAILED", subject, text);
    fflush(stdout);
    return !good;
}

// Each of these returns the number of its failures.

static int try_peers(const Config *config, const GPtrArray *peers, const char *role)
{
    enum { ANSWER_SECONDS = 10 };
    const double seconds = MIN(config->node.idle_seconds, ANSWER_SECONDS);
    const Patience patience = {.negotiation_seconds = seconds, .idle_seconds = seconds, .stop_fd = -1};
    int failures = 0;
    for (guint i = 0; i < peers->len; i++) {
        const Peer *peer = peers->pdata[i];
        if (peers != config->destinations && g_ptr_array_find(config->destinations, peer, NULL))
            continue;
        Error outcome = {0};
        const bool good = echo_peer(config, peer, &patience, &outcome);
        if (good) {
            error_set(&outcome, ERROR_NONE, "%s", peer->kind == PEER_FOLDER ? "it can be written" : "it answers");
            peer_blame(peer, &outcome);
        }
        failures += print_outcome(good, role, outcome.message);
    }
    return failures;
}

// A source has no port to call.
static int try_sources(const GPtrArray *sources)
{
    int failures = 0;
    for (guint i = 0; i < sources->len; i++) {
        const Peer *source = sources->pdata[i];
        struct addrinfo *found = NULL;
        const int code = getaddrinfo(source->host, NULL, &(struct addrinfo){.ai_family = AF_INET}, &found);
        g_clear_pointer(&found, freeaddrinfo);
        AUTO_FREE char *text =
            g_strdup_printf("%s at %s: %s", source->ae_title, source->host,
                            code ? gai_strerror(code) : "it has an address; echo the node from there");
        failures += print_outcome(code == 0, "source", text);
    }
    return failures;
}

static int try_backend(const BackendSettings *settings)
{
    Error error = {0};
    AUTO(Backend) backend = backend_open(settings, &error);
    AUTO_FREE char *text =
        backend ? g_strdup_printf("%s (%s)", backend_name(backend), backend_description(backend)) : NULL;
    return print_outcome(backend != NULL, "back end", backend ? text : error.message);
}

static int try_servers(const ClusterSettings *cluster)
{
    int failures = 0;
    for (guint i = 0; cluster->servers && i < cluster->servers->len; i++) {
        const Peer *server = cluster->servers->pdata[i];
        Error outcome = {0};
        const bool good = link_try_server(cluster, i, &outcome);
        if (good)
            error_set(&outcome, ERROR_NONE, "NATS at %s:%d: it answers", server->host, server->port);
        failures += print_outcome(good, "server", outcome.message);
    }
    return failures;
}

static bool try_all(const Config *config, Error *error)
{
    signal(SIGPIPE, SIG_IGN);
    puts("");
    int failures = try_sources(config->sources);
    failures += try_peers(config, config->destinations, "destination");
    failures += try_peers(config, config->priors.archives, "archive");
    failures += try_peers(config, config->viewers, "viewer");
    failures += try_servers(&config->cluster);
    if (!config->cluster.servers || !config->node.spool)
        failures += try_backend(&config->engine.backend);
    return !failures || FAIL(error, ERROR_SYSTEM, "the file is valid, but %d of its checks failed", failures);
}

static ExitStatus run(char **arguments)
{
    Error error = {0};
    AUTO_FREE char *path = NULL;
    gboolean live = FALSE;
    const GOptionEntry options[] = {
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &path, "The configuration", "FILE"},
        {"live", 0, 0, G_OPTION_ARG_NONE, &live, "Also call every peer, and try the GPU", NULL},
        {0},
    };
    if (!command_parse(arguments, "Checks a configuration, and says what it means.", options, &error))
        return command_fail(&error);
    AUTO(Config) config = config_load(path, CONFIG_FOR_EITHER, &error);
    if (!config || !check_model(path, config, &error))
        return command_fail(&error);
    if (config->node.spool)
        print_node(path, config);
    else
        printf("%s is valid for cadnode worker.\n", path);
    cluster_keys_print(&config->cluster);
    return !live || try_all(config, &error) ? EXIT_DONE : command_fail(&error);
}

const Command check_config_command = {"check-config", "Check a configuration file", run};
