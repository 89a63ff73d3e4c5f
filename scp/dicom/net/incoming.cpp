#include "scp/dicom/net/link.hpp"

#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmnet/diutil.h>
#include <memory>

extern "C" {
#include "scp/dicom/net/incoming.h"
}

struct Incoming {
    Incoming(const Patience &patience, Tls *tls) : link(patience, tls)
    {
    }

    Link link;
    DIC_AE calling_title = "", called_title = "";
    // The find, move or get that is being served, since a cancel takes its place in the link.
    T_DIMSE_Message query = {};
    T_ASC_PresentationContextID query_context = 0;
    DIC_US query_id = 0;
    bool cancelled = false;
};

namespace
{

bool is_patient_root(const char *uid)
{
    return strcmp(uid, UID_FINDPatientRootQueryRetrieveInformationModel) == 0
           || strcmp(uid, UID_MOVEPatientRootQueryRetrieveInformationModel) == 0
           || strcmp(uid, UID_GETPatientRootQueryRetrieveInformationModel) == 0;
}

ClassKind class_kind(const char *uid)
{
    if (strcmp(uid, UID_VerificationSOPClass) == 0)
        return CLASS_VERIFICATION;
    if (strcmp(uid, UID_StorageCommitmentPushModelSOPClass) == 0)
        return CLASS_COMMITMENT;
    if (is_patient_root(uid) || strcmp(uid, STUDY_ROOT_FIND) == 0 || strcmp(uid, STUDY_ROOT_MOVE) == 0
        || strcmp(uid, STUDY_ROOT_GET) == 0)
        return CLASS_QUERY;
    if (dcmIsaStorageSOPClassUID(uid))
        return CLASS_STORAGE;
    return dcmFindNameOfUID(uid) ? CLASS_OTHER : CLASS_UNKNOWN;
}

const char *best_syntax(const T_ASC_PresentationContext &context, Proposal proposal, Ranking *rank, const void *caller)
{
    const char *best = nullptr;
    for (int i = 0, best_rank = 0; i < context.transferSyntaxCount; i++) {
        proposal.syntax_uid = context.proposedTransferSyntaxes[i];
        const DcmXfer syntax(proposal.syntax_uid);
        proposal.parsable = syntax.getXfer() != EXS_Unknown && *proposal.syntax_uid;
        if (const int its_rank = rank(caller, &proposal); its_rank > best_rank) {
            best_rank = its_rank;
            best = proposal.syntax_uid;
        }
    }
    return best;
}

OFCondition negotiate(T_ASC_Parameters *parameters, const T_ASC_PresentationContext &context, Ranking *rank,
                      const void *caller)
{
    const Proposal usual = {context.abstractSyntax, IMPLICIT_LITTLE_ENDIAN, class_kind(context.abstractSyntax), true,
                            false};
    Proposal reversed = usual;
    reversed.to_caller = true;
    const bool both_ways = context.proposedRole == ASC_SC_ROLE_SCUSCP;
    if (const char *best = both_ways || context.proposedRole == ASC_SC_ROLE_SCP
                               ? best_syntax(context, reversed, rank, caller)
                               : nullptr)
        return ASC_acceptPresentationContext(parameters, context.presentationContextID, best,
                                             both_ways && rank(caller, &usual) ? ASC_SC_ROLE_SCUSCP : ASC_SC_ROLE_SCP);
    // PS3.4 J.3.3: an archive that calls to report asks for the role of the provider, though some do not bother.
    const bool provides = usual.class_kind == CLASS_COMMITMENT && context.proposedRole != ASC_SC_ROLE_DEFAULT;
    if (const char *best = best_syntax(context, usual, rank, caller))
        return ASC_acceptPresentationContext(parameters, context.presentationContextID, best,
                                             provides ? ASC_SC_ROLE_SCP : ASC_SC_ROLE_DEFAULT);
    // Every SOP class that is taken at all is taken in the default transfer syntax.
    return ASC_refusePresentationContext(parameters, context.presentationContextID,
                                         rank(caller, &usual) ? ASC_P_TRANSFERSYNTAXESNOTSUPPORTED
                                                              : ASC_P_ABSTRACTSYNTAXNOTSUPPORTED);
}

void describe_store(T_DIMSE_C_StoreRQ &store, Request *request)
{
    request->kind = Request::REQUEST_STORE;
    request->sop_instance_uid = store.AffectedSOPInstanceUID;
    DU_stripLeadingAndTrailingSpaces(store.MoveOriginatorApplicationEntityTitle);
    if (store.opts & O_STORE_MOVEORIGINATORAETITLE)
        request->mover_title = store.MoveOriginatorApplicationEntityTitle;
}

void begin_query(Incoming *incoming, Request *request)
{
    T_DIMSE_Message &query = incoming->query = incoming->link.command;
    const auto describe = [&](decltype(request->kind) kind, const auto &command) {
        request->kind = kind;
        request->message = incoming->query_id = command.MessageID;
        request->patient_root = is_patient_root(command.AffectedSOPClassUID);
    };
    incoming->query_context = incoming->link.context_id;
    incoming->cancelled = false;
    if (query.CommandField == DIMSE_C_FIND_RQ) {
        describe(Request::REQUEST_FIND, query.msg.CFindRQ);
    } else if (query.CommandField == DIMSE_C_GET_RQ) {
        describe(Request::REQUEST_GET, query.msg.CGetRQ);
    } else {
        describe(Request::REQUEST_MOVE, query.msg.CMoveRQ);
        DU_stripLeadingAndTrailingSpaces(query.msg.CMoveRQ.MoveDestination);
        request->destination_title = query.msg.CMoveRQ.MoveDestination;
    }
}

// DCMTK leaves out the counts that the status does not allow.
template <typename Command> Command tallied(const Response &response)
{
    Command command = {};
    command.DimseStatus = response.status;
    command.NumberOfRemainingSubOperations = response.tally.remaining;
    command.NumberOfCompletedSubOperations = response.tally.completed;
    command.NumberOfFailedSubOperations = response.tally.failed;
    command.NumberOfWarningSubOperations = response.tally.warned;
    return command;
}

DcmDataset *with_comment(DcmDataset &detail, const char *comment)
{
    return comment && detail.putAndInsertString(DCM_ErrorComment, comment).good() ? &detail : nullptr;
}

} // namespace

