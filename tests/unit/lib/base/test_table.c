#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "lib/base/table.h"

static void entries_survive_growth(void **state)
{
    (void)state;
    static char values[1000];
    struct aw_arena arena = {0};
    struct aw_table table = {0};
    for (size_t i = 0; i < sizeof values; i++) {
        assert_null(aw_table_get(&table, AW_BYTES_OF(i)));
        aw_table_put(&table, &arena, AW_BYTES_OF(i), &values[i]);
    }
    for (size_t i = 0; i < sizeof values; i++)
        assert_ptr_equal(aw_table_get(&table, AW_BYTES_OF(i)), &values[i]);
    aw_arena_free(&arena);
}

static void a_key_is_entered_once_even_if_empty(void **state)
{
    (void)state;
    struct aw_arena arena = {0};
    struct aw_table table = {0};
    assert_true(aw_set_add(&table, &arena, (struct aw_bytes){0}));
    assert_false(aw_set_add(&table, &arena, aw_bytes_of_text("")));
    aw_named_put(&table, &arena, "", "last");
    assert_string_equal(aw_named_get(&table, ""), "last");
    assert_int_equal(table.count, 1);
    aw_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entries_survive_growth),
        cmocka_unit_test(a_key_is_entered_once_even_if_empty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
