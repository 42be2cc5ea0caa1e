#include "lib/join/timing.h"

#include <stdlib.h>

#include "lib/base/memory.h"

#define NO_TIME INT64_MIN
#define NO_LIMIT INT64_MAX

enum {
    /* Stream partitions may drift apart by H over this, so that each is passed in long runs. */
    DRIFT_DIVISOR = 4,
    /* Side events that may pile up before the floor is raised on a guess. Each wrong guess costs
     * a rebuild, and so doubles this, and has an idle stream waited for a while longer. */
    PATIENCE_EVENTS = 65536,
    PATIENCE_MS = 60 * 1000,
    MOST_WRONG_LEAPS = 32,
};

static int64_t min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Saturates, and leaves NO_TIME and NO_LIMIT as they are. */
static int64_t shift(int64_t time, int64_t by)
{
    int64_t sum = 0;
    if (time == NO_TIME || time == NO_LIMIT)
        return time;
    if (__builtin_add_overflow(time, by, &sum))
        return by > 0 ? NO_LIMIT : NO_TIME;
    return sum;
}

static const struct aw_watermark FRESH = {.end = INT64_MAX, .latest = NO_TIME, .shown = NO_TIME};

static void reset_partitions(struct aw_timing_input *input, int32_t first)
{
    for (int32_t i = first; i < input->partition_count; i++)
        input->partitions[i] = FRESH;
}

void aw_timing_init(struct aw_timing *timing, size_t input_count, size_t stream, int64_t history)
{
    *timing = (struct aw_timing){
        .inputs = aw_allocate(input_count, sizeof *timing->inputs),
        .input_count = input_count,
        .stream = stream,
        .history = history,
        .floor = NO_TIME,
        .loading = true,
        .uncommitted = NO_LIMIT,
    };
}

void aw_timing_free(struct aw_timing *timing)
{
    for (size_t i = 0; i < timing->input_count; i++)
        free(timing->inputs[i].partitions);
    free(timing->inputs);
}

void aw_timing_widen(struct aw_timing *timing, size_t input, int32_t partition_count)
{
    struct aw_timing_input *widened = &timing->inputs[input];
    int32_t known = widened->partition_count;
    if (partition_count <= known)
        return;
    widened->partitions =
        aw_reallocate(widened->partitions, (size_t)partition_count, sizeof *widened->partitions);
    widened->partition_count = partition_count;
    reset_partitions(widened, known);
}

void aw_timing_resume(struct aw_timing *timing)
{
    reset_partitions(&timing->inputs[timing->stream], 0);
    timing->uncommitted = NO_LIMIT;
    timing->vouched = false;
}

void aw_timing_open(struct aw_timing *timing, struct aw_watermark *watermark)
{
    *watermark = FRESH;
    timing->vouched = false;
}

void aw_timing_rebuild(struct aw_timing *timing)
{
    for (size_t i = 0; i < timing->input_count; i++) {
        if (timing->inputs[i].timed)
            reset_partitions(&timing->inputs[i], 0);
    }
    if (timing->leapt && timing->wrong_leaps < MOST_WRONG_LEAPS)
        timing->wrong_leaps++;
    timing->leapt = false;
    timing->floor = NO_TIME;
    timing->unpruned = 0;
    timing->has_read_ahead = false;
    timing->loading = true;
}

void aw_timing_forget(struct aw_timing *timing, size_t side)
{
    reset_partitions(&timing->inputs[side], 0);
    timing->loading = true;
}

static bool has_timed_side(const struct aw_timing *timing)
{
    for (size_t i = 0; i < timing->input_count; i++) {
        if (timing->inputs[i].timed)
            return true;
    }
    return false;
}

/* A time that has not come yet proves nothing about the records behind it. */
static int64_t shown_by(const struct aw_timing *timing, const struct aw_watermark *watermark)
{
    return min(watermark->shown, timing->wall_clock);
}

/* How far some partitions have come. */
struct front {
    bool busy;       /* one of them is not at its end */
    int64_t shown;   /* by the slowest busy one; with none busy, by the furthest */
    int64_t slowest; /* the same, but going by the record at hand, and NO_LIMIT with none busy */
};

