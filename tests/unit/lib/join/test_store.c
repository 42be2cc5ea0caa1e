#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "tests/unit/lib/join/model.h"
#include "tests/unit/lib/join/stores.h"

#define NONE MODEL_NONE

static void put(struct aw_store *store, int32_t partition, int64_t time, int32_t match,
                int32_t record_key, int32_t value)
{
    model_put(store, partition, (struct model_event){time, match, record_key, value});
}

static int32_t value_at(const struct aw_store *store, int32_t match, int64_t time)
{
    int32_t value = 0;
    model_find(store, match, time, &value);
    return value;
}

static enum aw_lookup cause_at(const struct aw_store *store, int32_t match, int64_t time)
{
    int32_t value = 0;
    return model_find(store, match, time, &value);
}

static void a_miss_has_its_cause(void **state)
{
    (void)state;
    struct aw_store *store = stores_create(true);
    put(store, 0, 10, 1, NONE, 100);
    put(store, 0, 30, 1, NONE, NONE);
    put(store, 0, 50, 1, NONE, 500);
    assert_int_equal(cause_at(store, NONE, 20), AW_LOOKUP_NULL_KEY);
    assert_int_equal(cause_at(store, 2, 20), AW_LOOKUP_NO_KEY);
    assert_int_equal(cause_at(store, 1, 9), AW_LOOKUP_TOO_EARLY);
    assert_int_equal(value_at(store, 1, 10), 100);
    assert_int_equal(cause_at(store, 1, 30), AW_LOOKUP_DELETED);
    aw_store_raise_floor(store, 60);
    assert_int_equal(cause_at(store, 1, 10), AW_LOOKUP_TOO_LATE);
    assert_int_equal(value_at(store, 1, 55), 500);
    assert_int_equal(value_at(store, 1, INT64_MAX), 500);
    aw_store_destroy(store);
}

static void ties_go_to_the_higher_partition_then_offset(void **state)
{
    (void)state;
    struct aw_store *store = stores_create(true);
    put(store, 2, 10, 1, NONE, 100);
    put(store, 2, 10, 1, NONE, 200);
    put(store, 1, 10, 1, NONE, 300);
    assert_int_equal(value_at(store, 1, 10), 200);
    aw_store_destroy(store);
}

static void a_record_key_retracts_only_what_it_wrote(void **state)
{
    (void)state;
    struct aw_store *store = stores_create(false);
    put(store, 0, 10, 1, 7, 100);
    put(store, 0, 20, 2, 7, 200);
    assert_int_equal(cause_at(store, 1, 0), AW_LOOKUP_DELETED);
    put(store, 0, 30, 2, 8, 300);
    put(store, 0, 40, NONE, 7, NONE);
    assert_int_equal(value_at(store, 2, 0), 300);
    assert_int_equal(aw_store_keys(store), 1);
    put(store, 0, 50, NONE, 8, NONE);
    assert_int_equal(value_at(store, 2, 0), NONE);
    assert_int_equal(aw_store_keys(store), 0);
    aw_store_destroy(store);
}

static void newest_means_offset_within_a_partition_and_time_between(void **state)
{
    (void)state;
    struct aw_store *store = stores_create(false);
    put(store, 0, 50, 1, NONE, 100);
    put(store, 0, 20, 1, NONE, 200);
    put(store, 1, 10, 1, NONE, 300);
    assert_int_equal(value_at(store, 1, 0), 200);
    put(store, 1, 30, 1, NONE, NONE);
    put(store, 0, 25, 1, NONE, 400);
    assert_int_equal(cause_at(store, 1, 0), AW_LOOKUP_DELETED);
    aw_store_destroy(store);
}

/* Puts the next record of a random partition; false when there is none left. */
static bool deliver(struct aw_store *store, const struct model_topic *topic, int64_t *positions)
{
    int32_t first = model_random(MODEL_PARTITIONS);
    for (int32_t i = 0; i < MODEL_PARTITIONS; i++) {
        int32_t partition = (first + i) % MODEL_PARTITIONS;
        if (positions[partition] < topic->logs[partition].count) {
            model_put(store, partition, topic->logs[partition].events[positions[partition]++]);
            return true;
        }
    }
    return false;
}

