// The node's log, on standard error. No message holds a patient's name or ID.
#pragma once

#include "scp/base/base.h"

G_GNUC_PRINTF(1, 2) void log_info(const char *format, ...);
G_GNUC_PRINTF(1, 2) void log_warning(const char *format, ...);

// Valid UTF-8 with "?" for each control character, so that a peer's text cannot forge a line or steer a terminal. The
// caller frees it.
char *log_printable(const char *text);
