#include <unistd.h>

#include "scp/base/log.h"
#include "scp/dicom/syntaxes.h"
#include "scp/node/query/decompressor.h"
#include "scp/node/query/inquiry.h"
#include "scp/node/store/catalogue.h"
#include "scp/node/store/disk.h"

// The list of failures must fit an attribute with a 16-bit length.
enum { FAILED_LIST_MOST_BYTES = 60000 };

// Pending responses are optional (PS3.4 C.4.2.3.1), and one for each image would slow both sides.
enum { PENDING_EVERY_MICROSECONDS = 100000 };

// An instance that is to be sent. It points into its match.
typedef struct {
    json_t *match;
    Parcel parcel;
    bool decompress; // The peer takes it only uncompressed.
} Item;

typedef struct {
    const Inquiry *inquiry;
    Ending *ending;
    const Peer *destination; // NULL for a get.
    GArray *items;           // Of Item.
    GHashTable *patients;    // The patient ID for each study UID of the items.
    Outgoing *outgoing;      // To the destination, unless that has failed.
    Decompressor *decompressor;
    gint64 next_pending_time;
    Error problem; // The cause of the last failure.
} Retrieval;

static void item_clear(void *element)
{
    Item *item = element;
    json_decref(item->match);
    g_free((char *)item->parcel.path);
}

static Item *item_at(const Retrieval *retrieval, guint index)
{
    return &g_array_index(retrieval->items, Item, index);
}

static const char *item_text(const Item *item, const char *keyword)
{
    return catalogue_text(json_object_get(item->match, "texts"), keyword);
}

static const Peer *find_title(const GPtrArray *peers, const char *title)
{
    for (guint i = 0; i < peers->len; i++)
        if (g_strcmp0(((const Peer *)peers->pdata[i])->ae_title, title) == 0)
            return peers->pdata[i];
    return NULL;
}

// Workstations often share an AE title, so the caller's own entry comes first.
static const Peer *find_destination(const Inquiry *inquiry)
{
    const GPtrArray *lists[] = {inquiry->viewers, inquiry->config->viewers, inquiry->config->destinations};
    const Peer *peer = NULL;
    for (size_t i = 0; !peer && i < COUNT_OF(lists); i++)
        peer = find_title(lists[i], inquiry->request->destination_title);
    return peer;
}

static bool is_uncompressed(const char *syntax)
{
    static const char *const PLAIN[] = {EXPLICIT_LITTLE_ENDIAN, IMPLICIT_LITTLE_ENDIAN, "1.2.840.10008.1.2.2", NULL};
    return g_strv_contains(PLAIN, syntax) || syntax_is_deflated(syntax);
}

// A viewer that asks by UIDs alone would show both patients' images as the one study that it has asked for.
static bool is_second_patient(const Retrieval *retrieval, const Item *item)
{
    const char *study = item_text(item, "StudyInstanceUID"), *patient = item_text(item, "PatientID");
    const char *known = g_hash_table_lookup(retrieval->patients, study);
    if (!known && *patient)
        g_hash_table_insert(retrieval->patients, (char *)study, (char *)patient);
    return known && *patient && !g_str_equal(known, patient);
}

static bool add_item(void *context, const json_t *match, G_GNUC_UNUSED Error *error)
{
    const Retrieval *retrieval = context;
    const Inquiry *inquiry = retrieval->inquiry;
    Item item = {.match = json_incref((json_t *)match)};
    const char *syntax = item_text(&item, "TransferSyntaxUID");
    item.parcel = (Parcel){.path = spool_path(inquiry->site->spool, row_text(match, "file")),
                           .sop_class_uid = item_text(&item, "SOPClassUID"),
                           .sop_instance_uid = item_text(&item, "SOPInstanceUID"),
                           .compression = is_uncompressed(syntax) ? NULL : syntax,
                           .mover_title = retrieval->destination ? inquiry->caller->title : NULL,
                           .mover_message = inquiry->request->message};
    g_array_append_val(retrieval->items, item);
    if (retrieval->items->len > UINT16_MAX) {
        retrieval->ending->status = QUERY_TOO_MANY;
        retrieval->ending->comment = "More than 65535 instances; ask for fewer at a time";
    } else if (is_second_patient(retrieval, &item)) {
        retrieval->ending->status = QUERY_BAD_IDENTIFIER;
        retrieval->ending->comment = "Two patients have this study UID; give the PatientID too";
    }
    return true;
}

