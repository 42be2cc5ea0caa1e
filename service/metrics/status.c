/* The /status document. Of the job it shows names alone, so it can hold no secret. */
#include <stdlib.h>

#include "service/base/text.h"
#include "service/base/version.h"
#include "service/metrics/counters.h"
#include "service/metrics/snapshot.h"

static void set_count(json_t *object, const char *key, uint64_t count)
{
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

static json_t *offset_or_null(int64_t offset)
{
    return offset >= 0 ? json_integer(offset) : json_null();
}

static json_t *time_or_null(int64_t wall_ms)
{
    return wall_ms > 0 ? json_string(text_of_time(wall_ms).text) : json_null();
}

static json_t *describe_assignment(const struct metrics_snapshot *snapshot)
{
    json_t *list = json_array();
    for (size_t i = 0; i < snapshot->metrics.partition_count; i++) {
        const struct metrics_partition *partition = &snapshot->metrics.partitions[i];
        json_t *entry =
            json_pack("{s:s, s:i}", "topic", snapshot->metrics.inputs[partition->input].topic,
                      "partition", partition->partition);
        json_object_set_new(entry, "position", offset_or_null(partition->position));
        json_object_set_new(entry, "committed", offset_or_null(partition->committed));
        json_object_set_new(entry, "end", offset_or_null(partition->end));
        json_object_set_new(entry, "lag", offset_or_null(metrics_partition_lag(partition)));
        json_object_set_new(entry, "waiting", json_boolean(partition->waiting));
        json_array_append_new(list, entry);
    }
    return list;
}

static json_t *describe_head(const struct metrics_input *input)
{
    json_t *head = json_object();
    set_count(head, "offsets", input->head_total);
    set_count(head, "remaining", input->head_remaining);
    set_count(head, "late", input->late_records);
    return head;
}

static json_t *describe_side(const struct metrics_input *input)
{
    json_t *misses = json_object();
    for (size_t cause = 0; cause < METRICS_MISS_COUNT; cause++)
        set_count(misses, counter_miss_names[cause], input->misses[cause]);
    json_t *side = json_pack("{s:s?, s:b}", "into", input->settings->into, "collect",
                             input->settings->collects);
    json_object_set_new(side, "partitioned", json_boolean(input->settings->is_partitioned));
    set_count(side, "hits", input->hits);
    json_object_set_new(side, "misses", misses);
    set_count(side, "held_records", input->held_records);
    set_count(side, "late_events", input->late_events);
    set_count(side, "keys", input->state_keys);
    set_count(side, "bytes", input->state_bytes);
    set_count(side, "load_offsets", input->load_total);
    set_count(side, "load_remaining", input->load_remaining);
    json_object_set_new(side, "load_remaining_seconds",
                        input->load_remaining > 0 && input->load_left_ms == 0
                            ? json_null()
                            : json_integer((input->load_left_ms + 999) / 1000));
    return side;
}

static json_t *describe_input(const struct metrics_snapshot *snapshot, size_t index, int64_t lag)
{
    const struct metrics_input *input = &snapshot->metrics.inputs[index];
    json_t *entry = json_pack("{s:s, s:s, s:s*, s:I}", "topic", input->topic, "setting",
                              input->settings->setting, "pattern", input->settings->pattern, "lag",
                              (json_int_t)lag);
    set_count(entry, "records_read", input->records_read);
    set_count(entry, "records_filtered", input->records_filtered);
    set_count(entry, "bytes_read", input->bytes_read);
    json_t *bad_records = json_object();
    for (unsigned kind = AW_ERROR_FIRST_BAD_RECORD; kind < AW_ERROR_KIND_COUNT; kind++) {
        if (input->bad_records[kind] > 0)
            set_count(bad_records, aw_error_kind_name(kind), input->bad_records[kind]);
    }
    json_object_set_new(entry, "bad_records", bad_records);
    if (input->settings->is_head)
        json_object_set_new(entry, "head", describe_head(input));
    if (input->settings->role != JOB_INPUT)
        json_object_set_new(entry, "side", describe_side(input));
    return entry;
}

static void add_inputs(json_t *status, const struct metrics_snapshot *snapshot)
{
    const struct job *job = snapshot->job;
    json_t *inputs = json_array();
    int64_t total_lag = 0;
    for (size_t i = 0; i < snapshot->metrics.input_count; i++) {
        int64_t lag = metrics_input_lag(&snapshot->metrics, i);
        total_lag += lag;
        json_array_append_new(inputs, describe_input(snapshot, i, lag));
    }
    json_object_set_new(status, "lag", json_integer(total_lag));
    if (job->inputs[0].is_head)
        json_object_set_new(status, "current_input",
                            json_string(job->inputs[snapshot->metrics.current_input].topic));
    json_object_set_new(status, "inputs", inputs);
}

static json_t *describe_output(const struct job *job, const struct metrics *metrics)
{
    json_t *output =
        json_pack("{s:s, s:s}", "topic", job->output.topic, "subject", job->output.subject);
    set_count(output, "schema_id", (uint64_t)metrics->output_schema_id);
    set_count(output, "schema_version", (uint64_t)metrics->output_schema_version);
    set_count(output, "schema_changes", metrics->schema_changes);
    return output;
}

static json_t *describe_progress(const struct metrics *metrics)
{
    json_t *progress = json_object();
    set_count(progress, "records_written", metrics->records_written);
    set_count(progress, "bytes_written", metrics->bytes_written);
    set_count(progress, "dead_letters", metrics->dead_letters);
    set_count(progress, "commits", metrics->commits);
    set_count(progress, "aborts", metrics->aborts);
    set_count(progress, "rebalances", metrics->rebalances);
    json_object_set_new(progress, "last_commit", time_or_null(metrics->last_commit_wall_ms));
    return progress;
}

static json_t *describe_changes(const struct metrics_changes *metrics)
{
    json_t *changes = json_object();
    set_count(changes, "rows", metrics->rows);
    set_count(changes, "bytes", metrics->bytes);
    set_count(changes, "dirty_rows", metrics->dirty_rows);
    set_count(changes, "rewritten", metrics->rewritten);
    set_count(changes, "restore_remaining", metrics->restore_remaining);
    return changes;
}

static json_t *describe_disk(const struct metrics_disk *disk)
{
    json_t *state = json_object();
    set_count(state, "disk_bytes", disk->disk_bytes);
    set_count(state, "memory_bytes", disk->memory_bytes);
    set_count(state, "cache_hits", disk->cache_hits);
    set_count(state, "cache_misses", disk->cache_misses);
    return state;
}

json_t *metrics_status(const struct metrics_snapshot *snapshot, const char *plan)
{
    const struct job *job = snapshot->job;
    const struct metrics *metrics = &snapshot->metrics;
    char *reason = snapshot->ready ? NULL : log_sanitize(metrics->not_ready);
    json_t *status =
        json_pack("{s:s, s:s?, s:s, s:s, s:s, s:o, s:s, s:b, s:s?, s:b, s:b}", "name", job->name,
                  "replica", job->replica, "mode", job_mode_name(job->mode), "guarantee",
                  job_guarantee_name(job->guarantee), "version", AVROWELD_VERSION, "started",
                  time_or_null(snapshot->start_wall_ms), "phase",
                  counter_phase_names[metrics->phase], "ready", snapshot->ready, "reason", reason,
                  "broker_up", metrics->broker_up, "registry_up", metrics->registry_up);
    free(reason);
    if (job->mode == JOB_MERGE)
        json_object_set_new(status, "order",
                            json_string(job->merge.order == JOB_ORDER_TIME ? "time" : "arrival"));
    add_inputs(status, snapshot);
    json_object_set_new(status, "output", describe_output(job, metrics));
    json_object_set_new(status, "progress", describe_progress(metrics));
    if (job->enrich.emit == JOB_EMIT_CHANGES)
        json_object_set_new(status, "changes", describe_changes(&metrics->changes));
    if (job->state.dir != NULL)
        json_object_set_new(status, "state", describe_disk(&metrics->disk));
    json_object_set_new(status, "assignment", describe_assignment(snapshot));
    json_t *fields = plan != NULL ? json_loads(plan, JSON_ALLOW_NUL, NULL) : NULL;
    json_object_set_new(status, "plan", fields != NULL ? fields : json_null());
    return status;
}
