#include "service/metrics/counters.h"

#include "service/metrics/snapshot.h"

#define SNAPSHOT(member) offsetof(struct metrics_snapshot, member)
#define POSTED(member) offsetof(struct metrics_snapshot, metrics.member)
#define INPUT(member) offsetof(struct metrics_input, member)

const struct counter counters[] = {
    {"build_info", "gauge", COUNTER_BUILD, COUNTER_COMPUTED, 0,
     "Always 1; the labels name the build and the job."},
    {"start_time_seconds", "gauge", COUNTER_SERVICE, COUNTER_MILLISECONDS, SNAPSHOT(start_wall_ms),
     "When this process started, since 1970."},
    {"phase", "gauge", COUNTER_PHASE, COUNTER_COMPUTED, 0,
     "1 for the phase that the service is in."},
    {"ready", "gauge", COUNTER_SERVICE, COUNTER_BOOL, SNAPSHOT(ready),
     "1 when able to process records."},
    {"broker_up", "gauge", COUNTER_SERVICE, COUNTER_BOOL, POSTED(broker_up),
     "1 while Kafka answers."},
    {"registry_up", "gauge", COUNTER_SERVICE, COUNTER_BOOL, POSTED(registry_up),
     "1 if the schema registry answered when it was last needed."},

    {"records_read_total", "counter", COUNTER_INPUT, COUNTER_U64, INPUT(records_read),
     "Records read; those replayed after an abort count again."},
    {"read_bytes_total", "counter", COUNTER_INPUT, COUNTER_U64, INPUT(bytes_read), "Bytes read."},
    {"records_filtered_total", "counter", COUNTER_INPUT, COUNTER_U64, INPUT(records_filtered),
     "Records that `where` or `output.where` removed; those replayed count again."},
    {"records_written_total", "counter", COUNTER_SERVICE, COUNTER_U64, POSTED(records_written),
     "Output records committed."},
    {"written_bytes_total", "counter", COUNTER_SERVICE, COUNTER_U64, POSTED(bytes_written),
     "Output bytes committed."},
    {"bad_records_total", "counter", COUNTER_REASON, COUNTER_U64, INPUT(bad_records),
     "Records that could not be processed, by reason."},
    {"skipped_deletes_total", "counter", COUNTER_INPUT, COUNTER_U64, INPUT(skipped_deletes),
     "Deletes and tombstones that `unwrap` skipped: repeated, with no key, or by `on_delete`."},
    {"dead_letters_total", "counter", COUNTER_SERVICE, COUNTER_U64, POSTED(dead_letters),
     "Dead letters committed."},

    {"assigned_partitions", "gauge", COUNTER_SERVICE, COUNTER_SIZE, POSTED(partition_count),
     "Partitions that this replica reads."},
    {"lag_offsets", "gauge", COUNTER_INPUT_LAG, COUNTER_COMPUTED, 0,
     "Offsets that this replica has yet to read; waiting partitions count as 0."},
    {"partition_lag_offsets", "gauge", COUNTER_PARTITION_LAG, COUNTER_COMPUTED, 0,
     "Offsets yet to read in each assigned partition that is not waiting for its turn."},

    {"commit_duration_seconds", "histogram", COUNTER_COMMITS, COUNTER_COMPUTED, 0,
     "How long commits take."},
    {"last_commit_timestamp_seconds", "gauge", COUNTER_SERVICE, COUNTER_MILLISECONDS,
     POSTED(last_commit_wall_ms), "When the last commit ended, since 1970; 0 before the first."},
    {"aborts_total", "counter", COUNTER_SERVICE, COUNTER_U64, POSTED(aborts),
     "Transactions aborted and replayed."},
    {"rebalances_total", "counter", COUNTER_SERVICE, COUNTER_U64, POSTED(rebalances),
     "Assignments received from the consumer group."},

    {"registry_requests_total", "counter", COUNTER_SERVICE, COUNTER_U64, POSTED(registry_requests),
     "Requests sent to the schema registry."},
    {"registry_errors_total", "counter", COUNTER_SERVICE, COUNTER_U64, POSTED(registry_errors),
     "Requests to the schema registry that failed."},
    {"schema_changes_total", "counter", COUNTER_SERVICE, COUNTER_U64, POSTED(schema_changes),
     "Changes of the output schema."},
    {"output_schema_id", "gauge", COUNTER_SERVICE, COUNTER_I64, POSTED(output_schema_id),
     "The registry's id of the schema being written; 0 until there is one."},
    {"output_schema_version", "gauge", COUNTER_SERVICE, COUNTER_I64, POSTED(output_schema_version),
     "Its version in the output subject; 0 when unknown."},

    {"append_current_input", "gauge", COUNTER_APPEND, COUNTER_SIZE, POSTED(current_input),
     "The index of the input being emitted, from 0."},
    {"append_head_offsets", "gauge", COUNTER_HEAD, COUNTER_U64, INPUT(head_total),
     "Offsets between a head's start and its end. Every replica reports the whole job's."},
    {"append_head_remaining_offsets", "gauge", COUNTER_HEAD, COUNTER_U64, INPUT(head_remaining),
     "Offsets of a head that are not committed yet. Every replica reports the whole job's."},
    {"append_late_offsets", "gauge", COUNTER_HEAD, COUNTER_U64, INPUT(late_records),
     "Offsets written to a head past its end, and not emitted. Every replica reports them all."},

    {"enrich_hits_total", "counter", COUNTER_SIDE, COUNTER_U64, INPUT(hits),
     "Stream records that found an event in this side."},
    {"enrich_misses_total", "counter", COUNTER_CAUSE, COUNTER_U64, INPUT(misses),
     "Stream records that found none, by cause."},
    {"enrich_held_records", "gauge", COUNTER_SIDE, COUNTER_U64, INPUT(held_records),
     "Stream records held by this side's `wait`, with those queued behind them."},
    {"enrich_late_events_total", "counter", COUNTER_SIDE, COUNTER_U64, INPUT(late_events),
     "Events of this side that came after stream records which they are in time for."},
    {"enrich_state_keys", "gauge", COUNTER_SIDE, COUNTER_U64, INPUT(state_keys),
     "Keys held for this side."},
    {"enrich_state_bytes", "gauge", COUNTER_SIDE, COUNTER_U64, INPUT(state_bytes),
     "Memory held for this side; 0 with state.dir."},
    {"enrich_state_limit_bytes", "gauge", COUNTER_ENRICH, COUNTER_I64, SNAPSHOT(state_limit_bytes),
     "The setting enrich.max_state, which bounds all sides together."},
    {"enrich_load_remaining_seconds", "gauge", COUNTER_SIDE, COUNTER_MILLISECONDS,
     INPUT(load_left_ms),
     "How long this side's load will still take at its speed so far; 0 until it has moved."},
    {"enrich_load_offsets", "gauge", COUNTER_SIDE, COUNTER_U64, INPUT(load_total),
     "Offsets to read before this side's state is whole."},
    {"enrich_load_remaining_offsets", "gauge", COUNTER_SIDE, COUNTER_U64, INPUT(load_remaining),
     "Those of them that are still unread."},

    {"changes_rows", "gauge", COUNTER_CHANGES, COUNTER_U64, POSTED(changes.rows),
     "Input rows that this replica holds under `emit: changes`."},
    {"changes_state_bytes", "gauge", COUNTER_CHANGES, COUNTER_U64, POSTED(changes.bytes),
     "Memory held for them."},
    {"changes_dirty_rows", "gauge", COUNTER_CHANGES, COUNTER_U64, POSTED(changes.dirty_rows),
     "About as many of them as wait to be joined again."},
    {"changes_rewritten_total", "counter", COUNTER_CHANGES, COUNTER_U64, POSTED(changes.rewritten),
     "Records written for rows that no new input record brought; aborted ones count too."},
    {"changes_restore_remaining_offsets", "gauge", COUNTER_CHANGES, COUNTER_U64,
     POSTED(changes.restore_remaining),
     "Offsets to read before rows are written, after a start, a rebalance or an abort."},

    {"state_disk_bytes", "gauge", COUNTER_DISK, COUNTER_U64, POSTED(disk.disk_bytes),
     "The size of the state's tables in state.dir."},
    {"state_memory_bytes", "gauge", COUNTER_DISK, COUNTER_U64, POSTED(disk.memory_bytes),
     "Memory taken by the cache of state.dir and by changes that are not saved yet."},
    {"state_cache_hits_total", "counter", COUNTER_DISK, COUNTER_U64, POSTED(disk.cache_hits),
     "Blocks and rows of state.dir that were found in the caches."},
    {"state_cache_misses_total", "counter", COUNTER_DISK, COUNTER_U64, POSTED(disk.cache_misses),
     "Blocks that were read from its files."},
};

const size_t counter_count = AW_COUNT_OF(counters);

const double counter_commit_bounds[] = {0.005, 0.01, 0.025, 0.05, 0.1, 0.25,
                                        0.5,   1,    2.5,   5,    10,  30};

const char *const counter_phase_names[] = {
    [METRICS_STARTING] = "starting",
    [METRICS_LOADING_STATE] = "loading_state",
    [METRICS_RUNNING] = "running",
    [METRICS_STOPPING] = "stopping",
};

const char *const counter_miss_names[] = {
    [METRICS_MISS_NULL_KEY] = "null_key",   [METRICS_MISS_NO_KEY] = "no_key",
    [METRICS_MISS_TOO_EARLY] = "too_early", [METRICS_MISS_DELETED] = "deleted",
    [METRICS_MISS_TOO_LATE] = "too_late",
};
