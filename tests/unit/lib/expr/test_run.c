/* The results that a program gives, and the bounds on a run. */
#include "lib/avro/binary.h"
#include "tests/unit/lib/expr/expect.h"

int __sanitizer_install_malloc_and_free_hooks(void (*on_malloc)(const volatile void *, size_t),
                                              void (*on_free)(const volatile void *));

static struct aw_expr_workspace *workspace;
static size_t allocations;

static void count_allocation(const volatile void *memory, size_t size)
{
    (void)memory;
    (void)size;
    allocations++;
}

static void ignore_release(const volatile void *memory)
{
    (void)memory;
}

static const char *encoded(const char *expression, enum aw_expr_result expected)
{
    struct example example = expect_prepared(expression);
    struct aw_expr_record record = example_record(&sample_arena, &example, expect_row());
    struct aw_buffer *out = sample_buffer();
    assert_int_equal(aw_expr_encode(example.program, &record, workspace, out, &sample_error),
                     expected);
    return sample_to_hex(aw_buffer_bytes(out));
}

static void expect_encoding(const char *expression, enum aw_expr_result result, const char *hex)
{
    assert_string_equal(encoded(expression, result), sample_to_hex(sample_hex(hex)));
}

SAMPLE_TEST(results_are_encoded_in_their_type)
{
    expect_encoding("last", AW_EXPR_VALUE, "00 0a");
    expect_encoding("last + 0", AW_EXPR_VALUE, "02 0a");
    expect_encoding("ship.city", AW_EXPR_NULL, "00");
    expect_encoding("eithers[2]", AW_EXPR_VALUE, "04 06 74776f");
    expect_encoding("1.28", AW_EXPR_VALUE, "04 0080");
    expect_encoding("-1.28", AW_EXPR_VALUE, "02 80");
    expect_encoding("absent", AW_EXPR_NULL, "");
    expect_encoding("last / 0", AW_EXPR_FAILED, "");
}

static const struct aw_expr_program *condition(const char *text)
{
    struct example example = expect_prepared(text);
    struct aw_expr_scope scope = {.bindings = example.bindings, .is_condition = true};
    return aw_expr_check(&sample_arena, example.expr, &scope, &sample_error);
}

static bool is_true(const char *text)
{
    bool truth = false;
    struct aw_expr_record record = example_context();
    assert_true(aw_expr_test(condition(text), &record, workspace, &truth, &sample_error));
    return truth;
}

SAMPLE_TEST(a_condition_is_a_boolean_and_null_is_not_true)
{
    assert_true(is_true("$offset = 42"));
    assert_false(is_true("NOT $offset = null"));
    assert_false(is_true("null"));
    assert_null(condition("i"));
    sample_expect_error(AW_ERROR_USAGE, "a condition needs a boolean, not `i` (int)");
}

static struct aw_bytes sort_key(const char *expression)
{
    struct example example = expect_prepared(expression);
    struct aw_expr_record record = example_record(&sample_arena, &example, expect_row());
    struct aw_buffer *out = sample_buffer();
    assert_true(aw_expr_check_sortable(example.program, &sample_error));
    assert_int_not_equal(aw_expr_sort_key(example.program, &record, workspace, out, &sample_error),
                         AW_EXPR_FAILED);
    return aw_buffer_bytes(out);
}

static void expect_ascending(const char *const *expressions)
{
    for (; expressions[1] != NULL; expressions++) {
        struct aw_bytes a = sort_key(expressions[0]);
        struct aw_bytes b = sort_key(expressions[1]);
        if (memcmp(a.data, b.data, a.size < b.size ? a.size : b.size) >= 0)
            fail_msg("%s does not sort before %s", expressions[0], expressions[1]);
    }
}

SAMPLE_TEST(sort_keys_are_in_the_order_of_their_values)
{
    expect_ascending((const char *[]){"CAST('-Infinity' AS double)",
                                      "-1e300",
                                      "wide",
                                      "l",
                                      "-1.25",
                                      "-1.2",
                                      "-1",
                                      "-1e-300",
                                      "0",
                                      "f",
                                      "1",
                                      "1.2",
                                      "variable",
                                      "i",
                                      "10",
                                      "m",
                                      "CAST('Infinity' AS float)",
                                      "CAST('NaN' AS double)",
                                      "absent",
                                      NULL});
    expect_ascending((const char *[]){"''", "'Z'", "s", "'a'", "status", "'ü'", "missing", NULL});
    expect_ascending((const char *[]){"CAST('' AS bytes)", "CAST('AA==' AS bytes)",
                                      "CAST('AAA=' AS bytes)", "raw", "CAST('AQ==' AS bytes)",
                                      NULL});
    expect_ascending(
        (const char *[]){"CAST(-1 AS date)", "day", "zoned", "ns", "forever", "null", NULL});
    expect_ascending((const char *[]){"false", "true", NULL});
    assert_true(aw_bytes_equal(sort_key("125"), sort_key("m")));
    assert_true(aw_bytes_equal(sort_key("-0e0"), sort_key("0.0")));
    assert_true(aw_bytes_equal(sort_key("ms"), sort_key("zoned")));
    assert_false(aw_expr_check_sortable(expect_prepared("tags").program, &sample_error));
    sample_expect_error(AW_ERROR_USAGE, "no order");
}

