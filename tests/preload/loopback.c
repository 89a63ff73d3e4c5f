// Orthanc and DCMTK's servers listen on every interface, and have no setting against it. With this library in
// LD_PRELOAD they listen on loopback alone.
#include <arpa/inet.h>
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

int bind(int descriptor, __CONST_SOCKADDR_ARG any, socklen_t length)
{
    const struct sockaddr *address = any.__sockaddr__;
    struct sockaddr_in loopback;
    if (address->sa_family == AF_INET6) {
        errno = EAFNOSUPPORT;
        return -1;
    }
    if (address->sa_family == AF_INET) {
        loopback = *any.__sockaddr_in__;
        loopback.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        address = (const struct sockaddr *)&loopback;
    }
    return (int)syscall(SYS_bind, descriptor, address, length);
}
