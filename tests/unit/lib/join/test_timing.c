#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "lib/join/timing.h"
#include "tests/unit/lib/join/model.h"
#include "tests/unit/lib/join/stores.h"

enum {
    STREAM,
    SIDE,
    INPUTS,
    HISTORY = 20,
    NOW = 1000 * 1000,
    FAR_FUTURE = 1000 * NOW,
};

/* One replica over two topics that are already written, with the network left to chance. */
struct replica {
    struct model_topic topics[INPUTS];
    struct aw_timing timing;
    struct aw_store *store;
    int64_t fetched[INPUTS][MODEL_PARTITIONS];
    int64_t committed[MODEL_PARTITIONS];
    unsigned rebuilds;
    size_t peak_bytes;
};

static struct aw_watermark *watermark_of(const struct aw_timing *timing, size_t input,
                                         int32_t partition)
{
    return &timing->inputs[input].partitions[partition];
}

static void start_timing(struct aw_timing *timing, bool timed, int32_t partitions)
{
    aw_timing_init(timing, INPUTS, STREAM, HISTORY);
    timing->inputs[SIDE].timed = timed;
    aw_timing_widen(timing, STREAM, partitions);
    aw_timing_widen(timing, SIDE, partitions);
}

static void resume(struct replica *replica, int32_t owned_mask)
{
    aw_timing_resume(&replica->timing);
    for (int32_t i = 0; i < MODEL_PARTITIONS; i++) {
        watermark_of(&replica->timing, STREAM, i)->open = (owned_mask >> i & 1) != 0;
        watermark_of(&replica->timing, STREAM, i)->position = replica->committed[i];
        replica->fetched[STREAM][i] = replica->committed[i];
    }
}

static void plan(struct replica *replica)
{
    for (int32_t i = 0; i < MODEL_PARTITIONS; i++) {
        struct aw_watermark *watermark = watermark_of(&replica->timing, STREAM, i);
        watermark->has_record =
            watermark->open && watermark->position < replica->fetched[STREAM][i];
        if (watermark->has_record)
            watermark->next_time = replica->topics[STREAM].logs[i].events[watermark->position].time;
    }
    aw_timing_plan(&replica->timing, NOW);
    aw_store_raise_floor(replica->store, replica->timing.floor);
    aw_store_sweep(replica->store, replica->timing.inputs[SIDE].complete_before);
}

static void ask_for_ends(struct replica *replica)
{
    for (size_t input = 0; input < INPUTS; input++) {
        for (int32_t i = 0; i < MODEL_PARTITIONS; i++)
            aw_timing_learn_end(watermark_of(&replica->timing, input, i),
                                replica->topics[input].logs[i].count, replica->fetched[input][i]);
    }
}

static void fetch(struct replica *replica, size_t input, int32_t partition)
{
    int64_t *fetched = &replica->fetched[input][partition];
    *fetched += model_random(1 + model_random(60));
    if (*fetched > replica->topics[input].logs[partition].count)
        *fetched = replica->topics[input].logs[partition].count;
}

static void read_side(struct replica *replica, int32_t partition)
{
    struct aw_watermark *watermark = watermark_of(&replica->timing, SIDE, partition);
    while (watermark->position < replica->fetched[SIDE][partition] &&
           aw_timing_may_read(&replica->timing, SIDE, watermark)) {
        struct model_event event =
            replica->topics[SIDE].logs[partition].events[watermark->position++];
        model_put(replica->store, partition, event);
        aw_timing_pass_side(&replica->timing, SIDE, watermark, event.time);
    }
    if (aw_store_bytes(replica->store) > replica->peak_bytes)
        replica->peak_bytes = aw_store_bytes(replica->store);
}

static void rebuild(struct replica *replica)
{
    aw_timing_rebuild(&replica->timing);
    aw_store_clear(replica->store);
    memset(replica->fetched[SIDE], 0, sizeof replica->fetched[SIDE]);
    replica->rebuilds++;
}

static void join(struct replica *replica, int32_t partition)
{
    struct aw_watermark *watermark = watermark_of(&replica->timing, STREAM, partition);
    while (watermark->open && watermark->position < replica->fetched[STREAM][partition]) {
        struct model_event record =
            replica->topics[STREAM].logs[partition].events[watermark->position];
        enum aw_verdict verdict =
            aw_timing_check(&replica->timing, watermark, watermark->position, record.time);
        if (verdict == AW_VERDICT_REBUILD)
            rebuild(replica);
        if (verdict != AW_VERDICT_GO)
            return;
        int32_t value = 0;
        model_find(replica->store, record.match, record.time, &value);
        assert_int_equal(value, model_value_at(&replica->topics[SIDE], record.match, record.time));
        aw_timing_pass_stream(&replica->timing, watermark, record.time);
        watermark->position++;
    }
}

