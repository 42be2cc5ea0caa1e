/* What an enrichment tells its operator: misses, loading, stalls and memory. */
#include <inttypes.h>
#include <stdio.h>

#include "service/engine/enrich.h"

enum {
    PROGRESS_LOG_MS = 5000,
    STALL_MS = 10000,
    KIB = 1024,
};

static const struct miss {
    enum metrics_miss cause;
    const char *text;
    const char *advice;
} MISSES[] = {
    [AW_LOOKUP_NULL_KEY] = {METRICS_MISS_NULL_KEY, "the record has nothing to match by",
                            "its key or match field is null, and null matches nothing"},
    [AW_LOOKUP_NO_KEY] = {METRICS_MISS_NO_KEY, "the side has no event for it",
                          "the side may be written later than the stream, or lack this key"},
    [AW_LOOKUP_TOO_EARLY] = {METRICS_MISS_TOO_EARLY, "it is older than the side's first event",
                             "`as_of: event_time` never takes a later event; check the producers' "
                             "clocks, or use `as_of: now`"},
    [AW_LOOKUP_DELETED] = {METRICS_MISS_DELETED, "its event was deleted",
                           "a tombstone, or a later record with the same key, retracted it"},
    [AW_LOOKUP_TOO_LATE] = {METRICS_MISS_TOO_LATE, "it is older than the kept history",
                            "the stream is out of order by more than enrich.history; raise that"},
};

const char *enrich_miss_text(enum aw_lookup answer)
{
    return MISSES[answer].text;
}

static const char *likely_cause(const struct enrich *enrich, const struct engine *engine,
                                size_t side, enum aw_lookup answer)
{
    const struct job_input *settings = &enrich->job->inputs[side];
    if (answer != AW_LOOKUP_NO_KEY)
        return MISSES[answer].advice;
    if (settings->start.kind == JOB_AT_END)
        return "with `start: latest` the side has only what was written since this start";
    if (aw_store_keys(enrich->sides[side].store) == 0)
        return "the side holds nothing so far; check its topic, its `start` and its bad records";
    if (engine->metrics.inputs[side].hits > 0)
        return MISSES[answer].advice;
    if (settings->match.kind == JOB_MATCH_KEY && enrich->job->keys == JOB_KEYS_BYTES)
        return "nothing has matched so far; keys compare as bytes, so if they are Avro set "
               "`keys: avro`";
    return "nothing has matched so far; check that both ends of `match` have the same text form";
}

AW_NEVER_INLINE void enrich_note_miss(struct enrich *enrich, struct engine *engine,
                                      const struct lane *lane, int64_t offset, size_t side,
                                      enum aw_lookup answer)
{
    static const char *const OUTCOMES[] = {
        [JOB_MISS_DROP] = "drop",
        [JOB_MISS_KEEP] = "keep",
        [JOB_MISS_DEAD_LETTER] = "dead_letter",
    };
    const struct miss *miss = &MISSES[answer];
    const struct job_input *settings = &enrich->job->inputs[side];
    engine->metrics.inputs[side].misses[miss->cause]++;
    log_throttled(&enrich->sides[side].miss_logs[miss->cause], LOG_LEVEL_WARNING,
                  "%s partition %d offset %" PRId64 " is a miss in %s (on_miss: %s): %s\n  %s",
                  engine_topic(engine, lane), lane->place.partition, offset, settings->topic,
                  OUTCOMES[settings->on_miss], miss->text,
                  likely_cause(enrich, engine, side, answer));
}

static uint64_t offsets_ahead(const struct aw_pace_input *side)
{
    uint64_t ahead = 0;
    for (int32_t p = 0; p < side->track_count; p++) {
        const struct aw_track *track = &side->tracks[p];
        if (track->end != INT64_MAX && track->end > track->position)
            ahead += (uint64_t)(track->end - track->position);
    }
    return ahead;
}

void enrich_measure_load(struct enrich *enrich)
{
    for (size_t i = 0; i < enrich->job->input_count; i++) {
        uint64_t ahead = offsets_ahead(&enrich->pace.inputs[i]);
        if (ahead > enrich->sides[i].load_total)
            enrich->sides[i].load_total = ahead;
    }
}

static void report_side(const struct enrich *enrich, struct metrics_input *metrics, size_t input)
{
    const struct enrich_side *side = &enrich->sides[input];
    metrics->state_keys = aw_store_keys(side->store);
    metrics->state_bytes = aw_store_bytes(side->store);
    metrics->load_total = side->load_total;
    metrics->load_remaining = enrich->pace.loading ? offsets_ahead(&enrich->pace.inputs[input]) : 0;
}

