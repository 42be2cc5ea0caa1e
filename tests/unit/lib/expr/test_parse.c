#include "tests/unit/lib/expr/expect.h"

static const struct aw_expr *parsed(const char *text)
{
    const struct aw_expr *expr =
        aw_expr_parse(&sample_arena, "where", aw_bytes_of_text(text), &sample_error);
    assert_non_null(expr);
    return expr;
}

SAMPLE_TEST(bad_syntax_is_refused_at_its_place)
{
    EXPECT({"", "usage! column 1: expected a value, but the expression ends"},
           {"i +", "usage! column 4: expected a value"},
           {"i 1", "usage! column 3: expected an operator or the end, not `1`"},
           {"'ü' || 'open", "usage! column 8: this quote is never closed"},
           {"(i", "usage! expected `)`"}, {"i == 1", "usage! use `=`"},
           {"i::text", "usage! CAST(x AS TYPE)"}, {"1 < i < 3", "usage! do not chain"},
           {"end", "usage! as \"end\""}, {"1x", "usage! no number"},
           {"1 /* x", "usage! never closed"}, {"s = \xE2\x80\x98x\xE2\x80\x99", "usage! U+2018"},
           {"'\xFF'", "usage! not UTF-8"}, {"lenght(s)", "usage! did you mean `length`?"},
           {"$topci", "usage! did you mean `$topic`?"},
           {"substr(s)", "usage! write substr(TEXT, START[, COUNT])"},
           {"CAST(i AS text)", "usage! unknown type `text`"},
           {"CAST(i AS in t)", "usage! unknown type"}, {"header(s)", "usage! single quotes"},
           {"$vars", "usage! `.NAME`"}, {"CASE WHEN true THEN 1", "usage! expected `END`"},
           {"i IN ()", "usage! expected a value"},
           {"i = 1 AND\r\n  l = ?",
            "usage! `where`, line 2, column 7: unexpected `?`\n      l = ?\n          ^"});
}

SAMPLE_TEST(text_as_people_write_it_is_read)
{
    EXPECT({"\xEF\xBB\xBF i\r\n+ 1 -- one more\r\n", "long: 3"}, {"1--1", "int: 1"},
           {"i /* a /* nested */ note */ * -1", "long: -2"}, {"'it''s'", "string: it's"},
           {"\"end\" aNd NoT FALSE", "boolean: true"},
           {"Cast(m AS Decimal( 8 , 3 ))", "decimal(8,3): 125.000"},
           {"trim(LEADING 'Z' FROM s)", "string: ürich 42"},
           {"trim(trailing from ' a ')", "string:  a"},
           {"trim(LEADING -1 || '' FROM '-12')", "string: 2"},
           {"true = NOT false", "boolean: true"},
           {"NOT i BETWEEN 3 AND 4 AND true", "boolean: true"});
}

SAMPLE_TEST(limits_are_exact)
{
    expect_one(expect_repeated("(", "i", ")", 100), "int: 2");
    expect_one(expect_repeated("abs(", "i", ")", 100), "int: 2");
    expect_one(expect_repeated("(", "i", ")", 101), "usage! nested more than 100 deep");
    expect_one(expect_repeated("NOT ", "true", "", 10000), "usage! nested more than 100 deep");
    expect_one(expect_repeated("- ", "i", "", 10000), "usage! nested more than 100 deep");
    expect_one(expect_repeated("", "i", " IS NULL", 5000), "usage! nested more than 100 deep");
    expect_one(expect_repeated("", "tags", "[1]", 5000), "usage! nested more than 100 deep");
    expect_one(expect_repeated("", "1", " ", AW_EXPR_MAX_BYTES - 1), "int: 1");
    expect_one(expect_repeated("", "1", " ", AW_EXPR_MAX_BYTES), "usage! longer than 64 KiB");
}

SAMPLE_TEST(a_run_of_one_operator_is_not_deep)
{
    expect_one(expect_repeated("", "0", "+i-1", 16000), "long: 16000");
    expect_one(expect_repeated("i=1 OR ", "i=2", "", 9000), "boolean: true");
    expect_one(expect_repeated("''||", "s", "", 16000), "string: Zürich 42");
}

SAMPLE_TEST(references_are_distinct_and_list_their_steps)
{
    const struct aw_expr *expr = parsed(
        "a.\"b\"[n].c = a.b AND nullif($event.x.end, $key) <> header('h') || $vars.v AND a = 1");
    const struct {
        enum aw_expr_root root;
        size_t length;
        const char *text;
        bool only_compared;
    } expected[] = {
        {AW_EXPR_ROW, 2, "a.\"b\"[n].c", false}, {AW_EXPR_ROW, 1, "n", false},
        {AW_EXPR_ROW, 2, "a.b", true},           {AW_EXPR_EVENT, 2, "$event.x.end", true},
        {AW_EXPR_KEY, 0, "$key", true},          {AW_EXPR_HEADER, 1, "header('h')", false},
        {AW_EXPR_VARS, 1, "$vars.v", false},     {AW_EXPR_ROW, 1, "a", true},
    };
    assert_int_equal(expr->reference_count, AW_COUNT_OF(expected));
    for (size_t i = 0; i < AW_COUNT_OF(expected); i++) {
        assert_int_equal(expr->references[i].root, expected[i].root);
        assert_int_equal(expr->references[i].length, expected[i].length);
        assert_string_equal(expr->references[i].text, expected[i].text);
        assert_int_equal(expr->references[i].only_compared, expected[i].only_compared);
    }
    assert_string_equal(expr->references[0].path[1], "b");
    assert_int_equal(expr->references[0].step_count, 2);
    assert_null(expr->references[0].steps[0]);
    assert_string_equal(expr->references[0].steps[1], "c");
    assert_int_equal(parsed("a[1].b + (a[2]).b + a[1].c + cardinality(a)")->reference_count, 3);
}

SAMPLE_TEST(only_a_path_is_a_bare_path)
{
    assert_true(parsed(" a.b ")->is_bare_path);
    assert_true(parsed("$key.id")->is_bare_path);
    assert_false(parsed("a[1]")->is_bare_path);
    assert_false(parsed("$topic")->is_bare_path);
    assert_false(parsed("null")->is_bare_path);
    const struct aw_expr *match =
        aw_expr_parse_match(&sample_arena, "match", aw_bytes_of_text("from.null"), &sample_error);
    assert_true(match->is_bare_path);
    assert_string_equal(match->references[0].path[0], "from");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_syntax_is_refused_at_its_place),
        cmocka_unit_test(text_as_people_write_it_is_read),
        cmocka_unit_test(limits_are_exact),
        cmocka_unit_test(a_run_of_one_operator_is_not_deep),
        cmocka_unit_test(references_are_distinct_and_list_their_steps),
        cmocka_unit_test(only_a_path_is_a_bare_path),
    };
    return SAMPLE_RUN(tests);
}
