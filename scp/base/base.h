// GLib and Jansson, under the program's clean-up idiom and error type. Strings from g_strdup and its kin are AUTO_FREE.
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdio.h>

#include "analysis/core/auto.h"
#include "analysis/core/error.h"

// A NULL-terminated array of strings: AUTO(Strings) words = g_strsplit(...).
typedef char *Strings;

static inline void string_buffer_free(GString *buffer)
{
    g_string_free(buffer, TRUE);
}

DEFINE_AUTO(Strings, g_strfreev)
DEFINE_AUTO(GString, string_buffer_free)
DEFINE_AUTO(GArray, g_array_unref)
DEFINE_AUTO(GBytes, g_bytes_unref)
DEFINE_AUTO(GChecksum, g_checksum_free)
DEFINE_AUTO(GDateTime, g_date_time_unref)
DEFINE_AUTO(GDir, g_dir_close)
DEFINE_AUTO(GError, g_error_free)
DEFINE_AUTO(GHashTable, g_hash_table_unref)
DEFINE_AUTO(GMappedFile, g_mapped_file_unref)
DEFINE_AUTO(GMutexLocker, g_mutex_locker_free)
DEFINE_AUTO(GPtrArray, g_ptr_array_unref)
DEFINE_AUTO(GRand, g_rand_free)
DEFINE_AUTO(FILE, fclose)
DEFINE_AUTO(json_t, json_decref)

// Moves a GLib error into an Error, and returns false.
static inline bool error_take(Error *error, ErrorKind kind, GError *cause)
{
    error_set(error, kind, "%s", cause->message);
    g_error_free(cause);
    return false;
}

// -1, 0 or 1, for a function that sorts numbers.
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

// For g_ptr_array_sort on an array of char.
static inline int compare_string_items(const void *a, const void *b)
{
    return g_strcmp0(*(char *const *)a, *(char *const *)b);
}
