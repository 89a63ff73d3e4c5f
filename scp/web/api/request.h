// What the API's handlers share.
#pragma once

#include "scp/web/api/api.h"

typedef struct {
    const Api *api;
    Exchange *exchange;
    const Config *config;
    const User *user; // NULL where no login is needed.
    const char *token;
    const json_t *body; // Of a POST: an object.
    int64_t id;         // What stands in the path for the route's "#".
    const char *word;   // And for its "*".
} Request;

// A handler replies, and returns whether that was with success.
typedef bool Handler(const Request *request);

Handler session_post, session_get, session_delete;
Handler worklist_get, study_get, preview_post, review_post;
Handler slices_get, pixels_get, outlines_get;
Handler destinations_get, echo_post, resend_queue_post, resend_job_post;
Handler export_get, cluster_get, metrics_get, health_get;

// Where a session's token travels. The caller frees it.
char *session_cookie_name(const Config *config);

// Those that return false or NULL have refused the request.

// A text of the body.
const char *request_text(const Request *request, const char *key);
// A whole number of the query, from 0 to `most`. `number` stays as it is if there is none.
bool request_number(const Request *request, const char *key, int64_t most, int64_t *number);
// The place of a query's word among the NULL-terminated `choices`; 0 if there is none.
bool request_choice(const Request *request, const char *key, const char *const *choices, int *choice);

bool request_commit(const Request *request, Transaction *tx);
bool request_fail(const Request *request, const Error *error);
// Replies with `json`, which it takes, and returns true.
bool request_reply(const Request *request, json_t *json);

// Gives names to the studies that are still being received. On a full disk they go without.
void request_catch_up(const Request *request);

// Adds the user and their address to `details`, which it takes.
void request_audit(const Request *request, const char *event, json_t *details);
// The same for an array of them.
void request_audit_each(const Request *request, const char *event, json_t *list);
// Audits that the user looks at a study, unless it was the last that they looked at.
void request_audit_view(const Request *request, int64_t study, const char *study_uid);

// Turns a row's column of 0 and 1 into a boolean, or one of seconds into ISO 8601.
void row_make_bool(json_t *row, const char *column);
void row_make_time(json_t *row, const char *column);
