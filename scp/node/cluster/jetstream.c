#include "scp/node/cluster/jetstream.h"

#include "scp/node/cluster/link_private.h"

DEFINE_AUTO(jsStreamInfo, jsStreamInfo_Destroy)
DEFINE_AUTO(jsConsumerInfo, jsConsumerInfo_Destroy)
DEFINE_AUTO(jsMsgMetaData, jsMsgMetaData_Destroy)

enum { PULL_MS = 500 };

static int64_t nanoseconds(double seconds)
{
    return (int64_t)(seconds * 1e9);
}

bool link_provide_stream(Link *link, const Stream *stream, Error *error)
{
    if (!link_ready(link, error))
        return false;
    jsStreamConfig wanted = {.Name = stream->name,
                             .Subjects = (const char *[]){stream->subjects},
                             .SubjectsLen = 1,
                             .Retention = stream->is_queue ? js_WorkQueuePolicy : js_LimitsPolicy,
                             .Storage = stream->in_memory ? js_MemoryStorage : js_FileStorage,
                             .Discard = js_DiscardNew,
                             .MaxAge = nanoseconds(stream->keep_seconds),
                             .Replicas = link->settings->replicas,
                             .AllowDirect = !stream->is_queue};
    AUTO(jsStreamInfo) found = NULL;
    natsStatus status = js_GetStreamInfo(&found, link->streams, stream->name, NULL, NULL);
    if (status == NATS_NOT_FOUND) {
        status = js_AddStream(NULL, link->streams, &wanted, NULL, NULL);
    } else if (status == NATS_OK && found->Config->Replicas < wanted.Replicas) {
        found->Config->Replicas = wanted.Replicas;
        status = js_UpdateStream(NULL, link->streams, found->Config, NULL, NULL);
    }
    if (status == NATS_NO_RESPONDERS)
        return link_check(link, status, USE_JETSTREAM, error);
    return link_check(link, status, "set up the streams", error);
}

bool link_store(Link *link, const char *subject, const char *id, GBytes *bytes, Error *error)
{
    return link_ready(link, error)
           && link_check(link,
                         js_Publish(NULL, link->streams, subject, g_bytes_get_data(bytes, NULL),
                                    (int)g_bytes_get_size(bytes), &(jsPubOptions){.MsgId = id}, NULL),
                         "store a message", error);
}

static bool find(Link *link, const Stream *stream, const char *subject, natsMsg **found, Error *error)
{
    if (!link_ready(link, error))
        return false;
    const natsStatus status = js_GetLastMsg(found, link->streams, stream->name, subject, NULL, NULL);
    return status == NATS_NOT_FOUND || link_check(link, status, "read a message", error);
}

bool link_find(Link *link, const Stream *stream, const char *subject, GBytes **found, Error *error)
{
    natsMsg *message = NULL;
    const bool answered = find(link, stream, subject, &message, error);
    *found = link_take_bytes(message);
    return answered;
}

// The nearest replica sends the bare bytes, but it may lag or have missed the message. Only the leader's word counts
// then.
bool link_read(Link *link, const Stream *stream, const char *subject, GBytes **found, Error *error)
{
    *found = NULL;
    if (!link_ready(link, error))
        return false;
    natsMsg *message = NULL;
    jsDirectGetMsgOptions last = {.LastBySubject = subject};
    const natsStatus status = js_DirectGetMsg(&message, link->streams, stream->name, NULL, &last);
    if (status == NATS_NOT_FOUND || status == NATS_NO_RESPONDERS)
        return link_find(link, stream, subject, found, error);
    *found = link_take_bytes(message);
    return link_check(link, status, "read a message", error);
}

// A purge also moves the stream's consumers on, so a queue's message is deleted by its number.
bool link_remove(Link *link, const Stream *stream, const char *subject, Error *error)
{
    AUTO(natsMsg) message = NULL;
    if (!stream->is_queue)
        return link_ready(link, error)
               && link_check(
                   link,
                   js_PurgeStream(link->streams, stream->name, &(jsOptions){.Stream.Purge.Subject = subject}, NULL),
                   "remove messages", error);
    return find(link, stream, subject, &message, error)
           && (!message
               || link_check(link, js_DeleteMsg(link->streams, stream->name, natsMsg_GetSequence(message), NULL, NULL),
                             "remove a message", error));
}

