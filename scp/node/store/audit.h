// The audit log: who stored, and who received, what. docs/security.md describes its lines.
#pragma once

#include "scp/node/store/spool.h"

// Another device. Any member may be NULL.
typedef struct {
    const char *title, *host, *certificate;
} Party;

// Appends a line with the members of `details`, which it takes, and syncs it. `party` may be NULL. A failure is only
// logged.
void audit(const Spool *spool, const char *event, const Party *party, json_t *details);

// The same for each of an array of details, which it takes, with one sync for all.
void audit_each(const Spool *spool, const char *event, const Party *party, json_t *list);

// The same for a caller that was not let in. Strangers can only write so much a day, and so cannot fill the disk.
void audit_refusal(const Spool *spool, const Party *party, const char *reason);
