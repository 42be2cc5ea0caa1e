#include "service/operators/join_report.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    PROGRESS_LOG_MS = 5000,
    STALL_MS = 10000,
};

static const struct miss {
    enum metrics_miss cause;
    const char *text;
    const char *advice;
} MISSES[] = {
    [AW_LOOKUP_NULL_KEY] = {METRICS_MISS_NULL_KEY, "the record has nothing to match by",
                            "its key or match field is null, and null matches nothing"},
    [AW_LOOKUP_NO_KEY] =
        {METRICS_MISS_NO_KEY, "the side has no event for it",
         "the side may lack this key, or be written later than the stream: see `wait`"},
    [AW_LOOKUP_TOO_EARLY] = {METRICS_MISS_TOO_EARLY, "it is older than the side's first event",
                             "`as_of: event_time` never takes a later event; check the producers' "
                             "clocks, or use `as_of: now`"},
    [AW_LOOKUP_DELETED] = {METRICS_MISS_DELETED, "its event was retracted",
                           "a tombstone, or a later record with the same key, retracted it"},
    [AW_LOOKUP_TOO_LATE] = {METRICS_MISS_TOO_LATE, "it is older than the kept history",
                            "the stream is out of order by more than enrich.history; raise that"},
};

const char *join_miss_text(enum aw_lookup answer)
{
    return MISSES[answer].text;
}

static const char *likely_cause(const struct side *side, enum aw_lookup answer)
{
    const struct job_input *settings = side->input->settings;
    bool has_filtered = side->input->metrics.records_filtered > 0;
    if (answer == AW_LOOKUP_DELETED && has_filtered)
        return "a record that fails the side's `where`, a tombstone, or a later record with the "
               "same key retracted it";
    if (answer != AW_LOOKUP_NO_KEY)
        return MISSES[answer].advice;
    if (has_filtered)
        return "the side may lack this key, or its `where` may have left it out";
    if (settings->start.kind == JOB_AT_END)
        return "with `start: latest` the side has only what was written since this start";
    bool is_rewritten = side->table.touched != NULL; /* under `emit: changes` */
    if (settings->is_partitioned && is_rewritten)
        return "the side may lack this key, or have it in a partition of another number";
    if (settings->is_partitioned)
        return "the side may lack this key, have it in a partition of another number, or be "
               "written later than the stream: see `wait`";
    if (side_keys(side) == 0)
        return "the side holds nothing so far; check its topic, its `start` and its bad records";
    if (side->input->metrics.hits > 0)
        return is_rewritten ? "the side lacks this key; the row is written again if it comes"
                            : MISSES[answer].advice;
    if (settings->match.kind == JOB_MATCH_KEY && settings->key_format == JOB_KEY_BYTES)
        return "nothing has matched so far; keys compare as bytes, so if they are Avro set "
               "`keys: avro`";
    return "nothing has matched so far; check that both ends of `match` have the same text form";
}

AW_NEVER_INLINE void join_report_miss(struct side *side, const struct row *row,
                                      enum aw_lookup answer)
{
    static const char *const OUTCOMES[] = {
        [JOB_MISS_DROP] = "drop",
        [JOB_MISS_KEEP] = "keep",
        [JOB_MISS_DEAD_LETTER] = "dead_letter",
    };
    const struct miss *miss = &MISSES[answer];
    struct input *input = side->input;
    input->metrics.misses[miss->cause]++;
    /* Once some have had rows, a parent with none is nothing to warn of. */
    if (input->settings->collects && input->settings->on_miss == JOB_MISS_KEEP &&
        input->metrics.hits > 0)
        return;
    log_throttled(&side->miss_logs[miss->cause], LOG_LEVEL_WARNING,
                  "%s partition %d offset %" PRId64 " is a miss in %s (on_miss: %s): %s\n  %s",
                  row->origin.input->topic, row->origin.partition, row->origin.offset, input->topic,
                  OUTCOMES[input->settings->on_miss], miss->text, likely_cause(side, answer));
}

