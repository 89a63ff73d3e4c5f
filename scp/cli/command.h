// What the subcommands share.
#pragma once

#include "scp/base/base.h"

typedef enum { EXIT_DONE = 0, EXIT_NOT_DONE = 1, EXIT_USAGE = 2 } ExitStatus;

typedef struct {
    const char *name;
    const char *summary; // One line for `cadnode --help`. NULL: the program starts this command itself.
    ExitStatus (*run)(char **arguments);
} Command;

// Parses `arguments`, which begin with the subcommand's name, and answers --help. An option named G_OPTION_REMAINING
// takes the operands; without one, an operand is an error.
bool command_parse(char **arguments, const char *description, const GOptionEntry *options, Error *error);

// The same for a command that runs until it is stopped, with --config and --log-json. The caller frees the path.
bool command_parse_service(char **arguments, const char *description, char **config_path, Error *error);

// Makes the folder that --out names, for its owner alone, unless it is there. Checks that it can be written to.
bool command_make_folder(const char *path, Error *error);

// Prints the error, and returns the exit status of its kind.
ExitStatus command_fail(const Error *error);

// Prints one line, with "?" for each control character: a file's name may hold a terminal's escape codes.
G_GNUC_PRINTF(2, 3) void command_print(FILE *stream, const char *format, ...);