/* True when the whole stream is committed. */
static bool commit(struct replica *replica)
{
    bool done = true;
    for (int32_t i = 0; i < MODEL_PARTITIONS; i++) {
        replica->committed[i] = watermark_of(&replica->timing, STREAM, i)->position;
        done &= replica->committed[i] == replica->topics[STREAM].logs[i].count;
    }
    aw_timing_commit(&replica->timing);
    return done;
}

enum trouble {
    CALM,
    ABORTS,
    REBALANCES,
    CRAMPED,
    TROUBLE_COUNT,
    ROOMY,
};

static void run(struct replica *replica, enum trouble trouble)
{
    const int32_t all = (1 << MODEL_PARTITIONS) - 1;
    start_timing(&replica->timing, true, MODEL_PARTITIONS);
    replica->store = stores_create(true);
    resume(replica, all);
    for (int turn = 0; model_random(4) != 0 || !commit(replica); turn++) {
        assert_in_range(turn, 0, 100000);
        replica->timing.roomy = trouble == ROOMY;
        if (trouble != CALM && trouble != ROOMY && model_random(40) == 0)
            resume(replica, trouble == REBALANCES ? model_random(all + 1) : all);
        replica->timing.cramped = trouble == CRAMPED && model_random(3) == 0;
        fetch(replica, (size_t)model_random(INPUTS), model_random(MODEL_PARTITIONS));
        plan(replica);
        if (aw_timing_wants_ends(&replica->timing)) {
            ask_for_ends(replica);
            plan(replica);
        }
        read_side(replica, model_random(MODEL_PARTITIONS));
        join(replica, model_random(MODEL_PARTITIONS));
    }
    aw_store_destroy(replica->store);
    aw_timing_free(&replica->timing);
    model_topic_free(&replica->topics[STREAM]);
    model_topic_free(&replica->topics[SIDE]);
}

static struct replica random_replica(enum model_kind kind, int32_t events, int64_t span)
{
    struct model_shape side = {kind, events, kind == MODEL_SIGNAL ? 1 : 6, span, HISTORY};
    struct model_shape stream = {MODEL_BY_KEY, 150, side.keys, span, HISTORY};
    return (struct replica){.topics = {model_topic_create(stream), model_topic_create(side)}};
}

static void any_timing_gives_the_sorted_answer(void **state)
{
    (void)state;
    unsigned rebuilds[TROUBLE_COUNT] = {0};
    for (unsigned seed = 0; seed < stores_seeds(480); seed++) {
        model_seed(seed);
        enum trouble trouble = (enum trouble)(seed % TROUBLE_COUNT);
        struct replica replica = random_replica((enum model_kind)(seed % MODEL_KIND_COUNT), 200,
                                                50 + model_random(1000));
        run(&replica, trouble);
        rebuilds[trouble] += replica.rebuilds;
    }
    assert_int_equal(rebuilds[CALM], 0);
    assert_int_equal(rebuilds[ABORTS], 0);
    assert_int_not_equal(rebuilds[REBALANCES], 0);
}

static void one_far_future_timestamp_spoils_no_answer(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < stores_seeds(120); seed++) {
        model_seed(seed);
        struct replica replica = random_replica(MODEL_SIGNAL, 200, 1000);
        for (size_t input = 0; input < INPUTS; input++) {
            struct model_log *log = &replica.topics[input].logs[0];
            log->events[model_random(log->count)].time = seed % 3 == 0 ? NOW - 1 : FAR_FUTURE;
        }
        run(&replica, seed % 2 == 0 ? CALM : CRAMPED);
    }
}

static void with_room_no_run_of_wild_timestamps_hides_the_events_behind_it(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < stores_seeds(120); seed++) {
        model_seed(seed);
        struct replica replica = random_replica(MODEL_SIGNAL, 200, 1000);
        struct model_log *log = &replica.topics[SIDE].logs[0];
        int32_t first = model_random(log->count);
        for (int32_t i = first; i < log->count && i < first + 2 + (int32_t)seed % 20; i++)
            log->events[i].time = seed % 2 == 0 ? NOW - 1 : log->events[i].time + 5 * HISTORY;
        run(&replica, ROOMY);
    }
}

static void a_long_signal_is_replayed_in_a_window(void **state)
{
    (void)state;
    model_seed(1);
    struct replica replica = random_replica(MODEL_SIGNAL, 10000, 100 * HISTORY);
    run(&replica, CALM);
    assert_in_range(replica.peak_bytes, !stores_are_on_disk(), 10000 * 100 / 5);
}

static enum aw_verdict replan(struct aw_timing *timing, int64_t offset, int64_t time)
{
    struct aw_watermark *stream = watermark_of(timing, STREAM, 0);
    stream->open = stream->has_record = true;
    stream->position = offset;
    stream->next_time = time;
    aw_timing_plan(timing, NOW);
    return aw_timing_check(timing, stream, offset, time);
}

