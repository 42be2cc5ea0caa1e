/* `avroweld replay`: runs the job's dead letters through it again. */
#include <stdlib.h>

#include "service/base/stop_signal.h"
#include "service/cli/commands.h"
#include "service/cli/serve.h"
#include "service/registry/registry.h"

static bool check_job(const struct job *job, bool force, struct aw_error *err)
{
    if (job->dead_letter.topic == NULL)
        return AW_FAIL(err, AW_ERROR_USAGE,
                       "the job has no dead_letter.topic, so there is nothing to replay");
    if (job->enrich.emit == JOB_EMIT_CHANGES)
        return AW_FAIL(err, AW_ERROR_USAGE,
                       "replay is refused under `enrich.emit: changes`, where a key never goes "
                       "back to an older record\n"
                       "  write the row to its input again, or use `avroweld reset`");
    for (size_t i = 0; !force && i < job->input_count; i++) {
        const struct job_input *side = &job->inputs[i];
        if (job_is_side(job, i) && side->start.kind == JOB_AT_END)
            return AW_FAIL(err, AW_ERROR_USAGE,
                           "%s.start is `latest`, so %s would be empty and every letter a miss\n"
                           "  add `--set %s.start=earliest` or a time, or --force",
                           side->setting, side->topic, side->setting);
    }
    return true;
}

static bool refuse_compacted(const struct job *job, enum compaction compaction,
                             struct aw_error *err)
{
    if (compaction == COMPACTION_OFF)
        return true;
    bool is_known = compaction == COMPACTION_ON;
    return AW_FAIL(err, AW_ERROR_USAGE,
                   "output.topic %s %s compacted, so a replayed record would overwrite a newer one "
                   "of its key\n  %sadd --force to accept that",
                   job->output.topic, is_known ? "is" : "may be",
                   is_known ? "" : "grant DescribeConfigs on it, so that the broker tells, or ");
}

/* The copy borrows all else from `job`, here and below. */
static struct job as_replayed(const struct job *job, struct aw_arena *arena)
{
    struct job copy = *job;
    copy.inputs = aw_arena_allocate(arena, job->input_count, sizeof *copy.inputs);
    for (size_t i = 0; i < job->input_count; i++) {
        copy.inputs[i] = job->inputs[i];
        copy.inputs[i].is_head = false;
        /* A partition of letters holds records of any partition. */
        copy.inputs[i].is_partitioned = false;
    }
    /* Or those that are still bad would block the ones behind them. */
    copy.dead_letter.max_consecutive = INT64_MAX;
    /* A replica may hold the folder itself. */
    if (job->state.dir != NULL)
        copy.state.dir = aw_arena_printf(arena, "%s/avroweld.replay", job->state.dir);
    return copy;
}

/* The name is the group, and begins the transactional id, which so keeps the job's prefix. */
static struct job as_client(const struct job *job, struct aw_arena *arena)
{
    struct job copy = *job;
    copy.name = aw_arena_printf(arena, "%s-avroweld-replay", job->name);
    copy.kafka.items = aw_arena_allocate(arena, job->kafka.count, sizeof *copy.kafka.items);
    copy.kafka.count = 0;
    for (size_t i = 0; i < job->kafka.count; i++) {
        /* A static member does not leave, and would hold up the next replay. */
        if (strcmp(job->kafka.items[i].name, "group.instance.id") != 0)
            copy.kafka.items[copy.kafka.count++] = job->kafka.items[i];
    }
    return copy;
}

int command_replay(const struct job *job, const struct command_line *line)
{
    struct aw_error err = {0};
    if (!check_job(job, line->force, &err))
        return log_failure(&err);
    struct aw_arena arena = {0};
    struct job replayed = as_replayed(job, &arena);
    struct job client = as_client(&replayed, &arena);
    struct runtime_setup setup = {
        .job = &replayed,
        .board = metrics_board_create(&replayed),
        .until_end = true,
        .replays = true,
        .check_output = line->force ? NULL : refuse_compacted,
        .stop = stop_signal_catch(),
    };
    log_write(LOG_LEVEL_INFO, "replaying the dead letters of %s in %s, as group %s", job->name,
              job->dead_letter.topic, client.name);
    struct registry *registry = registry_connect(&job->registry);
    bool finished = serve_runtime(setup, &client, registry, &err);
    registry_destroy(registry);
    metrics_board_destroy(setup.board);
    aw_arena_free(&arena);
    return finished ? EXIT_SUCCESS : log_failure(&err);
}
