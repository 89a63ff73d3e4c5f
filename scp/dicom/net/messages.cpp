// The messages that both kinds of association exchange.
#include "scp/dicom/net/link.hpp"

#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcmetinf.h>
#include <dcmtk/dcmdata/dcostrma.h>
#include <dcmtk/ofstd/ofstd.h>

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

// PS3.10 7.1.
OFCondition write_file_header(const char *class_uid, const char *instance_uid, const char *syntax_uid,
                              DcmOutputStream &stream)
{
    static const Uint8 VERSION[] = {0, 1};
    DcmMetaInfo header;
    header.putAndInsertUint8Array(DCM_FileMetaInformationVersion, VERSION, sizeof VERSION);
    header.putAndInsertString(DCM_MediaStorageSOPClassUID, class_uid);
    header.putAndInsertString(DCM_MediaStorageSOPInstanceUID, instance_uid);
    header.putAndInsertString(DCM_TransferSyntaxUID, syntax_uid);
    header.putAndInsertString(DCM_ImplementationClassUID, OFFIS_IMPLEMENTATION_CLASS_UID);
    header.computeGroupLengthAndPadding(EGL_withGL, EPD_noChange, EXS_LittleEndianExplicit, EET_UndefinedLength);
    header.transferInit();
    return header.write(stream, EXS_LittleEndianExplicit, EET_ExplicitLength, nullptr);
}

} // namespace

OFCondition Link::read_command()
{
    expect_command();
    command = {};
    return DIMSE_receiveCommand(association, DIMSE_BLOCKING, 0, &context_id, &command, nullptr);
}

bool Link::read_data_set(ByteSink *sink, void *context, Error *error)
{
    allowance = SIZE_MAX;
    SinkConsumer consumer;
    consumer.sink = sink;
    consumer.context = context;
    SinkStream stream(&consumer);
    const bool is_store = command.CommandField == DIMSE_C_STORE_RQ;
    const char *class_uid =
        is_store ? command.msg.CStoreRQ.AffectedSOPClassUID : UID_StorageCommitmentPushModelSOPClass;
    const char *instance_uid =
        is_store ? command.msg.CStoreRQ.AffectedSOPInstanceUID : UID_StorageCommitmentPushModelSOPInstance;
    T_ASC_PresentationContext accepted;
    T_ASC_PresentationContextID data_context = 0;
    return check(ASC_findAcceptedPresentationContext(association->params, context_id, &accepted), error)
           && check(write_file_header(class_uid, instance_uid, accepted.acceptedTransferSyntax, stream), error)
           && check(
               DIMSE_receiveDataSetInFile(association, DIMSE_BLOCKING, 0, &data_context, &stream, nullptr, nullptr),
               error)
           && (data_context == context_id
               || FAIL(error, ERROR_INPUT, "a command and its object came in different presentation contexts"));
}

bool Link::answer_store(uint16_t status, DcmDataset *detail, Error *error)
{
    T_DIMSE_C_StoreRSP answer = {};
    answer.DimseStatus = status;
    return send_gathered(error, [&] {
        return DIMSE_sendStoreResponse(association, context_id, &command.msg.CStoreRQ, &answer, detail);
    });
}

bool Link::answer_report(uint16_t status, Error *error)
{
    const T_DIMSE_N_EventReportRQ &report = command.msg.NEventReportRQ;
    T_DIMSE_Message message = {};
    message.CommandField = DIMSE_N_EVENT_REPORT_RSP;
    T_DIMSE_N_EventReportRSP &answer = message.msg.NEventReportRSP;
    answer.MessageIDBeingRespondedTo = report.MessageID;
    answer.DimseStatus = status;
    answer.DataSetType = DIMSE_DATASET_NULL;
    answer.EventTypeID = report.EventTypeID;
    OFStandard::strlcpy(answer.AffectedSOPClassUID, report.AffectedSOPClassUID, sizeof(DIC_UI));
    OFStandard::strlcpy(answer.AffectedSOPInstanceUID, report.AffectedSOPInstanceUID, sizeof(DIC_UI));
    answer.opts =
        O_NEVENTREPORT_AFFECTEDSOPCLASSUID | O_NEVENTREPORT_AFFECTEDSOPINSTANCEUID | O_NEVENTREPORT_EVENTTYPEID;
    return check(
        DIMSE_sendMessageUsingMemoryData(association, context_id, &message, nullptr, nullptr, nullptr, nullptr), error);
}
