#include "scp/node/cluster/trip.h"

#include "scp/base/log.h"
#include "scp/node/cluster/input.h"
#include "scp/node/cluster/subjects.h"

enum { LOOK_SECONDS = 1, LOOKS_UNTIL_LOST = 3 };

typedef struct {
    const Site *site;
    Dispatch *dispatch;
    Link *link;
    char *ticket, *job_subject;
    unsigned link_failures; // Before it began.
    bool blameless;
} Trip;

static bool send_job(Trip *trip, Error *error)
{
    AUTO(GBytes) nothing = g_bytes_new_static("", 0);
    trip->blameless = !link_store(trip->link, trip->job_subject, trip->ticket, nothing, error);
    return !trip->blameless;
}

// Servers that have lost their data may have the job no more, or a queue that does not know it.
static bool is_lost(const Trip *trip)
{
    Error ignored;
    AUTO(GBytes) job = NULL;
    QueueLength length;
    return link_find(trip->link, &JOB_STREAM, trip->job_subject, &job, &ignored)
           && (!job
               || (link_measure(trip->link, dispatch_queue(trip->dispatch), &length, &ignored)
                   && length.waiting + length.claimed == 0));
}

// For as long as it takes. Meanwhile any worker that asks gets the job's files.
static GBytes *await_answer(Trip *trip, const Order *order, Error *error)
{
    AUTO_FREE char *subject = subject_of_part(trip->ticket, PART_ANSWER);
    AUTO(Bundle) input = NULL;
    Transfer transfer = {.link = trip->link};
    for (int looks_in_vain = 0; looks_in_vain < LOOKS_UNTIL_LOST && !bell_stopped(trip->site->bell);) {
        AUTO(Heard) heard = link_hear(trip->link, LOOK_SECONDS);
        if (heard && heard->reply) {
            input = input ? input : input_bundle(order, error);
            if (!input || !transfer_supply(&transfer, input, heard->reply, error))
                return NULL;
            continue;
        }
        GBytes *answer = NULL;
        if (link_find(trip->link, &FILE_STREAM, subject, &answer, error) && !answer)
            looks_in_vain = is_lost(trip) ? looks_in_vain + 1 : 0;
        if (answer)
            return answer;
    }
    trip->blameless = true;
    error_set(error, ERROR_SYSTEM, "NATS no longer has the job");
    return NULL;
}

// A model file may have been replaced under a running worker.
static bool check_model(const Trip *trip, const Findings *findings, Error *error)
{
    const json_t *models = json_object_get(dispatch_edition(trip->dispatch), "models");
    const char *wanted = findings && findings->model ? row_text(models, findings->analysis) : NULL;
    return !wanted || g_str_equal(wanted, findings->model)
           || FAIL(error, ERROR_USAGE, "it used the model %s, not %s; restart it", findings->model, wanted);
}

static Output *fetch_output(Trip *trip, const Order *order, const char *run, Error *error)
{
    Transfer transfer = {trip->link, trip->ticket, .run = run};
    AUTO(Arrival) arrival = arrival_create(&transfer, transfer_read);
    AUTO(Output) output = output_receive(arrival, order, trip->site->spool, error);
    trip->blameless = transfer.lost;
    return output && check_model(trip, output->findings, error) ? STEAL(output) : NULL;
}

static Output *follow_answer(Trip *trip, const Order *order, GBytes *bytes, Error *error)
{
    AUTO(json_t) answer = message_from_bytes(bytes);
    if (json_object_get(answer, "abandoned")) {
        // Claims also lapse when NATS is away.
        trip->blameless = link_failures(trip->link) != trip->link_failures;
        error_set(error, ERROR_SYSTEM, "one worker after another fell silent over the job");
        return NULL;
    }
    const char *run = row_text(answer, "bundle"), *again = row_text(answer, "again");
    const char *why_not = again ? again : row_text(answer, "error");
    trip->blameless = again != NULL;
    error_set(error, ERROR_SYSTEM, "%s", why_not ? why_not : "its answer is damaged");
    Output *output = subject_is_name(run) ? fetch_output(trip, order, run, error) : NULL;
    if (!output) {
        error_prefix(error, "worker %s", row_text(answer, "worker") ? row_text(answer, "worker") : "?");
        AUTO_FREE char *printable = log_printable(error->message);
        error_set(error, ERROR_SYSTEM, "%s", printable);
    }
    return output;
}

// What this misses, the sweeper removes.
static void withdraw(const Trip *trip)
{
    Error ignored;
    AUTO_FREE char *parts = subject_of_part(trip->ticket, ">");
    if (link_remove(trip->link, &JOB_STREAM, trip->job_subject, &ignored))
        link_remove(trip->link, &FILE_STREAM, parts, &ignored);
}

Output *trip_make(const Site *site, Dispatch *dispatch, Link *link, const Order *order, bool *blameless, Error *error)
{
    char *ticket = sweeper_open_ticket(dispatch_sweeper(dispatch));
    AUTO_FREE char *job_subject = subject_of_job(ticket, dispatch_queue(dispatch)->name);
    AUTO_FREE char *subject = subject_of_trip(ticket);
    Trip trip = {site, dispatch, link, ticket, job_subject, .link_failures = link_failures(link)};
    link_listen(link, subject);
    AUTO(GBytes) answer = send_job(&trip, error) ? await_answer(&trip, order, error) : NULL;
    Output *output = answer ? follow_answer(&trip, order, answer, error) : NULL;
    link_listen(link, NULL);
    withdraw(&trip);
    sweeper_close_ticket(dispatch_sweeper(dispatch), ticket);
    *blameless = trip.blameless;
    return output;
}
