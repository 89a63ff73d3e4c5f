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
};

namespace
{

ClassKind class_kind(const char *uid)
{
    if (strcmp(uid, UID_VerificationSOPClass) == 0)
        return CLASS_VERIFICATION;
    if (strcmp(uid, UID_StorageCommitmentPushModelSOPClass) == 0)
        return CLASS_COMMITMENT;
    if (dcmIsaStorageSOPClassUID(uid))
        return CLASS_STORAGE;
    return dcmFindNameOfUID(uid) ? CLASS_OTHER : CLASS_UNKNOWN;
}

OFCondition negotiate(T_ASC_Parameters *parameters, const T_ASC_PresentationContext &context, Ranking *rank,
                      const void *caller)
{
    Proposal proposal = {context.abstractSyntax, nullptr, class_kind(context.abstractSyntax), false};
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
    // PS3.4 J.3.3: an archive that calls to report asks for the role of the provider, though some do not bother.
    const bool provides = proposal.class_kind == CLASS_COMMITMENT && context.proposedRole != ASC_SC_ROLE_DEFAULT;
    if (best)
        return ASC_acceptPresentationContext(parameters, context.presentationContextID, best,
                                             provides ? ASC_SC_ROLE_SCP : ASC_SC_ROLE_DEFAULT);
    // Every SOP class that is taken at all is taken in the default transfer syntax.
    proposal = {context.abstractSyntax, UID_LittleEndianImplicitTransferSyntax, proposal.class_kind, true};
    return ASC_refusePresentationContext(parameters, context.presentationContextID,
                                         rank(caller, &proposal) ? ASC_P_TRANSFERSYNTAXESNOTSUPPORTED
                                                                 : ASC_P_ABSTRACTSYNTAXNOTSUPPORTED);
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
        const T_DIMSE_Message &message = link.command;
        const OFCondition got = link.read_command();
        if (got == DUL_PEERREQUESTEDRELEASE) {
            link.established = false;
            *request = {Request::REQUEST_RELEASE, nullptr};
            return link.check(ASC_acknowledgeRelease(link.association), error);
        }
        if (!link.check(got, error))
            return false;
        if (message.CommandField == DIMSE_C_ECHO_RQ)
            *request = {Request::REQUEST_ECHO, nullptr};
        else if (message.CommandField == DIMSE_C_STORE_RQ)
            *request = {Request::REQUEST_STORE, message.msg.CStoreRQ.AffectedSOPInstanceUID};
        else if (message.CommandField == DIMSE_N_EVENT_REPORT_RQ)
            *request = {Request::REQUEST_REPORT, nullptr};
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
        DcmDataset *detail =
            comment && comments.putAndInsertString(DCM_ErrorComment, comment).good() ? &comments : nullptr;
        if (message.CommandField == DIMSE_C_ECHO_RQ)
            return link.check(
                DIMSE_sendEchoResponse(link.association, link.context_id, &message.msg.CEchoRQ, status, detail), error);
        T_DIMSE_C_StoreRSP answer = {};
        answer.DimseStatus = status;
        return link.check(
            DIMSE_sendStoreResponse(link.association, link.context_id, &message.msg.CStoreRQ, &answer, detail), error);
    });
}
