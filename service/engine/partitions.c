#include "service/engine/partitions.h"

#include <inttypes.h>
#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/engine/transaction.h"
#include "service/kafka/progress.h"

enum {
    FOUNDING_WAIT_MS = 50
};

static void add_lanes(struct engine *engine, size_t index)
{
    struct engine_input *input = &engine->inputs[index];
    int32_t count = engine->ledger.inputs[index].partition_count;
    if (count == input->lane_count)
        return;
    input->lanes = aw_reallocate(input->lanes, (size_t)count, sizeof *input->lanes);
    input->ends = aw_reallocate(input->ends, (size_t)count, sizeof *input->ends);
    engine->launch_ends[index] =
        aw_reallocate(engine->launch_ends[index], (size_t)count, sizeof *input->ends);
    engine->lanes =
        aw_reallocate(engine->lanes, engine->lane_count + (size_t)(count - input->lane_count),
                      sizeof *engine->lanes);
    for (int32_t p = input->lane_count; p < count; p++) {
        struct place place = {(uint32_t)index, p};
        input->lanes[p] = lane_create(engine->source, place, job_is_side(engine->job, index));
        input->ends[p] = 0;
        engine->launch_ends[index][p] = 0;
        engine->lanes[engine->lane_count++] = input->lanes[p];
    }
    input->lane_count = count;
}

static bool count_partitions(struct engine *engine)
{
    if (!progress_count_partitions(&engine->ledger, engine->source, engine->err))
        return false;
    for (size_t i = 0; i < engine->job->input_count; i++)
        add_lanes(engine, i);
    return true;
}

static bool find_ends(struct engine *engine)
{
    struct offset_query *queries = aw_allocate(engine->lane_count, sizeof *queries);
    for (size_t i = 0; i < engine->lane_count; i++)
        queries[i] = (struct offset_query){.place = engine->lanes[i]->place, .time_ms = SOURCE_END};
    bool found =
        engine->source->find_offsets(engine->source, queries, engine->lane_count, engine->err);
    for (size_t i = 0; found && i < engine->lane_count; i++) {
        struct engine_input *input = &engine->inputs[queries[i].place.input];
        input->ends[queries[i].place.partition] = queries[i].offset;
    }
    free(queries);
    return found;
}

/* Fetching would find this out too, but a run that is past its goal need not fetch. */
static bool check_within_topic(const struct engine *engine, const struct lane *lane)
{
    struct place place = lane->place;
    const struct aw_mark *mark = &engine->ledger.inputs[place.input].marks[place.partition];
    int64_t end = engine->inputs[place.input].ends[place.partition];
    if (mark->offset <= end || aw_mark_done(mark))
        return true;
    return AW_FAIL(engine->err, AW_ERROR_RUNTIME,
                   "this job has read %s partition %d up to offset %" PRId64
                   ", but it ends at %" PRId64 "\n"
                   "  the topic was recreated or truncated; reset the group's offsets, or give "
                   "the job a new `name`",
                   engine_topic(engine, lane), place.partition, mark->offset, end);
}

bool partitions_launch(struct engine *engine)
{
    /* The ends last, or another replica's commit in between could pass them. */
    if (!count_partitions(engine) ||
        !progress_read_all(&engine->ledger, engine->source, engine->err) || !find_ends(engine))
        return false;
    for (size_t i = 0; i < engine->lane_count; i++) {
        const struct lane *lane = engine->lanes[i];
        struct place place = lane->place;
        engine->launch_ends[place.input][place.partition] =
            engine->inputs[place.input].ends[place.partition];
        if (!check_within_topic(engine, lane))
            return false;
    }
    return true;
}

bool partitions_survey(struct engine *engine)
{
    return count_partitions(engine) && find_ends(engine);
}

bool partitions_refresh_ledger(struct engine *engine)
{
    if (!progress_read_all(&engine->ledger, engine->source, engine->err))
        return false;
    /* Our own last commit may not show yet. */
    for (size_t i = 0; i < engine->lane_count; i++) {
        const struct lane *lane = engine->lanes[i];
        struct placed_mark own = {lane->place, lane->mark};
        own.mark.offset = lane->committed;
        if (lane->owned && lane->committed != AW_NO_OFFSET)
            progress_record(&engine->ledger, &own, 1);
    }
    return true;
}

static bool knows_assigned_partitions(const struct engine *engine)
{
    for (size_t i = 0; i < engine->membership.place_count; i++) {
        struct place place = engine->membership.places[i];
        if (place.partition >= engine->inputs[place.input].lane_count)
            return false;
    }
    return true;
}