Incoming *incoming_receive(int socket, Tls *tls, const Patience *patience, Error *error)
{
    return guarded(error, [&]() -> Incoming * {
        auto incoming = std::make_unique<Incoming>(*patience, tls);
        if (!incoming->link.receive(socket, error))
            return nullptr;
        ASC_getAPTitles(incoming->link.association->params, incoming->calling_title, sizeof(DIC_AE),
                        incoming->called_title, sizeof(DIC_AE), nullptr, 0);
        DU_stripLeadingAndTrailingSpaces(incoming->calling_title);
        DU_stripLeadingAndTrailingSpaces(incoming->called_title);
        return incoming.release();
    });
}

void incoming_destroy(Incoming *incoming)
{
    delete incoming;
}

const char *incoming_calling_title(const Incoming *incoming)
{
    return incoming->calling_title;
}

const char *incoming_called_title(const Incoming *incoming)
{
    return incoming->called_title;
}

const char *incoming_certificate(const Incoming *incoming)
{
    return incoming->link.peer_certificate.empty() ? nullptr : incoming->link.peer_certificate.c_str();
}

void incoming_reject(Incoming *incoming, Rejection rejection)
{
    static const T_ASC_RejectParameters BY_REJECTION[] = {
        {ASC_RESULT_REJECTEDPERMANENT, ASC_SOURCE_SERVICEUSER, ASC_REASON_SU_CALLINGAETITLENOTRECOGNIZED},
        {ASC_RESULT_REJECTEDPERMANENT, ASC_SOURCE_SERVICEUSER, ASC_REASON_SU_CALLEDAETITLENOTRECOGNIZED},
        {ASC_RESULT_REJECTEDTRANSIENT, ASC_SOURCE_SERVICEPROVIDER_PRESENTATION_RELATED,
         ASC_REASON_SP_PRES_LOCALLIMITEXCEEDED},
    };
    Error ignored;
    guarded(&ignored,
            [&] { return ASC_rejectAssociation(incoming->link.association, &BY_REJECTION[rejection]).good(); });
}

bool incoming_accept(Incoming *incoming, Ranking *rank, const void *context, Error *error)
{
    return guarded(error, [&] {
        Link &link = incoming->link;
        T_ASC_Parameters *parameters = link.association->params;
        for (int i = 0; i < ASC_countPresentationContexts(parameters); i++) {
            T_ASC_PresentationContext proposed;
            if (!link.check(ASC_getPresentationContext(parameters, i, &proposed), error)
                || !link.check(negotiate(parameters, proposed, rank, context), error))
                return false;
        }
        link.established = link.check(ASC_acknowledgeAssociation(link.association), error);
        return link.established;
    });
}