static struct front front_of(const struct aw_timing *timing, size_t input)
{
    struct front front = {.shown = NO_LIMIT, .slowest = NO_LIMIT};
    int64_t furthest = NO_TIME;
    for (int32_t i = 0; i < timing->inputs[input].partition_count; i++) {
        const struct aw_watermark *watermark = &timing->inputs[input].partitions[i];
        if (input == timing->stream && !watermark->open)
            continue;
        int64_t shown = shown_by(timing, watermark);
        furthest = max(furthest, shown);
        if (!watermark->has_record && watermark->position >= watermark->end)
            continue;
        front.busy = true;
        front.shown = min(front.shown, shown);
        front.slowest = min(front.slowest, watermark->has_record ? watermark->next_time : shown);
    }
    front.shown = min(front.shown, furthest);
    return front;
}

/* The timed sides as one. A quiet one at its end does not count while another is busy. */
static struct front front_of_timed_sides(const struct aw_timing *timing)
{
    struct front all = {.shown = NO_TIME, .slowest = NO_LIMIT};
    for (size_t i = 0; i < timing->input_count; i++) {
        if (!timing->inputs[i].timed)
            continue;
        struct front side = front_of(timing, i);
        all.busy |= side.busy;
        all.slowest = min(all.slowest, side.slowest);
        all.shown = all.busy ? all.slowest : max(all.shown, side.shown);
    }
    return all;
}

/* The time up to which the stream wants the timed sides. An idle stream wants them whole, so that
 * its next record finds them loaded, unless that has been in vain before. */
static int64_t demand_of(struct aw_timing *timing, const struct front *stream)
{
    if (stream->busy) {
        timing->last_busy = timing->wall_clock;
        return timing->stream_limit;
    }
    int64_t idle = timing->wall_clock - timing->last_busy;
    bool worth_it = timing->wrong_leaps == 0 || idle >= (int64_t)timing->wrong_leaps * PATIENCE_MS;
    return worth_it ? NO_LIMIT : NO_TIME;
}

static bool has_more_to_read(const struct aw_timing_input *side)
{
    for (int32_t i = 0; i < side->partition_count; i++) {
        const struct aw_watermark *watermark = &side->partitions[i];
        if (watermark->position < watermark->end && !watermark->exhausted)
            return true;
    }
    return false;
}

/* A key can lie in two partitions, and a delete in one must outlast an older value in the other.
 * While one has unread records, that can have any time; later, any within the history. */
static int64_t table_complete_before(const struct aw_timing *timing,
                                     const struct aw_timing_input *side, struct front front)
{
    if (side->partition_count <= 1 || timing->cramped)
        return front.slowest;
    if (front.busy)
        return NO_TIME;
    int64_t newest = NO_TIME;
    for (int32_t i = 0; i < side->partition_count; i++)
        newest = max(newest, min(side->partitions[i].latest, timing->wall_clock));
    return shift(newest, -timing->history);
}

/* True if the side is not at its end. */
static bool plan_side(struct aw_timing *timing, size_t input, int64_t timed_read_limit)
{
    struct aw_timing_input *side = &timing->inputs[input];
    struct front front = front_of(timing, input);
    side->read_limit = side->timed ? timed_read_limit : NO_LIMIT;
    side->complete_before = side->timed ? shift(front.shown, -timing->history)
                                        : table_complete_before(timing, side, front);
    if (side->timed ? timing->roomy && has_more_to_read(side) : front.busy)
        timing->join_limit = NO_TIME;
    return front.busy;
}

static bool raise_floor(struct aw_timing *timing, int64_t time)
{
    int64_t floor =
        shift(min(min(time, timing->uncommitted), timing->wall_clock), -timing->history);
    if (floor <= timing->floor)
        return false;
    timing->floor = floor;
    return true;
}

/* The floor follows what the stream has shown. When that lets side events pile up (at a start, in
 * a gap, behind a wild timestamp, under an idle stream) it leaps to `guess`, at a rebuild's risk.
 */
static void plan_floor(struct aw_timing *timing, const struct front *stream, int64_t guess)
{
    if (!timing->is_unordered && raise_floor(timing, stream->shown)) {
        timing->vouched = true;
        timing->leapt = false;
        timing->unpruned = 0;
    }
    bool piled_up = !timing->is_unordered && timing->unpruned > (uint64_t)PATIENCE_EVENTS
                                                                    << timing->wrong_leaps;
    if ((piled_up || timing->cramped) && raise_floor(timing, guess)) {
        timing->vouched = false;
        timing->leapt = true;
    }
}

