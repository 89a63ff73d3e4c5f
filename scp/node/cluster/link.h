// One thread's connection to NATS. An adapter over the official client. A call connects if need be, and one that fails
// hangs up, so that the next tries another server.
#pragma once

#include <gio/gio.h>

#include "scp/config/cluster_keys.h"

typedef struct Link Link;

// Both arguments must outlive it.
Link *link_create(const ClusterSettings *settings, GCancellable *stop);
void link_destroy(Link *link);
DEFINE_AUTO(Link, link_destroy)

void link_hang_up(Link *link);

// How many of its calls have failed.
unsigned link_failures(const Link *link);

// False as soon as `stop` is cancelled.
bool link_rest(const Link *link, double seconds);

// Where the settings have a login or a certificate: fails if any server passes our messages to a caller without them.
bool link_check_privacy(const Link *link, Error *error);

// Whether the server with this index lets us in and no stranger, and has JetStream. It changes nothing there.
bool link_try_server(const ClusterSettings *settings, guint index, Error *error);

// A message for those who listen at that moment. `reply` and `bytes` may be NULL.
bool link_send(Link *link, const char *subject, const char *reply, GBytes *bytes, Error *error);

// The same, but it waits until the server has the message.
bool link_tell(Link *link, const char *subject, const char *text, Error *error);

// In place of the subject before. It holds from the next call that connects or sends.
void link_listen(Link *link, const char *subject);

typedef struct {
    const char *subject, *reply; // `reply` may be NULL.
    GBytes *bytes;               // Which also holds the two.
} Heard;

void heard_destroy(Heard *heard);
DEFINE_AUTO(Heard, heard_destroy)

// NULL if none comes in time, or before the stop. Also NULL, at once, for a reply that nobody was there to send.
Heard *link_hear(Link *link, double seconds);
