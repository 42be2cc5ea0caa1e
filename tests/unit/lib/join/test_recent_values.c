#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "lib/join/recent_values.h"

enum {
    ROOM = 16 * 1024,
    KEYS = 400,
    LONGEST = 5000,
};

static void a_value_is_the_last_one_added_or_none(void **unused)
{
    (void)unused;
    static uint8_t filling[KEYS + LONGEST];
    for (size_t i = 0; i < sizeof filling; i++)
        filling[i] = (uint8_t)(i * 31 + i / 256);
    struct aw_recent_values recent;
    aw_recent_values_init(&recent, ROOM);
    struct aw_bytes values[KEYS] = {0};
    srand48(1);
    for (int step = 0; step < 100000; step++) {
        long key = lrand48() % KEYS;
        long choice = lrand48() % 1000;
        struct aw_arena arena = {0};
        struct aw_bytes found = aw_recent_values_find(&recent, AW_BYTES_OF(key), &arena);
        assert_true(found.data == NULL ||
                    (values[key].data != NULL && aw_bytes_equal(found, values[key])));
        aw_arena_free(&arena);
        if (choice == 0) {
            aw_recent_values_clear(&recent);
            memset(values, 0, sizeof values);
        } else if (choice < 400) {
            aw_recent_values_remove(&recent, AW_BYTES_OF(key));
            values[key] = (struct aw_bytes){0};
        }
        if (choice > 0 && choice < 300) {
            values[key] = (struct aw_bytes){filling + lrand48() % KEYS,
                                            (size_t)(lrand48() % (choice < 5 ? LONGEST : 200))};
            aw_recent_values_add(&recent, AW_BYTES_OF(key), values[key]);
        }
    }
    assert_in_range(recent.hits, 5000, 100000);
    assert_int_equal(aw_recent_values_bytes(&recent), ROOM);
    aw_recent_values_free(&recent);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_value_is_the_last_one_added_or_none)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
