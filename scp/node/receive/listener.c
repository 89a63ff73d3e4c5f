#include "scp/node/receive/listener.h"

#include <sys/socket.h>

#include "scp/node/receive/session.h"

// Telling a caller to come back takes a thread too. Beyond this many, its connection is just closed.
enum { REJECTIONS_MOST = 64 };

struct Listener {
    const Site *site;
    GSocket *socket;
    GThreadPool *threads;
    int serving, rejecting;
};

typedef struct {
    GSocket *socket;
    int *count; // Of the listener's, the one that it is part of.
} Caller;

static void serve_caller(void *item, void *context)
{
    AUTO_FREE Caller *caller = item;
    Listener *listener = context;
    session_serve(listener->site, caller->socket, caller->count == &listener->serving);
    g_atomic_int_add(caller->count, -1);
    g_object_unref(caller->socket);
}

Listener *listener_open(const Site *site, Error *error)
{
    const NodeSettings *settings = &site->config->node;
    AUTO(Listener) listener = g_new0(Listener, 1);
    listener->site = site;
    GError *cause = NULL;
    listener->socket = g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, G_SOCKET_PROTOCOL_TCP, &cause);
    if (listener->socket) {
        GSocketAddress *address = g_inet_socket_address_new_from_string(settings->bind, settings->port);
        g_socket_set_listen_backlog(listener->socket, SOMAXCONN);
        if (g_socket_bind(listener->socket, address, TRUE, &cause))
            g_socket_listen(listener->socket, &cause);
        g_object_unref(address);
    }
    if (!cause)
        return STEAL(listener);
    error_take(error, ERROR_USAGE, cause);
    error_prefix(error, "cannot listen on port %d; check node.port and node.bind", settings->port);
    return NULL;
}

void listener_close(Listener *listener)
{
    g_clear_object(&listener->socket);
    g_free(listener);
}

static bool accept_caller(void *context, double *rest_seconds, Error *error)
{
    Listener *listener = context;
    GError *cause = NULL;
    GSocket *socket = g_socket_accept(listener->socket, bell_stop_signal(listener->site->bell), &cause);
    if (!socket)
        return error_take(error, ERROR_SYSTEM, cause);
    *rest_seconds = 0;
    const bool has_slot = g_atomic_int_get(&listener->serving) < listener->site->config->node.max_associations;
    if (!has_slot && g_atomic_int_get(&listener->rejecting) >= REJECTIONS_MOST) {
        g_object_unref(socket);
        return true;
    }
    const Caller caller = {socket, has_slot ? &listener->serving : &listener->rejecting};
    g_atomic_int_inc(caller.count);
    return g_thread_pool_push(listener->threads, g_memdup2(&caller, sizeof caller), &cause)
           || error_take(error, ERROR_SYSTEM, cause);
}

void *listener_run(void *context)
{
    Listener *listener = context;
    listener->threads = g_thread_pool_new(serve_caller, listener, -1, FALSE, NULL);
    bell_repeat(listener->site->bell, accept_caller, listener);
    g_socket_close(listener->socket, NULL);
    g_thread_pool_free(listener->threads, FALSE, TRUE);
    return NULL;
}
