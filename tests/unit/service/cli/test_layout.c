#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "service/cli/layout.h"

static const char *repeat(struct aw_arena *arena, const char *piece, size_t count)
{
    const char *text = "";
    while (count-- > 0)
        text = aw_arena_printf(arena, "%s%s", text, piece);
    return text;
}

static void a_cell_that_is_too_wide_goes_on_in_its_column(void **state)
{
    (void)state;
    struct aw_arena arena = {0};
    struct grid grid = {.columns = 3};
    const char *const cells[] = {"a", repeat(&arena, "語", 60), "z", "b\n", "", "y"};
    for (size_t i = 0; i < AW_COUNT_OF(cells); i++)
        grid_add(&grid, cells[i]);
    struct aw_buffer out = {0};
    grid_write(&grid, &out);
    /* Of 120 columns, the gaps take 6 and the other cells 4. Each of these characters takes 2. */
    assert_string_equal(aw_buffer_text(&out),
                        aw_arena_printf(&arena, "  a    %s  z\n       %s\n  b\\n%114sy\n",
                                        repeat(&arena, "語", 55), repeat(&arena, "語", 5), ""));
    aw_buffer_free(&out);
    aw_arena_free(&arena);
}

static void a_message_breaks_between_words_and_before_its_advice(void **state)
{
    (void)state;
    struct aw_arena arena = {0};
    struct aw_buffer out = {0};
    const char *words = repeat(&arena, "word ", 22);
    layout_write_message(&out, "  - ", aw_arena_printf(&arena, "%sending last\n  do this", words));
    assert_string_equal(aw_buffer_text(&out),
                        aw_arena_printf(&arena, "  - %sending\n    last\n    do this\n", words));
    aw_buffer_free(&out);
    aw_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cell_that_is_too_wide_goes_on_in_its_column),
        cmocka_unit_test(a_message_breaks_between_words_and_before_its_advice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