void aw_timing_plan(struct aw_timing *timing, int64_t wall_clock)
{
    timing->wall_clock = wall_clock;
    bool timed = has_timed_side(timing);
    struct front stream = front_of(timing, timing->stream);
    struct front sides = front_of_timed_sides(timing);
    timing->stream_limit =
        timed ? shift(stream.slowest, timing->history / DRIFT_DIVISOR) : NO_LIMIT;
    timing->join_limit = shift(shift(sides.slowest, -timing->history), -1);

    /* Timed partitions keep abreast, since little can be pruned until the slowest has passed. */
    int64_t read_limit = shift(min(demand_of(timing, &stream), sides.slowest), timing->history);
    bool sides_busy = false;
    for (size_t i = 0; i < timing->input_count; i++) {
        if (i != timing->stream)
            sides_busy |= plan_side(timing, i, read_limit);
    }
    timing->loading &= sides_busy;
    if (timed)
        plan_floor(timing, &stream, stream.busy ? stream.slowest : sides.shown);
}

bool aw_timing_is_at_end(const struct aw_timing *timing, size_t input)
{
    return !front_of(timing, input).busy;
}

bool aw_timing_needs_end(const struct aw_timing *timing, size_t input)
{
    return input != timing->stream || has_timed_side(timing);
}

static bool lacks_an_end(const struct aw_timing *timing, size_t input)
{
    for (int32_t i = 0; i < timing->inputs[input].partition_count; i++) {
        const struct aw_watermark *watermark = &timing->inputs[input].partitions[i];
        if (watermark->end == INT64_MAX && (input != timing->stream || watermark->open))
            return true;
    }
    return false;
}

bool aw_timing_wants_ends(const struct aw_timing *timing)
{
    for (size_t i = 0; i < timing->input_count; i++) {
        if (lacks_an_end(timing, i))
            return true;
    }
    const struct aw_timing_input *stream = &timing->inputs[timing->stream];
    bool wanted = false;
    for (int32_t i = 0; i < stream->partition_count; i++) {
        const struct aw_watermark *watermark = &stream->partitions[i];
        if (!watermark->has_record)
            continue;
        enum aw_verdict verdict =
            aw_timing_check(timing, watermark, watermark->position, watermark->next_time);
        /* Newer ends would have a busy side run away from the record that waits for it. */
        if (verdict == AW_VERDICT_WAIT_FOR_SIDES)
            return false;
        wanted |= verdict == AW_VERDICT_WAIT_FOR_ENDS;
    }
    return wanted;
}

void aw_timing_learn_end(struct aw_watermark *watermark, int64_t end, int64_t fetched)
{
    watermark->end = end;
    watermark->covered = fetched;
}

enum aw_verdict aw_timing_check(const struct aw_timing *timing,
                                const struct aw_watermark *watermark, int64_t offset, int64_t time)
{
    if (time < timing->floor && !timing->vouched &&
        (timing->is_unordered || time >= shift(watermark->shown, -timing->history)))
        return AW_VERDICT_REBUILD;
    if (time > timing->stream_limit)
        return AW_VERDICT_WAIT_FOR_STREAM;
    if (offset >= watermark->covered)
        return AW_VERDICT_WAIT_FOR_ENDS;
    if (time > timing->join_limit || timing->join_limit == NO_TIME)
        return AW_VERDICT_WAIT_FOR_SIDES;
    return AW_VERDICT_GO;
}

static void show(struct aw_watermark *watermark, int64_t time)
{
    watermark->shown = min(watermark->latest, time);
    watermark->latest = time;
}

void aw_timing_pass_stream(struct aw_timing *timing, struct aw_watermark *watermark, int64_t time)
{
    show(watermark, time);
    timing->uncommitted = min(timing->uncommitted, time);
    timing->loading = false;
}

void aw_timing_commit(struct aw_timing *timing)
{
    timing->uncommitted = NO_LIMIT;
}

static bool is_needed(const struct aw_timing *timing, size_t side,
                      const struct aw_watermark *watermark)
{
    return shown_by(timing, watermark) <= timing->inputs[side].read_limit;
}

bool aw_timing_may_read(const struct aw_timing *timing, size_t side,
                        const struct aw_watermark *watermark)
{
    return timing->roomy || is_needed(timing, side, watermark);
}

void aw_timing_pass_side(struct aw_timing *timing, size_t side, struct aw_watermark *watermark,
                         int64_t time)
{
    bool needed = is_needed(timing, side, watermark);
    timing->unpruned += timing->inputs[side].timed && needed;
    timing->has_read_ahead |= timing->roomy && !needed;
    show(watermark, time);
}
