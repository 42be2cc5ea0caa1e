/* The sizes of queues, fetches and transactions, against models of brokers and records. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "service/kafka/fetch_size.h"
#include "service/kafka/sizing.h"
#include "service/kafka/transaction_size.h"

#define MIB (INT64_C(1) << 20)

enum {
    NEAR_US = 200,
    FAR_US = 20000,
};

static void the_queue_grows_with_partitions_and_distance_up_to_a_bound(void **state)
{
    (void)state;
    assert_int_equal(sizing_queue_bytes((struct route){4, 1, NEAR_US}), 12 * MIB);
    assert_int_equal(sizing_queue_bytes((struct route){48, 1, NEAR_US}), 12 * MIB);
    assert_in_range(sizing_queue_bytes((struct route){48, 3, FAR_US}), 30 * MIB, 50 * MIB);
    assert_int_equal(sizing_queue_bytes((struct route){1000, 1, NEAR_US}), 80 * MIB);
    assert_int_equal(sizing_queue_bytes((struct route){100000, 0, FAR_US}), 80 * MIB);
}

static void a_long_transaction_and_its_commit_fit_the_timeout(void **state)
{
    (void)state;
    assert_int_equal(sizing_transaction_timeout_ms((struct route){48, 1, FAR_US}, 100), 10000);
    assert_int_equal(sizing_transaction_timeout_ms((struct route){1000, 1, NEAR_US}, 100), 30000);
    for (int32_t partitions = 1; partitions <= 4096; partitions *= 2) {
        struct route route = {partitions, 1, 60000};
        int64_t timeout_ms = sizing_transaction_timeout_ms(route, 100);
        int64_t work_ms = sizing_backlog_transaction_ms(route, 0, timeout_ms - 100);
        assert_in_range(work_ms, 400, 2000);
        assert_true(work_ms + 4 * sizing_round_ms(route) < timeout_ms);
    }
}

static void quick_or_tight_commits_are_hardly_put_off(void **state)
{
    (void)state;
    struct route route = {4, 1, NEAR_US};
    assert_true(sizing_backlog_transaction_ms(route, 10, 9900) < 100);
    assert_in_range(sizing_backlog_transaction_ms(route, 4000, 9900), 100, 500);
}

/* The limit after some commits, none of which may time out. */
static size_t limit_after(int commits, int64_t (*took_ms)(size_t records))
{
    const int64_t allowed_ms = 9900;
    struct transaction_size size = transaction_size_after_timeout(100000);
    for (int i = 0; i < commits && size.limit != SIZE_MAX; i++) {
        assert_true(took_ms(size.limit) < allowed_ms);
        transaction_size_after_commit(&size, took_ms(size.limit), allowed_ms);
    }
    return size.limit;
}

static int64_t a_request_for_each_of_500_partitions(size_t records)
{
    return 12 * (int64_t)(records < 500 ? records : 500);
}

static int64_t a_thin_line(size_t records)
{
    return 100 + (int64_t)records;
}

static void transactions_grow_quickly_while_records_are_free(void **state)
{
    (void)state;
    assert_true(limit_after(10, a_request_for_each_of_500_partitions) > 10000);
    assert_in_range(limit_after(20, a_thin_line), 6000, 8500);
}

/* Of 10,000 records, in four full fetches. */
static struct fetch_sample sample_of(int64_t value_bytes, int64_t header_bytes, int64_t packing)
{
    int64_t bytes = 10000 * (value_bytes + header_bytes);
    return (struct fetch_sample){.records = 10000,
                                 .value_bytes = 10000 * value_bytes,
                                 .footprint = bytes + INT64_C(10000) * 224,
                                 .fetched_records = 10000,
                                 .fetched_bytes = bytes / packing,
                                 .full_fetches = 4};
}

static void fetches_are_as_large_as_what_they_unpack_to_allows(void **state)
{
    (void)state;
    static const struct {
        int64_t value_bytes, header_bytes, packing, round_trip_us;
        size_t from, to;
    } cases[] = {
        {100, 0, 1, NEAR_US, 0, 2},    {10000, 0, 1, NEAR_US, 0, 2},  {100, 50, 3, FAR_US, 0, 3},
        {100, 0, 20, NEAR_US, 0, 1},   {10000, 0, 800, FAR_US, 0, 0}, {10000, 0, 800, FAR_US, 3, 0},
        {10, 20000, 1, NEAR_US, 2, 1}, {10, 200000, 1, FAR_US, 2, 0}, {100, 0, 10, NEAR_US, 2, 2},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct fetch_sample sample =
            sample_of(cases[i].value_bytes, cases[i].header_bytes, cases[i].packing);
        assert_true(fetch_sample_is_complete(&sample));
        assert_int_equal(fetch_size_choose(cases[i].from, &sample, cases[i].round_trip_us),
                         cases[i].to);
    }
}

static void fetches_that_are_not_full_do_not_grow(void **state)
{
    (void)state;
    struct fetch_sample sample = sample_of(10000, 0, 1);
    sample.full_fetches = 0;
    assert_int_equal(fetch_size_choose(0, &sample, FAR_US), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_queue_grows_with_partitions_and_distance_up_to_a_bound),
        cmocka_unit_test(a_long_transaction_and_its_commit_fit_the_timeout),
        cmocka_unit_test(quick_or_tight_commits_are_hardly_put_off),
        cmocka_unit_test(transactions_grow_quickly_while_records_are_free),
        cmocka_unit_test(fetches_are_as_large_as_what_they_unpack_to_allows),
        cmocka_unit_test(fetches_that_are_not_full_do_not_grow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
