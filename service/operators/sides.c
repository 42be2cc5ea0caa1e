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
    for (size_t s = 0; s < sides->count; s++) {
        if (checkpoint_is_settled(sides->all[s]->checkpoint))
            side_checkpoint(sides->all[s]);
    }
}

bool sides_are_loading(const struct sides *first)
{
    while (first != NULL && !first->timing.loading)
        first = first->next;
    return first != NULL;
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

struct sides_sum sides_sum(const struct sides *first, size_t index)
{
    struct sides_sum sum = {0};
    for (const struct sides *each = first; each != NULL; each = each->next) {
        for (size_t s = 0; s < each->count; s++) {
            const struct side *side = each->all[s];
            if (side->matcher.side != index)
                continue;
            uint64_t ahead = sides_offsets_ahead(each, s);
            sum.keys += side_keys(side);
            sum.bytes += side_bytes(side);
            sum.offsets_ahead += ahead;
            sum.load_total += side->load_total;
            sum.load_remaining += each->timing.loading ? ahead : 0;
        }
    }
    return sum;
}

/* The next that is being read, of those that are linked. */
static struct sides *after(const struct sides *sides)
{
    struct sides *next = sides->next;
    while (next != NULL && next->is_resuming)
        next = next->next;
    return next;
}

static size_t own_bytes(const struct sides *sides)
{
    size_t bytes = 0;
    for (size_t s = 0; s < sides->count; s++)
        bytes += side_bytes(sides->all[s]);
    return bytes;
}

static size_t state_bytes(const struct sides *sides)
{
    return sides->others_bytes + own_bytes(sides);
}

/* Gives the bytes of all. */
static size_t count_others_bytes(struct sides *first)
{
    size_t total = 0;
    for (const struct sides *each = first; each != NULL; each = after(each))
        total += own_bytes(each);
    for (struct sides *each = first; each != NULL; each = after(each))
        each->others_bytes = total - own_bytes(each);
    return total;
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
        aw_timing_widen(&sides->timing, 1 + s, side_partition_count(sides->all[s]));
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
            locate(&timing->inputs[1 + s].partitions[p], side_partition(sides->all[s], p));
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

static void add_query(struct aw_buffer *queries, const struct partition *partition)
{
    struct offset_query query = {partition_id(partition), SOURCE_END, 0};
    aw_buffer_append(queries, &query, sizeof query);
}

/* A stream partition with no leader holds up nothing but itself. */
static bool needs_stream_end(const struct sides *sides, const struct partition *partition)
{
    return partition->open && partition->has_leader && aw_timing_needs_end(&sides->timing, 0);
}

static bool add_queries(const struct sides *sides, struct aw_buffer *queries, struct aw_error *err)
{
    const struct assignment *stream = sides->stream;
    for (size_t i = 0; i < stream->count; i++) {
        if (needs_stream_end(sides, stream->partitions[i]))
            add_query(queries, stream->partitions[i]);
    }
    for (size_t s = 0; s < sides->count; s++) {
        for (int32_t p = 0; p < sides->all[s]->open_count; p++) {
            const struct partition *partition = side_partition(sides->all[s], p);
            if (!partition->has_leader)
                return positions_fail_for_leader(partition, err);
            add_query(queries, partition);
        }
    }
    return true;
}

/* Gives the answer after its own. */
static const struct offset_query *learn_ends(struct sides *sides, const struct offset_query *answer)
{
    const struct assignment *stream = sides->stream;
    for (size_t i = 0; i < stream->count; i++) {
        const struct partition *partition = stream->partitions[i];
        int64_t fetched = partition->state.fetched;
        aw_timing_learn_end(sides_stream_watermark(sides, partition),
                            needs_stream_end(sides, partition) ? (answer++)->offset : fetched,
                            fetched);
    }
    for (size_t s = 0; s < sides->count; s++) {
        struct side *side = sides->all[s];
        for (int32_t p = 0; p < side->open_count; p++)
            aw_timing_learn_end(&sides->timing.inputs[1 + s].partitions[p], (answer++)->offset, 0);
        if (sides->timing.loading && sides_offsets_ahead(sides, s) > side->load_total)
            side->load_total = sides_offsets_ahead(sides, s);
    }
    sides->queried_ms = clock_monotonic_ms();
    plan(sides);
    return answer;
}

/* One query serves all that want their ends. */
static bool ask_for_ends_when_due(struct sides *first, const struct operator_poll *poll,
                                  struct aw_error *err)
{
    bool is_due = false;
    for (struct sides *each = first; each != NULL; each = after(each)) {
        each->is_asking = aw_timing_wants_ends(&each->timing);
        is_due |= each->is_asking && is_query_due(each, poll);
    }
    if (!is_due)
        return true;
    first->queries.size = 0;
    for (const struct sides *each = first; each != NULL; each = after(each)) {
        if (each->is_asking && !add_queries(each, &first->queries, err))
            return false;
    }
    struct offset_query *queries = (void *)first->queries.data;
    size_t count = first->queries.size / sizeof *queries;
    if (count > 0 && !first->source->find_offsets(first->source, queries, count, err))
        return false;
    const struct offset_query *answer = queries;
    for (struct sides *each = first; each != NULL; each = after(each))
        answer = each->is_asking ? learn_ends(each, answer) : answer;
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

static bool fail_for_memory(const struct sides *first, struct aw_error *err)
{
    const struct side *largest = first->all[0];
    size_t most_bytes = 0;
    struct sides_sum sum = {0};
    for (size_t s = 0; s < first->count; s++) {
        struct sides_sum own = sides_sum(first, s);
        if (own.bytes >= most_bytes) {
            largest = first->all[s];
            most_bytes = own.bytes;
            sum = own;
        }
    }
    const struct job_input *settings = largest->input->settings;
    return AW_FAIL(err, AW_ERROR_RUNTIME,
                   "the state has outgrown enrich.max_state (%zu KiB): %s holds %zu keys "
                   "in %zu KiB, with %" PRIu64 " offsets still to read\n"
                   "  raise enrich.max_state, and the memory limit with it%s%s; then start again, "
                   "and the job goes on where it stopped",
                   max_state(first) / KIB, largest->input->topic, sum.keys, sum.bytes / KIB,
                   sum.offsets_ahead,
                   settings->as_of == JOB_AS_OF_EVENT_TIME ? ", or shorten enrich.history" : "",
                   settings->is_partitioned ? ", or add replicas" : "");
}

static bool make_room(struct sides *first, struct aw_error *err)
{
    size_t limit = max_state(first);
    for (struct sides *each = first; each != NULL; each = after(each)) {
        each->timing.cramped = true;
        plan(each);
        each->timing.cramped = false;
        for (size_t s = 0; s < each->count; s++)
            sweep(each, s);
    }
    if (count_others_bytes(first) <= limit - limit / HEADROOM_DIVISOR)
        return true;
    bool has_read_ahead = false;
    for (struct sides *each = first; each != NULL; each = after(each)) {
        if (!each->reads_ahead || !each->timing.has_read_ahead)
            continue;
        has_read_ahead = true;
        each->reads_ahead = false;
        if (!rebuild(each, err))
            return false;
    }
    if (!has_read_ahead)
        return fail_for_memory(first, err);
    log_write(LOG_LEVEL_WARNING, "enrich.max_state leaves no room to read the sides ahead of the "
                                 "stream; reading them again, only as far as enrich.history");
    count_others_bytes(first);
    return true;
}

/* Every look-up in such a side would miss, which is far more likely a mistake than the truth. */
bool sides_fail_for_bad_records(const struct side *side, struct aw_error *err)
{
    const struct job_input *settings = side->input->settings;
    return AW_FAIL(err, AW_ERROR_RUNTIME,
                   "%s has bad records and no good one%s, so every look-up in it would miss\n"
                   "  the warning above has the cause; check the topic, `subjects` and "
                   "`start` of %s",
                   side->input->topic,
                   settings->is_partitioned ? " in this replica's partitions" : "",
                   settings->setting);
}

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
            return sides_fail_for_bad_records(side, err);
    }
    sides->is_checked = is_loaded;
    return true;
}

static bool read_all(struct sides *sides, struct operator_poll *poll, struct aw_error *err)
{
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

bool sides_poll(struct sides *first, struct operator_poll *poll, struct aw_error *err)
{
    size_t limit = max_state(first);
    bool has_uncommitted = false;
    for (struct sides *each = first; each != NULL; each = after(each)) {
        if (!reload_stale(each, err) || !open_all(each, err))
            return false;
        has_uncommitted |= each->timing.uncommitted != INT64_MAX;
    }
    if (count_others_bytes(first) > limit) {
        /* What is not committed holds the floor down. */
        if (has_uncommitted) {
            poll->needs_commit = true;
            return true;
        }
        if (!make_room(first, err))
            return false;
    }
    for (struct sides *each = first; each != NULL; each = after(each)) {
        plan(each);
        if (!rebuild_if_needed(each, err))
            return false;
    }
    if (!ask_for_ends_when_due(first, poll, err))
        return false;
    size_t total = count_others_bytes(first);
    for (struct sides *each = first; each != NULL; each = after(each)) {
        each->others_bytes = total - own_bytes(each);
        if (!read_all(each, poll, err))
            return false;
        total = state_bytes(each);
    }
    return true;
}

bool sides_prepare(struct sides *sides, struct operator_poll *poll, bool *is_ready,
                   struct aw_error *err)
{
    bool polled = sides_poll(sides, poll, err);
    *is_ready = !sides->timing.loading;
    return polled;
}
