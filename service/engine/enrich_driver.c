/* `mode: enrich`: plans, reads the sides and joins the stream in rounds, until none gets further.
 */
#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/base/clock.h"
#include "service/engine/enrich.h"
#include "service/engine/partitions.h"
#include "service/engine/transaction.h"

enum {
    QUERY_SOONEST_MS = 5,
    QUERY_LATEST_MS = 25,
    QUERY_RECORDS = 16384,
    QUERY_BYTES = 4 * 1024 * 1024,
    /* A state that cannot be brought this share below `max_state` would be swept without end. */
    HEADROOM_DIVISOR = 16,
};

static bool open_sides(struct enrich *enrich, struct engine *engine)
{
    for (size_t i = 0; i < enrich->job->input_count; i++) {
        aw_pace_widen(&enrich->pace, i, engine->inputs[i].lane_count);
        if (i != enrich->pace.stream && !enrich_open_side(enrich, engine, i))
            return false;
    }
    return true;
}

static void plan(struct enrich *enrich, struct engine *engine)
{
    for (size_t i = 0; i < engine->lane_count; i++) {
        struct lane *lane = engine->lanes[i];
        struct aw_track *track = enrich_track(enrich, lane);
        const struct record *head = lane_peek(lane);
        track->position = head != NULL ? head->offset : lane->mark.offset;
        track->owned = lane->owned;
        track->holding = lane->owned && head != NULL;
        track->head = head != NULL ? head->timestamp_ms : 0;
    }
    aw_pace_plan(&enrich->pace, clock_wall_ms());
    for (size_t i = 0; i < enrich->job->input_count; i++) {
        if (enrich->pace.inputs[i].timed)
            aw_store_raise_floor(enrich->sides[i].store, enrich->pace.floor);
    }
}

/* A query for the ends costs a round trip, so it should serve all that the source has fetched. */
static bool is_query_due(const struct enrich *enrich, struct engine *engine)
{
    const struct engine_input *stream = &engine->inputs[enrich->pace.stream];
    struct lane_load load = lane_load_of(stream->lanes, (size_t)stream->lane_count);
    if (load.records >= QUERY_RECORDS || load.bytes >= QUERY_BYTES)
        return true;
    int64_t interval = engine->drained ? QUERY_SOONEST_MS : QUERY_LATEST_MS;
    int64_t wait_ms = enrich->queried_ms + interval - engine->now_ms;
    if (wait_ms > 0)
        engine_wake_in(engine, wait_ms);
    return wait_ms <= 0;
}

static bool needs_end(const struct enrich *enrich, const struct lane *lane)
{
    return lane->open && aw_pace_needs_end(&enrich->pace, lane->place.input);
}

static bool ask_for_ends(struct enrich *enrich, struct engine *engine)
{
    struct offset_query *queries =
        (void *)aw_buffer_reserve(&enrich->queries, engine->lane_count * sizeof *queries);
    size_t count = 0;
    for (size_t i = 0; i < engine->lane_count; i++) {
        if (needs_end(enrich, engine->lanes[i]))
            queries[count++] =
                (struct offset_query){.place = engine->lanes[i]->place, .time_ms = SOURCE_END};
    }
    if (!engine->source->find_offsets(engine->source, queries, count, engine->err))
        return false;
    for (size_t i = 0; i < engine->lane_count; i++) {
        const struct lane *lane = engine->lanes[i];
        int64_t end = needs_end(enrich, lane) ? (queries++)->offset : lane->fetched;
        aw_pace_learn_end(enrich_track(enrich, lane), end, lane->fetched);
    }
    enrich->queried_ms = clock_monotonic_ms();
    if (enrich->pace.loading)
        enrich_measure_load(enrich);
    return true;
}

static bool rebuild(struct enrich *enrich, struct engine *engine, const struct lane *lane)
{
    log_write(LOG_LEVEL_INFO,
              "%s partition %d goes back further than the history in memory; reading it again",
              engine_topic(engine, lane), lane->place.partition);
    aw_pace_rebuild(&enrich->pace);
    enrich->announced_loaded = false;
    for (size_t i = 0; i < enrich->job->input_count; i++) {
        if (enrich->pace.inputs[i].timed && !enrich_empty_side(enrich, engine, i))
            return false;
    }
    return open_sides(enrich, engine);
}

