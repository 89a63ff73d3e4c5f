#include "scp/node/cluster/task.h"

#include <sys/stat.h>

#include "scp/base/clock.h"
#include "scp/base/log.h"
#include "scp/node/cluster/input.h"
#include "scp/node/cluster/output.h"
#include "scp/node/cluster/subjects.h"
#include "scp/node/store/disk.h"

// `key` is "error" if the job may be at fault, and "again" if it is not.
static json_t *refuse(const Task *task, const char *key, const Input *input, const Error *error)
{
    log_warning("job %s: %s", task->ticket, error->message);
    AUTO_FREE char *message = log_printable(error->message);
    if (input)
        input_name_origins(input, &message);
    return json_pack("{ss}", key, message);
}

static bool make_folder(const char *path, Error *error)
{
    return g_mkdir_with_parents(path, S_IRWXU) == 0 || disk_fail("create", path, error);
}

// Should this fail, the listener renders.
static void draft_results(const Task *task, const Order *order, const char *folder, Output *output)
{
    Error error;
    if (order->kinds && output->findings->status != STATUS_SKIPPED
        && !worker_render(task->worker, order->manifest, output->findings, order->kinds, folder, output->files, &error))
        log_warning("job %s: %s", task->ticket, error.message);
}

static Output *compute(const Task *task, const Input *input, const char *folder, Error *error)
{
    Order order = input->order;
    order.folder = input->derives ? folder : NULL;
    AUTO(Output) output = output_create();
    if (!worker_analyse(task->worker, &order, &output->findings, &output->fingerprint, error))
        return NULL;
    Findings *findings = output->findings;
    if (!findings)
        return STEAL(output);
    input_name_origins(input, &findings->reason);
    if (findings->comparison)
        input_name_origins(input, &findings->comparison->reason);
    if (findings->derived) {
        input_name_origins(input, &findings->derived->shortfall);
        derived_list_files(findings->derived, folder, output->files);
    } else {
        draft_results(task, &order, folder, output);
    }
    return STEAL(output);
}

static bool is_own_trouble(const Task *task)
{
    enum { ROOM_LEAST = 4 << 20 };
    return bell_stopped(task->bell) || !disk_has_room(scratch_folder(task->scratch), ROOM_LEAST);
}

// Another run has answered, or the listener has stopped.
static bool is_withdrawn(const Task *task)
{
    AUTO(GBytes) job = NULL;
    return link_find(task->link, &JOB_STREAM, task->job_subject, &job, &(Error){0}) && !job;
}

static Input *fetch_input(Transfer *transfer, const char *folder, Error *error)
{
    AUTO(Arrival) arrival = arrival_create(transfer, transfer_ask);
    Input *input = input_receive(arrival, folder, error);
    link_listen(transfer->link, NULL);
    return input;
}

json_t *task_do(const Task *task, bool *unfit)
{
    // A worker process takes the same paths for the same pixels, so every run has its own.
    AUTO_FREE char *run = subject_new_name();
    AUTO_FREE char *inputs = g_build_filename(scratch_folder(task->scratch), run, "in", NULL);
    AUTO_FREE char *outputs = g_build_filename(scratch_folder(task->scratch), run, "out", NULL);
    Transfer transfer = {task->link, task->ticket, .run = run};
    const double began = clock_seconds();
    Error error = {0};
    log_info("took job %s", task->ticket);
    AUTO(Input) input =
        make_folder(inputs, &error) && make_folder(outputs, &error) ? fetch_input(&transfer, inputs, &error) : NULL;
    const double fetched = clock_seconds();
    AUTO(Output) output = input ? compute(task, input, outputs, &error) : NULL;
    if (is_withdrawn(task)) {
        log_info("job %s is no longer wanted", task->ticket);
        return NULL;
    }
    AUTO(Bundle) bundle = output ? output_bundle(output, &error) : NULL;
    if (bundle && transfer_store(&transfer, bundle, &error)) {
        log_info("did job %s in %.2f s, of which its files took %.3f s to come", task->ticket, clock_seconds() - began,
                 fetched - began);
        return json_pack("{ss}", "bundle", run);
    }
    *unfit = !transfer.lost && (input ? is_own_trouble(task) : error.kind != ERROR_INPUT);
    return refuse(task, transfer.lost || *unfit ? "again" : "error", input, &error);
}
