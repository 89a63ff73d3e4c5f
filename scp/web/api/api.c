#include "scp/base/clock.h"
#include "scp/web/api/request.h"

typedef enum { ANYONE, USERS, RADIOLOGISTS } Audience;

// In a path "#" stands for a number, and "*" for any one part.
typedef struct {
    const char *method, *path;
    Audience audience;
    Handler *handler;
} Route;

static const Route ROUTES[] = {
    {"GET", "/healthz", ANYONE, health_get},
    {"GET", "/metrics", ANYONE, metrics_get},
    {"POST", "/api/session", ANYONE, session_post},
    {"GET", "/api/session", USERS, session_get},
    {"DELETE", "/api/session", USERS, session_delete},
    {"GET", "/api/studies", USERS, worklist_get},
    {"GET", "/api/studies/#", USERS, study_get},
    {"GET", "/api/studies/#/series/*/slices", USERS, slices_get},
    {"GET", "/api/instances/#/pixels", USERS, pixels_get},
    {"GET", "/api/instances/#/outlines", USERS, outlines_get},
    {"POST", "/api/jobs/#/preview", RADIOLOGISTS, preview_post},
    {"POST", "/api/jobs/#/review", RADIOLOGISTS, review_post},
    {"POST", "/api/jobs/#/resend", USERS, resend_job_post},
    {"GET", "/api/destinations", USERS, destinations_get},
    {"POST", "/api/destinations/echo", USERS, echo_post},
    {"POST", "/api/destinations/resend", USERS, resend_queue_post},
    {"GET", "/api/cluster", USERS, cluster_get},
    {"GET", "/api/exports/*", USERS, export_get},
};

static bool match_path(const Route *route, char **parts, Request *request)
{
    AUTO(Strings) wanted = g_strsplit(route->path, "/", -1);
    bool fits = g_strv_length(wanted) == g_strv_length(parts);
    for (size_t i = 0; fits && parts[i]; i++) {
        if (*wanted[i] == '#')
            fits = g_ascii_string_to_signed(parts[i], 10, 1, G_MAXINT64, &request->id, NULL);
        else if (*wanted[i] == '*')
            request->word = parts[i];
        else
            fits = g_str_equal(wanted[i], parts[i]);
    }
    return fits;
}

static const Route *find_route(char **parts, Request *request)
{
    Exchange *exchange = request->exchange;
    const char *method = g_str_equal(exchange->method, "HEAD") ? "GET" : exchange->method;
    AUTO(GString) allowed = g_string_new(NULL);
    for (const Route *route = ROUTES; route < ROUTES + COUNT_OF(ROUTES); route++) {
        if (!match_path(route, parts, request))
            continue;
        if (g_str_equal(route->method, method))
            return route;
        g_string_append_printf(allowed, "%s%s", allowed->len ? ", " : "", route->method);
    }
    if (!allowed->len) {
        http_refuse(exchange, HTTP_NOT_FOUND, "there is nothing at this address");
        return NULL;
    }
    http_refuse(exchange, HTTP_METHOD_NOT_ALLOWED, "this address takes %s", allowed->str);
    http_add_header(exchange, "Allow", "%s", allowed->str);
    return NULL;
}

static bool check_user(Exchange *exchange, const User *user, Audience audience)
{
    if (audience != ANYONE && !user)
        return http_refuse(exchange, HTTP_UNAUTHORIZED, "log in first");
    return audience != RADIOLOGISTS || user->radiologist
           || http_refuse(exchange, HTTP_FORBIDDEN, "only a radiologist may do this");
}

// No form can send this type, and no script of another site may.
static bool read_body(Exchange *exchange, json_t **body)
{
    const char *type = http_header(exchange, "Content-Type");
    if (!type || !g_regex_match_simple("^application/json *(;|$)", type, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return http_refuse(exchange, HTTP_UNSUPPORTED_TYPE, "send the body as application/json");
    *body = json_loadb(exchange->body->str, exchange->body->len, JSON_REJECT_DUPLICATES, NULL);
    return json_is_object(*body) || http_refuse(exchange, HTTP_BAD_REQUEST, "the body is not a JSON object");
}

void api_answer(const Api *api, Exchange *exchange)
{
    Request request = {.api = api, .exchange = exchange, .config = api->site->config};
    AUTO(Strings) parts = g_strsplit(exchange->path, "/", -1);
    const Route *route = find_route(parts, &request);
    if (!route)
        return;
    AUTO_FREE char *cookie = session_cookie_name(request.config);
    request.token = http_cookie(exchange, cookie);
    AUTO(User) user = route->audience == ANYONE ? NULL : sessions_user(api->sessions, request.token, clock_seconds());
    AUTO(json_t) body = NULL;
    if (!check_user(exchange, user, route->audience)
        || (g_str_equal(route->method, "POST") && !read_body(exchange, &body)))
        return;
    request.user = user;
    request.body = body;
    route->handler(&request);
}
