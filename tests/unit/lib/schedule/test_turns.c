/* Taking turns, against a source that always serves the first input that is not paused. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "lib/schedule/turns.h"

enum {
    INPUTS = 3,
    ENDLESS = 1 << 30,
    MINUTE_MS = 60000,
};

struct topic {
    uint64_t end;
    bool hidden; /* behind an open transaction */
};

/* One record a millisecond. */
static void run(const struct topic topics[INPUTS], struct aw_turns_input inputs[INPUTS],
                int64_t duration_ms)
{
    struct aw_turns turns = {.inputs = inputs, .input_count = INPUTS};
    for (int64_t now_ms = 0; now_ms < duration_ms; now_ms++) {
        for (size_t i = 0; i < INPUTS; i++)
            inputs[i].behind = inputs[i].received < topics[i].end;
        aw_turns_take(&turns, now_ms);
        size_t i = 0;
        while (i < INPUTS && (inputs[i].paused || !inputs[i].behind || topics[i].hidden))
            i++;
        if (i < INPUTS)
            inputs[i].received++;
    }
}

static void backlogs_share_evenly(void **state)
{
    (void)state;
    struct aw_turns_input inputs[INPUTS] = {0};
    run((struct topic[]){{.end = ENDLESS}, {.end = ENDLESS}, {.end = ENDLESS}}, inputs, MINUTE_MS);
    for (size_t i = 0; i < INPUTS; i++)
        assert_int_equal(inputs[i].received, MINUTE_MS / INPUTS);
}

static void a_quiet_input_costs_only_the_time_that_it_needs(void **state)
{
    (void)state;
    struct aw_turns_input inputs[INPUTS] = {0};
    run((struct topic[]){{.end = ENDLESS}, {.end = 0}, {.end = 5}}, inputs, 2 * AW_TURN_MS);
    assert_int_equal(inputs[2].received, 5);
    assert_int_equal(inputs[0].received, 2 * AW_TURN_MS - 5);
}

static void an_input_that_cannot_be_read_costs_little_and_starves_nobody(void **state)
{
    (void)state;
    struct aw_turns_input inputs[INPUTS] = {0};
    run((struct topic[]){{.end = ENDLESS}, {.end = 1, .hidden = true}, {.end = ENDLESS}}, inputs,
        MINUTE_MS);
    assert_true(inputs[0].received + inputs[2].received >= MINUTE_MS * 9 / 10);
    assert_true(inputs[2].received >= 4 * (uint64_t)AW_TURN_MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(backlogs_share_evenly),
        cmocka_unit_test(a_quiet_input_costs_only_the_time_that_it_needs),
        cmocka_unit_test(an_input_that_cannot_be_read_costs_little_and_starves_nobody),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
