#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "lib/join/memory_state.h"
#include "tests/unit/lib/join/state_checks.h"
#include "tests/unit/lib/join/stores.h"

static void run(void (*check)(struct aw_state *state))
{
    struct aw_state *state = stores_create_state();
    check(state);
    state->destroy(state);
}

static void values_are_as_in_an_array(void **unused)
{
    (void)unused;
    run(state_check_values);
}

static void entries_are_as_in_an_array(void **unused)
{
    (void)unused;
    run(state_check_entries);
}

static void a_side_table_is_as_its_last_records(void **unused)
{
    (void)unused;
    run(state_check_side_table);
}

static void memory_is_counted_and_given_back(void **unused)
{
    (void)unused;
    enum {
        COUNT = 20000
    };
    struct aw_state *state = aw_memory_state_create();
    struct aw_space *values = state->open(state, "values", AW_SPACE_VALUES);
    struct aw_space *entries = state->open(state, "entries", AW_SPACE_ENTRIES);
    struct aw_bytes key = aw_bytes_of_text("key");
    size_t empty = state->bytes;
    for (uint64_t i = 0; i < COUNT; i++) {
        values->put(values, AW_BYTES_OF(i), AW_BYTES_OF(i));
        entries->put_entry(entries, key, (struct aw_entry){AW_BYTES_OF(i), key});
    }
    assert_in_range(values->bytes, COUNT * 24, COUNT * 64);
    assert_in_range(entries->bytes, COUNT * 13, COUNT * 13 * 2);
    assert_int_equal(state->bytes, values->bytes + entries->bytes);
    for (uint64_t i = 0; i < COUNT; i++) {
        values->remove(values, AW_BYTES_OF(i));
        entries->remove_entry(entries, key, AW_BYTES_OF(i));
    }
    assert_in_range(state->bytes, empty, 2 * empty);
    state->destroy(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_as_in_an_array),
        cmocka_unit_test(entries_are_as_in_an_array),
        cmocka_unit_test(a_side_table_is_as_its_last_records),
    };
    const struct CMUnitTest of_memory[] = {
        cmocka_unit_test(memory_is_counted_and_given_back),
    };
    return STORES_RUN_ON_BOTH(tests) + cmocka_run_group_tests(of_memory, NULL, NULL);
}
