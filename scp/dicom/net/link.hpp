// One association with its own DCMTK network, over a TCP connection whose every wait is bounded.
#pragma once

#include "scp/dicom/dcmtk.hpp"

#include <chrono>
#include <dcmtk/dcmnet/assoc.h>
#include <dcmtk/dcmnet/dcmlayer.h>
#include <mutex>

extern "C" {
#include "scp/dicom/net/patience.h"
}

class Link : private DcmTransportLayer
{
  public:
    explicit Link(const Patience &limits);
    ~Link() override;

    // Reads the association request from a connected socket, which stays the caller's.
    bool receive(int socket, Error *error);
    // Connects and asks for an association. Takes the parameters.
    bool request(T_ASC_Parameters *parameters, Error *error);

    // Turns a bad condition into an error, which tells a silent peer from one that hung up.
    bool check(const OFCondition &condition, Error *error) const;
    // Waits for poll events on the socket.
    bool wait(int socket, short events);

    T_ASC_Association *association = nullptr;
    bool established = false; // If it is still set at the end, the association is aborted.

  private:
    using Clock = std::chrono::steady_clock;

    DcmTransportConnection *createConnection(DcmNativeSocketType socket, OFBool secure) override;
    bool open_network(T_ASC_NetworkRole role, Error *error);
    void limit_to(double seconds);

    Patience patience;
    T_ASC_Network *network = nullptr;
    std::unique_lock<std::mutex> handover;
    Clock::time_point deadline = Clock::time_point::max();
    const char *gave_up = nullptr;
};