static void add_offer(GArray *offers, const char *class_uid, const char *syntax_uid)
{
    for (guint i = 0; i < offers->len; i++) {
        const Offer *offer = &g_array_index(offers, Offer, i);
        if (g_str_equal(offer->sop_class_uid, class_uid) && g_strcmp0(offer->syntax_uid, syntax_uid) == 0)
            return;
    }
    if (offers->len < OFFERS_MOST)
        g_array_append_vals(offers, &(Offer){.sop_class_uid = class_uid, .syntax_uid = syntax_uid}, 1);
}

static Outgoing *call_destination(Retrieval *retrieval)
{
    AUTO(GArray) offers = g_array_new(FALSE, FALSE, sizeof(Offer));
    for (guint i = 0; i < retrieval->items->len; i++) {
        const Parcel *parcel = &item_at(retrieval, i)->parcel;
        add_offer(offers, parcel->sop_class_uid, parcel->compression);
        add_offer(offers, parcel->sop_class_uid, NULL);
    }
    const Call call = site_call(retrieval->inquiry->config, retrieval->destination);
    const Patience patience = site_patience(retrieval->inquiry->site);
    return outgoing_propose(&call, &g_array_index(offers, Offer, 0), offers->len, &patience, &retrieval->problem);
}

static bool can_store(const Retrieval *retrieval, const Parcel *parcel)
{
    return retrieval->destination ? outgoing_can_store(retrieval->outgoing, parcel)
                                  : incoming_can_store(retrieval->inquiry->incoming, parcel);
}

static bool is_connected(const Retrieval *retrieval)
{
    return !retrieval->destination || retrieval->outgoing;
}

// Marks the items that need it, and returns their paths, which it borrows.
static GPtrArray *plan_decompression(const Retrieval *retrieval)
{
    GPtrArray *paths = g_ptr_array_new();
    for (guint i = 0; is_connected(retrieval) && i < retrieval->items->len; i++) {
        Item *item = item_at(retrieval, i);
        if (!item->parcel.compression || can_store(retrieval, &item->parcel))
            continue;
        item->parcel.compression = NULL;
        item->decompress = can_store(retrieval, &item->parcel);
        if (item->decompress)
            g_ptr_array_add(paths, (char *)item->parcel.path);
    }
    return paths;
}

// The path of what is to be sent for the item, or NULL. Retention may have deleted it since it was found.
static const char *prepare_item(Retrieval *retrieval, const Item *item)
{
    const Parcel *parcel = &item->parcel;
    if (item->decompress)
        return decompressor_next(retrieval->decompressor, &retrieval->problem);
    if (!can_store(retrieval, parcel))
        error_set(&retrieval->problem, ERROR_USAGE, "it does not take %s", sop_class_name(parcel->sop_class_uid));
    else if (access(parcel->path, R_OK) != 0)
        disk_fail("read", parcel->path, &retrieval->problem);
    else
        return parcel->path;
    return NULL;
}

// False if the caller's own association cannot go on. `status` is left alone if the peer gave none.
static bool send_item(Retrieval *retrieval, const Item *item, uint16_t *status, Error *error)
{
    Parcel parcel = item->parcel;
    parcel.path = is_connected(retrieval) ? prepare_item(retrieval, item) : NULL;
    if (!parcel.path)
        return true;
    if (!(retrieval->destination ? outgoing_store(retrieval->outgoing, &parcel, status, &retrieval->problem)
                                 : incoming_store(retrieval->inquiry->incoming, &parcel, status, error))) {
        g_clear_pointer(&retrieval->outgoing, outgoing_close);
        return retrieval->destination != NULL;
    }
    if (!status_is_stored(*status))
        error_set(&retrieval->problem, ERROR_SYSTEM, "it answered with status %04X", *status);
    return true;
}

static void count_item(Ending *ending, const Item *item, uint16_t status)
{
    ending->tally.remaining--;
    if (status == 0) {
        ending->tally.completed++;
    } else if (status_is_stored(status)) {
        ending->tally.warned++;
    } else {
        ending->tally.failed++;
        if (ending->failed_uids->len < FAILED_LIST_MOST_BYTES)
            g_string_append_printf(ending->failed_uids, "%s%s", ending->failed_uids->len ? "\\" : "",
                                   item->parcel.sop_instance_uid);
    }
}

