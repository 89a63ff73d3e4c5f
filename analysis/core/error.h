// The program's one error type. A function that can fail takes an Error last, and returns false or NULL after filling
// it.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    ERROR_NONE,
    ERROR_INPUT,  // The data is at fault: another try would fail the same way.
    ERROR_USAGE,  // The command line, the configuration or the installation is at fault.
    ERROR_SYSTEM, // Memory, disk or network: another try may work.
    ERROR_DEVICE, // The GPU: the CPU may work.
} ErrorKind;

typedef struct {
    ErrorKind kind;
    char message[1024]; // What happened, to what, and what to do. Lower case, no full stop.
} Error;

__attribute__((format(printf, 3, 4))) void error_set(Error *error, ErrorKind kind, const char *format, ...);

// Puts "context: " before the message, on the error's way up.
__attribute__((format(printf, 2, 3))) void error_prefix(Error *error, const char *format, ...);

// For `return FAIL(error, kind, format, ...);` in a function that returns bool.
#define FAIL(...) (error_set(__VA_ARGS__), false)

// Zeroed heap memory for `count` items; never NULL for a count of 0.
void *allocate(size_t count, size_t item_bytes, Error *error);

// Gives the heap array in the pointer variable `array`, which may be NULL, room for `count` items. On failure the array
// is as it was.
#define GROW(array, count, error) array_grow(&(array), count, sizeof *(array), error)
bool array_grow(void *variable, size_t count, size_t item_bytes, Error *error);