static int64_t earliest_undelivered(const struct model_topic *topic, const int64_t *positions)
{
    int64_t earliest = INT64_MAX;
    for (int partition = 0; partition < MODEL_PARTITIONS; partition++) {
        for (int64_t i = positions[partition]; i < topic->logs[partition].count; i++) {
            if (topic->logs[partition].events[i].time < earliest)
                earliest = topic->logs[partition].events[i].time;
        }
    }
    return earliest;
}

static void check_random_history(unsigned seed, bool with_history)
{
    model_seed(seed);
    struct model_shape shape = {
        .kind = (enum model_kind)(seed % MODEL_KIND_COUNT),
        .events = 120,
        .keys = 1 + model_random(20),
        .span = 40,
        .disorder = with_history ? model_random(40) : 0,
    };
    struct model_topic topic = model_topic_create(shape);
    struct aw_store *store = stores_create(with_history);
    int64_t positions[MODEL_PARTITIONS] = {0};
    int64_t floor = 0;
    while (deliver(store, &topic, positions)) {
        floor += model_random(3) == 0 ? seed % 2 : 0;
        aw_store_raise_floor(store, floor);
        if (model_random(10) == 0)
            aw_store_sweep(store, earliest_undelivered(&topic, positions));
    }

    size_t keys = 0;
    for (int32_t match = 0; match < shape.keys; match++) {
        int32_t newest = model_value_at(&topic, match, INT64_MAX);
        keys += newest != NONE;
        assert_int_equal(value_at(store, match, INT64_MAX), newest);
        for (int64_t time = 0; with_history && time < 80; time += 1 + model_random(4)) {
            if (time >= floor || cause_at(store, match, time) != AW_LOOKUP_TOO_LATE)
                assert_int_equal(value_at(store, match, time), model_value_at(&topic, match, time));
        }
    }
    assert_int_equal(aw_store_keys(store), keys);
    aw_store_destroy(store);
    model_topic_free(&topic);
}

static void any_delivery_order_gives_the_sorted_answer(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < stores_seeds(600); seed++) {
        check_random_history(seed, true);
        check_random_history(seed, false);
    }
}

static void deleting_everything_gives_all_memory_back(void **state)
{
    (void)state;
    struct aw_store *store = stores_create(true);
    size_t empty = aw_store_bytes(store);
    for (int32_t key = 0; key < 20000; key++)
        put(store, 0, key, key, key, key);
    assert_in_range(aw_store_bytes(store), 20000 * 12, 20000 * (12 + 100));
    assert_false(aw_store_wants_sweep(store));
    for (int32_t key = 0; key < 20000; key++)
        put(store, 0, 20000 + key, NONE, key, NONE);
    assert_true(aw_store_wants_sweep(store));
    aw_store_raise_floor(store, 40000);
    aw_store_sweep(store, 40000);
    assert_int_equal(aw_store_bytes(store), empty);
    aw_store_destroy(store);
}

static void a_long_signal_with_unique_record_keys_stays_flat(void **state)
{
    (void)state;
    struct aw_store *store = stores_create(true);
    for (int32_t time = 0; time < 100000; time++) {
        put(store, time % 3, time, 0, time, time);
        aw_store_raise_floor(store, time - 500);
        if (aw_store_wants_sweep(store))
            aw_store_sweep(store, time - 500);
        assert_in_range(aw_store_bytes(store), 0, 512 * 1024);
    }
    assert_int_equal(value_at(store, 0, 99600), 99600);
    aw_store_destroy(store);
}

static size_t versions_on_disk(bool with_history, int32_t key)
{
    enum aw_space_kind kind = with_history ? AW_SPACE_ENTRIES : AW_SPACE_VALUES;
    return stores_count(with_history ? "timed.events.matches" : "plain.events.matches", kind,
                        AW_BYTES_OF(key)) +
           stores_count(with_history ? "timed.events.records" : "plain.events.records", kind,
                        AW_BYTES_OF(key));
}

