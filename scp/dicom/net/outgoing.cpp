#include "scp/dicom/net/link.hpp"

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

extern "C" {
#include "scp/dicom/net/outgoing.h"
}

namespace
{

// DCMTK's connect cannot be interrupted, so this also bounds how long a stop takes.
constexpr int CONNECT_SECONDS = 5;

OFCondition create_parameters(T_ASC_Parameters **parameters)
{
#if OFFIS_DCMTK_VERSION_NUMBER < 370
    dcmConnectionTimeout.set(CONNECT_SECONDS);
    return ASC_createAssociationParameters(parameters, PDU_MOST_BYTES);
#else
    return ASC_createAssociationParameters(parameters, PDU_MOST_BYTES, CONNECT_SECONDS);
#endif
}

} // namespace

struct Outgoing {
    Outgoing(const Patience &patience, Tls *tls) : link(patience, tls)
    {
    }

    // After a failure the association can only be aborted.
    template <typename Work> bool attempt(Error *error, Work work)
    {
        broken = !guarded(error, work);
        return !broken;
    }

    Link link;
    bool broken = false;
};

Outgoing *outgoing_propose(const Call *call, const Offer *offers, size_t count, const Patience *patience, Error *error)
{
    return guarded(error, [&]() -> Outgoing * {
        auto outgoing = std::make_unique<Outgoing>(*patience, call->tls);
        const std::string address = std::string(call->host) + ":" + std::to_string(call->port);
        T_ASC_Parameters *parameters = nullptr;
        if (!outgoing->link.check(create_parameters(&parameters), error))
            return nullptr;
        ASC_setAPTitles(parameters, call->calling_title, call->called_title, nullptr);
        ASC_setPresentationAddresses(parameters, "", address.c_str());
        for (size_t i = 0; i < std::min<size_t>(count, OFFERS_MOST); i++) {
            const Offer &offer = offers[i];
            std::vector<const char *> syntaxes = {EXPLICIT_LITTLE_ENDIAN, IMPLICIT_LITTLE_ENDIAN};
            if (offer.syntax_uid)
                syntaxes = {offer.syntax_uid};
            // Presentation context IDs are odd (PS3.8 9.3.2.2).
            ASC_addPresentationContext(parameters, 2 * i + 1, offer.sop_class_uid, syntaxes.data(),
                                       static_cast<int>(syntaxes.size()),
                                       offer.to_receive ? ASC_SC_ROLE_SCP : ASC_SC_ROLE_DEFAULT);
        }
        return outgoing->link.request(parameters, call->host, error) ? outgoing.release() : nullptr;
    });
}

Outgoing *outgoing_open(const Call *call, const char *const *sop_class_uids, const Patience *patience, Error *error)
{
    Offer offers[OFFERS_MOST];
    size_t count = 0;
    for (; count < OFFERS_MOST && sop_class_uids[count]; count++)
        offers[count] = {sop_class_uids[count], nullptr, false};
    return outgoing_propose(call, offers, count, patience, error);
}

void outgoing_close(Outgoing *outgoing)
{
    const std::unique_ptr<Outgoing> owned(outgoing);
    Error ignored;
    if (!owned->broken)
        owned->link.established =
            !guarded(&ignored, [&] { return ASC_releaseAssociation(owned->link.association).good(); });
}

bool outgoing_accepts(const Outgoing *outgoing, const char *sop_class_uid)
{
    return ASC_findAcceptedPresentationContextID(outgoing->link.association, sop_class_uid) != 0;
}

bool outgoing_echo(Outgoing *outgoing, uint16_t *status, Error *error)
{
    return outgoing->attempt(error, [&] {
        T_ASC_Association *association = outgoing->link.association;
        DcmDataset *detail = nullptr;
        outgoing->link.expect_command();
        const OFCondition sent =
            DIMSE_echoUser(association, association->nextMsgID++, DIMSE_BLOCKING, 0, status, &detail);
        delete detail;
        return outgoing->link.check(sent, error);
    });
}

bool outgoing_can_store(const Outgoing *outgoing, const Parcel *parcel)
{
    return outgoing->link.context_for(*parcel) != nullptr;
}

bool outgoing_store(Outgoing *outgoing, const Parcel *parcel, uint16_t *status, Error *error)
{
    return outgoing->attempt(error, [&] { return outgoing->link.store(*parcel, status, nullptr, error); });
}