static void expect_failure_on(const char *expression, const char *text, const char *words)
{
    struct example example = expect_prepared(expression);
    struct aw_buffer *encoding = sample_buffer();
    aw_write_bytes(aw_bytes_of_text(text), encoding);
    struct aw_expr_argument argument = {.value = aw_buffer_bytes(encoding)};
    struct aw_expr_record record = {.arguments = &argument};
    assert_int_equal(
        aw_expr_encode(example.program, &record, workspace, sample_buffer(), &sample_error),
        AW_EXPR_FAILED);
    sample_expect_error(AW_ERROR_EXPRESSION, words);
}

SAMPLE_TEST(work_and_size_are_bounded)
{
    const char *many = expect_repeated("a", "!", "", 100000);
    expect_failure_on("s ~ '^(a+)+$'", expect_repeated("a", "!", "", 40), "limit of steps");
    expect_failure_on("s ~ '\\w+[,;]'", many, "limit of steps");
    expect_failure_on("s LIKE '%' || left(s, 1000) || 'b'", many, "limit of steps");
    expect_failure_on("replace(s, 'a', s)", many, "larger than 64 MiB");
}

SAMPLE_TEST(a_long_pattern_is_taken_or_refused)
{
    expect_one(aw_arena_printf(&sample_arena, "s ~ '%s'", expect_repeated("word|", "42", "", 1500)),
               "boolean: true");
    expect_one(aw_arena_printf(&sample_arena, "s ~ '%s'", expect_repeated("word|", "42", "", 4000)),
               "usage! too large");
}

SAMPLE_TEST(characters_need_valid_text)
{
    const char *const expressions[] = {"length(s)",  "upper(s)",    "trim(s)",    "substr(s, 2)",
                                       "left(s, 1)", "right(s, 1)", "s LIKE '_'", "s ~ '.'"};
    for (size_t i = 0; i < AW_COUNT_OF(expressions); i++)
        expect_failure_on(expressions[i], "a\xC3", "not UTF-8");
}

SAMPLE_TEST(a_grown_workspace_allocates_nothing)
{
    struct example example = expect_prepared(
        "concat(sha256($vars.salt || upper(s)), md5(raw), wide * wide / m, round(wide, 1) > "
        "variable,"
        " regexp_replace(s, '(\\d)+', '<\\1>', 'g'), s ~ ('^' || s), s ILIKE 'z%', trim(s, 'Zü'), "
        "d,"
        " CAST(wide AS decimal(40,6)), date_trunc('month', zoned), points[3].x, id16, round(d, 1),"
        " replace(replace(replace(s, 'i', md5(s)), 'a', sha256(s)), 'b', sha256(s) || sha256(s)))");
    struct aw_expr_record record = example_record(&sample_arena, &example, expect_row());
    struct aw_buffer *out = sample_buffer();
    assert_true(__sanitizer_install_malloc_and_free_hooks(count_allocation, ignore_release));
    size_t at_first = 0;
    for (int run = 0; run < 5; run++) {
        at_first = run == 1 ? allocations : at_first;
        allocations = run <= 2 ? 0 : allocations;
        out->size = 0;
        assert_int_equal(aw_expr_encode(example.program, &record, workspace, out, &sample_error),
                         AW_EXPR_VALUE);
    }
    assert_int_equal(allocations, 0);
    assert_int_not_equal(at_first, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_grown_workspace_allocates_nothing),
        cmocka_unit_test(results_are_encoded_in_their_type),
        cmocka_unit_test(a_condition_is_a_boolean_and_null_is_not_true),
        cmocka_unit_test(sort_keys_are_in_the_order_of_their_values),
        cmocka_unit_test(work_and_size_are_bounded),
        cmocka_unit_test(a_long_pattern_is_taken_or_refused),
        cmocka_unit_test(characters_need_valid_text),
    };
    workspace = aw_expr_workspace_create();
    int failures = SAMPLE_RUN(tests);
    aw_expr_workspace_destroy(workspace);
    return failures;
}
