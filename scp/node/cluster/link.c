#include "scp/node/cluster/link.h"

#include <string.h>

#include "scp/base/clock.h"
#include "scp/node/cluster/alarm.h"
#include "scp/node/cluster/link_private.h"

DEFINE_AUTO(natsOptions, natsOptions_Destroy)
DEFINE_AUTO(jsAccountInfo, jsAccountInfo_Destroy)

#define SUBJECT_PROBE "cadnode.probe"

enum { CONNECT_MS = 2000, PING_MS = 3000, HEAR_MS = 100 };

Link *link_create(const ClusterSettings *settings, GCancellable *stop)
{
    return g_memdup2(&(Link){settings, stop, .turn = g_random_int()}, sizeof(Link));
}

void link_hang_up(Link *link)
{
    if (!link->connection)
        return;
    natsConnection_Close(link->connection);
    g_clear_pointer(&link->listening, natsSubscription_Destroy);
    g_clear_pointer(&link->pulling, natsSubscription_Destroy);
    g_clear_pointer(&link->streams, jsCtx_Destroy);
    g_clear_pointer(&link->connection, natsConnection_Destroy);
    link->turn++;
}

void link_destroy(Link *link)
{
    link_hang_up(link);
    g_free(link->subject);
    g_free(link);
}

unsigned link_failures(const Link *link)
{
    return link->failures;
}

bool link_rest(const Link *link, double seconds)
{
    GPollFD stop;
    if (g_cancellable_make_pollfd(link->stop, &stop)) {
        g_poll(&stop, 1, (int)(MAX(seconds, 0) * 1000));
        g_cancellable_release_fd(link->stop);
    }
    return !g_cancellable_is_cancelled(link->stop);
}

static const Peer *current_server(const Link *link)
{
    return link->settings->servers->pdata[link->turn % link->settings->servers->len];
}

// The client's own words, which begin with a place in its source.
static const char *explain(natsStatus status)
{
    natsStatus last = NATS_OK;
    const char *text = nats_GetLastError(&last);
    const char *words = text && last == status ? strstr(text, "): ") : NULL;
    return words ? words + strlen("): ") : natsStatus_GetText(status);
}

bool link_check(Link *link, natsStatus status, const char *task, Error *error)
{
    if (status == NATS_OK)
        return true;
    const Peer *server = current_server(link);
    error_set(error, ERROR_SYSTEM, "NATS at %s:%d: cannot %s: %s", server->host, server->port, task, explain(status));
    link->failures++;
    link_hang_up(link);
    return false;
}

// The client puts a user and a password into JSON without escaping them.
static char *escape(const char *text)
{
    AUTO_FREE char *valid = g_utf8_make_valid(text, -1);
    AUTO(json_t) string = json_string(valid);
    AUTO_FREE char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    return g_strndup(quoted + 1, strlen(quoted) - 2);
}

static natsStatus secure(natsOptions *options, const ClusterSettings *settings, const char *host)
{
    natsStatus status = natsOptions_SetSecure(options, true);
    if (status == NATS_OK)
        status = natsOptions_SetExpectedHostname(options, host);
    if (status == NATS_OK && settings->trusted)
        status = natsOptions_LoadCATrustedCertificates(options, settings->trusted);
    if (status == NATS_OK && settings->certificate)
        status = natsOptions_LoadCertificatesChain(options, settings->certificate, settings->key);
    return status;
}

// Without reconnection the client never turns to a server that another has named, which might lack TLS.
static natsStatus connect_to(Link *link, const Peer *server, Strings *login)
{
    AUTO(natsOptions) options = NULL;
    AUTO_FREE char *url = g_strdup_printf("nats://%s:%d", server->host, server->port);
    AUTO_FREE char *user = login ? escape(login[0]) : NULL;
    AUTO_FREE char *password = login ? escape(login[1]) : NULL;
    natsStatus status = natsOptions_Create(&options);
    if (status != NATS_OK)
        return status;
    natsOptions_SetAllowReconnect(options, false);
    natsOptions_SetIgnoreDiscoveredServers(options, true);
    natsOptions_SetTimeout(options, CONNECT_MS);
    natsOptions_SetWriteDeadline(options, ANSWER_MS);
    natsOptions_SetPingInterval(options, PING_MS);
    natsOptions_SetSendAsap(options, true);
    status = natsOptions_SetURL(options, url);
    if (status == NATS_OK)
        status = natsOptions_SetUserInfo(options, user, password);
    if (status == NATS_OK && link->settings->tls)
        status = secure(options, link->settings, server->host);
    // The client's own limit does not hold for the TLS handshake.
    AUTO(Alarm) alarm = alarm_set(ANSWER_MS / 1000);
    if (status == NATS_OK)
        status = natsConnection_Connect(&link->connection, options);
    if (status == NATS_OK)
        status = natsConnection_JetStream(&link->streams, link->connection, &(jsOptions){.Wait = ANSWER_MS});
    return status;
}

