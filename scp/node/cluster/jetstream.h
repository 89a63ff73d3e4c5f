// What the servers store, through a link: streams of messages, and queues over them.
#pragma once

#include <stdint.h>

#include "scp/node/cluster/link.h"

typedef struct {
    const char *name, *subjects;
    bool is_queue;  // It drops a message that has been acknowledged.
    bool in_memory; // Of the servers, and not on their disks.
    double keep_seconds;
} Stream;

// Creates the stream unless it is there, and gives it more replicas if it has too few.
bool link_provide_stream(Link *link, const Stream *stream, Error *error);

// JetStream drops a second message with the same `id`, which may be NULL.
bool link_store(Link *link, const char *subject, const char *id, GBytes *bytes, Error *error);

// The newest message of the subject. `found` becomes NULL if there is none.
bool link_find(Link *link, const Stream *stream, const char *subject, GBytes **found, Error *error);

// The same, and faster, for a subject that never gets another message.
bool link_read(Link *link, const Stream *stream, const char *subject, GBytes **found, Error *error);

// Removes the subject's messages. Unless the stream is a queue, the subject may have wildcards.
bool link_remove(Link *link, const Stream *stream, const char *subject, Error *error);

// Adds the subjects that have messages, as char.
bool link_list(Link *link, const Stream *stream, GPtrArray *subjects, Error *error);

// A durable consumer, which gives each message to one of those who pull.
typedef struct {
    const Stream *stream;
    char *name, *subjects;
} Queue;

typedef struct {
    int64_t waiting, claimed;
} QueueLength;

bool link_provide_queue(Link *link, const Queue *queue, Error *error);
bool link_measure(Link *link, const Queue *queue, QueueLength *length, Error *error);

typedef struct {
    char *subject, *receipt;
    uint64_t deliveries; // With this one.
} Pulled;

void pulled_destroy(Pulled *pulled);
DEFINE_AUTO(Pulled, pulled_destroy)

// Waits half a second at most. `pulled` becomes NULL if nothing comes.
bool link_pull(Link *link, const Queue *queue, Pulled **pulled, Error *error);

// Keeps a claim alive, or ends it for good. Any link may do either.
bool link_keep_claim(Link *link, const char *receipt, Error *error);
bool link_acknowledge(Link *link, const char *receipt, Error *error);
