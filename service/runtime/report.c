#include "service/runtime/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "service/base/clock.h"

enum {
    REPORT_INTERVAL_MS = 100,
};

static void copy_first_line(char target[METRICS_REASON_SIZE], const char *text)
{
    (void)snprintf(target, METRICS_REASON_SIZE, "%.*s", (int)strcspn(text, "\n"), text);
}

void report_trouble(struct report *report, const struct aw_error *cause)
{
    copy_first_line(report->trouble, cause->message);
    log_throttled(&report->trouble_log, LOG_LEVEL_WARNING, "trying again: %s", cause->message);
}

void report_no_trouble(struct report *report)
{
    if (report->trouble[0] != '\0')
        log_write(LOG_LEVEL_INFO, "the broker answers again");
    report->trouble[0] = '\0';
}

/* The offset that something waits for the partition to reach. */
static int64_t awaited_offset(const struct report *report, const struct partition *partition)
{
    if (report->until_end || partition->state.progress.end != AW_NO_OFFSET)
        return group_goal(report->group, partition);
    return partition->state.is_awaited ? partition->earlier_end : 0;
}

void report_held_back(struct report *report)
{
    const struct consumer *consumer = report->group->consumer;
    for (size_t i = 0; i < consumer->partition_count; i++) {
        const struct partition *partition = consumer->partitions[i];
        int64_t offset = partition->state.progress.offset;
        if (partition->assigned && partition->state.at_end &&
            offset < awaited_offset(report, partition))
            log_throttled(&report->held_back_log, LOG_LEVEL_WARNING,
                          "waiting for an open transaction in %s partition %d at offset %" PRId64
                          "\n  its producer must commit or abort it, or time out",
                          partition->input->topic, partition->number, offset);
    }
}

static bool awaits_schema(const struct consumer *consumer)
{
    for (size_t i = 0; i < consumer->partition_count; i++) {
        if (consumer->partitions[i]->awaits_schema)
            return true;
    }
    return false;
}

static const char *why_not_ready(const struct report *report, struct aw_error *room)
{
    const struct consumer *consumer = report->group->consumer;
    const struct catalog_report *schemas = report->schemas;
    if (report->metrics.phase == METRICS_STOPPING)
        return "stopping";
    if (report->trouble[0] != '\0')
        return report->trouble;
    if (!consumer->has_launched)
        return "connecting to the broker";
    struct source *source = consumer->source;
    if (source->check_fetches != NULL && !source->check_fetches(source, room))
        return room->message;
    if (schemas->plan == NULL || (!schemas->registry_up && awaits_schema(consumer)))
        return schemas->waiting_for != NULL ? schemas->waiting_for : "waiting for the registry";
    return "";
}

/* The output is no input to whoever reads the metrics. */
static size_t listed_at(const struct consumer *consumer, size_t number)
{
    return number - (consumer->output != NULL && number > consumer->output->number);
}

static void list_inputs(struct report *report)
{
    const struct consumer *consumer = report->group->consumer;
    struct metrics *metrics = &report->metrics;
    metrics->input_count = listed_at(consumer, consumer->input_count);
    metrics->inputs = (void *)aw_buffer_reserve(&report->input_list,
                                                metrics->input_count * sizeof *metrics->inputs);
    for (size_t i = 0; i < consumer->input_count; i++) {
        if (consumer->inputs[i] != consumer->output)
            metrics->inputs[listed_at(consumer, i)] = consumer->inputs[i]->metrics;
    }
}

static void list_partitions(struct report *report)
{
    const struct consumer *consumer = report->group->consumer;
    struct metrics *metrics = &report->metrics;
    metrics->partitions = (void *)aw_buffer_reserve(
        &report->partition_list, consumer->partition_count * sizeof *metrics->partitions);
    metrics->partition_count = 0;
    for (size_t i = 0; i < consumer->partition_count; i++) {
        const struct partition *partition = consumer->partitions[i];
        const struct aw_partition *state = &partition->state;
        if ((!partition->assigned && !partition->open) || partition->input == consumer->output)
            continue;
        metrics->partitions[metrics->partition_count++] = (struct metrics_partition){
            .input = listed_at(consumer, partition->input->number),
            .partition = partition->number,
            .position = state->progress.offset,
            .committed = partition->committed,
            .end = state->progress.end != AW_NO_OFFSET ? state->progress.end
                                                       : MAX(state->fetched, state->end),
            .waiting =
                !partition->assigned || (!partition->open && !aw_progress_done(&state->progress)),
        };
    }
}

static void copy_schema_report(struct report *report)
{
    const struct catalog_report *schemas = report->schemas;
    struct metrics *metrics = &report->metrics;
    metrics->registry_up = schemas->registry_up;
    metrics->registry_requests = schemas->requests;
    metrics->registry_errors = schemas->errors;
    metrics->schema_changes = schemas->schema_changes;
    if (schemas->plan == NULL || schemas->plan->generation == report->posted_generation)
        return;
    report->posted_generation = schemas->plan->generation;
    metrics->output_schema_id = schemas->plan->value_id;
    metrics->output_schema_version = schemas->plan->value_version;
    if (report->board != NULL)
        metrics_board_post_plan(report->board, schemas->plan->explanation);
}

void report_post(struct report *report, bool is_stopping)
{
    int64_t now_ms = clock_monotonic_ms();
    if (now_ms < report->due_ms)
        return;
    report->due_ms = now_ms + REPORT_INTERVAL_MS;
    struct metrics *metrics = &report->metrics;
    metrics->phase = report->has_run ? METRICS_RUNNING : METRICS_STARTING;
    metrics->phase = is_stopping ? METRICS_STOPPING : metrics->phase;
    metrics->broker_up = report->group->consumer->has_launched && report->trouble[0] == '\0';
    metrics->current_input = report->pipeline->scheduler->current_input;
    struct aw_error room;
    copy_first_line(metrics->not_ready, why_not_ready(report, &room));
    copy_schema_report(report);
    if (report->has_run)
        heads_report(&report->heads, report->group, metrics->current_input, now_ms);
    if (report->has_run || report->is_preparing)
        chain_report(report->pipeline->chain, metrics, now_ms);
    /* A later rebalance is routine, and does not take a replica out of service. */
    if (!report->has_run && metrics->not_ready[0] == '\0')
        copy_first_line(metrics->not_ready, "joining the consumer group");
    if (report->pipeline->folder != NULL)
        state_folder_report(report->pipeline->folder, &metrics->disk);
    if (report->board == NULL)
        return;
    list_inputs(report);
    list_partitions(report);
    metrics_board_post(report->board, metrics);
    if (report->group->consumer->has_launched && log_shows_progress())
        progress_bar_show(&report->bar, metrics, report->group, report->until_end, now_ms);
}

void report_finish(struct report *report)
{
    struct metrics *metrics = &report->metrics;
    log_progress(NULL);
    if (report->board != NULL && report->has_run) {
        log_write(LOG_LEVEL_INFO, "wrote %" PRIu64 " records to %s, and %" PRIu64 " dead letters",
                  metrics->records_written, report->group->consumer->job->output.topic,
                  metrics->dead_letters);
    }
    /* The board borrows the inputs' names, which end with the runtime. */
    metrics->input_count = 0;
    metrics->partition_count = 0;
    if (report->board != NULL)
        metrics_board_post(report->board, metrics);
    aw_buffer_free(&report->input_list);
    aw_buffer_free(&report->partition_list);
}
