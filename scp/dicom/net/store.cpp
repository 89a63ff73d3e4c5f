// Sends a file by C-STORE.
#include "scp/dicom/net/link.hpp"

#include <algorithm>
#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcmetinf.h>
#include <dcmtk/dcmdata/dcostrmb.h>
#include <dcmtk/ofstd/ofstd.h>
#include <fstream>
#include <vector>

namespace
{

bool is_native(const char *syntax_uid)
{
#if OFFIS_DCMTK_VERSION_NUMBER < 370
    return DcmXfer(syntax_uid).isNotEncapsulated();
#else
    return DcmXfer(syntax_uid).usesNativeFormat();
#endif
}

// The length of the file's data set, if it can go as it is in this transfer syntax; otherwise 0.
size_t straight_bytes(const char *path, const char *syntax_uid)
{
    // PS3.10 7.1: the preamble, the prefix and the group's length come before what that length counts.
    constexpr size_t UNCOUNTED_BYTES = 128 + 4 + 12;
    DcmMetaInfo header;
    const char *own_syntax = nullptr;
    Uint32 header_bytes = 0;
    if (header.loadFile(path).bad() || header.findAndGetUint32(DCM_FileMetaInformationGroupLength, header_bytes).bad()
        || header.findAndGetString(DCM_TransferSyntaxUID, own_syntax).bad() || !own_syntax
        || strcmp(own_syntax, syntax_uid) != 0)
        return 0;
    const size_t size = OFStandard::getFileSize(path), start = UNCOUNTED_BYTES + header_bytes;
    // PS3.8 annex E: a fragment has an even length.
    return size > start && (size - start) % 2 == 0 ? size - start : 0;
}

struct Channel {
    T_ASC_Association *association;
    T_ASC_PresentationContextID context;

    OFCondition send(DUL_DATAPDV type, void *bytes, size_t count, bool last) const
    {
        DUL_PDV fragment = {count, context, type, last, bytes};
        DUL_PDVLIST list = {};
        list.count = 1;
        list.pdv = &fragment;
        return DUL_WritePDVs(&association->DULassociation, &list);
    }
};

// PS3.7 9.3.1.1. DCMTK sends a command only together with a data set that it has parsed.
OFCondition send_command(const Channel &channel, const T_DIMSE_C_StoreRQ &request)
{
    DcmDataset command;
    command.putAndInsertString(DCM_AffectedSOPClassUID, request.AffectedSOPClassUID);
    command.putAndInsertUint16(DCM_CommandField, DIMSE_C_STORE_RQ);
    command.putAndInsertUint16(DCM_MessageID, request.MessageID);
    command.putAndInsertUint16(DCM_Priority, request.Priority);
    command.putAndInsertUint16(DCM_CommandDataSetType, request.DataSetType);
    command.putAndInsertString(DCM_AffectedSOPInstanceUID, request.AffectedSOPInstanceUID);
    if (request.opts & O_STORE_MOVEORIGINATORAETITLE) {
        command.putAndInsertString(DCM_MoveOriginatorApplicationEntityTitle,
                                   request.MoveOriginatorApplicationEntityTitle);
        command.putAndInsertUint16(DCM_MoveOriginatorMessageID, request.MoveOriginatorID);
    }
    char buffer[512];
    DcmOutputBufferStream stream(buffer, sizeof buffer);
    command.transferInit();
    const OFCondition written =
        command.write(stream, EXS_LittleEndianImplicit, EET_ExplicitLength, nullptr, EGL_withGL);
    void *bytes = nullptr;
    offile_off_t count = 0;
    stream.flushBuffer(bytes, count);
    return written.bad() ? written : channel.send(DUL_COMMANDPDV, bytes, count, true);
}

OFCondition send_end_of_file(const Channel &channel, const char *path, size_t count)
{
    std::vector<char> piece(channel.association->sendPDVLength & ~size_t{1});
    char buffer[64 << 10];
    std::ifstream file;
    file.rdbuf()->pubsetbuf(buffer, sizeof buffer);
    file.open(path, std::ios::binary);
    file.seekg(-static_cast<std::streamoff>(count), std::ios::end);
    OFCondition sent = EC_Normal;
    while (count > 0 && sent.good()) {
        const size_t length = std::min(count, piece.size());
        count -= length;
        sent = file.read(piece.data(), static_cast<std::streamsize>(length))
                   ? channel.send(DUL_DATASETPDV, piece.data(), length, count == 0)
                   : EC_InvalidStream;
    }
    return sent;
}

T_DIMSE_Message request_for(const Parcel &parcel, DIC_US message_id)
{
    T_DIMSE_Message message = {};
    message.CommandField = DIMSE_C_STORE_RQ;
    T_DIMSE_C_StoreRQ &request = message.msg.CStoreRQ;
    request.MessageID = message_id;
    request.Priority = DIMSE_PRIORITY_MEDIUM;
    request.DataSetType = DIMSE_DATASET_PRESENT;
    OFStandard::strlcpy(request.AffectedSOPClassUID, parcel.sop_class_uid, sizeof(DIC_UI));
    OFStandard::strlcpy(request.AffectedSOPInstanceUID, parcel.sop_instance_uid, sizeof(DIC_UI));
    if (parcel.mover_title) {
        OFStandard::strlcpy(request.MoveOriginatorApplicationEntityTitle, parcel.mover_title, sizeof(DIC_AE));
        request.MoveOriginatorID = parcel.mover_message;
        request.opts = O_STORE_MOVEORIGINATORAETITLE | O_STORE_MOVEORIGINATORID;
    }
    return message;
}

} // namespace

