#include "scp/node/receive/listener.h"

#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "scp/node/receive/session.h"

// Telling a caller to come back takes a thread too. Beyond this many, its connection is just closed.
enum { REJECTIONS_MOST = 64 };

enum { PLAIN, SECURE, PORTS };

struct Listener {
    const Site *site;
    int sockets[PORTS]; // -1 for none.
    GPtrArray *callers; // Of Caller.
};

typedef struct {
    const Site *site;
    int socket;
    bool secure, has_slot;
    GThread *thread;
    _Atomic bool gone;
} Caller;

static void *serve_caller(void *context)
{
    Caller *caller = context;
    session_serve(caller->site, caller->socket, caller->secure, caller->has_slot);
    const int socket = caller->socket;
    caller->gone = true;
    close(socket);
    return NULL;
}

static void await_caller(void *item)
{
    Caller *caller = item;
    g_thread_join(caller->thread);
    g_free(caller);
}

static bool listen_on(int *listening, const char *host, int port, const char *key, Error *error)
{
    const struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {inet_addr(host)}};
    *listening = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return (*listening >= 0 && setsockopt(*listening, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0
            && bind(*listening, (const struct sockaddr *)&address, sizeof address) == 0
            && listen(*listening, SOMAXCONN) == 0)
           || FAIL(error, ERROR_USAGE, "cannot listen on port %d: %s; check %s and node.bind", port, g_strerror(errno),
                   key);
}

Listener *listener_open(const Site *site, Error *error)
{
    const Config *config = site->config;
    AUTO(Listener) listener = g_new(Listener, 1);
    *listener = (Listener){site, {-1, -1}, g_ptr_array_new_with_free_func(await_caller)};
    const char *host = config->node.bind;
    if (!listen_on(&listener->sockets[PLAIN], host, config->node.port, "node.port", error)
        || (config->tls.port && !listen_on(&listener->sockets[SECURE], host, config->tls.port, "tls.port", error)))
        return NULL;
    return STEAL(listener);
}

static void stop_listening(Listener *listener)
{
    for (int port = 0; port < PORTS; port++) {
        if (listener->sockets[port] >= 0)
            close(listener->sockets[port]);
        listener->sockets[port] = -1;
    }
}

void listener_close(Listener *listener)
{
    stop_listening(listener);
    g_ptr_array_unref(listener->callers);
    g_free(listener);
}

// Forgets the callers that have gone, and counts the others that have a slot.
static int count_slots(GPtrArray *callers)
{
    int slots = 0;
    for (guint i = callers->len; i-- > 0;) {
        const Caller *caller = callers->pdata[i];
        if (caller->gone)
            g_ptr_array_remove_index_fast(callers, i);
        else
            slots += caller->has_slot;
    }
    return slots;
}

static bool accept_caller(Listener *listener, int port, Error *error)
{
    const int socket = accept4(listener->sockets[port], NULL, NULL, SOCK_CLOEXEC);
    if (socket < 0)
        return errno == EAGAIN || errno == ECONNABORTED
               || FAIL(error, ERROR_SYSTEM, "cannot accept a connection: %s", g_strerror(errno));
    const int slots = count_slots(listener->callers);
    const bool has_slot = slots < listener->site->config->node.max_associations;
    if (!has_slot && (int)listener->callers->len - slots >= REJECTIONS_MOST) {
        close(socket);
        return true;
    }
    AUTO_FREE Caller *caller = g_new(Caller, 1);
    *caller = (Caller){.site = listener->site, .socket = socket, .secure = port == SECURE, .has_slot = has_slot};
    GError *cause = NULL;
    caller->thread = g_thread_try_new("association", serve_caller, caller, &cause);
    if (!caller->thread) {
        close(socket);
        return error_take(error, ERROR_SYSTEM, cause);
    }
    g_ptr_array_add(listener->callers, STEAL(caller));
    return true;
}

static bool accept_callers(void *context, double *rest_seconds, Error *error)
{
    Listener *listener = context;
    struct pollfd watched[] = {[PLAIN] = {.fd = listener->sockets[PLAIN], .events = POLLIN},
                               [SECURE] = {.fd = listener->sockets[SECURE], .events = POLLIN},
                               {.fd = bell_drain_fd(listener->site->bell), .events = POLLIN}};
    poll(watched, COUNT_OF(watched), -1);
    *rest_seconds = 0;
    for (int port = 0; port < PORTS; port++)
        if (watched[port].revents && !accept_caller(listener, port, error))
            return false;
    return true;
}

void *listener_run(void *context)
{
    Listener *listener = context;
    bell_repeat(listener->site->bell, accept_callers, listener);
    stop_listening(listener);
    g_ptr_array_set_size(listener->callers, 0);
    return NULL;
}