static bool plan_with_ends(struct enrich *enrich, struct engine *engine)
{
    plan(enrich, engine);
    const struct engine_input *stream = &engine->inputs[enrich->pace.stream];
    for (int32_t p = 0; p < stream->lane_count; p++) {
        const struct aw_track *track = enrich_track(enrich, stream->lanes[p]);
        if (!track->holding ||
            aw_pace_judge(&enrich->pace, track, track->position, track->head) != AW_VERDICT_REBUILD)
            continue;
        if (!rebuild(enrich, engine, stream->lanes[p]))
            return false;
        plan(enrich, engine);
        break;
    }
    if (!aw_pace_wants_ends(&enrich->pace) || !is_query_due(enrich, engine))
        return true;
    if (!ask_for_ends(enrich, engine))
        return false;
    plan(enrich, engine);
    return true;
}

static void sweep(struct enrich *enrich, bool all)
{
    for (size_t i = 0; i < enrich->job->input_count; i++) {
        struct aw_store *store = enrich->sides[i].store;
        if (i != enrich->pace.stream && (all || aw_store_wants_sweep(store)))
            aw_store_sweep(store, enrich->pace.inputs[i].complete_before);
    }
}

static bool make_room(struct enrich *enrich, struct engine *engine)
{
    enrich->pace.cramped = true;
    plan(enrich, engine);
    enrich->pace.cramped = false;
    sweep(enrich, true);
    size_t limit = (size_t)enrich->job->enrich.max_state_bytes;
    return enrich_state_bytes(enrich) <= limit - limit / HEADROOM_DIVISOR ||
           enrich_fail_for_memory(enrich, engine);
}

static bool play_round(struct enrich *enrich, struct engine *engine)
{
    if (!plan_with_ends(enrich, engine))
        return false;
    sweep(enrich, false);
    for (size_t i = 0; i < engine->lane_count; i++) {
        struct lane *lane = engine->lanes[i];
        if (lane->held_count > 0 &&
            !(lane->side ? enrich_read_side : enrich_join_lane)(enrich, engine, lane))
            return false;
    }
    return true;
}

static bool advance(struct driver *self, struct engine *engine)
{
    struct enrich *enrich = (struct enrich *)self;
    if (!open_sides(enrich, engine))
        return false;
    uint64_t passed = 0;
    do {
        passed = enrich->passed;
        if (enrich_state_bytes(enrich) > (size_t)enrich->job->enrich.max_state_bytes) {
            /* What is not committed holds the floor down. */
            if (transaction_has_progress(engine)) {
                engine->transaction.due_ms = engine->now_ms;
                return true;
            }
            if (!make_room(enrich, engine))
                return false;
        }
        if (!play_round(enrich, engine))
            return false;
    } while (enrich->passed != passed);
    return true;
}

static bool resume(struct driver *self, struct engine *engine)
{
    struct enrich *enrich = (struct enrich *)self;
    aw_pace_resume(&enrich->pace);
    enrich->moved_ms = engine->now_ms;
    return partitions_open_owned(engine) && open_sides(enrich, engine);
}

static void committed(struct driver *self, struct engine *engine)
{
    (void)engine;
    aw_pace_commit(&((struct enrich *)self)->pace);
}

static void report(struct driver *self, struct engine *engine)
{
    enrich_report((struct enrich *)self, engine);
}

static void destroy(struct driver *self)
{
    struct enrich *enrich = (struct enrich *)self;
    for (size_t i = 0; i < enrich->job->input_count; i++) {
        if (i != enrich->pace.stream)
            aw_store_destroy(enrich->sides[i].store);
        free(enrich->sides[i].starts);
    }
    for (size_t i = 0; i < ENRICH_BATCH * enrich->job->input_count; i++)
        aw_buffer_free(&enrich->probes[i].text);
    aw_buffer_free(&enrich->queries);
    aw_pace_free(&enrich->pace);
    free(enrich->sides);
    free(enrich->probes);
    free(enrich->shares);
    free(enrich);
}

struct driver *enrich_driver_create(const struct job *job)
{
    struct enrich *enrich = aw_allocate(1, sizeof *enrich);
    *enrich = (struct enrich){
        .driver = {resume, advance, committed, report, destroy},
        .job = job,
        .sides = aw_allocate(job->input_count, sizeof *enrich->sides),
        .probes = aw_allocate(ENRICH_BATCH * job->input_count, sizeof *enrich->probes),
        .shares = aw_allocate(job->input_count, sizeof *enrich->shares),
    };
    aw_pace_init(&enrich->pace, job->input_count, job->enrich.stream, job->enrich.history_ms);
    for (size_t i = 0; i < job->input_count; i++) {
        if (!job_is_side(job, i))
            continue;
        enrich->pace.inputs[i].timed = job->inputs[i].as_of == JOB_AS_OF_EVENT_TIME;
        enrich->sides[i].store = aw_store_create(enrich->pace.inputs[i].timed);
    }
    return &enrich->driver;
}
