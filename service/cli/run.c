/* `avroweld run`: the service. */
#include <stdlib.h>

#include "service/cli/commands.h"
#include "service/cli/serve.h"
#include "service/registry/registry.h"

int command_run(const struct job *job, const struct command_line *line)
{
    struct aw_error err = {0};
    struct registry *registry = registry_connect(&job->registry);
    bool finished = serve_job(job, registry, line->until_end, &err);
    registry_destroy(registry);
    return finished ? EXIT_SUCCESS : log_failure(&err);
}
