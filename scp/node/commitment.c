#include "scp/node/commitment.h"

#include <poll.h>

#include "scp/base/log.h"
#include "scp/dicom/dataset_edit.h"
#include "scp/dicom/uid.h"
#include "scp/node/message.h"
#include "scp/node/store/deliveries.h"

enum {
    REFERENCED_CLASS = 0x00081150,
    REFERENCED_INSTANCE = 0x00081155,
    TRANSACTION_UID = 0x00081195,
    FAILURE_REASON = 0x00081197,
    FAILED_SEQUENCE = 0x00081198,
    REFERENCED_SEQUENCE = 0x00081199,
};

enum { REPORT_TAKEN = 0, REPORT_PROCESSING_FAILURE = 0x0110 };

// The least wait for a report on the same association, and how often it is looked for.
static const double LINGER_SECONDS = 3;
enum { LOOK_MILLISECONDS = 10 };

// Some archives commit only once they have written a tape.
enum { RETRIES_PER_ASK = 60 };

double commitment_ask_time(const Site *site, int64_t tries)
{
    return spool_now() + RETRIES_PER_ASK * site_retry_seconds(site, tries);
}

// Returns how many stored items the sequence names.
static int mark_items(Transaction *tx, int64_t delivery, const Dataset *report, Tag sequence, const char *state)
{
    AUTO(json_t) uids = json_array();
    const Dataset *item;
    for (size_t i = 0; (item = dataset_item(report, sequence, i)); i++) {
        AUTO_FREE char *uid = dataset_text(item, REFERENCED_INSTANCE);
        json_array_append_new(uids, json_string(uid));
    }
    AUTO_FREE char *list = json_dumps(uids, JSON_COMPACT);
    return (int)json_array_size(
        db_run(tx,
               "UPDATE delivery_items SET state = ? WHERE delivery = ? AND state = 'stored' AND"
               " (SELECT uid FROM results WHERE id = result) IN (SELECT value FROM json_each(?)) RETURNING 1",
               db_text(state), db_int(delivery), db_text(list)));
}

static bool record_report(const Site *site, const Party *party, const GPtrArray *archives, const Dataset *report,
                          Error *error)
{
    AUTO_FREE char *uid = dataset_text(report, TRANSACTION_UID);
    AUTO(Transaction) tx = db_begin(site->spool->db, DB_DURABLE);
    const json_t *delivery = db_row(tx,
                                    "SELECT d.*, j.study, s.uid AS study_uid FROM commitments c"
                                    " JOIN deliveries d ON d.id = c.delivery JOIN jobs j ON j.id = d.job"
                                    " JOIN studies s ON s.id = j.study WHERE c.uid = ?",
                                    db_text(uid));
    // The answer to a request that another answer has settled.
    if (!delivery)
        return db_commit(tx, error);
    const char *name = row_text(delivery, "destination");
    bool was_asked = false;
    for (guint i = 0; i < archives->len; i++)
        was_asked |= g_str_equal(((const Peer *)archives->pdata[i])->name, name);
    if (!was_asked)
        return FAIL(error, ERROR_INPUT, "it answers a request to %s", name);

    const int64_t id = row_int(delivery, "id"), tries = MAX(row_int(delivery, "tries"), 1);
    const int failed = mark_items(tx, id, report, FAILED_SEQUENCE, "pending");
    const int committed = mark_items(tx, id, report, REFERENCED_SEQUENCE, "delivered");
    db_run(tx, "DELETE FROM commitments WHERE uid = ?", db_text(uid));
    const char *state = deliveries_settle(tx, id, site_retry_time(site, tries), commitment_ask_time(site, tries));
    if (failed)
        spool_event(tx, row_int(delivery, "study"), state, "%s did not commit %d results (reason %04X); sending again",
                    name, failed, dataset_integer(dataset_item(report, FAILED_SEQUENCE, 0), FAILURE_REASON, 0));
    else
        spool_event(tx, row_int(delivery, "study"), state, "%s committed %d results", name, committed);
    if (!site_commit(site, tx, error))
        return false;
    audit(site->spool, "committed", party,
          json_pack("{ss si si}", "study", row_text(delivery, "study_uid"), "committed", committed, "failed", failed));
    return true;
}

