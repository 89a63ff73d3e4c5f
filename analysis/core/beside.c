#include "analysis/core/beside.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>

#include "analysis/core/auto.h"

char *beside_program(const char *name, Error *error)
{
    AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
    char *path = NULL;
    if (!program || asprintf(&path, "%s/%s", dirname(program), name) < 0) {
        error_set(error, ERROR_SYSTEM, "cannot find the program's own folder: %s", strerror(errno));
        return NULL;
    }
    return path;
}
