#include "scp/base/clock.h"
#include "scp/node/echo.h"
#include "scp/node/routes.h"
#include "scp/web/api/request.h"
#include "scp/web/api/summary.h"

enum { QUEUE_SHOWN = 100 };

static json_t *describe_queue(Transaction *tx, const char *name)
{
    const DbValue destination = db_text(name);
    json_t *counts = json_pack("{si si si si}", "pending", 0, "held", 0, "declined", 0, "delivered", 0);
    foreach (row, db_run(tx, "SELECT state, count(*) AS count FROM deliveries WHERE destination = ? GROUP BY state",
                         destination))
        json_object_set(counts, row_text(row, "state"), json_object_get(row, "count"));
    json_t *queue = db_run(tx,
                           "SELECT job, study, accession_number, s.folder IS NOT NULL AS kept, d.state,"
                           " since, d.tries, d.error FROM (SELECT * FROM deliveries"
                           "  WHERE destination = ? AND state IN ('pending', 'declined', 'held')"
                           "  ORDER BY state = 'held', id LIMIT ?) d"
                           " CROSS JOIN jobs j ON j.id = job CROSS JOIN studies s ON s.id = study",
                           destination, db_int(QUEUE_SHOWN));
    foreach (entry, queue) {
        summary_add_names(tx, row_int(entry, "study"), entry);
        row_make_bool(entry, "kept");
        row_make_time(entry, "since");
    }
    const json_t *failure =
        db_row(tx,
               "SELECT error FROM deliveries WHERE destination = ? AND state IN ('pending', 'declined')"
               " AND error IS NOT NULL ORDER BY not_before DESC LIMIT 1",
               destination);
    return json_pack("{ss so sO ss?}", "name", name, "counts", counts, "queue", queue, "last_error",
                     row_text(failure, "error"));
}

static json_t *describe_peer(const Peer *peer)
{
    json_t *kinds = peer->kind == PEER_WEBHOOK ? json_pack("[s]", "findings.json") : json_array();
    for (unsigned kind = 1; kind <= peer->results; kind <<= 1)
        if (peer->results & kind)
            json_array_append_new(kinds, json_string(result_kind_name(kind)));
    return json_pack("{ss ss sb sb so}", "kind", PEER_KIND_NAMES[peer->kind], "address", peer->address, "tls",
                     peer->tls, "review", peer->review, "results", kinds);
}

bool destinations_get(const Request *request)
{
    const GPtrArray *peers = request->config->destinations;
    AUTO(json_t) list = json_array();
    AUTO(Transaction) tx = db_begin(request->api->reader->db, DB_READ);
    for (guint i = 0; i < peers->len; i++) {
        json_t *entry = describe_queue(tx, ((const Peer *)peers->pdata[i])->name);
        json_object_update_new(entry, describe_peer(peers->pdata[i]));
        json_array_append_new(list, entry);
    }
    foreach (row, db_run(tx, "SELECT DISTINCT destination FROM deliveries WHERE state != 'delivered'"))
        if (!config_destination(request->config, row_text(row, "destination")))
            json_array_append_new(list, describe_queue(tx, row_text(row, "destination")));
    return request_commit(request, tx) && request_reply(request, json_pack("{sO}", "destinations", list));
}

// Only a configured one, so that the console cannot be made to call anything else.
static const Peer *find_destination(const Request *request)
{
    const char *name = request_text(request, "destination");
    const Peer *peer = name ? config_destination(request->config, name) : NULL;
    if (name && !peer)
        http_refuse(request->exchange, HTTP_NOT_FOUND, "no such destination is configured");
    return peer;
}

bool echo_post(const Request *request)
{
    const Peer *peer = find_destination(request);
    if (!peer)
        return false;
    Patience patience = site_patience(request->api->site);
    patience.idle_seconds = patience.negotiation_seconds;
    Error error = {0};
    const double began = clock_seconds();
    if (!echo_peer(request->config, peer, &patience, &error))
        return http_refuse(request->exchange, HTTP_BAD_GATEWAY, "%s", error.message);
    return request_reply(request, json_pack("{sf}", "seconds", clock_seconds() - began));
}

// `jobs` are rows with an id, a study and its uid.
static bool resend(const Request *request, Transaction *tx, const Peer *peer, json_t *jobs, bool delivered_too)
{
    foreach (job, jobs) {
        const Ruling ruling = routes_ruling(tx, request->api->site->spool, request->config, row_int(job, "id"));
        routes_queue_at(tx, peer, &ruling, row_int(job, "id"), delivered_too);
        spool_event(tx, row_int(job, "study"), "retry", "%s asked to send the results to %s again", request->user->name,
                    peer->name);
    }
    if (!request_commit(request, tx))
        return false;
    bell_ring(request->api->site->bell);
    json_t *lines = json_array();
    foreach (job, jobs)
        json_array_append_new(lines, json_pack("{ss ss}", "study", row_text(job, "uid"), "destination", peer->name));
    request_audit_each(request, "resent", lines);
    return request_reply(request, json_pack("{si}", "deliveries", (int)json_array_size(jobs)));
}

bool resend_queue_post(const Request *request)
{
    const Peer *peer = find_destination(request);
    if (!peer)
        return false;
    AUTO(Transaction) tx = db_begin(request->api->site->spool->db, DB_DURABLE);
    json_t *jobs =
        db_run(tx,
               "SELECT j.id, study, uid FROM deliveries d JOIN jobs j ON j.id = job JOIN studies s ON s.id = study"
               " WHERE destination = ? AND d.state IN ('pending', 'declined')",
               db_text(peer->name));
    return resend(request, tx, peer, jobs, false);
}

bool resend_job_post(const Request *request)
{
    const Peer *peer = find_destination(request);
    if (!peer)
        return false;
    AUTO(Transaction) tx = db_begin(request->api->site->spool->db, DB_DURABLE);
    json_t *jobs = db_run(tx,
                          "SELECT j.id, study, uid FROM standing_jobs j JOIN deliveries d ON d.job = j.id"
                          " JOIN studies s ON s.id = study"
                          " WHERE j.id = ? AND destination = ? AND d.state != 'held' AND j.folder IS NOT NULL",
                          db_int(request->id), db_text(peer->name));
    if (json_array_size(jobs) == 0 && !db_failed(tx))
        return http_refuse(request->exchange, HTTP_CONFLICT,
                           "these results are held, replaced or deleted, or were never for %s", peer->name);
    return resend(request, tx, peer, jobs, true);
}
