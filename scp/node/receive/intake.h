// Puts the instances of one association into the spool, so that each survives a power cut.
//
// That takes one flush of the disk. A file's name holds its checksum, so the file can take its place before it is
// synced, and its row need not be synced at all: after a power cut recovery_run tells whole files from torn ones.
#pragma once

#include "scp/node/site.h"
#include "scp/node/store/audit.h"

typedef struct Intake Intake;

// The caller and the title must outlive it.
Intake *intake_create(const Site *site, const Party *caller, const char *called_title);
// Removes an unfinished instance.
void intake_destroy(Intake *intake);
DEFINE_AUTO(Intake, intake_destroy)

typedef enum {
    ORIGIN_SENT,              // By a source, in its own right.
    ORIGIN_FETCHED,           // As a prior. It is refused unless a job wants it.
    ORIGIN_FETCHED_IF_WANTED, // Otherwise it is sent.
} Origin;

// An instance is begun, written and finished. A failure on the way is logged at the finish, which gives the status to
// answer with. intake_write is a ByteSink whose context is the intake.
void intake_begin(Intake *intake, Origin origin);
void intake_write(void *context, const void *bytes, size_t count);
uint16_t intake_finish(Intake *intake, const char *sop_instance_uid);

// The association no longer feeds the study of its last instance, which may now become quiet.
void intake_let_go(Intake *intake);
