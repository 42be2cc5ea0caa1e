#include "service/operators/sides.h"

#include <inttypes.h>
#include <stdlib.h>

#include "service/base/clock.h"
#include "service/consumer/positions.h"
#include "service/operators/side_on_disk.h"

enum {
    QUERY_SOONEST_MS = 5,
    QUERY_LATEST_MS = 25,
    QUERY_RECORDS = 16384,
    QUERY_BYTES = 4 * 1024 * 1024,
    /* A state that cannot be brought this share below `max_state` would be swept without end. */
    HEADROOM_DIVISOR = 16,
    /* Timed sides are read ahead of the stream while the state is below this share of it. */
    READ_AHEAD_DIVISOR = 2,
    /* Sweeps that only make room to read ahead take about this share of the time. */
    SWEEP_TIME_DIVISOR = 10,
    KIB = 1024,
};

static const struct assignment NOT_JOINED_YET;

/* How much of a timed side is kept follows from the stream, so it cannot be read before that. */
static bool awaits_stream(const struct sides *sides, const struct side *side)
{
    return side->timed && sides->stream == &NOT_JOINED_YET;
}

void sides_init(struct sides *sides, const struct job *job, struct side **all, size_t count)
{
    *sides = (struct sides){.job = job,
                            .source = all[0]->input->source,
                            .all = all,
                            .count = count,
                            .stream = &NOT_JOINED_YET,
                            .reads_ahead = true,
                            .swept_floor = INT64_MIN};
    aw_timing_init(&sides->timing, 1 + count, 0, job->enrich.history_ms);
    for (size_t s = 0; s < count; s++)
        sides->timing.inputs[1 + s].timed = all[s]->timed;
}

void sides_free(struct sides *sides)
{
    for (size_t s = 0; s < sides->count; s++)
        chain_destroy(sides->all[s]->chain);
    free(sides->all);
    aw_buffer_free(&sides->queries);
    aw_timing_free(&sides->timing);
}

void sides_restore(struct sides *sides, const struct assignment *stream)
{
    for (size_t s = 0; s < sides->count; s++) {
        if (awaits_stream(sides, sides->all[s])) {
            aw_timing_forget(&sides->timing, 1 + s);
            sides->is_checked = false;
        }
    }
    sides->stream = stream;
    aw_timing_widen(&sides->timing, 0, (int32_t)stream->count);
    aw_timing_resume(&sides->timing);
}

bool sides_resume(struct sides *sides, bool *is_done, struct aw_error *err)
{
    for (size_t s = 0; s < sides->count; s++) {
        struct side *side = sides->all[s];
        if (!side_resume(side, is_done, err))
            return false;
        if (side->timed && aw_store_counts(side->store)->pruned_until > sides->timing.floor)
            sides->timing.floor = aw_store_counts(side->store)->pruned_until;
    }
    return true;
}

void sides_checkpoint(struct sides *sides)
{
    for (size_t s = 0; s < sides->count; s++)
        side_checkpoint(sides->all[s]);
}

uint64_t sides_offsets_ahead(const struct sides *sides, size_t index)
{
    const struct aw_timing_input *side = &sides->timing.inputs[1 + index];
    uint64_t ahead = 0;
    for (int32_t p = 0; p < side->partition_count; p++) {
        const struct aw_watermark *watermark = &side->partitions[p];
        if (watermark->end != INT64_MAX && watermark->end > watermark->position)
            ahead += (uint64_t)(watermark->end - watermark->position);
    }
    return ahead;
}

static size_t state_bytes(const struct sides *sides)
{
    size_t bytes = 0;
    for (size_t s = 0; s < sides->count; s++)
        bytes += side_bytes(sides->all[s]);
    return bytes;
}

static size_t max_state(const struct sides *sides)
{
    /* A state on disk keeps to it by itself. */
    return sides->all[0]->checkpoint != NULL ? SIZE_MAX
                                             : (size_t)sides->job->enrich.max_state_bytes;
}