static void audit_series(const Retrieval *retrieval, const Item *item)
{
    const Inquiry *inquiry = retrieval->inquiry;
    audit(inquiry->site->spool, "retrieved", inquiry->caller,
          json_pack("{ss ss ss*}", "study", item_text(item, "StudyInstanceUID"), "series",
                    item_text(item, "SeriesInstanceUID"), "to",
                    retrieval->destination ? retrieval->destination->ae_title : NULL));
}

static bool report_progress(Retrieval *retrieval, Error *error)
{
    const Tally tally = retrieval->ending->tally;
    const gint64 now = g_get_monotonic_time();
    if (tally.remaining == 0 || now < retrieval->next_pending_time)
        return true;
    retrieval->next_pending_time = now + PENDING_EVERY_MICROSECONDS;
    return incoming_respond(retrieval->inquiry->incoming, &(Response){.status = QUERY_PENDING, .tally = tally}, error);
}

static bool send_items(Retrieval *retrieval, Error *error)
{
    const Inquiry *inquiry = retrieval->inquiry;
    Ending *ending = retrieval->ending;
    const char *audited = NULL;
    for (guint i = 0; i < retrieval->items->len; i++) {
        const Item *item = item_at(retrieval, i);
        const bool connected = is_connected(retrieval);
        if (!inquiry_check_cancel(inquiry, ending, error))
            return false;
        if (ending->status)
            return true;
        if (connected && g_strcmp0(audited, item_text(item, "SeriesInstanceUID")) != 0)
            audit_series(retrieval, item);
        audited = item_text(item, "SeriesInstanceUID");
        uint16_t status = QUERY_NOTHING_SENT;
        if (!send_item(retrieval, item, &status, error))
            return false;
        count_item(ending, item, status);
        if (connected && !report_progress(retrieval, error))
            return false;
    }
    return true;
}

static void conclude(const Retrieval *retrieval)
{
    Ending *ending = retrieval->ending;
    const Tally *tally = &ending->tally;
    if (!ending->status && tally->failed + tally->warned > 0)
        ending->status = tally->completed + tally->warned > 0 ? QUERY_PARTLY_SENT : QUERY_NOTHING_SENT;
    if (tally->failed == 0)
        return;
    ending->comment = "Instances were not sent; see the node's log";
    log_warning("%d instances that %s asked for did not reach %s: %s", tally->failed, retrieval->inquiry->caller->title,
                retrieval->destination ? retrieval->destination->ae_title : "it", retrieval->problem.message);
}

bool inquiry_retrieve(const Inquiry *inquiry, const Query *query, Ending *ending, Error *error)
{
    const bool moving = inquiry->request->kind == REQUEST_MOVE;
    AUTO(GArray) items = g_array_new(FALSE, FALSE, sizeof(Item));
    g_array_set_clear_func(items, item_clear);
    AUTO(GHashTable) patients = g_hash_table_new(g_str_hash, g_str_equal);
    Retrieval retrieval = {inquiry, ending, moving ? find_destination(inquiry) : NULL, items, .patients = patients};
    if (moving && !retrieval.destination) {
        log_warning("refused to move to \"%s\" for %s; add it to viewers", inquiry->request->destination_title,
                    inquiry->caller->title);
        ending->status = QUERY_UNKNOWN_DESTINATION;
        ending->comment = "It is in neither viewers nor destinations";
        return true;
    }
    if (!inquiry_search(inquiry, query, add_item, &retrieval, ending, error))
        return false;
    if (ending->status || items->len == 0)
        return true;
    ending->tally.remaining = items->len;
    if (moving)
        retrieval.outgoing = call_destination(&retrieval);
    AUTO(GPtrArray) compressed = plan_decompression(&retrieval);
    AUTO(Decompressor) decompressor = decompressor_create(inquiry->site, compressed);
    retrieval.decompressor = decompressor;
    const bool sent = send_items(&retrieval, error);
    g_clear_pointer(&retrieval.outgoing, outgoing_close);
    conclude(&retrieval);
    return sent;
}