static void report_loading(struct enrich *enrich, struct engine *engine, size_t slowest)
{
    struct metrics *metrics = &engine->metrics;
    char progress[METRICS_REASON_SIZE];
    (void)snprintf(progress, sizeof progress,
                   "loading state from %.150s: %" PRIu64 " of %" PRIu64 " offsets to go",
                   enrich->job->inputs[slowest].topic, metrics->inputs[slowest].load_remaining,
                   metrics->inputs[slowest].load_total);
    if (metrics->phase == METRICS_RUNNING)
        metrics->phase = METRICS_LOADING_STATE;
    if (metrics->not_ready[0] == '\0')
        memcpy(metrics->not_ready, progress, sizeof progress);
    if (engine->board != NULL && engine->now_ms >= enrich->next_progress_log_ms) {
        enrich->next_progress_log_ms = engine->now_ms + PROGRESS_LOG_MS;
        log_write(LOG_LEVEL_INFO, "%s", progress);
    }
}

static void announce_loaded(struct enrich *enrich, const struct engine *engine)
{
    enrich->announced_loaded = true;
    for (size_t i = 0; engine->board != NULL && i < enrich->job->input_count; i++) {
        const struct metrics_input *metrics = &engine->metrics.inputs[i];
        if (i != enrich->pace.stream)
            log_write(LOG_LEVEL_INFO,
                      "loaded state from %s (keys: %" PRIu64 ", bytes: %" PRIu64 ")",
                      enrich->job->inputs[i].topic, metrics->state_keys, metrics->state_bytes);
    }
}

/* Names a partition that has an end to reach but gives no records, once nothing else moves. */
static void report_stall(struct enrich *enrich, const struct engine *engine)
{
    const struct lane *awaited = NULL;
    for (size_t i = 0; i < engine->lane_count; i++) {
        const struct lane *lane = engine->lanes[i];
        if (!lane->open || lane->held_count > 0 ||
            lane->place.partition >= enrich->pace.inputs[lane->place.input].track_count)
            continue;
        const struct aw_track *track = enrich_track(enrich, lane);
        if (track->end != INT64_MAX && track->position < track->end)
            awaited = lane;
    }
    if (awaited == NULL || enrich->passed != enrich->passed_before) {
        enrich->passed_before = enrich->passed;
        enrich->moved_ms = engine->now_ms;
    } else if (engine->now_ms - enrich->moved_ms >= STALL_MS) {
        enrich->moved_ms = engine->now_ms;
        log_write(LOG_LEVEL_WARNING,
                  "waiting for %s partition %d to reach offset %" PRId64 "\n"
                  "  a producer may have a transaction open there, or its leader may be down",
                  engine_topic(engine, awaited), awaited->place.partition,
                  enrich_track(enrich, awaited)->end);
    }
}

void enrich_report(struct enrich *enrich, struct engine *engine)
{
    struct metrics_input *inputs = engine->metrics.inputs;
    size_t slowest = enrich->pace.stream;
    for (size_t i = 0; i < enrich->job->input_count; i++) {
        if (i == enrich->pace.stream)
            continue;
        report_side(enrich, &inputs[i], i);
        if (inputs[i].load_remaining >= inputs[slowest].load_remaining)
            slowest = i;
    }
    if (enrich->pace.loading)
        report_loading(enrich, engine, slowest);
    else if (!enrich->announced_loaded)
        announce_loaded(enrich, engine);
    report_stall(enrich, engine);
}

bool enrich_fail_for_memory(const struct enrich *enrich, struct engine *engine)
{
    size_t largest = enrich->pace.stream == 0 ? 1 : 0;
    for (size_t i = 0; i < enrich->job->input_count; i++) {
        if (i != enrich->pace.stream &&
            aw_store_bytes(enrich->sides[i].store) > aw_store_bytes(enrich->sides[largest].store))
            largest = i;
    }
    const struct aw_store *store = enrich->sides[largest].store;
    const struct aw_pace_input *side = &enrich->pace.inputs[largest];
    return AW_FAIL(engine->err, AW_ERROR_RUNTIME,
                   "the state has outgrown enrich.max_state (%" PRId64 " KiB): %s holds %zu keys "
                   "in %zu KiB, with %" PRIu64 " offsets still to read\n"
                   "  raise enrich.max_state, and the memory limit with it%s; then start again, "
                   "and the job goes on where it stopped",
                   enrich->job->enrich.max_state_bytes / KIB, enrich->job->inputs[largest].topic,
                   aw_store_keys(store), aw_store_bytes(store) / KIB, offsets_ahead(side),
                   side->timed ? ", or shorten enrich.history" : "");
}