static bool connect_to_any(Link *link, Error *error)
{
    AUTO(Strings) login = link->settings->credentials ? cluster_keys_read_login(link->settings, error) : NULL;
    if (link->settings->credentials && !login)
        return false;
    const guint count = link->settings->servers->len;
    AUTO(GPtrArray) refusals = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < count; i++, link->turn++) {
        if (link_check(link, connect_to(link, current_server(link), login), "connect", error))
            return true;
        if (g_cancellable_is_cancelled(link->stop))
            return false;
        g_ptr_array_add(refusals, g_strdup(error->message));
    }
    g_ptr_array_sort(refusals, compare_string_items);
    g_ptr_array_add(refusals, NULL);
    AUTO_FREE char *all = g_strjoinv("; ", (char **)refusals->pdata);
    return FAIL(error, ERROR_SYSTEM, "%s", all);
}

bool link_ready(Link *link, Error *error)
{
    if (link->connection && natsConnection_IsClosed(link->connection)) {
        link->failures++;
        link_hang_up(link);
    }
    return (link->connection || connect_to_any(link, error))
           && (!link->subject || link->listening
               || link_check(link, natsConnection_SubscribeSync(&link->listening, link->connection, link->subject),
                             "subscribe", error));
}

// A server may also let strangers in, but into an account of their own. So it is tried with a message.
static bool check_privacy_at(const Link *link, guint index, Error *error)
{
    const ClusterSettings *settings = link->settings;
    if (!settings->credentials && !settings->certificate)
        return true;
    const ClusterSettings anonymous = {
        .servers = settings->servers, .tls = settings->tls, .trusted = settings->trusted};
    AUTO(Link) stranger = link_create(&anonymous, link->stop);
    AUTO(Link) member = link_create(settings, link->stop);
    stranger->turn = member->turn = index;
    const Peer *server = current_server(stranger);
    link_listen(stranger, SUBJECT_PROBE);
    if (connect_to(stranger, server, NULL) != NATS_OK || !link_ready(stranger, &(Error){0})
        || natsConnection_FlushTimeout(stranger->connection, CONNECT_MS) != NATS_OK)
        return true;
    if (!link_tell(member, SUBJECT_PROBE, "", error))
        return false;
    AUTO(Heard) heard = link_hear(stranger, 1);
    return !heard
           || FAIL(error, ERROR_USAGE,
                   "NATS at %s:%d asks for no login, so anyone could read the series; give it authorization, or tls "
                   "with verify",
                   server->host, server->port);
}

// Servers pass every message on to each other's clients, so one that is open opens them all.
bool link_check_privacy(const Link *link, Error *error)
{
    for (guint i = 0; i < link->settings->servers->len && !g_cancellable_is_cancelled(link->stop); i++)
        if (!check_privacy_at(link, i, error))
            return false;
    return true;
}

bool link_try_server(const ClusterSettings *settings, guint index, Error *error)
{
    AUTO(Link) link = link_create(settings, NULL);
    AUTO(Strings) login = settings->credentials ? cluster_keys_read_login(settings, error) : NULL;
    AUTO(jsAccountInfo) account = NULL;
    link->turn = index;
    return (login || !settings->credentials)
           && link_check(link, connect_to(link, current_server(link), login), "connect", error)
           && link_check(link, js_GetAccountInfo(&account, link->streams, NULL, NULL), USE_JETSTREAM, error)
           && check_privacy_at(link, index, error);
}

GBytes *link_take_bytes(natsMsg *message)
{
    return message ? g_bytes_new_with_free_func(natsMsg_GetData(message), natsMsg_GetDataLength(message),
                                                (GDestroyNotify)natsMsg_Destroy, message)
                   : NULL;
}

bool link_send(Link *link, const char *subject, const char *reply, GBytes *bytes, Error *error)
{
    if (!link_ready(link, error))
        return false;
    const void *data = bytes ? g_bytes_get_data(bytes, NULL) : NULL;
    const int size = bytes ? (int)g_bytes_get_size(bytes) : 0;
    return link_check(link,
                      reply ? natsConnection_PublishRequest(link->connection, subject, reply, data, size)
                            : natsConnection_Publish(link->connection, subject, data, size),
                      "publish", error);
}

bool link_tell(Link *link, const char *subject, const char *text, Error *error)
{
    AUTO(GBytes) bytes = g_bytes_new_static(text, strlen(text));
    return link_send(link, subject, NULL, bytes, error)
           && link_check(link, natsConnection_FlushTimeout(link->connection, CONNECT_MS), "publish", error);
}

void link_listen(Link *link, const char *subject)
{
    g_clear_pointer(&link->listening, natsSubscription_Destroy);
    g_free(link->subject);
    link->subject = g_strdup(subject);
}

void heard_destroy(Heard *heard)
{
    g_bytes_unref(heard->bytes);
    g_free(heard);
}

// The client cannot be woken, so it waits a little at a time.
Heard *link_hear(Link *link, double seconds)
{
    const double end = clock_seconds() + seconds;
    natsMsg *message = NULL;
    natsStatus status;
    do
        status = link->listening ? natsSubscription_NextMsg(&message, link->listening, seconds > 0 ? HEAR_MS : 1)
                                 : NATS_CONNECTION_CLOSED;
    while (status == NATS_TIMEOUT && clock_seconds() < end && !g_cancellable_is_cancelled(link->stop));
    if (status == NATS_OK)
        return g_memdup2(&(Heard){natsMsg_GetSubject(message), natsMsg_GetReply(message), link_take_bytes(message)},
                         sizeof(Heard));
    if (status != NATS_NO_RESPONDERS)
        link_rest(link, end - clock_seconds());
    return NULL;
}