static void report_loading(struct join_report *report, const struct input *slowest, bool is_routine,
                           struct metrics *metrics, int64_t now_ms)
{
    char progress[METRICS_REASON_SIZE];
    (void)snprintf(progress, sizeof progress,
                   "loading state from %.150s: %" PRIu64 " of %" PRIu64 " offsets to go%s",
                   slowest->topic, slowest->metrics.load_remaining, slowest->metrics.load_total,
                   time_left_text(slowest->metrics.load_left_ms).text);
    report->announced_loaded = false;
    if (metrics->phase != METRICS_STOPPING)
        metrics->phase = METRICS_LOADING_STATE;
    if (metrics->not_ready[0] == '\0' && !is_routine)
        memcpy(metrics->not_ready, progress, sizeof progress);
    if (now_ms >= report->next_progress_log_ms) {
        report->next_progress_log_ms = now_ms + PROGRESS_LOG_MS;
        log_write(LOG_LEVEL_INFO, "%s", progress);
    }
}

static void announce_loaded(struct join_report *report, const struct sides *sides)
{
    report->announced_loaded = true;
    report->has_loaded_once = true;
    for (size_t s = 0; s < sides->count; s++) {
        const struct input *input = sides->all[s]->input;
        log_write(LOG_LEVEL_INFO, "loaded state from %s (keys: %" PRIu64 ", bytes: %" PRIu64 ")",
                  input->topic, input->metrics.state_keys, input->metrics.state_bytes);
    }
}

static bool warn_if_awaited(const struct partition *partition, const struct aw_watermark *watermark)
{
    if (!partition->open || partition->queued > 0 || watermark->end == INT64_MAX ||
        watermark->position >= watermark->end)
        return false;
    log_write(LOG_LEVEL_WARNING,
              "waiting for %s partition %d to reach offset %" PRId64 "\n"
              "  a producer may have a transaction open there, or its leader may be down",
              partition->input->topic, partition->number, watermark->end);
    return true;
}

static bool warn_of_first_awaited(const struct sides *sides)
{
    for (size_t s = 0; s < sides->count; s++) {
        for (int32_t p = 0; p < sides->all[s]->open_count; p++) {
            if (warn_if_awaited(side_partition(sides->all[s], p),
                                &sides->timing.inputs[1 + s].partitions[p]))
                return true;
        }
    }
    for (size_t i = 0; i < sides->stream->count; i++) {
        const struct partition *partition = sides->stream->partitions[i];
        if (warn_if_awaited(partition, sides_stream_watermark(sides, partition)))
            return true;
    }
    return false;
}

/* Names a partition that has an end to reach but gives no records, once nothing else moves. */
static void report_stall(struct join_report *report, const struct sides *first, int64_t now_ms)
{
    uint64_t passed = 0;
    for (const struct sides *each = first; each != NULL; each = each->next)
        passed += each->passed;
    if (report->moved_ms == 0 || passed != report->passed_before) {
        report->passed_before = passed;
        report->moved_ms = now_ms;
    }
    if (now_ms - report->moved_ms < STALL_MS)
        return;
    report->moved_ms = now_ms;
    /* After a revocation the tasks still list the partitions that they had. */
    const struct sides *each = first;
    while (each != NULL && !warn_of_first_awaited(each))
        each = first->stream->count > 0 ? each->next : NULL;
}

void join_report(struct join_report *report, const struct sides *sides, struct metrics *metrics,
                 int64_t now_ms)
{
    const struct input *slowest = sides->all[0]->input;
    for (size_t s = 0; s < sides->count; s++) {
        struct side *side = sides->all[s];
        struct metrics_input *own = &side->input->metrics;
        struct sides_sum sum = sides_sum(sides, s);
        own->state_keys = sum.keys;
        own->state_bytes = sum.bytes;
        own->load_total = sum.load_total;
        own->load_remaining = sum.load_remaining;
        own->load_left_ms = time_left_ms(&side->load_time_left, own->load_remaining, now_ms);
        if (own->load_remaining >= slowest->metrics.load_remaining)
            slowest = side->input;
    }
    /* What a rebalance brings does not take a replica out of service. */
    if (sides_are_loading(sides))
        report_loading(report, slowest, report->has_loaded_once && !sides->timing.loading, metrics,
                       now_ms);
    else if (!report->announced_loaded && metrics->phase == METRICS_RUNNING)
        announce_loaded(report, sides);
    report_stall(report, sides, now_ms);
}
