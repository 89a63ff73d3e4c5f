// One association with its own DCMTK network, over a connection whose every wait is bounded.
#pragma once

#include "scp/dicom/dcmtk.hpp"

#include <chrono>
#include <dcmtk/dcmnet/assoc.h>
#include <dcmtk/dcmnet/dcmlayer.h>
#include <dcmtk/dcmnet/dcmtrans.h>
#include <dcmtk/dcmnet/dimse.h>
#include <mutex>
#include <string>
#include <vector>

extern "C" {
#include "scp/dicom/net/parcel.h"
#include "scp/dicom/net/patience.h"
#include "scp/dicom/net/sink.h"
#include "scp/dicom/net/tls.h"
}

// DCMTK parses a command by recursion, and may take a whole PDU for one. Small PDUs keep that within the stack, and
// larger ones are no faster.
constexpr long PDU_MOST_BYTES = 16384;

class Link : private DcmTransportLayer
{
  public:
    // `security` is null for plain TCP.
    Link(const Patience &limits, Tls *security);
    ~Link() override;

    // Reads the association request from a connected socket, which stays the caller's.
    bool receive(int socket, Error *error);
    // Connects and asks for an association. Takes the parameters.
    bool request(T_ASC_Parameters *parameters, const char *host, Error *error);

    // Reads the next message's command into `command`, and then its data set.
    OFCondition read_command();
    bool read_data_set(ByteSink *sink, void *context, Error *error);
    // Answers the C-STORE, or the N-EVENT-REPORT, in `command`.
    bool answer_store(uint16_t status, DcmDataset *detail, Error *error);
    bool answer_report(uint16_t status, Error *error);

    struct Context {
        T_ASC_PresentationContextID id;
        std::string sop_class_uid, syntax_uid;
    };
    // The accepted context in which the parcel can be sent, or null.
    const Context *context_for(const Parcel &parcel) const;
    // Sends it there, and waits for the status. A C-CANCEL that comes meanwhile is left in `cancel`, unless that is
    // null.
    bool store(const Parcel &parcel, uint16_t *status, T_DIMSE_DetectedCancelParameters *cancel, Error *error);

    // Runs `send`, which gives an OFCondition and reads nothing, and sends what it writes in few pieces.
    template <typename Send> bool send_gathered(Error *error, Send send)
    {
        gathers = true;
        const OFCondition sent = send();
        gathers = false;
        char nothing = 0;
        return check(sent, error) && check(connection->write(&nothing, 0) == 0 ? EC_Normal : DUL_NETWORKCLOSED, error);
    }

    // Turns a bad condition into an error, which tells a silent peer from one that hung up.
    bool check(const OFCondition &condition, Error *error) const;
    // Waits for poll events on the socket.
    bool wait(int socket, short events);
    // What DCMTK gathers in memory is bounded: from expect_command until a data set is read.
    void expect_command();
    bool may_read(size_t count);
    ssize_t count_read(ssize_t count);

    T_ASC_Association *association = nullptr;
    bool established = false; // If it is still set at the end, the association is aborted.
    bool gathers = false;     // What is written may wait for more.
    T_DIMSE_Message command = {};
    T_ASC_PresentationContextID context_id = 0; // Of `command`.
    std::string peer_certificate;               // Its subject.
    std::string gave_up;                        // Why the connection did.

  private:
    using Clock = std::chrono::steady_clock;

    DcmTransportConnection *createConnection(DcmNativeSocketType socket, OFBool secure) override;
    bool open_network(T_ASC_NetworkRole role, Error *error);
    static Clock::time_point after(double seconds);
    void limit_to(double seconds);

    const std::vector<Context> &storage_contexts() const;
    bool await_stored(DIC_US message_id, uint16_t *status, T_DIMSE_DetectedCancelParameters *cancel, Error *error);

    Patience patience;
    DcmTransportConnection *connection = nullptr; // DCMTK owns it.
    Tls *tls;
    const char *called_host = nullptr;
    T_ASC_Network *network = nullptr;
    std::unique_lock<std::mutex> handover;
    Clock::time_point deadline = Clock::time_point::max();
    Clock::time_point end = Clock::time_point::max(); // Of patience.total_seconds.
    mutable std::vector<Context> sendable;            // Once they were needed.
    size_t allowance = SIZE_MAX;
};
