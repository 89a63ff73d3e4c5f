#include "scp/node/priors/archive.h"

#include <poll.h>

#include "scp/dicom/dataset_edit.h"
#include "scp/dicom/tags.h"
#include "scp/node/message.h"
#include "scp/node/priors/search.h"
#include "scp/node/receive/intake.h"
#include "scp/node/store/catalogue.h"
#include "scp/node/store/studies.h"

enum { MODALITIES_IN_STUDY = 0x00080061, ANSWERS_MOST = 5000, LOOK_MILLISECONDS = 50 };

// Nothing that an archive does holds up a stop: the errand is begun again after it.
static Outgoing *call_archive(const Site *site, const Peer *archive, const GArray *offers, double total_seconds,
                              Error *error)
{
    const Config *config = site->config;
    const Call call = site_call(config, archive);
    const Patience patience = {config->priors.answer_seconds, total_seconds, bell_drain_fd(site->bell), total_seconds};
    return outgoing_propose(&call, &g_array_index(offers, Offer, 0), offers->len, &patience, error);
}

static GArray *offers_create(const char *sop_class_uid)
{
    return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(Offer)), &(Offer){.sop_class_uid = sop_class_uid}, 1);
}

static bool is_pending(uint16_t status)
{
    return status == QUERY_PENDING || status == QUERY_PENDING_WITHOUT_SOME_KEYS;
}

static bool add_answer(json_t *answers, const GString *message, Error *error)
{
    if (json_array_size(answers) == ANSWERS_MOST)
        return FAIL(error, ERROR_INPUT, "it gave more than %d answers", ANSWERS_MOST);
    AUTO(Dataset) answer = message_load(message, error);
    if (!answer)
        return false;
    AUTO_FREE char *modalities = dataset_display_text(answer, MODALITIES_IN_STUDY);
    json_t *texts = json_pack("{ss}", "ModalitiesInStudy", modalities);
    catalogue_describe(answer, LEVEL_PATIENT, LEVEL_SERIES, texts, NULL);
    json_array_append_new(answers, texts);
    return true;
}

static bool gather_answers(Outgoing *outgoing, json_t *answers, Error *error)
{
    for (Progress progress; outgoing_await(outgoing, &progress, error);) {
        AUTO(GString) message = g_string_new(NULL);
        if (progress.has_object && !outgoing_read_object(outgoing, message_gather, message, error))
            return false;
        if (!is_pending(progress.status))
            return progress.status == QUERY_SUCCESS
                   || FAIL(error, ERROR_INPUT, "it answered the query with status %04X", progress.status);
        if (progress.has_object && !add_answer(answers, message, error))
            break;
    }
    outgoing_abandon(outgoing);
    return false;
}

static json_t *find(const Site *site, const Peer *archive, const Dataset *identifier, Error *error)
{
    AUTO(GArray) offers = offers_create(STUDY_ROOT_FIND);
    AUTO(Outgoing) outgoing = call_archive(site, archive, offers, site->config->priors.answer_seconds, error);
    AUTO(json_t) answers = json_array();
    const bool found =
        outgoing && (outgoing_accepts(outgoing, STUDY_ROOT_FIND) || FAIL(error, ERROR_USAGE, "it takes no queries"))
        && outgoing_query(outgoing, STUDY_ROOT_FIND, identifier, error) && gather_answers(outgoing, answers, error);
    return found ? STEAL(answers) : NULL;
}

json_t *archive_list_studies(const Site *site, const Peer *archive, const char *patient_id, Error *error)
{
    static const Tag WANTED[] = {TAG_STUDY_INSTANCE_UID, TAG_STUDY_DATE,      TAG_STUDY_TIME,
                                 TAG_STUDY_DESCRIPTION,  MODALITIES_IN_STUDY, TAG_ISSUER_OF_PATIENT_ID,
                                 TAG_PATIENT_BIRTH_DATE};
    AUTO(Dataset) identifier = dataset_create();
    dataset_put_text(identifier, TAG_QUERY_RETRIEVE_LEVEL, "STUDY");
    if (!g_str_is_ascii(patient_id))
        dataset_put_text(identifier, TAG_SPECIFIC_CHARACTER_SET, "ISO_IR 192");
    dataset_put_text(identifier, TAG_PATIENT_ID, patient_id);
    for (size_t i = 0; i < COUNT_OF(WANTED); i++)
        dataset_put_text(identifier, WANTED[i], "");
    return find(site, archive, identifier, error);
}

static Dataset *identify_series(const char *study_uid, const char *series_uid)
{
    Dataset *identifier = dataset_create();
    dataset_put_text(identifier, TAG_QUERY_RETRIEVE_LEVEL, "SERIES");
    dataset_put_text(identifier, TAG_STUDY_INSTANCE_UID, study_uid);
    dataset_put_text(identifier, TAG_SERIES_INSTANCE_UID, series_uid);
    return identifier;
}

json_t *archive_list_series(const Site *site, const Peer *archive, const char *study_uid, Error *error)
{
    AUTO(Dataset) identifier = identify_series(study_uid, "");
    dataset_put_text(identifier, TAG_MODALITY, "");
    return find(site, archive, identifier, error);
}

