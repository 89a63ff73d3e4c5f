#include <math.h>

#include "scp/base/clock.h"
#include "scp/node/store/audit.h"
#include "scp/web/api/request.h"

// A browser shares cookies among the ports of a host, and two nodes must not log each other out.
char *session_cookie_name(const Config *config)
{
    return g_strdup_printf("%scadnode-%d", config->console.key ? "__Host-" : "", config->console.port);
}

// An empty token removes the cookie.
static void set_cookie(const Request *request, const char *token)
{
    AUTO_FREE char *name = session_cookie_name(request->config);
    http_add_header(request->exchange, "Set-Cookie", "%s=%s; Path=/; HttpOnly; SameSite=Strict%s%s", name, token,
                    request->exchange->secure ? "; Secure" : "", *token ? "" : "; Max-Age=0");
}

bool session_get(const Request *request)
{
    return request_reply(request, json_pack("{ss sb ss ss si sb}", "user", request->user->name, "radiologist",
                                            request->user->radiologist, "node", request->config->node.ae_title,
                                            "version", CADNODE_VERSION, "idle_seconds", SESSION_IDLE_SECONDS, "cluster",
                                            request->config->cluster.servers != NULL));
}

// The audit log names only a user who exists: people type their password into the wrong field.
static bool refuse_login(const Request *request, const Login *login, double wait_seconds)
{
    Exchange *exchange = request->exchange;
    if (wait_seconds > 0) {
        http_refuse(exchange, HTTP_TOO_MANY_REQUESTS, "too many wrong passwords; try again in %.0f s",
                    ceil(wait_seconds));
        http_add_header(exchange, "Retry-After", "%.0f", ceil(wait_seconds));
        return false;
    }
    const Spool *spool = request->api->site->spool;
    AUTO(User) user = user_load(spool->folder, login->name);
    AUTO_FREE char *reason =
        user ? g_strconcat("console: wrong password for ", user->name, NULL) : g_strdup("console: no such user");
    audit_refusal(spool, &(Party){.host = login->address}, reason);
    return http_refuse(exchange, HTTP_UNAUTHORIZED, "wrong user or password");
}

bool session_post(const Request *request)
{
    const char *typed = request_text(request, "user");
    const char *password = typed ? request_text(request, "password") : NULL;
    if (!password)
        return false;
    AUTO_FREE char *name = g_strstrip(g_strdup(typed));
    const Login login = {name, password, request->exchange->client};
    double wait_seconds = 0;
    AUTO_FREE char *token = sessions_open(request->api->sessions, &login, clock_seconds(), &wait_seconds);
    AUTO(User) user = sessions_user(request->api->sessions, token, clock_seconds());
    if (!user)
        return refuse_login(request, &login, wait_seconds);
    Request inside = *request;
    inside.user = user;
    request_audit(&inside, "login", json_object());
    session_get(&inside);
    set_cookie(request, token);
    return true;
}

bool session_delete(const Request *request)
{
    sessions_close(request->api->sessions, request->token);
    request_audit(request, "logout", json_object());
    request_reply(request, json_object());
    set_cookie(request, "");
    return true;
}