static void a_record_waits_for_an_end_asked_after_its_fetch(void **state)
{
    (void)state;
    struct aw_timing timing;
    start_timing(&timing, false, 1);
    struct aw_watermark *stream = watermark_of(&timing, STREAM, 0);
    struct aw_watermark *side = watermark_of(&timing, SIDE, 0);
    assert_int_equal(replan(&timing, 0, 5), AW_VERDICT_WAIT_FOR_ENDS);
    assert_true(aw_timing_wants_ends(&timing));

    aw_timing_learn_end(stream, 1, 1);
    aw_timing_learn_end(side, 3, 0);
    assert_int_equal(replan(&timing, 0, 5), AW_VERDICT_WAIT_FOR_SIDES);
    assert_false(aw_timing_wants_ends(&timing));
    assert_true(timing.loading);

    side->position = 3;
    assert_int_equal(replan(&timing, 0, 5), AW_VERDICT_GO);
    assert_false(timing.loading);
    assert_int_equal(replan(&timing, 1, 5), AW_VERDICT_WAIT_FOR_ENDS);

    aw_timing_learn_end(stream, 2, 2);
    aw_timing_widen(&timing, SIDE, 2);
    assert_int_equal(replan(&timing, 1, 5), AW_VERDICT_WAIT_FOR_SIDES);
    assert_true(aw_timing_wants_ends(&timing));
    aw_timing_free(&timing);
}

static void the_floor_leaps_under_an_idle_stream_and_a_rebuild_undoes_it(void **state)
{
    (void)state;
    struct aw_timing timing;
    start_timing(&timing, true, 1);
    struct aw_watermark *side = watermark_of(&timing, SIDE, 0);
    aw_timing_learn_end(side, 100000, 0);
    for (; side->position < 100000; side->position++) {
        aw_timing_plan(&timing, NOW);
        assert_true(aw_timing_may_read(&timing, SIDE, side));
        aw_timing_pass_side(&timing, SIDE, side, side->position);
    }
    assert_in_range(timing.floor, 99900, 100000 - HISTORY);
    assert_int_equal(replan(&timing, 0, 5), AW_VERDICT_REBUILD);
    aw_timing_rebuild(&timing);
    assert_int_equal(replan(&timing, 0, 5), AW_VERDICT_WAIT_FOR_ENDS);
    aw_timing_free(&timing);
}

static void a_quiet_side_does_not_hold_the_floor_under_a_busy_one(void **state)
{
    (void)state;
    struct aw_timing timing;
    aw_timing_init(&timing, INPUTS + 1, STREAM, HISTORY);
    const int64_t ends[] = {[SIDE] = 2, [SIDE + 1] = 100000};
    for (size_t side = SIDE; side <= SIDE + 1; side++) {
        timing.inputs[side].timed = true;
        aw_timing_widen(&timing, side, 1);
        struct aw_watermark *watermark = watermark_of(&timing, side, 0);
        aw_timing_learn_end(watermark, ends[side], 0);
        for (; watermark->position < ends[side]; watermark->position++)
            aw_timing_pass_side(&timing, side, watermark, watermark->position);
    }
    aw_timing_plan(&timing, NOW);
    assert_in_range(timing.floor, 99900, 100000 - HISTORY);
    aw_timing_free(&timing);
}

static void a_record_out_of_order_by_more_than_history_causes_no_rebuild(void **state)
{
    (void)state;
    struct aw_timing timing;
    start_timing(&timing, true, 1);
    struct aw_watermark *stream = watermark_of(&timing, STREAM, 0);
    aw_timing_learn_end(stream, 3, 3);
    aw_timing_learn_end(watermark_of(&timing, SIDE, 0), 0, 0);
    aw_timing_pass_stream(&timing, stream, 500);
    aw_timing_pass_stream(&timing, stream, 600);
    aw_timing_commit(&timing);
    assert_int_equal(replan(&timing, 2, 5), AW_VERDICT_GO);
    assert_int_equal(timing.floor, 500 - HISTORY);
    aw_timing_free(&timing);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_timing_gives_the_sorted_answer),
        cmocka_unit_test(one_far_future_timestamp_spoils_no_answer),
        cmocka_unit_test(with_room_no_run_of_wild_timestamps_hides_the_events_behind_it),
        cmocka_unit_test(a_long_signal_is_replayed_in_a_window),
        cmocka_unit_test(a_record_waits_for_an_end_asked_after_its_fetch),
        cmocka_unit_test(the_floor_leaps_under_an_idle_stream_and_a_rebuild_undoes_it),
        cmocka_unit_test(a_quiet_side_does_not_hold_the_floor_under_a_busy_one),
        cmocka_unit_test(a_record_out_of_order_by_more_than_history_causes_no_rebuild),
    };
    return STORES_RUN_ON_BOTH(tests);
}