bool incoming_next(Incoming *incoming, Request *request, Error *error)
{
    return guarded(error, [&] {
        Link &link = incoming->link;
        T_DIMSE_Message &message = link.command;
        OFCondition got = link.read_command();
        // A cancel may have crossed the last response to its request.
        while (got.good() && message.CommandField == DIMSE_C_CANCEL_RQ)
            got = link.read_command();
        *request = {};
        if (got == DUL_PEERREQUESTEDRELEASE) {
            link.established = false;
            request->kind = Request::REQUEST_RELEASE;
            return link.check(ASC_acknowledgeRelease(link.association), error);
        }
        if (!link.check(got, error))
            return false;
        if (message.CommandField == DIMSE_C_ECHO_RQ)
            request->kind = Request::REQUEST_ECHO;
        else if (message.CommandField == DIMSE_C_STORE_RQ)
            describe_store(message.msg.CStoreRQ, request);
        else if (message.CommandField == DIMSE_N_EVENT_REPORT_RQ)
            request->kind = Request::REQUEST_REPORT;
        else if (message.CommandField == DIMSE_C_FIND_RQ || message.CommandField == DIMSE_C_MOVE_RQ
                 || message.CommandField == DIMSE_C_GET_RQ)
            begin_query(incoming, request);
        else
            return FAIL(error, ERROR_INPUT, "command %04X is not one that the node serves", message.CommandField);
        return true;
    });
}

bool incoming_read_object(Incoming *incoming, ByteSink *sink, void *context, Error *error)
{
    return guarded(error, [&] { return incoming->link.read_data_set(sink, context, error); });
}

bool incoming_answer(Incoming *incoming, uint16_t status, const char *comment, Error *error)
{
    return guarded(error, [&] {
        Link &link = incoming->link;
        const T_DIMSE_Message &message = link.command;
        if (message.CommandField == DIMSE_N_EVENT_REPORT_RQ)
            return link.answer_report(status, error);
        DcmDataset comments;
        DcmDataset *detail = with_comment(comments, comment);
        if (message.CommandField == DIMSE_C_ECHO_RQ)
            return link.check(
                DIMSE_sendEchoResponse(link.association, link.context_id, &message.msg.CEchoRQ, status, detail), error);
        return link.answer_store(status, detail, error);
    });
}

static OFCondition send_response(const Incoming *incoming, const Response &response)
{
    T_ASC_Association *association = incoming->link.association;
    const T_DIMSE_Message &query = incoming->query;
    const T_ASC_PresentationContextID context = incoming->query_context;
    auto *identifier = static_cast<DcmDataset *>(unwrap(response.identifier));
    DcmDataset comments;
    DcmDataset *detail = with_comment(comments, response.comment);
    if (query.CommandField == DIMSE_C_MOVE_RQ) {
        auto command = tallied<T_DIMSE_C_MoveRSP>(response);
        return DIMSE_sendMoveResponse(association, context, &query.msg.CMoveRQ, &command, identifier, detail);
    }
    if (query.CommandField == DIMSE_C_GET_RQ) {
        auto command = tallied<T_DIMSE_C_GetRSP>(response);
        return DIMSE_sendGetResponse(association, context, &query.msg.CGetRQ, &command, identifier, detail);
    }
    T_DIMSE_C_FindRSP command = {};
    command.DimseStatus = response.status;
    return DIMSE_sendFindResponse(association, context, &query.msg.CFindRQ, &command, identifier, detail);
}

bool incoming_respond(Incoming *incoming, const Response *response, Error *error)
{
    return guarded(
        error, [&] { return incoming->link.send_gathered(error, [&] { return send_response(incoming, *response); }); });
}

bool incoming_check_cancel(Incoming *incoming, bool *cancelled, Error *error)
{
    return guarded(error, [&] {
        Link &link = incoming->link;
        if (!incoming->cancelled && ASC_dataWaiting(link.association, 0)) {
            if (!link.check(link.read_command(), error))
                return false;
            if (link.command.CommandField != DIMSE_C_CANCEL_RQ)
                return FAIL(error, ERROR_INPUT, "it sent command %04X during a query", link.command.CommandField);
            incoming->cancelled = link.command.msg.CCancelRQ.MessageIDBeingRespondedTo == incoming->query_id;
        }
        *cancelled = incoming->cancelled;
        return true;
    });
}

bool incoming_can_store(const Incoming *incoming, const Parcel *parcel)
{
    return incoming->link.context_for(*parcel) != nullptr;
}

bool incoming_store(Incoming *incoming, const Parcel *parcel, uint16_t *status, Error *error)
{
    return guarded(error, [&] {
        T_DIMSE_DetectedCancelParameters cancel = {};
        const bool answered = incoming->link.store(*parcel, status, &cancel, error);
        incoming->cancelled |= cancel.cancelEncountered && cancel.req.MessageIDBeingRespondedTo == incoming->query_id;
        return answered;
    });
}