static bool open_all(struct sides *sides, struct aw_error *err)
{
    for (size_t s = 0; s < sides->count; s++) {
        if (awaits_stream(sides, sides->all[s]))
            continue;
        aw_timing_widen(&sides->timing, 1 + s, sides->all[s]->input->partition_count);
        if (!side_open(sides->all[s], err))
            return false;
    }
    return true;
}

static void locate(struct aw_watermark *watermark, struct partition *partition)
{
    const struct record *next = partition_peek(partition);
    watermark->position = next != NULL ? next->offset : partition->state.progress.offset;
    watermark->exhausted = partition->state.at_end;
}

static void plan(struct sides *sides)
{
    struct aw_timing *timing = &sides->timing;
    for (size_t i = 0; i < sides->stream->count; i++) {
        struct partition *partition = sides->stream->partitions[i];
        struct aw_watermark *watermark = sides_stream_watermark(sides, partition);
        if (partition->open && !watermark->open)
            aw_timing_open(timing, watermark);
        locate(watermark, partition);
        watermark->open = partition->open;
        watermark->has_record = partition->state.has_record;
        watermark->next_time = partition->state.next_time;
    }
    for (size_t s = 0; s < sides->count; s++) {
        for (int32_t p = 0; p < sides->all[s]->open_count; p++)
            locate(&timing->inputs[1 + s].partitions[p], sides->all[s]->input->partitions[p]);
    }
    timing->roomy =
        sides->reads_ahead && state_bytes(sides) <= max_state(sides) / READ_AHEAD_DIVISOR;
    aw_timing_plan(timing, clock_wall_ms());
    for (size_t s = 0; s < sides->count; s++) {
        if (sides->all[s]->timed)
            aw_store_raise_floor(sides->all[s]->store, timing->floor);
    }
}

/* A query for the ends costs a round trip, so it should serve all that the source has fetched. */
static bool is_query_due(const struct sides *sides, const struct operator_poll *poll)
{
    size_t records = 0;
    size_t bytes = 0;
    for (size_t i = 0; i < sides->stream->count; i++) {
        records += sides->stream->partitions[i]->queued;
        bytes += sides->stream->partitions[i]->queued_bytes;
    }
    return records >= QUERY_RECORDS || bytes >= QUERY_BYTES ||
           poll->now_ms - sides->queried_ms >= (poll->drained ? QUERY_SOONEST_MS : QUERY_LATEST_MS);
}

static void add_query(struct sides *sides, const struct partition *partition)
{
    struct offset_query query = {partition_id(partition), SOURCE_END, 0};
    aw_buffer_append(&sides->queries, &query, sizeof query);
}

/* A stream partition with no leader holds up nothing but itself. */
static bool needs_stream_end(const struct sides *sides, const struct partition *partition)
{
    return partition->open && partition->has_leader && aw_timing_needs_end(&sides->timing, 0);
}

static bool ask_for_ends(struct sides *sides, struct aw_error *err)
{
    const struct assignment *stream = sides->stream;
    sides->queries.size = 0;
    for (size_t i = 0; i < stream->count; i++) {
        if (needs_stream_end(sides, stream->partitions[i]))
            add_query(sides, stream->partitions[i]);
    }
    for (size_t s = 0; s < sides->count; s++) {
        for (int32_t p = 0; p < sides->all[s]->open_count; p++) {
            const struct partition *partition = sides->all[s]->input->partitions[p];
            if (!partition->has_leader)
                return positions_fail_for_leader(partition, err);
            add_query(sides, partition);
        }
    }
    struct offset_query *answer = (void *)sides->queries.data;
    if (!sides->source->find_offsets(sides->source, answer, sides->queries.size / sizeof *answer,
                                     err))
        return false;
    for (size_t i = 0; i < stream->count; i++) {
        const struct partition *partition = stream->partitions[i];
        int64_t fetched = partition->state.fetched;
        aw_timing_learn_end(sides_stream_watermark(sides, partition),
                            needs_stream_end(sides, partition) ? (answer++)->offset : fetched,
                            fetched);
    }
    for (size_t s = 0; s < sides->count; s++) {
        for (int32_t p = 0; p < sides->all[s]->open_count; p++)
            aw_timing_learn_end(&sides->timing.inputs[1 + s].partitions[p], (answer++)->offset, 0);
        struct metrics_input *metrics = &sides->all[s]->input->metrics;
        if (sides->timing.loading && sides_offsets_ahead(sides, s) > metrics->load_total)
            metrics->load_total = sides_offsets_ahead(sides, s);
    }
    sides->queried_ms = clock_monotonic_ms();
    return true;
}

