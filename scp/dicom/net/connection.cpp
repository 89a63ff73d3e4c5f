#include "scp/dicom/net/connection.hpp"

#include <cerrno>
#include <dcmtk/dcmnet/dcmtrans.h>
#include <fcntl.h>
#include <memory>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <sys/socket.h>

namespace
{

// Enough to spare most system calls, and little enough that the peer reads one piece while the next is sent.
constexpr size_t GATHERED_MOST_BYTES = 60 << 10;

class Connection : public DcmTCPConnection
{
  public:
    Connection(int socket, Link &owner) : DcmTCPConnection(socket), link(owner)
    {
        fcntl(socket, F_SETFL, O_NONBLOCK);
        switch_on(TCP_NODELAY);
    }

    ssize_t read(void *bytes, size_t count) override
    {
        return link.may_read(count) ? link.count_read(read_some(bytes, count)) : -1;
    }

    // DCMTK writes each PDU in two parts, and a message has at least two PDUs.
    ssize_t write(void *bytes, size_t count) override
    {
        unsent.append(static_cast<const char *>(bytes), count);
        const bool may_stay = link.gathers && unsent.size() < GATHERED_MOST_BYTES;
        return may_stay || send_unsent() ? static_cast<ssize_t>(count) : -1;
    }

    OFBool networkDataAvailable(int seconds) override
    {
        return seconds == 0 ? DcmTCPConnection::networkDataAvailable(0) : wait(POLLIN);
    }

  protected:
    virtual ssize_t read_some(void *bytes, size_t count)
    {
        for (;;)
            if (const ssize_t got = recv(getSocket(), bytes, count, 0); got >= 0 || errno != EAGAIN || !wait(POLLIN))
                return got;
    }

    virtual ssize_t write_some(const void *bytes, size_t count)
    {
        for (;;)
            if (const ssize_t sent = send(getSocket(), bytes, count, MSG_NOSIGNAL);
                sent >= 0 || errno != EAGAIN || !wait(POLLOUT))
                return sent;
    }

    bool wait(short events)
    {
        // A peer with Nagle's algorithm on holds back its last bytes until we acknowledge. Linux forgets this option.
        switch_on(TCP_QUICKACK);
        return link.wait(getSocket(), events);
    }

    Link &link;

  private:
    bool send_unsent()
    {
        size_t done = 0;
        for (ssize_t sent = 1; done < unsent.size() && sent > 0; done += std::max<ssize_t>(sent, 0))
            sent = write_some(unsent.data() + done, unsent.size() - done);
        const bool whole = done == unsent.size();
        unsent.clear();
        return whole;
    }

    void switch_on(int tcp_option)
    {
        const int on = 1;
        setsockopt(getSocket(), IPPROTO_TCP, tcp_option, &on, sizeof on);
    }

    std::string unsent;
};

// DCMTK's own TLS layer blocks, so that neither a deadline nor a stop could end its handshake.
class SecureConnection : public Connection
{
  public:
    SecureConnection(int socket, Link &owner, Tls *tls, const char *host)
        : Connection(socket, owner), session(SSL_new(tls), SSL_free)
    {
        usable = session && SSL_set_fd(session.get(), socket) && (!host || expect_name(host));
    }

    OFCondition serverSideHandshake() override
    {
        return shake_hands(SSL_accept);
    }

    OFCondition clientSideHandshake() override
    {
        return shake_hands(SSL_connect);
    }

    OFBool networkDataAvailable(int seconds) override
    {
        return (usable && SSL_pending(session.get()) > 0) || Connection::networkDataAvailable(seconds);
    }

    void close() override
    {
        if (usable && SSL_is_init_finished(session.get()))
            SSL_shutdown(session.get());
        usable = false;
        Connection::close();
    }

  private:
    ssize_t read_some(void *bytes, size_t count) override
    {
        return persist([&] { return SSL_read(session.get(), bytes, static_cast<int>(count)); });
    }

    ssize_t write_some(const void *bytes, size_t count) override
    {
        return persist([&] { return SSL_write(session.get(), bytes, static_cast<int>(count)); });
    }

    // RFC 6066 3: only a name, and no address, is told to the server.
    bool expect_name(const char *host)
    {
        SSL_set_hostflags(session.get(), X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
        return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session.get()), host)
               || (SSL_set1_host(session.get(), host) && SSL_set_tlsext_host_name(session.get(), host));
    }

    OFCondition shake_hands(int (*step)(SSL *))
    {
        if (persist([&] { return step(session.get()); }) <= 0)
            return DUL_NETWORKCLOSED;
        char subject[256];
        link.peer_certificate =
            X509_NAME_oneline(X509_get_subject_name(SSL_get0_peer_certificate(session.get())), subject, sizeof subject);
        return EC_Normal;
    }

    // Repeats a call of OpenSSL until it has had the network that it needs.
    template <typename Call> int persist(Call call)
    {
        while (usable) {
            ERR_clear_error();
            const int outcome = call();
            const int problem = SSL_get_error(session.get(), outcome);
            if (problem == SSL_ERROR_NONE || problem == SSL_ERROR_ZERO_RETURN)
                return std::max(outcome, 0);
            if (problem != SSL_ERROR_WANT_READ && problem != SSL_ERROR_WANT_WRITE)
                give_up();
            else if (!wait(problem == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT))
                return -1;
        }
        errno = EPROTO;
        return -1;
    }

    void give_up()
    {
        usable = false;
        const long verdict = SSL_get_verify_result(session.get());
        link.gave_up = verdict == X509_V_OK
                           ? std::string("TLS failed: ") + tls_failure()
                           : std::string("its certificate is refused: ") + X509_verify_cert_error_string(verdict);
    }

    std::unique_ptr<SSL, decltype(&SSL_free)> session;
    bool usable;
};

} // namespace

DcmTransportConnection *connection_create(int socket, Link &link, Tls *tls, const char *host)
{
    return tls ? new SecureConnection(socket, link, tls, host) : new Connection(socket, link);
}
