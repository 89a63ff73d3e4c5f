// The node's side of the conversation that service.h describes.
#include "scp/node/worker/worker.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <sys/socket.h>

#include "scp/base/clock.h"
#include "scp/base/log.h"
#include "scp/node/worker/channel.h"
#include "scp/node/worker/decoder.h"
#include "scp/node/worker/service.h"

struct Worker {
    const EngineSettings *settings;
    unsigned limit_seconds;
    GCancellable *stop;
    GSubprocess *process; // NULL between a failure and the next request.
    Channel *channel;
    json_t *engine;
    bool opened;    // This process has its engine.
    bool shuns_gpu; // The process before this one did not survive opening it.
};

static void end_process(Worker *worker)
{
    g_clear_pointer(&worker->channel, channel_close);
    if (!worker->process)
        return;
    g_subprocess_force_exit(worker->process);
    // A process that is stuck in a GPU driver may never end, and must not hold up the stop.
    g_subprocess_wait(worker->process, worker->stop, NULL);
}

static void forget_process(Worker *worker)
{
    end_process(worker);
    g_clear_object(&worker->process);
    worker->opened = worker->shuns_gpu = false;
}

static bool start_process(Worker *worker, Error *error)
{
    forget_process(worker);
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return FAIL(error, ERROR_SYSTEM, "cannot start a worker: %s", g_strerror(errno));
    GSubprocessLauncher *launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_NONE);
    g_subprocess_launcher_take_stdin_fd(launcher, sockets[1]);
    GError *cause = NULL;
    // This is the running program even after an upgrade has replaced its file.
    worker->process = g_subprocess_launcher_spawn(launcher, &cause, "/proc/self/exe", SERVICE_COMMAND, NULL);
    g_object_unref(launcher);
    worker->channel = channel_open(sockets[0], worker->limit_seconds, worker->stop, error);
    if (cause)
        return error_take(error, ERROR_SYSTEM, cause);
    return worker->channel != NULL;
}

static void explain_silence(Worker *worker, double waited_seconds, Error *error)
{
    end_process(worker);
    if (g_cancellable_is_cancelled(worker->stop))
        error_set(error, ERROR_SYSTEM, "the node is stopping");
    else if (waited_seconds >= worker->limit_seconds)
        error_set(error, ERROR_SYSTEM, "the worker took longer than analysis.timeout_seconds, %u",
                  worker->limit_seconds);
    else if (g_subprocess_get_if_signaled(worker->process))
        error_set(error, ERROR_SYSTEM, "the worker died: %s", g_strsignal(g_subprocess_get_term_sig(worker->process)));
    else
        error_set(error, ERROR_SYSTEM, "the worker ended with status %d",
                  g_subprocess_get_exit_status(worker->process));
}

static bool is_alive(const Worker *worker)
{
    return worker->channel && worker->process && g_subprocess_get_identifier(worker->process);
}

// Takes the request.
static json_t *ask(Worker *worker, json_t *request, Error *error)
{
    AUTO(json_t) sent = request;
    if (!is_alive(worker) && !start_process(worker, error))
        return NULL;
    const double began = clock_seconds();
    AUTO(json_t) answer = channel_send(worker->channel, sent, error) ? channel_receive(worker->channel, error) : NULL;
    const char *message = json_string_value(json_object_get(answer, "error"));
    if (answer && !message)
        return STEAL(answer);
    if (answer)
        error_set(error, (ErrorKind)json_integer_value(json_object_get(answer, "kind")), "%s", message);
    else
        explain_silence(worker, clock_seconds() - began, error);
    // Only a new process gets a lost GPU back.
    forget_process(worker);
    return NULL;
}

static json_t *pack_engine(const EngineSettings *settings, bool on_cpu)
{
    return json_pack("{si sI ss*}", "backend", on_cpu ? BACKEND_CPU : settings->backend.choice, "device_memory_bytes",
                     (json_int_t)settings->backend.device_memory_bytes, "lung_model", settings->lung_model);
}

static bool ask_to_open(Worker *worker, bool on_cpu, Error *error)
{
    AUTO(json_t) answer =
        ask(worker, json_pack("{ss so}", "do", "open", "engine", pack_engine(worker->settings, on_cpu)), error);
    worker->opened = answer != NULL;
    if (answer) {
        json_decref(worker->engine);
        worker->engine = STEAL(answer);
    }
    return worker->opened;
}

