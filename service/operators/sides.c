#include "service/operators/sides.h"

#include <stdlib.h>

#include "service/base/clock.h"
#include "service/operators/side_on_disk.h"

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

struct sides *sides_after(const struct sides *sides)
{
    struct sides *next = sides->next;
    while (next != NULL && next->is_resuming)
        next = next->next;
    return next;
}

size_t sides_own_bytes(const struct sides *sides)
{
    size_t bytes = 0;
    for (size_t s = 0; s < sides->count; s++)
        bytes += side_bytes(sides->all[s]);
    return bytes;
}

size_t sides_state_bytes(const struct sides *sides)
{
    return sides->others_bytes + sides_own_bytes(sides);
}

size_t sides_count_bytes(struct sides *first)
{
    size_t total = 0;
    for (const struct sides *each = first; each != NULL; each = sides_after(each))
        total += sides_own_bytes(each);
    for (struct sides *each = first; each != NULL; each = sides_after(each))
        each->others_bytes = total - sides_own_bytes(each);
    return total;
}

bool sides_open(struct sides *sides, struct aw_error *err)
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

void sides_plan(struct sides *sides)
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
    timing->roomy = sides->reads_ahead &&
                    sides_state_bytes(sides) <= sides_max_state(sides) / SIDES_READ_AHEAD_DIVISOR;
    aw_timing_plan(timing, clock_wall_ms());
    for (size_t s = 0; s < sides->count; s++) {
        if (sides->all[s]->timed)
            aw_store_raise_floor(sides->all[s]->store, timing->floor);
    }
}

bool sides_rebuild(struct sides *sides, struct aw_error *err)
{
    aw_timing_rebuild(&sides->timing);
    sides->swept_floor = INT64_MIN;
    for (size_t s = 0; s < sides->count; s++) {
        if (sides->all[s]->timed && !side_empty(sides->all[s], err))
            return false;
    }
    if (!sides_open(sides, err))
        return false;
    sides_plan(sides);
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