bool outgoing_query(Outgoing *outgoing, const char *sop_class_uid, const Dataset *identifier, Error *error)
{
    return outgoing->attempt(error, [&] {
        T_ASC_Association *association = outgoing->link.association;
        T_DIMSE_Message message = {};
        const DIC_US id = association->nextMsgID++;
        if (strcmp(sop_class_uid, STUDY_ROOT_FIND) == 0) {
            message.CommandField = DIMSE_C_FIND_RQ;
            message.msg.CFindRQ = {id, STUDY_ROOT_FIND, DIMSE_PRIORITY_MEDIUM, DIMSE_DATASET_PRESENT};
        } else if (strcmp(sop_class_uid, STUDY_ROOT_GET) == 0) {
            message.CommandField = DIMSE_C_GET_RQ;
            message.msg.CGetRQ = {id, STUDY_ROOT_GET, DIMSE_PRIORITY_MEDIUM, DIMSE_DATASET_PRESENT};
        } else {
            message.CommandField = DIMSE_C_MOVE_RQ;
            message.msg.CMoveRQ = {id, STUDY_ROOT_MOVE, DIMSE_PRIORITY_MEDIUM, DIMSE_DATASET_PRESENT, ""};
            ASC_getAPTitles(association->params, message.msg.CMoveRQ.MoveDestination, sizeof(DIC_AE), nullptr, 0,
                            nullptr, 0);
        }
        return outgoing->link.check(DIMSE_sendMessageUsingMemoryData(
                                        association, ASC_findAcceptedPresentationContextID(association, sop_class_uid),
                                        &message, nullptr, static_cast<DcmDataset *>(unwrap(identifier)), nullptr,
                                        nullptr),
                                    error);
    });
}

template <typename Response> static Progress progress_of(const Response &response, Tally tally)
{
    return {nullptr, response.DimseStatus, response.DataSetType != DIMSE_DATASET_NULL, tally};
}

template <typename Response> static Progress progress_of_retrieval(const Response &response)
{
    return progress_of(response, {response.NumberOfRemainingSubOperations, response.NumberOfCompletedSubOperations,
                                  response.NumberOfFailedSubOperations, response.NumberOfWarningSubOperations});
}

bool outgoing_await(Outgoing *outgoing, Progress *progress, Error *error)
{
    return outgoing->attempt(error, [&] {
        Link &link = outgoing->link;
        if (!link.check(link.read_command(), error))
            return false;
        const T_DIMSE_Message &message = link.command;
        if (message.CommandField == DIMSE_C_STORE_RQ)
            *progress = {message.msg.CStoreRQ.AffectedSOPInstanceUID, QUERY_PENDING, true, {}};
        else if (message.CommandField == DIMSE_C_FIND_RSP)
            *progress = progress_of(message.msg.CFindRSP, {});
        else if (message.CommandField == DIMSE_C_GET_RSP)
            *progress = progress_of_retrieval(message.msg.CGetRSP);
        else if (message.CommandField == DIMSE_C_MOVE_RSP)
            *progress = progress_of_retrieval(message.msg.CMoveRSP);
        else
            return FAIL(error, ERROR_INPUT, "it sent the unexpected command %04X", message.CommandField);
        return true;
    });
}

bool outgoing_read_object(Outgoing *outgoing, ByteSink *sink, void *context, Error *error)
{
    return outgoing->attempt(error, [&] { return outgoing->link.read_data_set(sink, context, error); });
}

bool outgoing_answer_store(Outgoing *outgoing, uint16_t status, Error *error)
{
    return outgoing->attempt(error, [&] { return outgoing->link.answer_store(status, nullptr, error); });
}

void outgoing_abandon(Outgoing *outgoing)
{
    outgoing->broken = true;
}

bool outgoing_ask_commitment(Outgoing *outgoing, const Dataset *request, Error *error)
{
    return outgoing->attempt(error, [&] {
        T_ASC_Association *association = outgoing->link.association;
        T_DIMSE_Message message = {};
        message.CommandField = DIMSE_N_ACTION_RQ;
        // PS3.4 J.3.2: the one action has type 1.
        message.msg.NActionRQ = {association->nextMsgID++, UID_StorageCommitmentPushModelSOPClass,
                                 UID_StorageCommitmentPushModelSOPInstance, 1, DIMSE_DATASET_PRESENT};
        return outgoing->link.check(
            DIMSE_sendMessageUsingMemoryData(
                association, ASC_findAcceptedPresentationContextID(association, STORAGE_COMMITMENT), &message, nullptr,
                static_cast<DcmDataset *>(unwrap(request)), nullptr, nullptr),
            error);
    });
}

bool outgoing_next(Outgoing *outgoing, bool patiently, Reply *reply, ByteSink *sink, void *context, Error *error)
{
    return outgoing->attempt(error, [&] {
        Link &link = outgoing->link;
        *reply = {Reply::REPLY_NONE, 0};
        if (!patiently && !ASC_dataWaiting(link.association, 0))
            return true;
        if (!link.check(link.read_command(), error))
            return false;
        if (link.command.CommandField == DIMSE_N_EVENT_REPORT_RQ) {
            reply->kind = Reply::REPLY_REPORT;
            return link.read_data_set(sink, context, error);
        }
        if (link.command.CommandField != DIMSE_N_ACTION_RSP)
            return FAIL(error, ERROR_INPUT, "it sent the unexpected command %04X", link.command.CommandField);
        const T_DIMSE_N_ActionRSP &answer = link.command.msg.NActionRSP;
        *reply = {Reply::REPLY_ANSWER, answer.DimseStatus};
        return answer.DataSetType == DIMSE_DATASET_NULL
               || link.read_data_set([](void *, const void *, size_t) {}, nullptr, error);
    });
}

bool outgoing_answer_report(Outgoing *outgoing, uint16_t status, Error *error)
{
    return outgoing->attempt(error, [&] { return outgoing->link.answer_report(status, error); });
}

const char *sop_class_name(const char *uid)
{
    return dcmFindNameOfUID(uid, uid);
}