// A driver can crash or hang the process that opens it. Under "auto" that is one more way to have no GPU.
bool worker_prepare(Worker *worker, Error *error)
{
    if ((worker->opened && is_alive(worker)) || ask_to_open(worker, false, error))
        return true;
    if (worker->settings->backend.choice != BACKEND_AUTO || error->kind != ERROR_SYSTEM
        || g_cancellable_is_cancelled(worker->stop))
        return false;
    log_warning("taking the CPU, because opening the GPU failed: %s", error->message);
    worker->shuns_gpu = ask_to_open(worker, true, error);
    return worker->shuns_gpu;
}

Worker *worker_create(const EngineSettings *settings, double limit_seconds, GCancellable *stop, Error *error)
{
    AUTO(Worker) worker = g_new(Worker, 1);
    *worker = (Worker){.settings = settings, .limit_seconds = (unsigned)ceil(limit_seconds), .stop = stop};
    return !settings || worker_prepare(worker, error) ? STEAL(worker) : NULL;
}

void worker_destroy(Worker *worker)
{
    forget_process(worker);
    json_decref(worker->engine);
    g_free(worker);
}

const json_t *worker_engine(const Worker *worker)
{
    return worker->engine;
}

static char *copy_text(const json_t *object, const char *key)
{
    return g_strdup(json_string_value(json_object_get(object, key)));
}

bool worker_analyse(Worker *worker, const Order *order, Findings **findings, char **fingerprint, Error *error)
{
    if (!order->fingerprint_only && !order->on_cpu && !worker_prepare(worker, error))
        return false;
    json_t *engine = order->fingerprint_only ? NULL : pack_engine(worker->settings, order->on_cpu || worker->shuns_gpu);
    AUTO(json_t) answer =
        ask(worker,
            json_pack("{ss sO ss* ss* ss* so*}", "do", "analyse", "manifest", order->manifest, "known_fingerprint",
                      order->known_fingerprint, "folder", order->folder, "zone", order->zone, "engine", engine),
            error);
    if (!answer)
        return false;
    *fingerprint = copy_text(answer, "fingerprint");
    json_t *document = json_object_get(answer, "findings");
    *findings = document ? findings_from_json(document, error) : NULL;
    return *findings || !document;
}

bool worker_render(Worker *worker, json_t *manifest, const Findings *findings, unsigned kinds, const char *folder,
                   GPtrArray *files, Error *error)
{
    AUTO(json_t) answer = ask(worker,
                              json_pack("{ss sO so si ss}", "do", "render", "manifest", manifest, "findings",
                                        findings_to_json(findings), "kinds", kinds, "folder", folder),
                              error);
    const json_t *written = json_object_get(answer, "files");
    for (size_t i = 0; i < json_array_size(written); i++) {
        const json_t *entry = json_array_get(written, i);
        const ResultFile file = {.kind = (ResultKind)json_integer_value(json_object_get(entry, "kind")),
                                 .path = copy_text(entry, "path"),
                                 .sop_class_uid = copy_text(entry, "sop_class_uid"),
                                 .sop_instance_uid = copy_text(entry, "sop_instance_uid")};
        g_ptr_array_add(files, g_memdup2(&file, sizeof file));
    }
    return answer != NULL;
}

GBytes *worker_decode(Worker *worker, const char *path, int frame, Error *error)
{
    AUTO(json_t) answer = ask(worker, json_pack("{ss ss si}", "do", "decode", "path", path, "frame", frame), error);
    if (!answer)
        return NULL;
    const size_t count = json_integer_value(json_object_get(answer, "bytes"));
    GBytes *pixels = channel_receive_bytes(worker->channel, MIN(count, DECODED_PIXELS_MOST * sizeof(int16_t)), error);
    if (!pixels)
        forget_process(worker);
    return pixels;
}

bool worker_decompress(Worker *worker, const char *path, const char *copy_path, Error *error)
{
    AUTO(json_t) answer =
        ask(worker, json_pack("{ss ss ss}", "do", "decompress", "path", path, "copy", copy_path), error);
    return answer != NULL;
}
