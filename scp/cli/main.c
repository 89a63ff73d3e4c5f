#include <locale.h>
#include <malloc.h>
#include <string.h>

#include "scp/cli/command.h"
#include "scp/dicom/dataset.h"

extern const Command analyse_command, bench_command, check_config_command, evaluate_command, phantom_command,
    serve_command, status_command, retry_command, train_command, local_worker_command, password_command,
    reconstruct_command, worker_command;

static const Command *const COMMANDS[] = {
    &serve_command,    &worker_command,  &status_command,       &retry_command, &check_config_command,
    &password_command, &analyse_command, &reconstruct_command,  &train_command, &evaluate_command,
    &phantom_command,  &bench_command,   &local_worker_command,
};

static void print_usage(FILE *stream)
{
    fprintf(stream, "Usage: cadnode COMMAND [OPTION...]\n\n"
                    "A DICOM node that finds and measures lung nodules. Not a certified medical device.\n\n");
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        if (COMMANDS[i]->summary)
            fprintf(stream, "  %-14s%s\n", COMMANDS[i]->name, COMMANDS[i]->summary);
    fprintf(stream, "\nEach command has --help. --version prints the version.\n");
}

// The system clears every page that it hands out, which can take a fifth of an analysis. So a freed volume stays in the
// heap for the next one, unless it leaves more than this unused.
static void keep_freed_memory(void)
{
    enum { UNUSED_BYTES_MOST = 1 << 30 };
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, UNUSED_BYTES_MOST);
}

// No command has more than two streams on a GPU, and each queue of CUDA's usual eight takes 10 ms to open and close.
static void limit_gpu_queues(void)
{
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", false);
}

int main(int argc, char **argv)
{
    // Only the character set follows the user's locale: numbers in DICOM, JSON and CSV always have a decimal point.
    setlocale(LC_CTYPE, "");
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        print_usage(stdout);
        return EXIT_DONE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("cadnode " CADNODE_VERSION);
        return EXIT_DONE;
    }
    keep_freed_memory();
    limit_gpu_queues();
    Error error = {0};
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        if (strcmp(argv[1], COMMANDS[i]->name) == 0)
            return (int)(dicom_start(&error) ? COMMANDS[i]->run(argv + 1) : command_fail(&error));
    error_set(&error, ERROR_USAGE, "no command \"%s\"; see cadnode --help", argv[1]);
    return (int)command_fail(&error);
}
