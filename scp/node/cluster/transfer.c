#include "scp/node/cluster/transfer.h"

#include "scp/base/clock.h"
#include "scp/node/cluster/subjects.h"

enum {
    CHUNKS_AHEAD_MOST = 8, // Keep the listener, the network and the worker busy at the same time.
    AHEAD_SECONDS = 1,     // The server's answer to a ping waits behind them, and the client hangs up if it is late.
    SILENCE_SECONDS = 5,   // For one chunk from a listener.
    ABSENCE_SECONDS = 2,   // A listener that has lost its server is at another in less.
    ELECTION_SECONDS = 15, // The servers have a new leader in less.
};
static const double RETRY_SECONDS = 0.1;
// Below this pace the network is the limit, as one of 1 Gbit/s is, and there is time to spare it.
static const double SLOW_BYTES_PER_SECOND = 350e6;

static bool may_go_on(Transfer *transfer, double rest_seconds, Error *error)
{
    transfer->lost = !link_rest(transfer->link, rest_seconds);
    return !transfer->lost || FAIL(error, ERROR_SYSTEM, "it is stopping");
}

static bool may_retry(Transfer *transfer, double until, Error *error)
{
    transfer->lost = clock_seconds() > until;
    return !transfer->lost && may_go_on(transfer, RETRY_SECONDS, error);
}

static bool ask_up_to(Transfer *transfer, unsigned last, Error *error)
{
    AUTO_FREE char *listener = subject_of_trip(transfer->ticket);
    for (; transfer->asked <= last; transfer->asked++) {
        AUTO_FREE char *reply = subject_of_supply(transfer->run, transfer->asked);
        if (!link_send(transfer->link, listener, reply, NULL, error))
            return false;
    }
    return true;
}

// They come in the order in which they were asked for, unless a connection has broken.
static GBytes *await_chunk(Transfer *transfer, unsigned number, Error *error)
{
    AUTO(Heard) heard = link_hear(transfer->link, SILENCE_SECONDS);
    if (heard && subject_number(heard->subject) == number) {
        transfer->bytes += g_bytes_get_size(heard->bytes);
        return g_bytes_ref(heard->bytes);
    }
    error_set(error, ERROR_SYSTEM, "the job's files did not come from the listener");
    return NULL;
}

static GBytes *ask_for_first(Transfer *transfer, Error *error)
{
    AUTO_FREE char *supplies = subject_of_supplies(transfer->run);
    link_listen(transfer->link, supplies);
    const double until = clock_seconds() + ABSENCE_SECONDS;
    GBytes *chunk;
    do {
        transfer->asked = 0;
        transfer->began = clock_seconds();
        chunk = ask_up_to(transfer, 0, error) ? await_chunk(transfer, 0, error) : NULL;
    } while (!chunk && may_retry(transfer, until, error));
    return chunk;
}

static unsigned count_ahead(const Transfer *transfer)
{
    const double bytes_per_second = (double)transfer->bytes / (clock_seconds() - transfer->began);
    return (unsigned)MIN(bytes_per_second * AHEAD_SECONDS / CHUNK_BYTES, CHUNKS_AHEAD_MOST);
}

GBytes *transfer_ask(Transfer *transfer, unsigned number, Error *error)
{
    if (number == 0)
        return ask_for_first(transfer, error);
    GBytes *chunk = may_go_on(transfer, 0, error) && ask_up_to(transfer, number + count_ahead(transfer), error)
                        ? await_chunk(transfer, number, error)
                        : NULL;
    transfer->lost = !chunk;
    return chunk;
}

// The worker asks beyond the end, and sees for itself if a chunk does not come.
bool transfer_supply(Transfer *transfer, Bundle *bundle, const char *reply, Error *error)
{
    const unsigned number = subject_number(reply);
    if (number >= bundle_count_chunks(bundle))
        return true;
    if (number == 0)
        transfer->began = clock_seconds();
    const bool slow = (clock_seconds() - transfer->began) * SLOW_BYTES_PER_SECOND > (number + 1.0) * CHUNK_BYTES;
    AUTO(GBytes) chunk = bundle_pack_chunk(bundle, number, slow ? PRESS_TIGHT : PRESS_QUICK, error);
    if (chunk)
        link_send(transfer->link, reply, NULL, chunk, &(Error){0});
    return chunk != NULL;
}

// With a subject for each chunk, a second try is harmless and a missing chunk shows.
static bool store_chunk(Transfer *transfer, unsigned number, GBytes *chunk, Error *error)
{
    AUTO_FREE char *subject = subject_of_output(transfer->ticket, transfer->run, number);
    const double until = clock_seconds() + ELECTION_SECONDS;
    while (!link_store(transfer->link, subject, NULL, chunk, error))
        if (!may_retry(transfer, until, error))
            return false;
    return may_go_on(transfer, 0, error);
}

bool transfer_store(Transfer *transfer, Bundle *bundle, Error *error)
{
    for (unsigned number = 0; number < bundle_count_chunks(bundle); number++) {
        AUTO(GBytes) chunk = bundle_pack_chunk(bundle, number, PRESS_TIGHT, error);
        if (!chunk || !store_chunk(transfer, number, chunk, error))
            return false;
    }
    return true;
}

GBytes *transfer_read(Transfer *transfer, unsigned number, Error *error)
{
    AUTO_FREE char *subject = subject_of_output(transfer->ticket, transfer->run, number);
    AUTO(GBytes) chunk = NULL;
    const double until = clock_seconds() + ELECTION_SECONDS;
    while (!link_read(transfer->link, &FILE_STREAM, subject, &chunk, error))
        if (!may_retry(transfer, until, error))
            return NULL;
    if (chunk)
        return may_go_on(transfer, 0, error) ? STEAL(chunk) : NULL;
    transfer->lost = true;
    error_set(error, ERROR_SYSTEM, "NATS no longer has the job's results");
    return NULL;
}
