// Files and folders that must survive a power cut.
#pragma once

#include "scp/base/base.h"

// "cannot VERB PATH: " and errno's text. Returns false.
bool disk_fail(const char *verb, const char *path, Error *error);

// Syncs a file, or the names in a folder.
bool disk_sync(const char *path, Error *error);

// Syncs an open file and its name at the same time, so that one flush of the disk can serve both.
bool disk_sync_with_name(int file, const char *path, Error *error);

// Sets the disk to work on a file, so that a later sync has less to wait for.
void disk_start_writing(int file);

// Makes a folder for its owner alone, with its parents, unless it is there, and syncs its name.
bool disk_make_folder(const char *path, Error *error);

// Removes a folder and the files in it, if it is there.
bool disk_remove_folder(const char *path, Error *error);

// The names in a folder, sorted; none if it cannot be read.
GPtrArray *disk_list(const char *folder);

// Whether the file system of `path` has that much room for an ordinary user.
bool disk_has_room(const char *path, size_t bytes);