bool link_list(Link *link, const Stream *stream, GPtrArray *subjects, Error *error)
{
    AUTO(jsStreamInfo) info = NULL;
    jsOptions options = {.Stream.Info.SubjectsFilter = ">"};
    if (!link_ready(link, error)
        || !link_check(link, js_GetStreamInfo(&info, link->streams, stream->name, &options, NULL), "list a stream",
                       error))
        return false;
    for (int i = 0; info->State.Subjects && i < info->State.Subjects->Count; i++)
        g_ptr_array_add(subjects, g_strdup(info->State.Subjects->List[i].Subject));
    return true;
}

bool link_provide_queue(Link *link, const Queue *queue, Error *error)
{
    jsConsumerConfig wanted;
    jsConsumerConfig_Init(&wanted);
    wanted.Durable = queue->name;
    wanted.FilterSubject = queue->subjects;
    wanted.AckPolicy = js_AckExplicit;
    wanted.AckWait = nanoseconds(link->settings->claim_seconds);
    wanted.InactiveThreshold = nanoseconds(queue->stream->keep_seconds);
    return link_ready(link, error)
           && link_check(link, js_AddConsumer(NULL, link->streams, queue->stream->name, &wanted, NULL, NULL),
                         "set up the queue", error);
}

bool link_measure(Link *link, const Queue *queue, QueueLength *length, Error *error)
{
    AUTO(jsConsumerInfo) info = NULL;
    if (!link_ready(link, error)
        || !link_check(link, js_GetConsumerInfo(&info, link->streams, queue->stream->name, queue->name, NULL, NULL),
                       "find the queue", error))
        return false;
    *length = (QueueLength){.waiting = (int64_t)info->NumPending, .claimed = info->NumAckPending};
    return true;
}

void pulled_destroy(Pulled *pulled)
{
    g_free(pulled->subject);
    g_free(pulled->receipt);
    g_free(pulled);
}

static bool join_queue(Link *link, const Queue *queue, Error *error)
{
    jsSubOptions options;
    jsSubOptions_Init(&options);
    options.Stream = queue->stream->name;
    options.Consumer = queue->name;
    return link_check(link, js_PullSubscribe(&link->pulling, link->streams, NULL, NULL, NULL, &options, NULL),
                      "join the queue", error);
}

bool link_pull(Link *link, const Queue *queue, Pulled **pulled, Error *error)
{
    *pulled = NULL;
    if (!link_ready(link, error) || (!link->pulling && !join_queue(link, queue, error)))
        return false;
    natsMsgList list = {0};
    AUTO(jsMsgMetaData) facts = NULL;
    natsStatus status = natsSubscription_Fetch(&list, link->pulling, 1, PULL_MS, NULL);
    if (status == NATS_OK)
        status = natsMsg_GetMetaData(&facts, list.Msgs[0]);
    if (status == NATS_OK) {
        const Pulled one = {g_strdup(natsMsg_GetSubject(list.Msgs[0])), g_strdup(natsMsg_GetReply(list.Msgs[0])),
                            facts->NumDelivered};
        *pulled = g_memdup2(&one, sizeof one);
    }
    natsMsgList_Destroy(&list);
    return status == NATS_TIMEOUT || link_check(link, status, "take a job", error);
}

// natsMsg_InProgress and natsMsg_Ack send these same words, but only on the connection that got the message.
bool link_keep_claim(Link *link, const char *receipt, Error *error)
{
    return link_tell(link, receipt, "+WPI", error);
}

bool link_acknowledge(Link *link, const char *receipt, Error *error)
{
    AUTO(natsMsg) reply = NULL;
    return link_ready(link, error)
           && link_check(link, natsConnection_RequestString(&reply, link->connection, receipt, "+ACK", ANSWER_MS),
                         "acknowledge a job", error);
}
