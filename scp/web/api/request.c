#include "scp/web/api/request.h"

#include "scp/base/log.h"
#include "scp/node/store/audit.h"
#include "scp/node/store/catalogue.h"

const char *request_text(const Request *request, const char *key)
{
    const char *text = json_string_value(json_object_get(request->body, key));
    if (!text)
        http_refuse(request->exchange, HTTP_BAD_REQUEST, "the body needs \"%s\", as text", key);
    return text;
}

bool request_number(const Request *request, const char *key, int64_t most, int64_t *number)
{
    const char *text = http_query(request->exchange, key);
    return !text || g_ascii_string_to_signed(text, 10, 0, most, number, NULL)
           || http_refuse(request->exchange, HTTP_BAD_REQUEST, "%s must be a whole number from 0 to %" G_GINT64_FORMAT,
                          key, most);
}

bool request_choice(const Request *request, const char *key, const char *const *choices, int *choice)
{
    const char *text = http_query(request->exchange, key);
    for (*choice = 0; choices[*choice]; (*choice)++)
        if (!text || g_str_equal(text, choices[*choice]))
            return true;
    AUTO_FREE char *known = g_strjoinv(", ", (char **)choices);
    return http_refuse(request->exchange, HTTP_BAD_REQUEST, "%s must be one of %s", key, known);
}

// The message may name paths of the spool, and some requests need no login.
bool request_fail(const Request *request, const Error *error)
{
    log_warning("console: %s", error->message);
    return http_refuse(request->exchange, HTTP_INTERNAL_ERROR, "%s",
                       request->user ? error->message : "the node's log has the cause");
}

void request_catch_up(const Request *request)
{
    Error error = {0};
    if (!catalogue_catch_up(request->api->site->spool, &error))
        log_warning("console: %s", error.message);
}

bool request_commit(const Request *request, Transaction *tx)
{
    Error error = {0};
    return db_commit(tx, &error) || request_fail(request, &error);
}

bool request_reply(const Request *request, json_t *json)
{
    http_reply_json(request->exchange, json);
    return true;
}

void request_audit_each(const Request *request, const char *event, json_t *list)
{
    foreach (details, list)
        json_object_set_new(details, "user", json_string(request->user->name));
    audit_each(request->api->site->spool, event, &(Party){.host = request->exchange->client}, list);
}

void request_audit(const Request *request, const char *event, json_t *details)
{
    request_audit_each(request, event, json_pack("[o]", details));
}

void request_audit_view(const Request *request, int64_t study, const char *study_uid)
{
    if (sessions_turn_to(request->api->sessions, request->token, study))
        request_audit(request, "viewed", json_pack("{ss}", "study", study_uid));
}

void row_make_bool(json_t *row, const char *column)
{
    json_object_set_new(row, column, json_boolean(row_int(row, column)));
}

void row_make_time(json_t *row, const char *column)
{
    AUTO(GDateTime) time = g_date_time_new_from_unix_utc((gint64)row_real(row, column));
    AUTO_FREE char *text = time ? g_date_time_format_iso8601(time) : NULL;
    json_object_set_new(row, column, text ? json_string(text) : json_null());
}
