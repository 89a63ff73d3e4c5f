// What listeners and workers put where in NATS. A ticket, LISTENER.NUMBER, names one job's stay there.
//
//   cadnode.jobs.TICKET.EDITION      the job itself, which is empty
//   cadnode.files.TICKET.RUN.N       chunk N of a bundle: the findings and result files of one run
//   cadnode.files.TICKET.answer      {worker, bundle: RUN}, {worker, error}, {worker, again} or {worker, abandoned}
//
// These are not stored:
//
//   cadnode.trips.TICKET             empty. It asks for what its reply subject names, or without one says "answered"
//   cadnode.supplies.RUN.N           chunk N of a bundle: the order and its files
//   cadnode.members                  see roster.h
//   cadnode.probe                    empty; see link_check_privacy
#pragma once

#include "scp/node/cluster/jetstream.h"

#define SUBJECT_MEMBERS "cadnode.members"
#define PART_ANSWER "answer"

extern const Stream JOB_STREAM, FILE_STREAM;

// The caller frees every text that these return.

// For a listener, a worker, or one run of a job.
char *subject_new_name(void);
bool subject_is_name(const char *text);

char *subject_of_job(const char *ticket, const char *edition);
char *subject_of_part(const char *ticket, const char *part);
char *subject_of_output(const char *ticket, const char *run, unsigned chunk);
char *subject_of_trip(const char *ticket);
char *subject_of_supply(const char *run, unsigned chunk);
char *subject_of_supplies(const char *run);

// The number that ends a subject, or G_MAXUINT.
unsigned subject_number(const char *subject);

// The ticket in a subject of either stream, or NULL.
char *subject_ticket(const char *subject);

// NULL if they are no JSON.
json_t *message_from_bytes(GBytes *bytes);

Queue *queue_create(const char *edition);
void queue_destroy(Queue *queue);
DEFINE_AUTO(Queue, queue_destroy)
