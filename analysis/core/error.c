#include "analysis/core/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void error_set(Error *error, ErrorKind kind, const char *format, ...)
{
    Error fresh = {.kind = kind}; // The arguments may point into the old message.
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *error = fresh;
}

void error_prefix(Error *error, const char *format, ...)
{
    char context[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    error_set(error, error->kind, "%s: %s", context, error->message);
}

void *allocate(size_t count, size_t item_bytes, Error *error)
{
    void *memory = calloc(count ? count : 1, item_bytes);
    if (!memory)
        error_set(error, ERROR_SYSTEM, "out of memory for %.0f MiB", (double)count * (double)item_bytes / (1 << 20));
    return memory;
}

bool array_grow(void *variable, size_t count, size_t item_bytes, Error *error)
{
    void *memory = reallocarray(*(void **)variable, count ? count : 1, item_bytes);
    if (!memory)
        return FAIL(error, ERROR_SYSTEM, "out of memory for %zu items", count);
    *(void **)variable = memory;
    return true;
}
