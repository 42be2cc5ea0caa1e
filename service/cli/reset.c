/* `avroweld reset`: shows, and with --execute moves, a stopped job's progress. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "service/base/clock.h"
#include "service/cli/commands.h"
#include "service/job/quantity.h"
#include "service/kafka/group_admin.h"
#include "service/kafka/kafka.h"
#include "service/runtime/pipeline.h"
#include "service/runtime/reset.h"

enum {
    /* Long enough for the broker to end a transaction that a killed replica left open. */
    PATIENCE_MS = 30000,
    RETRY_DELAY_MS = 200,
};

static bool read_target(const char *to, int64_t *time_ms, struct aw_error *err)
{
    *time_ms = to != NULL && strcmp(to, "latest") == 0 ? SOURCE_END : SOURCE_EARLIEST;
    if (to != NULL && (*time_ms == SOURCE_END || strcmp(to, "earliest") == 0 ||
                       (quantity_parse_time(to, time_ms) && *time_ms >= 0)))
        return true;
    return AW_FAIL(err, AW_ERROR_USAGE,
                   "--to %s\n  give earliest, latest or an RFC 3339 time, such as "
                   "2024-05-01T09:30:00Z",
                   to == NULL ? "is missing" : "does not know this position");
}

static void print_moves(const struct group *group, const struct partition_progress *offsets,
                        size_t count)
{
    int width = (int)strlen("TOPIC");
    for (size_t i = 0; i < count; i++) {
        int length = (int)strlen(offsets[i].partition->input->topic);
        width = length > width ? length : width;
    }
    printf("%-*s  %9s  %12s  %12s  %12s\n", width, "TOPIC", "PARTITION", "OFFSET", "NEW OFFSET",
           "END");
    for (size_t i = 0; i < count; i++) {
        const struct partition *partition = offsets[i].partition;
        const struct aw_progress *next = &offsets[i].progress;
        int64_t committed = group_committed(group, partition)->offset;
        char old[24] = "-";
        if (committed != AW_NO_OFFSET)
            (void)snprintf(old, sizeof old, "%" PRId64, committed);
        printf("%-*s  %9d  %12s  %12" PRId64 "  %12" PRId64 "\n", width, partition->input->topic,
               partition->number, old, next->offset,
               next->end != AW_NO_OFFSET ? next->end : partition->state.end);
    }
}

static bool commit(const struct job *job, const struct partition_progress *offsets, size_t count,
                   struct aw_error *err)
{
    struct committed_offset *list = transaction_list_offsets(offsets, count);
    bool committed = group_admin_commit(job, list, count, err);
    free(list);
    return committed;
}

static bool reset_group(struct group *group, struct reset *reset, bool execute,
                        struct aw_error *err)
{
    const struct job *job = group->consumer->job;
    int64_t deadline_ms = clock_monotonic_ms() + PATIENCE_MS;
    while (!reset_resolve(reset, group, err) || !group_admin_check_stopped(job, err)) {
        if (err->kind != AW_ERROR_TRANSIENT || clock_monotonic_ms() >= deadline_ms)
            return false;
        clock_sleep_ms(RETRY_DELAY_MS);
    }
    const struct partition_progress *offsets = (void *)reset->offsets.data;
    size_t count = reset->offsets.size / sizeof *offsets;
    if (execute && !commit(job, offsets, count, err))
        return false;
    print_moves(group, offsets, count);
    log_write(LOG_LEVEL_INFO, execute ? "moved the offsets; what is read again is written again"
                                      : "nothing is changed; --execute moves the offsets");
    return true;
}

int command_reset(const struct job *job, const struct command_line *line)
{
    struct aw_error err = {0};
    struct reset reset = {.topic = line->input};
    struct kafka *kafka =
        read_target(line->to, &reset.time_ms, &err) ? kafka_connect(job, &err) : NULL;
    if (kafka == NULL)
        return log_failure(&err);
    struct consumer consumer;
    struct group group;
    group_init(&group, &consumer, pipeline_mode(job));
    bool done = consumer_init(&consumer, job, kafka_source(kafka), &err) &&
                reset_group(&group, &reset, line->execute, &err);
    aw_buffer_free(&reset.offsets);
    group_free(&group);
    consumer_free(&consumer);
    kafka_disconnect(kafka);
    return done ? EXIT_SUCCESS : log_failure(&err);
}
