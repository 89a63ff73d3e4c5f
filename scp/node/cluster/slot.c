#include "scp/node/cluster/slot.h"

#include "scp/base/lock.h"
#include "scp/base/log.h"
#include "scp/node/cluster/subjects.h"
#include "scp/node/cluster/task.h"

enum {
    DELIVERIES_MOST = 2, // Then the listener counts a failed try.
    REST_SECONDS = 5,    // After trouble of its own, so that other workers get the jobs.
    PULLS_PER_CHECK = 10,
};

struct Slot {
    const Config *config;
    const Queue *queue;
    Bell *bell;
    const _Atomic bool *wanted;
    Link *link;
    Worker *worker;
    Scratch *scratch;
    unsigned pulls;
    bool left_one_unanswered; // NATS was away when its last job ended.

    Lock mutex; // For the rest.
    char *receipt;
    json_t *engine;
};

static void show(Slot *slot, const char *receipt)
{
    AUTO(Lock) lock = lock_take(&slot->mutex);
    g_free(slot->receipt);
    slot->receipt = g_strdup(receipt);
    json_decref(slot->engine);
    slot->engine = json_deep_copy(worker_engine(slot->worker));
}

static bool store_answer(Slot *slot, const char *subject, json_t *answer, Error *error)
{
    enum { TRIES = 5 };
    json_object_set_new(answer, "worker", json_string(slot->config->cluster.name));
    AUTO_FREE char *text = json_dumps(answer, JSON_COMPACT);
    AUTO(GBytes) bytes = g_bytes_new_static(text, strlen(text));
    // Of two runs of one job, JetStream keeps the first answer.
    for (int tries = 1; !link_store(slot->link, subject, subject, bytes, error); tries++)
        if (tries == TRIES || !link_rest(slot->link, 1))
            return false;
    return true;
}

// A server whose memory is full takes not even an answer, until the job's own results have made room.
static bool give_back(Slot *slot, const char *ticket, const char *subject, Error *error)
{
    AUTO_FREE char *why = log_printable(error->message);
    AUTO(json_t) answer = json_pack("{ss}", "again", why);
    AUTO_FREE char *parts = subject_of_part(ticket, ">");
    return link_remove(slot->link, &FILE_STREAM, parts, error) && store_answer(slot, subject, answer, error);
}

static json_t *make_answer(Slot *slot, const Pulled *pulled, const char *ticket, bool *unfit)
{
    if (pulled->deliveries > DELIVERIES_MOST)
        return slot->left_one_unanswered ? json_pack("{ss}", "again", "it was cut off from NATS")
                                         : json_pack("{sb}", "abandoned", true);
    const Task task = {slot->link, slot->worker, slot->scratch, slot->bell, ticket, pulled->subject};
    return task_do(&task, unfit);
}

// A job that is not acknowledged comes again.
static bool serve(Slot *slot, const Pulled *pulled, double *rest_seconds, Error *error)
{
    AUTO_FREE char *ticket = subject_ticket(pulled->subject);
    if (!ticket)
        return link_acknowledge(slot->link, pulled->receipt, error);
    AUTO_FREE char *subject = subject_of_part(ticket, PART_ANSWER);
    AUTO_FREE char *listener = subject_of_trip(ticket);
    AUTO(GBytes) earlier = NULL;
    if (pulled->deliveries > 1 && !link_find(slot->link, &FILE_STREAM, subject, &earlier, error))
        return false;
    bool unfit = false;
    AUTO(json_t) answer = earlier ? NULL : make_answer(slot, pulled, ticket, &unfit);
    if (unfit)
        *rest_seconds = REST_SECONDS;
    return (!answer || store_answer(slot, subject, answer, error) || give_back(slot, ticket, subject, error))
           && link_acknowledge(slot->link, pulled->receipt, error) && link_tell(slot->link, listener, "", error);
}

// A server that is cut off from the others answers a pull with silence, as an empty queue does.
static bool pull(Slot *slot, Pulled **pulled, Error *error)
{
    return (slot->pulls++ % PULLS_PER_CHECK != 0 || link_measure(slot->link, slot->queue, &(QueueLength){0}, error))
           && link_pull(slot->link, slot->queue, pulled, error);
}

static bool take_next_job(void *context, double *rest_seconds, Error *error)
{
    Slot *slot = context;
    if (!*slot->wanted)
        return true;
    *rest_seconds = 0;
    AUTO(Pulled) pulled = NULL;
    if (!worker_prepare(slot->worker, error) || !pull(slot, &pulled, error))
        return false;
    if (!pulled)
        return true;
    show(slot, pulled->receipt);
    slot->left_one_unanswered = !serve(slot, pulled, rest_seconds, error);
    scratch_empty(slot->scratch);
    show(slot, NULL);
    return !slot->left_one_unanswered;
}

void *slot_run(void *context)
{
    Slot *slot = context;
    bell_repeat(slot->bell, take_next_job, slot);
    return NULL;
}

Slot *slot_create(const Config *config, const Queue *queue, Bell *bell, const _Atomic bool *wanted, Error *error)
{
    AUTO(Worker) worker = worker_create(&config->engine, config->job_seconds, bell_stop_signal(bell), error);
    Scratch *scratch = worker ? scratch_create(config->cluster.scratch, error) : NULL;
    if (!scratch)
        return NULL;
    Slot *slot = g_new(Slot, 1);
    *slot = (Slot){.config = config,
                   .queue = queue,
                   .bell = bell,
                   .wanted = wanted,
                   .link = link_create(&config->cluster, bell_stop_signal(bell)),
                   .worker = STEAL(worker),
                   .scratch = scratch,
                   .mutex = PTHREAD_MUTEX_INITIALIZER};
    show(slot, NULL);
    return slot;
}

void slot_destroy(Slot *slot)
{
    worker_destroy(slot->worker);
    scratch_destroy(slot->scratch);
    link_destroy(slot->link);
    json_decref(slot->engine);
    g_free(slot);
}

char *slot_receipt(Slot *slot)
{
    AUTO(Lock) lock = lock_take(&slot->mutex);
    return g_strdup(slot->receipt);
}

json_t *slot_engine(Slot *slot)
{
    AUTO(Lock) lock = lock_take(&slot->mutex);
    return json_deep_copy(slot->engine);
}
