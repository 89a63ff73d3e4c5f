// The folder that holds all of a node's state. docs/node.md describes its layout.
#pragma once

#include "scp/node/store/schema.h"

#define SPOOL_INCOMING "incoming"
#define SPOOL_PART ".part"
#define SPOOL_IMAGES "images"
#define SPOOL_RESULTS "results"
#define SPOOL_AUDIT "audit"

typedef struct {
    char *folder;
    Db *db;
    int lock_fd; // Held by the node.
    int wake_fd; // In the node, readable after spool_wake.
} Spool;

// For the node: creates the spool or brings it up to date. One process at a time can own it.
Spool *spool_own(const char *folder, Error *error);
// For other commands, beside a running node or without one.
Spool *spool_visit(const char *folder, Error *error);
void spool_close(Spool *spool);
DEFINE_AUTO(Spool, spool_close)

// Whether a node has ever used the folder. True if that cannot be seen.
bool spool_exists(const char *folder);

// The absolute form of a path in the spool. The caller frees it.
char *spool_path(const Spool *spool, const char *relative);

// A new path for a file that is gone after the next start. The caller frees it.
char *spool_part_path(const Spool *spool);

// Tells the node, from another process, to look at the database again. False if no node is running.
bool spool_wake(const Spool *spool);

// Whether the disk is so full that any write may fail.
bool spool_is_full(const Spool *spool);

// Deleting a study takes a commit, and a commit takes room. So a file holds some in reserve, and gives it up when the
// disk is full.
void spool_tend_reserve(const Spool *spool);

// The time, as the database keeps it.
double spool_now(void);

// Adds to a study's timeline, and to the log.
G_GNUC_PRINTF(4, 5) void spool_event(Transaction *tx, int64_t study, const char *kind, const char *format, ...);
