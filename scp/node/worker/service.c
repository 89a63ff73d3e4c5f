#include "scp/node/worker/service.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "scp/base/log.h"
#include "scp/node/worker/channel.h"
#include "scp/node/worker/decoder.h"
#include "scp/node/worker/decompress.h"
#include "scp/node/worker/fingerprint.h"
#include "scp/pipelines/job.h"
#include "scp/results/pictures/canvas.h"

typedef struct {
    Engine *engines[BACKEND_CUDA + 1]; // By the choice that opened them.
    json_t *manifest;
    Job *job; // Of `manifest`, with the pixels that it has read.
    Decoder *decoder;
    GBytes *pixels; // To follow the answer.
} Service;

static void forget_job(Service *service)
{
    g_clear_pointer(&service->job, job_destroy);
    g_clear_pointer(&service->manifest, json_decref);
}

static Job *find_job(Service *service, const json_t *request, Error *error)
{
    json_t *manifest = json_object_get(request, "manifest");
    if (!service->job || !json_equal(manifest, service->manifest)) {
        forget_job(service);
        service->manifest = json_incref(manifest);
        service->job = job_from_manifest(manifest, error);
    }
    return service->job;
}

static Engine *find_engine(Service *service, const json_t *request, Error *error)
{
    const json_t *wanted = json_object_get(request, "engine");
    const BackendChoice choice = (BackendChoice)json_integer_value(json_object_get(wanted, "backend"));
    if (service->engines[choice])
        return service->engines[choice];
    AUTO_FREE char *model = g_strdup(json_string_value(json_object_get(wanted, "lung_model")));
    const EngineSettings settings = {
        {.choice = choice, .device_memory_bytes = json_integer_value(json_object_get(wanted, "device_memory_bytes"))},
        model};
    Engine *engine = service->engines[choice] = engine_create(&settings, error);
    if (engine)
        log_info("worker %d took the %s back end: %s", getpid(), backend_name(engine_backend(engine)),
                 backend_description(engine_backend(engine)));
    return engine;
}

// So that the first result does not wait for them.
static void load_fonts(void)
{
    enum { SIZE = 32 };
    AUTO(Canvas) canvas = canvas_create(SIZE, SIZE);
    for (int bold = 0; bold < 2; bold++)
        canvas_text(canvas, (Box){0, 0, SIZE, SIZE}, (Pen){.size = SIZE, .bold = bold}, "0");
}

static json_t *open_engine(Service *service, const json_t *request, Error *error)
{
    const Engine *engine = find_engine(service, request, error);
    if (!engine)
        return NULL;
    load_fonts();
    AUTO_FREE char *device = log_printable(backend_description(engine_backend(engine)));
    return json_pack("{ss ss}", "backend", backend_name(engine_backend(engine)), "device", device);
}

// Other inputs, such as priors, do not make the current series new input.
static char *fingerprint_job(Job *job, Error *error)
{
    const GPtrArray *paths = job_paths(job, ROLE_CURRENT);
    if (!paths)
        error_set(error, ERROR_INPUT, "the job has no images");
    return paths ? fingerprint_take(job, paths, error) : NULL;
}

// The job's memo tells what is new.
static json_t *derive(Service *service, const json_t *request, Error *error)
{
    Job *job = find_job(service, request, error);
    Engine *engine = job ? find_engine(service, request, error) : NULL;
    if (!engine)
        return NULL;
    job_set_folder(job, json_string_value(json_object_get(request, "folder")));
    AUTO(Findings) findings = job_analyse(job, engine, NULL, error);
    return findings ? json_pack("{so}", "findings", findings_to_json(findings)) : NULL;
}

static json_t *analyse(Service *service, const json_t *request, Error *error)
{
    Job *job = find_job(service, request, error);
    AUTO_FREE char *fingerprint = job ? fingerprint_job(job, error) : NULL;
    if (!fingerprint)
        return NULL;
    AUTO(Findings) findings = NULL;
    if (json_object_get(request, "engine")
        && g_strcmp0(fingerprint, json_string_value(json_object_get(request, "known_fingerprint"))) != 0) {
        Engine *engine = find_engine(service, request, error);
        findings = engine ? job_analyse(job, engine, NULL, error) : NULL;
        if (!findings)
            return NULL;
    }
    if (!findings || findings->status != STATUS_ANALYSED)
        forget_job(service);
    return json_pack("{ss so*}", "fingerprint", fingerprint, "findings", findings ? findings_to_json(findings) : NULL);
}

