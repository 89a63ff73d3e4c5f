// DICOM unique identifiers. Ours are UUIDs under the root 2.25 (PS3.5 B.2), which needs no registration.
#pragma once

#include "scp/base/base.h"

// A random UID. The caller frees it.
char *uid_create(void);

// A UID that depends on `base` and the formatted purpose alone. The caller frees it.
G_GNUC_PRINTF(2, 3) char *uid_derive(const char *base, const char *purpose_format, ...);

// Whether `text` obeys PS3.5 9.1: at most 64 characters of numbers, without leading zeros, joined by dots.
bool uid_is_valid(const char *text);

// The same, but for the leading zeros, which real scanners and anonymisers write. Such a text is safe as a file name.
bool uid_is_usable(const char *text);