static bool is_assigned(const struct engine *engine, size_t input, int32_t partition)
{
    for (size_t i = 0; i < engine->membership.place_count; i++) {
        struct place place = engine->membership.places[i];
        if (place.input == input && place.partition == partition)
            return true;
    }
    return false;
}

/* The group lets a member commit for any partition, and fences it once it is out of date. */
static bool found_job(struct engine *engine)
{
    struct placed_mark *marks = NULL;
    size_t count = 0;
    bool alive = progress_resolve_founding(&engine->ledger, engine->job, engine->source,
                                           engine->launch_ends, &marks, &count, engine->err) &&
                 transaction_commit_marks(engine, marks, count) != ENDING_FAILED;
    free(marks);
    return alive;
}

static bool adopt(struct engine *engine, struct lane *lane)
{
    if (!aw_ledger_adopt(&engine->ledger, lane->place.input, lane->place.partition, &lane->mark,
                         engine->err))
        return false;
    lane->committed = engine->ledger.inputs[lane->place.input].marks[lane->place.partition].offset;
    if (lane->mark.offset != AW_NO_OFFSET)
        return true;
    struct offset_query query = {.place = lane->place, .time_ms = SOURCE_EARLIEST};
    if (!engine->source->find_offsets(engine->source, &query, 1, engine->err))
        return false;
    lane->mark.offset = query.offset;
    lane->mark.start = query.offset;
    return true;
}

static bool adopt_assigned(struct engine *engine)
{
    const struct membership *membership = &engine->membership;
    for (size_t i = 0; i < membership->place_count; i++) {
        if (!adopt(engine, engine_lane(engine, membership->places[i])))
            return false;
    }
    for (size_t i = 0; i < membership->place_count; i++)
        engine_lane(engine, membership->places[i])->owned = true;
    if (engine->driver->resume(engine->driver, engine)) {
        engine->state = ENGINE_RUNNING;
        engine_wake_in(engine, 0);
        return true;
    }
    struct aw_error later;
    if (!partitions_disown(engine, &later))
        *engine->err = later;
    return false;
}

bool partitions_restore(struct engine *engine)
{
    struct aw_ledger *ledger = &engine->ledger;
    engine_wake_in(engine, FOUNDING_WAIT_MS);
    if (!knows_assigned_partitions(engine))
        return count_partitions(engine);
    /* In this order: were our own read first, a founding in between would look like partitions
     * that were added later. */
    if (!progress_read_all(ledger, engine->source, engine->err))
        return false;
    size_t unfounded = aw_ledger_first_unfounded(ledger);
    bool needs_founding = unfounded < ledger->input_count;
    if (needs_founding && !is_assigned(engine, unfounded, 0))
        return true;
    if (!progress_read_settled(ledger, engine->source, engine->membership.places,
                               engine->membership.place_count, engine->err))
        return false;
    if (aw_ledger_first_unfounded(ledger) != unfounded)
        return true; /* an earlier owner's founding has just committed: read it whole */
    if (needs_founding && !found_job(engine))
        return false;
    return aw_ledger_first_unfounded(ledger) < ledger->input_count || adopt_assigned(engine);
}

bool partitions_open_owned(struct engine *engine)
{
    for (size_t i = 0; i < engine->lane_count; i++) {
        if (engine->lanes[i]->owned && !lane_open(engine->lanes[i], engine->err))
            return false;
    }
    return true;
}

bool partitions_disown(struct engine *engine, struct aw_error *err)
{
    bool closed = true;
    for (size_t i = 0; i < engine->lane_count; i++) {
        struct lane *lane = engine->lanes[i];
        if (lane->owned)
            closed = lane_close(lane, err) && closed;
        lane->owned = false;
    }
    return closed;
}

int64_t partitions_goal(const struct engine *engine, struct place place)
{
    const struct aw_mark *mark = &engine->ledger.inputs[place.input].marks[place.partition];
    if (mark->end != AW_NO_OFFSET)
        return mark->end;
    return job_is_head(engine->job, place.input) || job_is_side(engine->job, place.input)
               ? 0
               : engine->launch_ends[place.input][place.partition];
}

uint64_t partitions_remaining(const struct engine *engine)
{
    uint64_t remaining = 0;
    for (size_t i = 0; i < engine->lane_count; i++) {
        struct place place = engine->lanes[i]->place;
        int64_t committed = engine->ledger.inputs[place.input].marks[place.partition].offset;
        int64_t left = partitions_goal(engine, place) - (committed > 0 ? committed : 0);
        remaining += left > 0 ? (uint64_t)left : 0;
    }
    return remaining;
}
