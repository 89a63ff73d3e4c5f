#include "scp/node/receive/session.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <string.h>

#include "scp/base/log.h"
#include "scp/dicom/net/incoming.h"
#include "scp/dicom/syntaxes.h"
#include "scp/node/receive/intake.h"

#define CT_IMAGE_STORAGE "1.2.840.10008.5.1.4.1.1.2"

// PS3.4 table B.2-1.
enum { STORE_SUCCESS = 0, STORE_OUT_OF_RESOURCES = 0xA700, STORE_CANNOT_UNDERSTAND = 0xC000 };

static bool host_has_address(const char *host, struct in_addr address)
{
    struct addrinfo *found = NULL;
    if (getaddrinfo(host, NULL, &(struct addrinfo){.ai_family = AF_INET}, &found) != 0)
        return false;
    bool has = false;
    for (const struct addrinfo *entry = found; entry; entry = entry->ai_next)
        has |= ((const struct sockaddr_in *)entry->ai_addr)->sin_addr.s_addr == address.s_addr;
    freeaddrinfo(found);
    return has;
}

static bool may_store(const GPtrArray *sources, const char *title, struct in_addr address)
{
    for (guint i = 0; i < sources->len; i++) {
        const Peer *source = sources->pdata[i];
        if (strcmp(source->ae_title, title) == 0 && host_has_address(source->host, address))
            return true;
    }
    return sources->len == 0 && ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

// CT Image Storage, and the enhanced classes under it.
static bool is_ct(const char *sop_class_uid)
{
    return g_str_equal(sop_class_uid, CT_IMAGE_STORAGE) || g_str_has_prefix(sop_class_uid, CT_IMAGE_STORAGE ".");
}

// An unknown class is taken for a vendor's private storage class: refusing it would stall some scanners' queues.
static int rank_proposal(const Proposal *proposal)
{
    enum { REFUSED, LOSSY, LOSSLESS };
    if (proposal->class_kind == CLASS_OTHER || !proposal->parsable
        || (is_ct(proposal->sop_class_uid) && !syntax_is_decodable(proposal->syntax_uid)))
        return REFUSED;
    return syntax_may_be_lossy(proposal->syntax_uid) ? LOSSY : LOSSLESS;
}

static bool admit(const Config *config, Incoming *incoming, struct in_addr address, bool has_slot, Error *error)
{
    if (!may_store(config->sources, incoming_calling_title(incoming), address)) {
        incoming_reject(incoming, REJECT_CALLING_TITLE);
        return FAIL(error, ERROR_INPUT, "rejected; to let it store, add its AE title and address to sources");
    }
    // The node is no archive, so it must not take what a scanner meant for one.
    if (strcmp(incoming_called_title(incoming), config->node.ae_title) != 0) {
        incoming_reject(incoming, REJECT_CALLED_TITLE);
        return FAIL(error, ERROR_INPUT, "rejected, because it called \"%s\" and this node is \"%s\"",
                    incoming_called_title(incoming), config->node.ae_title);
    }
    if (!has_slot) {
        incoming_reject(incoming, REJECT_FOR_NOW);
        return FAIL(error, ERROR_SYSTEM, "rejected for now, because all %d of max_associations are in use",
                    config->node.max_associations);
    }
    return incoming_accept(incoming, rank_proposal, error);
}

static bool serve_store(Incoming *incoming, Intake *intake, const char *uid, Error *error)
{
    intake_begin(intake);
    if (!incoming_read_object(incoming, intake_write, intake, error))
        return false;
    Error refusal = {0};
    if (intake_finish(intake, uid, &refusal))
        return incoming_answer(incoming, STORE_SUCCESS, NULL, error);
    log_warning("refused instance %s from %s: %s", uid, incoming_calling_title(incoming), refusal.message);
    return refusal.kind == ERROR_INPUT
               ? incoming_answer(incoming, STORE_CANNOT_UNDERSTAND, "Malformed object; see the node's log", error)
               : incoming_answer(incoming, STORE_OUT_OF_RESOURCES, "Cannot write it; send it again later", error);
}

static bool serve_requests(const Site *site, Incoming *incoming, Error *error)
{
    AUTO(Intake) intake = intake_create(site, incoming_calling_title(incoming), incoming_called_title(incoming));
    for (Request request; incoming_next(incoming, &request, error);) {
        if (request.kind == REQUEST_RELEASE)
            return true;
        // Otherwise a router that keeps its association alive with echoes would hold its last study for ever.
        if (request.kind == REQUEST_ECHO)
            intake_let_go(intake);
        if (request.kind == REQUEST_ECHO ? !incoming_answer(incoming, STORE_SUCCESS, NULL, error)
                                         : !serve_store(incoming, intake, request.sop_instance_uid, error))
            break;
    }
    return false;
}

void session_serve(const Site *site, GSocket *socket, bool has_slot)
{
    struct sockaddr_in peer = {0};
    if (getpeername(g_socket_get_fd(socket), (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) != 0)
        return;
    char address[INET_ADDRSTRLEN];
    inet_ntop(AF_INET, &peer.sin_addr, address, sizeof address);

    Error error = {0};
    const Patience patience = site_patience(site);
    AUTO(Incoming) incoming = incoming_receive(g_socket_get_fd(socket), &patience, &error);
    if (!incoming)
        log_info("connection from %s: %s", address, error.message);
    else if (!admit(site->config, incoming, peer.sin_addr, has_slot, &error) || !serve_requests(site, incoming, &error))
        log_warning("association from %s at %s: %s", incoming_calling_title(incoming), address, error.message);
}