// A viewer proposes over a hundred, and DCMTK walks and copies its list for each.
const std::vector<Link::Context> &Link::storage_contexts() const
{
    const bool called = network->role == NET_ACCEPTOR, listed = !sendable.empty();
    for (int i = 0; !listed && i < ASC_countPresentationContexts(association->params); i++) {
        T_ASC_PresentationContext context;
        if (ASC_getPresentationContext(association->params, i, &context).good()
            && ASC_findAcceptedPresentationContext(association->params, context.presentationContextID, &context).good()
            && (!called || context.acceptedRole == ASC_SC_ROLE_SCP || context.acceptedRole == ASC_SC_ROLE_SCUSCP))
            sendable.push_back({context.presentationContextID, context.abstractSyntax, context.acceptedTransferSyntax});
    }
    return sendable;
}

// An uncompressed file is converted as it is sent, if need be.
const Link::Context *Link::context_for(const Parcel &parcel) const
{
    const Context *best = nullptr;
    for (const Context &context : storage_contexts()) {
        if (context.sop_class_uid != parcel.sop_class_uid)
            continue;
        if (context.syntax_uid == (parcel.compression ? parcel.compression : EXPLICIT_LITTLE_ENDIAN))
            return &context;
        if (!best && !parcel.compression && is_native(context.syntax_uid.c_str()))
            best = &context;
    }
    return best;
}

bool Link::await_stored(DIC_US message_id, uint16_t *status, T_DIMSE_DetectedCancelParameters *cancel, Error *error)
{
    while (check(read_command(), error)) {
        const T_DIMSE_C_StoreRSP &answer = command.msg.CStoreRSP;
        if (command.CommandField == DIMSE_C_STORE_RSP && answer.MessageIDBeingRespondedTo == message_id) {
            *status = answer.DimseStatus;
            return true;
        }
        if (!cancel || command.CommandField != DIMSE_C_CANCEL_RQ)
            return FAIL(error, ERROR_SYSTEM, "it sent command %04X, which is not the answer to the C-STORE",
                        command.CommandField);
        *cancel = {OFTrue, context_id, command.msg.CCancelRQ};
    }
    return false;
}

bool Link::store(const Parcel &parcel, uint16_t *status, T_DIMSE_DetectedCancelParameters *cancel, Error *error)
{
    const Context *context = context_for(parcel);
    if (!context)
        return FAIL(error, ERROR_USAGE, "it does not take %s", parcel.sop_class_uid);
    const Channel channel = {association, context->id};
    T_DIMSE_Message request = request_for(parcel, association->nextMsgID++);
    const size_t count = straight_bytes(parcel.path, context->syntax_uid.c_str());
    const auto send = [&] {
        if (count == 0)
            return DIMSE_sendMessageUsingFileData(association, channel.context, &request, nullptr, parcel.path, nullptr,
                                                  nullptr);
        const OFCondition sent = send_command(channel, request.msg.CStoreRQ);
        return sent.bad() ? sent : send_end_of_file(channel, parcel.path, count);
    };
    return send_gathered(error, send) && await_stored(request.msg.CStoreRQ.MessageID, status, cancel, error);
}
