#include "scp/dicom/net/link.hpp"

#include <dcmtk/dcmnet/dimse.h>
#include <dcmtk/ofstd/ofstd.h>
#include <memory>
#include <string>

extern "C" {
#include "scp/dicom/net/outgoing.h"
}

struct Outgoing {
    explicit Outgoing(const Patience &patience) : link(patience)
    {
    }

    Link link;
    bool broken = false;
};

Outgoing *outgoing_open(const Call *call, const char *const *sop_class_uids, const Patience *patience, Error *error)
{
    return guarded(error, [&]() -> Outgoing * {
        auto outgoing = std::make_unique<Outgoing>(*patience);
        const std::string address = std::string(call->host) + ":" + std::to_string(call->port);
        T_ASC_Parameters *parameters = nullptr;
        if (!outgoing->link.check(ASC_createAssociationParameters(&parameters, ASC_DEFAULTMAXPDU), error))
            return nullptr;
        ASC_setAPTitles(parameters, call->calling_title, call->called_title, nullptr);
        ASC_setPresentationAddresses(parameters, "", address.c_str());
        const char *syntaxes[] = {UID_LittleEndianExplicitTransferSyntax, UID_LittleEndianImplicitTransferSyntax};
        // Presentation context IDs are odd (PS3.8 9.3.2.2).
        for (int i = 0; sop_class_uids[i]; i++)
            ASC_addPresentationContext(parameters, 2 * i + 1, sop_class_uids[i], syntaxes, COUNT_OF(syntaxes));
        return outgoing->link.request(parameters, error) ? outgoing.release() : nullptr;
    });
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

bool outgoing_store(Outgoing *outgoing, const char *path, const char *sop_class_uid, const char *sop_instance_uid,
                    uint16_t *status, Error *error)
{
    outgoing->broken = !guarded(error, [&] {
        T_ASC_Association *association = outgoing->link.association;
        T_DIMSE_C_StoreRQ store = {};
        store.MessageID = association->nextMsgID++;
        store.Priority = DIMSE_PRIORITY_MEDIUM;
        store.DataSetType = DIMSE_DATASET_PRESENT;
        OFStandard::strlcpy(store.AffectedSOPClassUID, sop_class_uid, sizeof store.AffectedSOPClassUID);
        OFStandard::strlcpy(store.AffectedSOPInstanceUID, sop_instance_uid, sizeof store.AffectedSOPInstanceUID);
        T_DIMSE_C_StoreRSP answer = {};
        DcmDataset *detail = nullptr;
        const OFCondition sent =
            DIMSE_storeUser(association, ASC_findAcceptedPresentationContextID(association, sop_class_uid), &store,
                            path, nullptr, nullptr, nullptr, DIMSE_BLOCKING, 0, &answer, &detail);
        delete detail;
        *status = answer.DimseStatus;
        return outgoing->link.check(sent, error);
    });
    return !outgoing->broken;
}

const char *sop_class_name(const char *uid)
{
    return dcmFindNameOfUID(uid, uid);
}
