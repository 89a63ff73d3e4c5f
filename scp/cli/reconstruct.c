#include "scp/base/progress.h"
#include "scp/cli/command.h"
#include "scp/cone_beam/reconstruction.h"
#include "scp/config/scanner_keys.h"

static const char DESCRIPTION[] =
    "Reconstructs cone-beam projections (TIFF, PNG or DICOM) into a CT series or a NIfTI file, in Hounsfield units.\n"
    "Not a certified medical device.";

typedef struct {
    char **paths;
    char *geometry, *out, *backend, *devices;
    int memory_mb, device_memory_mb;
} Options;

static void options_destroy(Options *options)
{
    g_strfreev(options->paths);
    g_free(options->geometry);
    g_free(options->out);
    g_free(options->backend);
    g_free(options->devices);
    g_free(options);
}

DEFINE_AUTO(Options, options_destroy)

static bool parse(char **arguments, Options *options, Error *error)
{
    const GOptionEntry entries[] = {
        {"geometry", 0, 0, G_OPTION_ARG_FILENAME, &options->geometry,
         "The scanner and the volume (what DICOM projections state)", "FILE"},
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &options->out, "A new or empty folder for DICOM, or a file ending in .nii",
         "PATH"},
        {"backend", 0, 0, G_OPTION_ARG_STRING, &options->backend, "Where to compute (auto)", "auto|cpu|cuda"},
        {"devices", 0, 0, G_OPTION_ARG_STRING, &options->devices, "Which GPUs, such as 0,1 (all)", "LIST"},
        {"memory-mb", 0, 0, G_OPTION_ARG_INT, &options->memory_mb, "For projections and slices (half of the machine's)",
         "MB"},
        {"device-memory-mb", 0, 0, G_OPTION_ARG_INT, &options->device_memory_mb, "Of each GPU (what it has free)",
         "MB"},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->paths, NULL, "PATH..."},
        {0},
    };
    if (!command_parse(arguments, DESCRIPTION, entries, error))
        return false;
    if (!options->paths || !options->out || !*options->out)
        return FAIL(
            error, ERROR_USAGE,
            "give the projections and a place for the result: cadnode reconstruct PATH --geometry FILE --out DIR");
    return (options->memory_mb >= 0 && options->device_memory_mb >= 0)
           || FAIL(error, ERROR_USAGE, "an amount of memory cannot be negative");
}

static bool parse_devices(const char *text, ReconstructionRequest *request, Error *error)
{
    AUTO(Strings) words = g_strsplit(text, ",", 0);
    for (char **word = words; *word; word++) {
        guint64 device = 0;
        if (request->device_count == RECONSTRUCTION_DEVICES_MOST
            || !g_ascii_string_to_unsigned(g_strstrip(*word), 10, 0, INT_MAX, &device, NULL))
            return FAIL(error, ERROR_USAGE, "--devices \"%s\" is not a list of at most %d numbers, such as 0,1", text,
                        RECONSTRUCTION_DEVICES_MOST);
        request->devices[request->device_count++] = (int)device;
    }
    return true;
}

static bool prepare(const Options *options, ScannerProfile *profile, ReconstructionRequest *request, Error *error)
{
    *request = (ReconstructionRequest){
        .paths = (const char *const *)options->paths,
        .profile = profile,
        .out = options->out,
        .backend = {.device_memory_bytes = (size_t)options->device_memory_mb << 20},
        .memory_bytes = (size_t)options->memory_mb << 20,
    };
    return (!options->geometry || keys_read(options->geometry, SCANNER_KEYS, profile, error))
           && (!options->backend || backend_choice_parse(options->backend, &request->backend.choice, error))
           && (!options->devices || parse_devices(options->devices, request, error));
}

static ExitStatus run(char **arguments)
{
    Error error = {0};
    AUTO(Options) options = g_new0(Options, 1);
    AUTO(ScannerProfile) profile = g_new0(ScannerProfile, 1);
    ReconstructionRequest request;
    if (!parse(arguments, options, &error) || !prepare(options, profile, &request, &error))
        return command_fail(&error);
    Progress progress = progress_start(1);
    Steps steps = progress_steps(&progress);
    AUTO(Reconstruction) done = reconstruction_run(&request, &steps, &error);
    steps_end(&steps);
    progress_clear(&progress);
    if (!done)
        return command_fail(&error);
    printf("Back end: %s\n%s\nSeconds:", done->backend, done->summary);
    for (int i = 0; i < steps.count; i++)
        printf("%s %s %.2f", i ? "," : "", steps.list[i].name, steps.list[i].seconds);
    putchar('\n');
    command_print(stdout, "Written to %s", options->out);
    return EXIT_DONE;
}

const Command reconstruct_command = {"reconstruct", "Make a CT series of cone-beam projections", run};