static json_t *render(Service *service, const json_t *request, Error *error)
{
    Job *job = find_job(service, request, error);
    AUTO(Findings) findings = job ? findings_from_json(json_object_get(request, "findings"), error) : NULL;
    const char *folder = json_string_value(json_object_get(request, "folder"));
    AUTO(GPtrArray) files = result_files_create();
    if (!findings
        || !job_render(job, findings, json_integer_value(json_object_get(request, "kinds")), folder, files, error))
        return NULL;
    forget_job(service);
    json_t *written = json_array();
    for (guint i = 0; i < files->len; i++) {
        const ResultFile *file = files->pdata[i];
        json_array_append_new(written,
                              json_pack("{si ss ss ss}", "kind", file->kind, "path", file->path, "sop_class_uid",
                                        file->sop_class_uid, "sop_instance_uid", file->sop_instance_uid));
    }
    return json_pack("{so}", "files", written);
}

static json_t *decode(Service *service, const json_t *request, Error *error)
{
    service->pixels = decoder_read(service->decoder, json_string_value(json_object_get(request, "path")),
                                   (int)json_integer_value(json_object_get(request, "frame")), error);
    return service->pixels ? json_pack("{sI}", "bytes", (json_int_t)g_bytes_get_size(service->pixels)) : NULL;
}

static json_t *decompress(const json_t *request, Error *error)
{
    const bool done = decompress_file(json_string_value(json_object_get(request, "path")),
                                      json_string_value(json_object_get(request, "copy")), error);
    return done ? json_object() : NULL;
}

// Most results state a time without its zone, so it must be the listener's. No other thread is at work between
// requests.
static void adopt_zone(const json_t *request)
{
    const char *zone = json_string_value(json_object_get(request, "zone"));
    if (zone && g_strcmp0(zone, g_getenv("TZ")) != 0)
        g_setenv("TZ", zone, TRUE);
}

static json_t *answer_request(Service *service, const json_t *request)
{
    adopt_zone(request);
    const char *verb = json_string_value(json_object_get(request, "do"));
    Error error = {ERROR_SYSTEM, "the worker could not encode its answer"};
    json_t *answer = NULL;
    if (g_strcmp0(verb, "analyse") == 0)
        answer =
            json_object_get(request, "folder") ? derive(service, request, &error) : analyse(service, request, &error);
    else if (g_strcmp0(verb, "render") == 0)
        answer = render(service, request, &error);
    else if (g_strcmp0(verb, "decode") == 0)
        answer = decode(service, request, &error);
    else if (g_strcmp0(verb, "decompress") == 0)
        answer = decompress(request, &error);
    else
        answer = open_engine(service, request, &error);
    AUTO_FREE char *message = log_printable(error.message);
    return answer ? answer : json_pack("{ss si}", "error", message, "kind", error.kind);
}

static bool serve_request(Service *service, Channel *channel)
{
    Error node_has_gone;
    AUTO(json_t) request = channel_receive(channel, &node_has_gone);
    AUTO(json_t) answer = request ? answer_request(service, request) : NULL;
    AUTO(GBytes) pixels = STEAL(service->pixels);
    return answer && channel_send(channel, answer, &node_has_gone)
           && (!pixels || channel_send_bytes(channel, pixels, &node_has_gone));
}

bool service_run(Error *error)
{
    AUTO(Channel) channel = channel_open(STDIN_FILENO, 0, NULL, error);
    if (!channel)
        return FAIL(error, ERROR_USAGE, SERVICE_COMMAND " is started by cadnode serve");
    prctl(PR_SET_NAME, "cadnode-worker");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // A terminal and systemd signal every process of the node. Dying first would cost the job a try.
    signal(SIGHUP, SIG_IGN);
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);

    Service service = {.decoder = decoder_create()};
    while (serve_request(&service, channel)) {
    }
    forget_job(&service);
    decoder_destroy(service.decoder);
    for (size_t i = 0; i < COUNT_OF(service.engines); i++)
        g_clear_pointer(&service.engines[i], engine_destroy);
    return true;
}