static bool rebuild(struct sides *sides, struct aw_error *err)
{
    aw_timing_rebuild(&sides->timing);
    sides->swept_floor = INT64_MIN;
    for (size_t s = 0; s < sides->count; s++) {
        if (sides->all[s]->timed && !side_empty(sides->all[s], err))
            return false;
    }
    if (!open_all(sides, err))
        return false;
    plan(sides);
    return true;
}

static bool rebuild_if_needed(struct sides *sides, struct aw_error *err)
{
    for (size_t i = 0; i < sides->stream->count; i++) {
        const struct partition *partition = sides->stream->partitions[i];
        const struct aw_watermark *watermark = sides_stream_watermark(sides, partition);
        if (!watermark->has_record ||
            aw_timing_check(&sides->timing, watermark, watermark->position, watermark->next_time) !=
                AW_VERDICT_REBUILD)
            continue;
        log_write(
            LOG_LEVEL_INFO,
            "%s partition %d goes back further than the history that is kept; reading it again",
            partition->input->topic, partition->number);
        return rebuild(sides, err);
    }
    return true;
}

/* A side's filter, computed values and keys were worked out in the types of an old plan. */
static bool reload_stale(struct sides *sides, struct aw_error *err)
{
    for (size_t s = 0; s < sides->count; s++) {
        struct side *side = sides->all[s];
        if (!side->is_stale)
            continue;
        log_write(
            LOG_LEVEL_INFO,
            "the key of %s, or a field that its expressions read, has a new type; reading %s again",
            side->input->settings->setting, side->input->topic);
        aw_timing_forget(&sides->timing, 1 + s);
        if (!side_empty(side, err) || (side->timed && !rebuild(sides, err)))
            return false;
        side->is_stale = false;
    }
    return true;
}

static void sweep(struct sides *sides, size_t s)
{
    struct side *side = sides->all[s];
    int64_t complete_before = sides->timing.inputs[1 + s].complete_before;
    if (side->store != NULL)
        aw_store_sweep(side->store, complete_before);
    else if (!sides->timing.loading)
        (void)aw_side_table_forget_deletions(&side->table, complete_before);
}

static void sweep_when_due(struct sides *sides, int64_t now_ms)
{
    bool for_reading_ahead = sides->reads_ahead && !sides->timing.roomy &&
                             sides->timing.floor > sides->swept_floor &&
                             now_ms >= sides->sweep_due_ms;
    for (size_t s = 0; s < sides->count; s++) {
        if (sides->all[s]->last_rows_state != NULL && !sides->timing.loading)
            (void)aw_side_table_forget_deletions(&sides->all[s]->last_rows,
                                                 sides->timing.inputs[1 + s].complete_before);
        if (for_reading_ahead && sides->all[s]->timed && sides_offsets_ahead(sides, s) > 0) {
            sweep(sides, s);
            sides->swept_floor = sides->timing.floor;
            sides->sweep_due_ms = now_ms + (clock_monotonic_ms() - now_ms + 1) * SWEEP_TIME_DIVISOR;
        } else if (sides->all[s]->store == NULL || aw_store_wants_sweep(sides->all[s]->store)) {
            sweep(sides, s);
        }
    }
}

