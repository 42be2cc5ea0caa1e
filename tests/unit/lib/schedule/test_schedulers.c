/* The schedulers, against a broker whose every fetch is filled by the first partition it can. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

#include "lib/schedule/scheduler.h"

enum {
    PARTITIONS = 5,
    MOST_RECORDS = 30000,
};

struct gone {
    size_t partition;
    int64_t time;
};

struct world {
    unsigned seed;
    bool fetches_at_random; /* and blocks now and then */
    struct aw_partition partitions[PARTITIONS];
    int64_t times[PARTITIONS][MOST_RECORDS];
    struct gone gone[PARTITIONS * MOST_RECORDS];
    size_t gone_count;
};

static struct world world;

static void begin(unsigned seed, const int64_t ends[PARTITIONS])
{
    world.seed = seed;
    world.fetches_at_random = false;
    world.gone_count = 0;
    for (size_t p = 0; p < PARTITIONS; p++)
        world.partitions[p] = (struct aw_partition){.input = p, .rank = p, .end = ends[p]};
}

static void update(struct aw_partition *partition)
{
    partition->has_record = partition->progress.offset < partition->fetched;
    partition->at_end = partition->progress.offset == partition->end;
    if (partition->has_record)
        partition->next_time = world.times[partition->input][partition->progress.offset];
}

static void fetch_one(void)
{
    size_t first = world.fetches_at_random ? (size_t)rand_r(&world.seed) % PARTITIONS : 0;
    for (size_t p = first; p < PARTITIONS; p++) {
        struct aw_partition *partition = &world.partitions[p];
        if (partition->fetching && partition->fetched < partition->end) {
            partition->fetched++;
            partition->received++;
            return;
        }
    }
}

static void play_round(struct aw_scheduler *scheduler, int64_t now_ms)
{
    struct aw_partition *list[PARTITIONS];
    for (size_t p = 0; p < PARTITIONS; p++) {
        list[p] = &world.partitions[p];
        list[p]->blocked = false;
        update(list[p]);
    }
    scheduler->begin_round(scheduler, &(struct aw_round){list, PARTITIONS, now_ms, false, false});
    for (size_t p = 0; p < PARTITIONS; p++)
        list[p]->fetching = list[p]->wanted && !list[p]->paused;
    int64_t until = 0;
    for (struct aw_partition *next = NULL; (next = scheduler->next(scheduler, &until)) != NULL;) {
        assert_true(next->has_record && next->next_time <= until);
        next->blocked = world.fetches_at_random && rand_r(&world.seed) % 4 == 0;
        for (; !next->blocked && next->has_record && next->next_time <= until; update(next)) {
            world.gone[world.gone_count++] = (struct gone){next->input, next->next_time};
            next->progress.offset++;
        }
    }
}

/* One record is fetched each millisecond. Destroys the scheduler. */
static void run(struct aw_scheduler *scheduler, int64_t duration_ms)
{
    for (int64_t now_ms = 0; now_ms < duration_ms; now_ms++) {
        fetch_one();
        play_round(scheduler, now_ms);
    }
    scheduler->destroy(scheduler);
}

/* Whether every backlog gets at least half of an even share. */
static bool is_fair(struct aw_scheduler *scheduler)
{
    begin(1, (int64_t[]){MOST_RECORDS, MOST_RECORDS, MOST_RECORDS, MOST_RECORDS, MOST_RECORDS});
    run(scheduler, MOST_RECORDS);
    bool fair = true;
    for (size_t p = 0; p < PARTITIONS; p++)
        fair &= world.partitions[p].progress.offset >= MOST_RECORDS / PARTITIONS / 2;
    return fair;
}

static struct aw_round draining_round;

static void want_the_first_unfinished(struct aw_scheduler *self, struct aw_round *round)
{
    (void)self;
    bool found = false;
    for (size_t i = 0; i < round->count; i++) {
        round->partitions[i]->wanted = !found && !round->partitions[i]->at_end;
        found |= round->partitions[i]->wanted;
    }
    draining_round = *round;
}

static struct aw_partition *take_any(struct aw_scheduler *self, int64_t *until)
{
    (void)self;
    return aw_round_take_any(&draining_round, until);
}

static void keep(struct aw_scheduler *self)
{
    (void)self;
}

static void arrival_is_fair_and_draining_one_partition_first_is_not(void **state)
{
    (void)state;
    assert_true(is_fair(aw_arrival_scheduler()));
    assert_false(is_fair(&(struct aw_scheduler){want_the_first_unfinished, take_any, keep, 0}));
}

static void time_order_holds_for_any_timing_and_ties_go_to_the_earlier_input(void **state)
{
    (void)state;
    for (unsigned seed = 1; seed <= 200; seed++) {
        begin(seed, (int64_t[]){40, 0, 60, 1, 50});
        world.fetches_at_random = true;
        for (size_t p = 0; p < PARTITIONS; p++) {
            for (int64_t n = 0, time = 0; n < world.partitions[p].end; n++)
                world.times[p][n] = time += rand_r(&world.seed) % 3;
        }
        run(aw_time_scheduler(), 3000);
        assert_int_equal(world.gone_count, 151);
        for (size_t i = 1; i < world.gone_count; i++) {
            struct gone before = world.gone[i - 1];
            struct gone after = world.gone[i];
            assert_true(before.time < after.time ||
                        (before.time == after.time && before.partition <= after.partition));
        }
    }
}

static void time_order_waits_for_records_behind_an_open_transaction(void **state)
{
    (void)state;
    struct aw_partition hidden = {.at_end = true, .fetched = 3, .end = 5};
    struct aw_partition ready = {.rank = 1, .has_record = true};
    struct aw_round round = {(struct aw_partition *[]){&hidden, &ready}, 2, 0, false, false};
    struct aw_scheduler *scheduler = aw_time_scheduler();
    int64_t until = 0;
    scheduler->begin_round(scheduler, &round);
    assert_null(scheduler->next(scheduler, &until));
    hidden.fetched = 5;
    scheduler->begin_round(scheduler, &round);
    assert_ptr_equal(scheduler->next(scheduler, &until), &ready);
    scheduler->destroy(scheduler);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrival_is_fair_and_draining_one_partition_first_is_not),
        cmocka_unit_test(time_order_holds_for_any_timing_and_ties_go_to_the_earlier_input),
        cmocka_unit_test(time_order_waits_for_records_behind_an_open_transaction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
