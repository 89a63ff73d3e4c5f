#include "scp/cli/command.h"
#include "scp/node/worker/service.h"

static ExitStatus run(G_GNUC_UNUSED char **arguments)
{
    Error error = {0};
    return service_run(&error) ? EXIT_DONE : command_fail(&error);
}

const Command local_worker_command = {SERVICE_COMMAND, NULL, run};