static bool fail_for_memory(const struct sides *sides, struct aw_error *err)
{
    size_t largest = 0;
    for (size_t s = 1; s < sides->count; s++) {
        if (side_bytes(sides->all[s]) > side_bytes(sides->all[largest]))
            largest = s;
    }
    const struct side *side = sides->all[largest];
    return AW_FAIL(err, AW_ERROR_RUNTIME,
                   "the state has outgrown enrich.max_state (%zu KiB): %s holds %zu keys "
                   "in %zu KiB, with %" PRIu64 " offsets still to read\n"
                   "  raise enrich.max_state, and the memory limit with it%s; then start again, "
                   "and the job goes on where it stopped",
                   max_state(sides) / KIB, side->input->topic, side_keys(side),
                   side_bytes(side) / KIB, sides_offsets_ahead(sides, largest),
                   side->timed ? ", or shorten enrich.history" : "");
}

static bool make_room(struct sides *sides, struct aw_error *err)
{
    sides->timing.cramped = true;
    plan(sides);
    sides->timing.cramped = false;
    for (size_t s = 0; s < sides->count; s++)
        sweep(sides, s);
    if (state_bytes(sides) <= max_state(sides) - max_state(sides) / HEADROOM_DIVISOR)
        return true;
    if (!sides->reads_ahead || !sides->timing.has_read_ahead)
        return fail_for_memory(sides, err);
    log_write(LOG_LEVEL_WARNING, "enrich.max_state leaves no room to read the sides ahead of the "
                                 "stream; reading them again, only as far as enrich.history");
    sides->reads_ahead = false;
    return rebuild(sides, err);
}

/* Every look-up in such a side would miss, which is far more likely a mistake than the truth. */
static bool check_loaded(struct sides *sides, struct aw_error *err)
{
    bool is_loaded = true;
    for (size_t s = 0; s < sides->count; s++) {
        const struct side *side = sides->all[s];
        if (side->has_good_record)
            continue;
        bool at_end = aw_timing_is_at_end(&sides->timing, 1 + s);
        is_loaded &= at_end;
        if (at_end && side->has_bad_record)
            return AW_FAIL(err, AW_ERROR_RUNTIME,
                           "%s has bad records and no good one, so every look-up in it would miss\n"
                           "  the warning above has the cause; check the topic, `subjects` and "
                           "`start` of %s",
                           side->input->topic, side->input->settings->setting);
    }
    sides->is_checked = is_loaded;
    return true;
}

bool sides_poll(struct sides *sides, struct operator_poll *poll, struct aw_error *err)
{
    if (!reload_stale(sides, err) || !open_all(sides, err))
        return false;
    if (state_bytes(sides) > max_state(sides)) {
        /* What is not committed holds the floor down. */
        if (sides->timing.uncommitted != INT64_MAX) {
            poll->needs_commit = true;
            return true;
        }
        if (!make_room(sides, err))
            return false;
    }
    plan(sides);
    if (!rebuild_if_needed(sides, err))
        return false;
    if (aw_timing_wants_ends(&sides->timing) && is_query_due(sides, poll)) {
        if (!ask_for_ends(sides, err))
            return false;
        plan(sides);
    }
    sweep_when_due(sides, poll->now_ms);
    uint64_t passed = sides->passed;
    for (size_t s = 0; s < sides->count; s++) {
        struct side *side = sides->all[s];
        size_t others = state_bytes(sides) - side_bytes(side);
        size_t most =
            max_state(sides) / (side->timed && sides->timing.roomy ? READ_AHEAD_DIVISOR : 1);
        if (others <= most &&
            !side_read(side, &sides->timing, 1 + s, most - others, &sides->passed, err))
            return false;
    }
    poll->progressed |= sides->passed != passed;
    return sides->is_checked || check_loaded(sides, err);
}

bool sides_prepare(struct sides *sides, struct operator_poll *poll, bool *is_ready,
                   struct aw_error *err)
{
    bool polled = sides_poll(sides, poll, err);
    *is_ready = !sides->timing.loading;
    return polled;
}