static void deleting_everything_leaves_nothing_on_disk(void **state)
{
    (void)state;
    for (int with_history = 0; with_history < 2; with_history++) {
        struct aw_store *store = stores_create(with_history);
        for (int32_t time = 0; time < 600; time++)
            put(store, time % 2, time, time % 70, time % 200, time);
        assert_int_not_equal(versions_on_disk(with_history, 0), 0);
        for (int32_t key = 0; key < 200; key++)
            put(store, 0, 600 + key, NONE, key, NONE);
        aw_store_raise_floor(store, 800);
        aw_store_sweep(store, 800);
        for (int32_t key = 0; key < 200; key++)
            assert_int_equal(versions_on_disk(with_history, key), 0);
        aw_store_destroy(store);
    }
}

static void a_record_key_that_is_its_match_is_stored_once(void **state)
{
    (void)state;
    struct aw_store *store = stores_create(false);
    put(store, 0, 10, 1, 1, 100);
    put(store, 0, 20, 1, 1, 200);
    assert_int_equal(versions_on_disk(false, 1), 1);
    put(store, 0, 30, 1, 2, 300);
    put(store, 1, 15, 3, 1, 400); /* older than its key's last, which no match shows any more */
    assert_int_equal(value_at(store, 1, 0), 300);
    assert_int_equal(value_at(store, 3, 0), NONE);
    aw_store_destroy(store);
}

static void keys_that_mostly_match_themselves_are_as_in_memory(void **state)
{
    (void)state;
    enum {
        KEYS = 4
    };
    for (unsigned seed = 0; seed < 300; seed++) {
        model_seed(seed);
        struct aw_store *disk = stores_create(false);
        struct aw_store *memory = aw_store_create(false);
        for (int32_t step = 0; step < 24; step++) {
            int32_t key = model_random(KEYS);
            struct model_event event = {step + model_random(8), key, key, step};
            if (model_random(4) == 0)
                event.match = model_random(KEYS);
            else if (model_random(6) == 0)
                event.match = event.value = NONE;
            int32_t partition = model_random(2);
            model_put(disk, partition, event);
            model_put(memory, partition, event);
            for (int32_t match = 0; match < KEYS; match++)
                assert_int_equal(value_at(disk, match, 0), value_at(memory, match, 0));
            assert_int_equal(aw_store_keys(disk), aw_store_keys(memory));
        }
        aw_store_destroy(disk);
        aw_store_destroy(memory);
    }
}

static void a_long_signal_stays_flat_on_disk(void **state)
{
    (void)state;
    struct aw_store *store = stores_create(true);
    for (int32_t time = 0; time < 3000; time++) {
        put(store, time % 3, time, 0, time, time);
        aw_store_raise_floor(store, time - 100);
        aw_store_sweep(store, time - 100);
    }
    assert_in_range(versions_on_disk(true, 0), 100, 102);
    assert_int_equal(versions_on_disk(true, 2800), 0);
    assert_int_equal(value_at(store, 0, 2900), 2900);
    assert_in_range(aw_store_counts(store)->pruned_until, 2890, 2899);
    aw_store_destroy(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_miss_has_its_cause),
        cmocka_unit_test(ties_go_to_the_higher_partition_then_offset),
        cmocka_unit_test(a_record_key_retracts_only_what_it_wrote),
        cmocka_unit_test(newest_means_offset_within_a_partition_and_time_between),
        cmocka_unit_test(any_delivery_order_gives_the_sorted_answer),
    };
    const struct CMUnitTest of_memory[] = {
        cmocka_unit_test(deleting_everything_gives_all_memory_back),
        cmocka_unit_test(a_long_signal_with_unique_record_keys_stays_flat),
    };
    const struct CMUnitTest of_disk[] = {
        cmocka_unit_test(deleting_everything_leaves_nothing_on_disk),
        cmocka_unit_test(a_long_signal_stays_flat_on_disk),
        cmocka_unit_test(a_record_key_that_is_its_match_is_stored_once),
        cmocka_unit_test(keys_that_mostly_match_themselves_are_as_in_memory),
    };
    return STORES_RUN_ON_BOTH(tests) + cmocka_run_group_tests(of_memory, NULL, NULL) +
           cmocka_run_group_tests(of_disk, stores_go_to_disk, stores_leave_disk);
}
