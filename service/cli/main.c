#include <librdkafka/rdkafka.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/base/memory.h"
#include "service/base/allocator.h"
#include "service/base/version.h"
#include "service/cli/syntax.h"

/* `try` connects to nothing, so it needs no connection settings, nor their variables and files. */
static struct job *load_unconnected(const struct command_line *line, struct aw_error *err)
{
    size_t count = line->override_count;
    struct job_override *overrides = aw_allocate(count + 2, sizeof *overrides);
    for (size_t i = 0; i < count; i++)
        overrides[i] = line->overrides[i];
    overrides[count++] = (struct job_override){"kafka={\"bootstrap.servers\":\"none\"}", true};
    overrides[count++] = (struct job_override){"registry={\"url\":\"http://none\"}", true};
    struct job *job = job_load(line->operand, overrides, count, err);
    free(overrides);
    /* Samples are JSON, which `try` frames itself, and a file gains no record to wait for. */
    for (size_t i = 0; job != NULL && i < job->input_count; i++) {
        job->inputs[i].framing = AW_FRAMING_CONFLUENT;
        job->inputs[i].wait_ms = 0;
    }
    return job;
}

static int run_command(const struct command *command, const struct command_line *line)
{
    if (command->modes != NULL)
        return command->run(NULL, line);
    struct aw_error err = {0};
    struct job *job = command->run == command_try
                          ? load_unconnected(line, &err)
                          : job_load(line->operand, line->overrides, line->override_count, &err);
    if (job == NULL)
        return log_failure(&err);
    log_configure(job->log.level, job->log.format);
    int status = command->run(job, line);
    job_destroy(job);
    return status;
}

static int invoke(const struct invocation *invocation)
{
    if (invocation->kind == INVOKE_COMMAND)
        return run_command(invocation->command, &invocation->line);
    struct aw_buffer text = {0};
    if (invocation->kind == INVOKE_HELP)
        help_write(invocation->command, &text);
    else
        aw_buffer_printf(&text, "avroweld %s (librdkafka %s)\n", AVROWELD_VERSION,
                         rd_kafka_version_str());
    (void)fputs(aw_buffer_text(&text), stdout);
    aw_buffer_free(&text);
    return EXIT_SUCCESS;
}

/* A full disk must not pass for a result. A reader that left early, like `head`, is no failure. */
static int flush_results(int status)
{
    if ((fflush(stdout) == 0 && !ferror(stdout)) || status != EXIT_SUCCESS)
        return status;
    struct pollfd output = {.fd = STDOUT_FILENO};
    if (poll(&output, 1, 0) == 1 && (output.revents & POLLERR) != 0)
        return status;
    log_write(LOG_LEVEL_ERROR, "cannot write to standard output");
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    allocator_tune();
    (void)signal(SIGPIPE, SIG_IGN);
    struct aw_arena arena = {0};
    struct aw_error err = {0};
    struct invocation invocation;
    bool ok = invocation_parse(&arena, argc, argv, &invocation, &err);
    log_configure(LOG_LEVEL_INFO, invocation.log_format);
    int status = ok ? invoke(&invocation) : log_failure(&err);
    aw_arena_free(&arena);
    return flush_results(status);
}
