#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "lib/base/error.h"

static void context_comes_before_and_advice_after(void **state)
{
    (void)state;
    struct aw_error err;
    aw_error_set(&err, AW_ERROR_SCHEMA, "no %s", "type");
    aw_error_advise(&err, "add %d", 1);
    aw_error_prefix(&err, "field `%s`", "%n");
    assert_string_equal(err.message, "field `%n`: no type\n  add 1");
    assert_int_equal(err.kind, AW_ERROR_SCHEMA);
}

static void a_long_message_is_cut_between_characters(void **state)
{
    (void)state;
    const int room = AW_ERROR_MESSAGE_SIZE - 1;
    struct aw_error err;
    aw_error_set(&err, AW_ERROR_USAGE, "%*s東", room - 3, "");
    assert_string_equal(err.message + room - 3, "東");
    aw_error_prefix(&err, "%s", "");
    assert_int_equal(strlen(err.message), room - 1);
    aw_error_set(&err, AW_ERROR_USAGE, "%*s東", room - 2, "");
    assert_int_equal(strlen(err.message), room - 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(context_comes_before_and_advice_after),
        cmocka_unit_test(a_long_message_is_cut_between_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
