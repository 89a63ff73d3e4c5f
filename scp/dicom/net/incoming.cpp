#include "scp/dicom/net/link.hpp"

#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcmetinf.h>
#include <dcmtk/dcmdata/dcostrma.h>
#include <dcmtk/dcmnet/dimse.h>
#include <dcmtk/dcmnet/diutil.h>
#include <memory>

extern "C" {
#include "scp/dicom/net/incoming.h"
}

struct Incoming {
    explicit Incoming(const Patience &patience) : link(patience)
    {
    }

    Link link;
    DIC_AE calling_title = "", called_title = "";
    T_ASC_PresentationContextID context = 0;
    T_DIMSE_Message message = {};
};

namespace
{

struct SinkConsumer : DcmConsumer {
    ByteSink *sink = nullptr;
    void *context = nullptr;

    OFBool good() const override
    {
        return OFTrue;
    }
    OFCondition status() const override
    {
        return EC_Normal;
    }
    OFBool isFlushed() const override
    {
        return OFTrue;
    }
    offile_off_t avail() const override
    {
        return INT32_MAX;
    }
    offile_off_t write(const void *bytes, offile_off_t count) override
    {
        sink(context, bytes, count);
        return count;
    }
    void flush() override
    {
    }
};

struct SinkStream : DcmOutputStream {
    explicit SinkStream(SinkConsumer *consumer) : DcmOutputStream(consumer)
    {
    }
};

ClassKind class_kind(const char *uid)
{
    if (strcmp(uid, UID_VerificationSOPClass) == 0)
        return CLASS_VERIFICATION;
    if (dcmIsaStorageSOPClassUID(uid))
        return CLASS_STORAGE;
    return dcmFindNameOfUID(uid) ? CLASS_OTHER : CLASS_UNKNOWN;
}

OFCondition negotiate(T_ASC_Parameters *parameters, const T_ASC_PresentationContext &context,
                      int (*rank)(const Proposal *))
{
    Proposal proposal = {context.abstractSyntax, nullptr, class_kind(context.abstractSyntax), false};
    const char *best = nullptr;
    for (int i = 0, best_rank = 0; i < context.transferSyntaxCount; i++) {
        proposal.syntax_uid = context.proposedTransferSyntaxes[i];
        const DcmXfer syntax(proposal.syntax_uid);
        proposal.parsable = syntax.getXfer() != EXS_Unknown && *proposal.syntax_uid;
        if (const int its_rank = rank(&proposal); its_rank > best_rank) {
            best_rank = its_rank;
            best = proposal.syntax_uid;
        }
    }
    if (best)
        return ASC_acceptPresentationContext(parameters, context.presentationContextID, best);
    // Every SOP class that is taken at all is taken in the default transfer syntax.
    proposal = {context.abstractSyntax, UID_LittleEndianImplicitTransferSyntax, proposal.class_kind, true};
    return ASC_refusePresentationContext(parameters, context.presentationContextID,
                                         rank(&proposal) ? ASC_P_TRANSFERSYNTAXESNOTSUPPORTED
                                                         : ASC_P_ABSTRACTSYNTAXNOTSUPPORTED);
}

// PS3.10 7.1.
OFCondition write_file_header(const T_DIMSE_C_StoreRQ &store, const char *syntax_uid, DcmOutputStream &stream)
{
    static const Uint8 VERSION[] = {0, 1};
    DcmMetaInfo header;
    header.putAndInsertUint8Array(DCM_FileMetaInformationVersion, VERSION, sizeof VERSION);
    header.putAndInsertString(DCM_MediaStorageSOPClassUID, store.AffectedSOPClassUID);
    header.putAndInsertString(DCM_MediaStorageSOPInstanceUID, store.AffectedSOPInstanceUID);
    header.putAndInsertString(DCM_TransferSyntaxUID, syntax_uid);
    header.putAndInsertString(DCM_ImplementationClassUID, OFFIS_IMPLEMENTATION_CLASS_UID);
    header.computeGroupLengthAndPadding(EGL_withGL, EPD_noChange, EXS_LittleEndianExplicit, EET_UndefinedLength);
    header.transferInit();
    return header.write(stream, EXS_LittleEndianExplicit, EET_ExplicitLength, nullptr);
}

} // namespace

Incoming *incoming_receive(int socket, const Patience *patience, Error *error)
{
    return guarded(error, [&]() -> Incoming * {
        auto incoming = std::make_unique<Incoming>(*patience);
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

bool incoming_accept(Incoming *incoming, int (*rank)(const Proposal *proposal), Error *error)
{
    return guarded(error, [&] {
        Link &link = incoming->link;
        T_ASC_Parameters *parameters = link.association->params;
        for (int i = 0; i < ASC_countPresentationContexts(parameters); i++) {
            T_ASC_PresentationContext context;
            if (!link.check(ASC_getPresentationContext(parameters, i, &context), error)
                || !link.check(negotiate(parameters, context, rank), error))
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
        const T_DIMSE_Message &message = incoming->message;
        const OFCondition got =
            DIMSE_receiveCommand(link.association, DIMSE_BLOCKING, 0, &incoming->context, &incoming->message, nullptr);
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
        else
            return FAIL(error, ERROR_INPUT, "command %04X is neither C-ECHO nor C-STORE", message.CommandField);
        return true;
    });
}

bool incoming_read_object(Incoming *incoming, ByteSink *sink, void *context, Error *error)
{
    return guarded(error, [&] {
        Link &link = incoming->link;
        SinkConsumer consumer;
        consumer.sink = sink;
        consumer.context = context;
        SinkStream stream(&consumer);
        T_ASC_PresentationContext accepted;
        T_ASC_PresentationContextID data_context = 0;
        return link.check(ASC_findAcceptedPresentationContext(link.association->params, incoming->context, &accepted),
                          error)
               && link.check(write_file_header(incoming->message.msg.CStoreRQ, accepted.acceptedTransferSyntax, stream),
                             error)
               && link.check(DIMSE_receiveDataSetInFile(link.association, DIMSE_BLOCKING, 0, &data_context, &stream,
                                                        nullptr, nullptr),
                             error)
               && (data_context == incoming->context
                   || FAIL(error, ERROR_INPUT, "a command and its object came in different presentation contexts"));
    });
}

bool incoming_answer(Incoming *incoming, uint16_t status, const char *comment, Error *error)
{
    return guarded(error, [&] {
        Link &link = incoming->link;
        const T_DIMSE_Message &message = incoming->message;
        DcmDataset comments;
        DcmDataset *detail =
            comment && comments.putAndInsertString(DCM_ErrorComment, comment).good() ? &comments : nullptr;
        if (message.CommandField == DIMSE_C_ECHO_RQ)
            return link.check(
                DIMSE_sendEchoResponse(link.association, incoming->context, &message.msg.CEchoRQ, status, detail),
                error);
        T_DIMSE_C_StoreRSP answer = {};
        answer.DimseStatus = status;
        return link.check(
            DIMSE_sendStoreResponse(link.association, incoming->context, &message.msg.CStoreRQ, &answer, detail),
            error);
    });
}
