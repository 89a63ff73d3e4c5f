// An association that we ask for, to store objects. An adapter over DCMTK.
#pragma once

#include <stdint.h>

#include "analysis/core/auto.h"
#include "analysis/core/error.h"
#include "scp/dicom/net/patience.h"

typedef struct Outgoing Outgoing;

typedef struct {
    const char *calling_title, *called_title, *host;
    int port;
} Call;

// Proposes each of the NULL-terminated SOP classes in explicit and implicit VR little endian.
Outgoing *outgoing_open(const Call *call, const char *const *sop_class_uids, const Patience *patience, Error *error);
// Releases the association, or aborts it after a failure.
void outgoing_close(Outgoing *outgoing);
DEFINE_AUTO(Outgoing, outgoing_close)

bool outgoing_accepts(const Outgoing *outgoing, const char *sop_class_uid);

// Sends an uncompressed file of an accepted class. True if the peer answered, with any `status`.
bool outgoing_store(Outgoing *outgoing, const char *path, const char *sop_class_uid, const char *sop_instance_uid,
                    uint16_t *status, Error *error);

// Such as "ComprehensiveSRStorage", or the UID itself.
const char *sop_class_name(const char *uid);
