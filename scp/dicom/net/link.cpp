#include "scp/dicom/net/connection.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

namespace
{

// PS3.8 9.1.5: the peer closes the connection after a release, a rejection or an abort.
constexpr double CLOSE_SECONDS = 1;

// DCMTK takes an accepted socket only through a global variable.
std::mutex handover_mutex;

} // namespace

Link::Link(const Patience &limits, Tls *security) : patience(limits), tls(security)
{
    dcmDisableGethostbyaddr.set(OFTrue);
    if (limits.total_seconds > 0)
        end = after(limits.total_seconds);
}

Link::~Link()
{
    gathers = false;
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

Link::Clock::time_point Link::after(double seconds)
{
    return Clock::now() + std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

void Link::limit_to(double seconds)
{
    deadline = after(seconds);
}

bool Link::wait(int socket, short events)
{
    pollfd watched[] = {{socket, events, 0}, {patience.stop_fd, POLLIN, 0}};
    int ready = 0;
    do {
        const std::chrono::duration<double> left = std::min(deadline, end) - Clock::now();
        ready = poll(watched, 2, static_cast<int>(1000 * std::clamp(left.count(), 0.0, patience.idle_seconds)));
    } while (ready < 0 && errno == EINTR);
    if (ready > 0 && !watched[1].revents)
        return true;
    gave_up = watched[1].revents ? "the node is stopping" : "the peer was silent for too long";
    errno = ETIMEDOUT;
    return false;
}

// A command has some hundred bytes, but DCMTK reads the whole of the PDU that it is in.
void Link::expect_command()
{
    allowance = PDU_MOST_BYTES + 1024;
}

bool Link::may_read(size_t count)
{
    if (count <= allowance && (patience.total_seconds <= 0 || Clock::now() < end))
        return true;
    gave_up = count <= allowance ? "the peer took too long" : "it sent a command of absurd length";
    errno = EMSGSIZE;
    return false;
}

ssize_t Link::count_read(ssize_t count)
{
    allowance -= std::max<ssize_t>(count, 0);
    return count;
}

bool Link::check(const OFCondition &condition, Error *error) const
{
    if (condition.good())
        return true;
    if (!gave_up.empty())
        return FAIL(error, ERROR_SYSTEM, "%s", gave_up.c_str());
    if (condition == DUL_PEERABORTEDASSOCIATION || condition == DUL_NETWORKCLOSED)
        return FAIL(error, ERROR_SYSTEM, "the peer hung up");
    // DCMTK stacks causes a line each, the deepest last, after their numbers: "0006:031b ".
    const char *deepest = strrchr(condition.text(), '\n');
    const char *after_number = deepest ? strchr(deepest, ' ') : nullptr;
    return FAIL(error, ERROR_SYSTEM, "%s", after_number ? after_number + 1 : condition.text());
}

DcmTransportConnection *Link::createConnection(DcmNativeSocketType socket, OFBool /*secure*/)
{
    connection = connection_create(socket, *this, tls, called_host);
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
                          && check(ASC_receiveAssociation(network, &association, PDU_MOST_BYTES), error);
    if (handover) {
        handover.unlock();
        close(copy);
    }
    deadline = Clock::time_point::max();
    // DCMTK reports a connection that closed before its request as a success.
    return received
           && (association->params->DULparams.applicationContextName[0]
               || FAIL(error, ERROR_SYSTEM, "%s",
                       gave_up.empty() ? "the peer asked for no association" : gave_up.c_str()));
}

bool Link::request(T_ASC_Parameters *parameters, const char *host, Error *error)
{
    called_host = host;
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