// An archive may be unable to convert what it holds, so each compression has a context of its own. A series of CT
// images can have a dose page in it, which is a secondary capture.
static GArray *offer_get(void)
{
    static const char *const CLASSES[] = {CT_IMAGE_STORAGE, CT_IMAGE_STORAGE ".1", CT_IMAGE_STORAGE ".2",
                                          "1.2.840.10008.5.1.4.1.1.7"};
    // Uncompressed, JPEG lossless, JPEG-LS lossless, JPEG 2000 without and with loss, and RLE.
    static const char *const SYNTAXES[] = {NULL,
                                           "1.2.840.10008.1.2.4.70",
                                           "1.2.840.10008.1.2.4.80",
                                           "1.2.840.10008.1.2.4.90",
                                           "1.2.840.10008.1.2.4.91",
                                           "1.2.840.10008.1.2.5"};
    GArray *offers = offers_create(STUDY_ROOT_GET);
    for (size_t i = 0; i < COUNT_OF(CLASSES); i++)
        for (size_t k = 0; k < COUNT_OF(SYNTAXES); k++)
            g_array_append_vals(offers, &(Offer){CLASSES[i], SYNTAXES[k], .to_receive = true}, 1);
    return offers;
}

// One series on its way.
typedef struct {
    const Site *site;
    const Peer *archive;
    const char *patient_id, *study_uid, *series_uid;
} Transfer;

static bool take_object(Outgoing *outgoing, Intake *intake, const Progress *progress, Error *error)
{
    if (!progress->sop_instance_uid) {
        AUTO(GString) failures = g_string_new(NULL);
        return outgoing_read_object(outgoing, message_gather, failures, error);
    }
    intake_begin(intake, ORIGIN_FETCHED);
    return outgoing_read_object(outgoing, intake_write, intake, error)
           && outgoing_answer_store(outgoing, intake_finish(intake, progress->sop_instance_uid), error);
}

static bool await_last_response(const Transfer *transfer, Outgoing *outgoing, Progress *progress, Error *error)
{
    const Party party = {.title = transfer->archive->ae_title, .host = transfer->archive->host};
    AUTO(Intake) intake = intake_create(transfer->site, &party, NULL);
    do {
        if (!outgoing_await(outgoing, progress, error)
            || (progress->has_object && !take_object(outgoing, intake, progress, error)))
            return false;
    } while (is_pending(progress->status));
    return true;
}

static int64_t count_instances(const Transfer *transfer)
{
    AUTO(Transaction) tx = db_begin(transfer->site->spool->db, DB_READ);
    const int64_t study = studies_identify(tx, transfer->study_uid, transfer->patient_id);
    return row_int(db_row(tx,
                          "SELECT count(*) AS count FROM series s JOIN instances i ON i.series = s.id"
                          " WHERE study = ? AND s.uid = ? AND replaced_by IS NULL",
                          db_int(study), db_text(transfer->series_uid)),
                   "count");
}

// Some archives answer a C-MOVE as soon as they have queued it.
static bool await_instances(const Transfer *transfer, int64_t announced, Error *error)
{
    struct pollfd drain = {.fd = bell_drain_fd(transfer->site->bell), .events = POLLIN};
    int64_t count = 0;
    for (int looks = 0; looks * LOOK_MILLISECONDS < 1000 * transfer->site->config->priors.answer_seconds; looks++) {
        const int64_t before = count;
        count = count_instances(transfer);
        if (count >= MAX(announced, 1))
            return true;
        if (count > before)
            looks = 0;
        if (poll(&drain, 1, LOOK_MILLISECONDS) > 0)
            break;
    }
    return FAIL(error, ERROR_SYSTEM, "it reported %d instances as sent, and %d came", (int)announced, (int)count);
}

// By the service that is offered first. If the archive declines that, an earlier `error` stands.
static bool retrieve(const Transfer *transfer, const GArray *offers, Error *error)
{
    const Site *site = transfer->site;
    if (bell_draining(site->bell) || !priors_are_wanted(site->spool, transfer->study_uid))
        return FAIL(error, ERROR_SYSTEM, "it took longer than priors.wait_seconds");
    const char *service = g_array_index(offers, Offer, 0).sop_class_uid;
    AUTO(Outgoing) outgoing =
        call_archive(site, transfer->archive, offers, fmax(site->config->priors.wait_seconds, 1), error);
    AUTO(Dataset) identifier = identify_series(transfer->study_uid, transfer->series_uid);
    Progress last;
    if (!outgoing || !outgoing_accepts(outgoing, service) || !outgoing_query(outgoing, service, identifier, error)
        || !await_last_response(transfer, outgoing, &last, error))
        return false;
    if (last.status == QUERY_UNKNOWN_DESTINATION)
        return FAIL(error, ERROR_USAGE, "it does not know %s as a destination of C-MOVE; add the node there",
                    transfer->site->config->node.ae_title);
    const int sent = last.tally.completed + last.tally.warned;
    if (last.tally.failed > 0 || (last.status != QUERY_SUCCESS && (last.status != QUERY_PARTLY_SENT || sent == 0)))
        return FAIL(error, ERROR_SYSTEM, "it ended the retrieval with status %04X", last.status);
    return await_instances(transfer, sent, error);
}

// Each has an association of its own, since some archives accept C-GET and then abort it.
bool archive_fetch_series(const Site *site, const Peer *archive, const char *patient_id, const char *study_uid,
                          const char *series_uid, Error *error)
{
    const Transfer transfer = {site, archive, patient_id, study_uid, series_uid};
    AUTO(GArray) get = offer_get();
    AUTO(GArray) move = offers_create(STUDY_ROOT_MOVE);
    error_set(error, ERROR_USAGE, "it takes neither C-GET nor C-MOVE");
    return retrieve(&transfer, get, error) || retrieve(&transfer, move, error);
}
