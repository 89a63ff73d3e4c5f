#include "scp/dicom/net/link.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <dcmtk/dcmnet/dcmtrans.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

namespace
{

// DCMTK's connect cannot be interrupted, so this also bounds how long a stop takes.
constexpr int CONNECT_SECONDS = 5;
// PS3.8 9.1.5: the peer closes the connection after a release, a rejection or an abort.
constexpr double CLOSE_SECONDS = 1;

// DCMTK takes an accepted socket only through a global variable.
std::mutex handover_mutex;

void switch_on(int socket, int tcp_option)
{
    const int on = 1;
    setsockopt(socket, IPPROTO_TCP, tcp_option, &on, sizeof on);
}

class Connection : public DcmTCPConnection
{
  public:
    Connection(int socket, Link &owner) : DcmTCPConnection(socket), link(owner)
    {
        switch_on(socket, TCP_NODELAY);
    }

    ssize_t read(void *bytes, size_t count) override
    {
        for (;;) {
            const ssize_t got = recv(getSocket(), bytes, count, MSG_DONTWAIT);
            if (got >= 0 || errno != EAGAIN || !networkDataAvailable(1))
                return got;
        }
    }

    ssize_t write(void *bytes, size_t count) override
    {
        for (size_t done = 0; done < count;) {
            const ssize_t sent =
                send(getSocket(), static_cast<char *>(bytes) + done, count - done, MSG_DONTWAIT | MSG_NOSIGNAL);
            if (sent >= 0)
                done += sent;
            else if (errno != EAGAIN || !link.wait(getSocket(), POLLOUT))
                return -1;
        }
        return static_cast<ssize_t>(count);
    }

    OFBool networkDataAvailable(int seconds) override
    {
        if (seconds == 0)
            return DcmTCPConnection::networkDataAvailable(0);
        // A peer with Nagle's algorithm on holds back its last bytes until we acknowledge. Linux forgets this option.
        switch_on(getSocket(), TCP_QUICKACK);
        return link.wait(getSocket(), POLLIN);
    }

  private:
    Link &link;
};

} // namespace

Link::Link(const Patience &limits) : patience(limits)
{
    dcmDisableGethostbyaddr.set(OFTrue);
    dcmConnectionTimeout.set(CONNECT_SECONDS);
}

Link::~Link()
{
    limit_to(CLOSE_SECONDS);
    if (association) {
        if (established)
            ASC_abortAssociation(association);
        else if (network->role == NET_ACCEPTOR && association->DULassociation)
            ASC_dataWaiting(association, 1);
        ASC_destroyAssociation(&association);
    }
    if (network)
        ASC_dropNetwork(&network);
}

void Link::limit_to(double seconds)
{
    deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

bool Link::wait(int socket, short events)
{
    pollfd watched[] = {{socket, events, 0}, {patience.stop_fd, POLLIN, 0}};
    int ready = 0;
    do {
        const std::chrono::duration<double> left = deadline - Clock::now();
        ready = poll(watched, 2, static_cast<int>(1000 * std::clamp(left.count(), 0.0, patience.idle_seconds)));
    } while (ready < 0 && errno == EINTR);
    if (ready > 0 && !watched[1].revents)
        return true;
    gave_up = watched[1].revents ? "the node is stopping" : "the peer was silent for too long";
    errno = ETIMEDOUT;
    return false;
}

bool Link::check(const OFCondition &condition, Error *error) const
{
    if (condition.good())
        return true;
    if (gave_up)
        return FAIL(error, ERROR_SYSTEM, "%s", gave_up);
    if (condition == DUL_PEERABORTEDASSOCIATION || condition == DUL_NETWORKCLOSED)
        return FAIL(error, ERROR_SYSTEM, "the peer hung up");
    // DCMTK stacks causes a line each, the deepest last, after their numbers: "0006:031b ".
    const char *deepest = strrchr(condition.text(), '\n');
    const char *after_number = deepest ? strchr(deepest, ' ') : nullptr;
    return FAIL(error, ERROR_SYSTEM, "%s", after_number ? after_number + 1 : condition.text());
}

DcmTransportConnection *Link::createConnection(DcmNativeSocketType socket, OFBool /*secure*/)
{
    auto *connection = new Connection(socket, *this);
    if (handover)
        handover.unlock();
    limit_to(patience.negotiation_seconds);
    return connection;
}

bool Link::open_network(T_ASC_NetworkRole role, Error *error)
{
    // DCMTK's own timer only has to outlast ours.
    const int seconds = static_cast<int>(patience.negotiation_seconds) + 2;
    return check(ASC_initializeNetwork(role, 0, seconds, &network), error)
           && check(ASC_setTransportLayer(network, this, 0), error);
}

bool Link::receive(int socket, Error *error)
{
    const int copy = fcntl(socket, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (copy < 0)
        return FAIL(error, ERROR_SYSTEM, "%s", strerror(errno));
    handover = std::unique_lock(handover_mutex);
    // With this set, DCMTK opens no listening socket of its own.
    dcmExternalSocketHandle.set(copy);
    const bool received = open_network(NET_ACCEPTOR, error)
                          && check(ASC_receiveAssociation(network, &association, ASC_MAXIMUMPDUSIZE), error);
    if (handover) {
        handover.unlock();
        close(copy);
    }
    deadline = Clock::time_point::max();
    // DCMTK reports a connection that closed before its request as a success.
    return received
           && (association->params->DULparams.applicationContextName[0]
               || FAIL(error, ERROR_SYSTEM, "%s", gave_up ? gave_up : "the peer asked for no association"));
}

bool Link::request(T_ASC_Parameters *parameters, Error *error)
{
    const OFCondition answer =
        open_network(NET_REQUESTOR, error) ? ASC_requestAssociation(network, parameters, &association) : ASC_NULLKEY;
    deadline = Clock::time_point::max();
    established = answer.good();
    if (answer == DUL_ASSOCIATIONREJECTED) {
        T_ASC_RejectParameters rejection;
        ASC_getRejectParameters(parameters, &rejection);
        OFString text;
        error_set(error, ERROR_SYSTEM, "it rejected the association (%s)",
                  ASC_printRejectParameters(text, &rejection).c_str());
        std::replace(error->message, error->message + strlen(error->message), '\n', ' ');
    } else if (network) {
        check(answer, error);
    }
    if (!association)
        ASC_destroyAssociationParameters(&parameters);
    return established;
}