uint16_t commitment_take_report(const Site *site, const Party *party, const GPtrArray *archives, const GString *report)
{
    Error error = {0};
    AUTO(Dataset) dataset = message_load(report, &error);
    if (dataset && record_report(site, party, archives, dataset, &error))
        return REPORT_TAKEN;
    log_warning("refused a commitment report from %s: %s", party->title, error.message);
    return REPORT_PROCESSING_FAILURE;
}

// Leaves `request` NULL if nothing awaits commitment. If a power cut undoes this, the node asks again.
static bool record_request(const Site *site, int64_t delivery, const char *uid, Dataset **request, Error *error)
{
    AUTO(Transaction) tx = db_begin(site->spool->db, DB_WRITE);
    json_t *items = deliveries_uncommitted(tx, delivery);
    if (json_array_size(items) > 0) {
        db_run(tx, "INSERT INTO commitments VALUES (?, ?)", db_text(uid), db_int(delivery));
        *request = dataset_create();
        dataset_put_text(*request, TRANSACTION_UID, uid);
    }
    foreach (item, items) {
        Dataset *reference = dataset_add_item(*request, REFERENCED_SEQUENCE);
        dataset_put_text(reference, REFERENCED_CLASS, row_text(item, "sop_class_uid"));
        dataset_put_text(reference, REFERENCED_INSTANCE, row_text(item, "uid"));
    }
    return db_commit(tx, error);
}

// Until the report has come, or other results must go. An archive that takes longer calls back.
static bool is_worth_waiting(const Site *site, const char *uid, double waited_seconds)
{
    const bool patient = waited_seconds < LINGER_SECONDS;
    if (!patient && (bell_draining(site->bell) || waited_seconds > site->config->node.idle_seconds))
        return false;
    AUTO(Transaction) tx = db_begin(site->spool->db, DB_READ);
    return db_row(
        tx,
        "SELECT 1 FROM commitments c JOIN deliveries d ON d.id = c.delivery WHERE uid = ? AND (? OR NOT EXISTS"
        " (SELECT 1 FROM deliveries WHERE destination = d.destination AND state = 'pending' AND id != d.id"
        "  AND not_before <= ?))",
        db_text(uid), db_int(patient), db_real(spool_now()));
}

static bool take_reply(const Site *site, const Peer *peer, Outgoing *outgoing, bool patiently, Reply *reply,
                       Error *error)
{
    AUTO(GString) report = g_string_new(NULL);
    if (!outgoing_next(outgoing, patiently, reply, message_gather, report, error))
        return false;
    if (reply->kind != REPLY_REPORT)
        return true;
    AUTO(GPtrArray) archives = g_ptr_array_new();
    g_ptr_array_add(archives, (void *)peer);
    const Party party = {.title = peer->ae_title, .host = peer->host};
    return outgoing_answer_report(outgoing, commitment_take_report(site, &party, archives, report), error);
}

// An archive that hangs up now means to call back.
static void linger(const Site *site, const Peer *peer, Outgoing *outgoing, const char *uid)
{
    struct pollfd stop = {.fd = bell_stop_fd(site->bell), .events = POLLIN};
    Reply reply;
    Error ignored;
    for (int looks = 0;; looks++)
        if (!take_reply(site, peer, outgoing, false, &reply, &ignored)
            || !is_worth_waiting(site, uid, looks * LOOK_MILLISECONDS / 1e3) || poll(&stop, 1, LOOK_MILLISECONDS) > 0)
            return;
}

void commitment_ask(const Site *site, const Peer *destination, Outgoing *outgoing, int64_t delivery, Error *problem)
{
    if (!outgoing_accepts(outgoing, STORAGE_COMMITMENT)) {
        error_set(problem, ERROR_USAGE, "it declined storage commitment; enable it there, or set commitment = false");
        return;
    }
    AUTO_FREE char *uid = uid_create();
    AUTO(Dataset) request = NULL;
    if (!record_request(site, delivery, uid, &request, problem) || !request
        || !outgoing_ask_commitment(outgoing, request, problem))
        return;
    Reply reply = {0};
    while (reply.kind != REPLY_ANSWER)
        if (!take_reply(site, destination, outgoing, true, &reply, problem))
            return;
    if (reply.status == 0)
        linger(site, destination, outgoing, uid);
    else
        error_set(problem, ERROR_SYSTEM, "it answered the request for storage commitment with status %04X",
                  reply.status);
}
