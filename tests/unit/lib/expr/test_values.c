/* Types, and whatever PostgreSQL cannot be asked. tests/expressions compares the rest with it. */
#include "tests/unit/lib/expr/expect.h"

SAMPLE_TEST(names_and_types_are_checked)
{
    EXPECT({"1 + statsu", "usage! column 5: unknown name `statsu`\n    1 + statsu\n        ^\n  "
                          "did you mean `status`?"},
           {"ship.ctiy", "usage! column 6: unknown name `ship.ctiy`"},
           {"points[1].y", "usage! unknown name `points[1].y`"}, {"counts.a", "usage! map['key']"},
           {"status = \"test\"", "usage! single quotes"},
           {"$event.op", "usage! `$event.op` is not in this example"},
           {"$vars.slat", "usage! did you mean `salt`?"},
           {"s > 1", "usage! cannot compare `s` (string) with `1` (int)"},
           {"s + 1", "usage! `+` needs a number, not `s` (string)"},
           {"i AND true", "usage! needs a boolean, not `i` (int)"},
           {"coalesce(i, s)", "usage! needs one type"},
           {"tags || 'x'", "usage! cannot take `tags`"}, {"i = 'x'", "usage! `x` does not convert"},
           {"i = $vars.least", "usage! cannot compare"},
           {"round(m, i)", "usage! must be a literal"}, {"sha256(i)", "usage! string or bytes"},
           {"CAST(tags AS int)", "usage! cannot be cast to int"},
           {"greatest(tags, tags)", "usage! no order"},
           {"s ~ '('", "usage! missing closing parenthesis"}, {"s LIKE 'a\\'", "usage! escape"},
           {"date_trunc('mnth', ms)", "usage! did you mean `month`?"});
}

SAMPLE_TEST(a_result_is_nullable_only_if_it_can_be_null)
{
    EXPECT({"null", "null: NULL"}, {"CAST(null AS date)", "date?: NULL"}, {"last + 1", "long?: 6"},
           {"coalesce(missing, 'x')", "string: x"},
           {"coalesce(missing, ship.city)", "string?: NULL"}, {"greatest(last, i)", "int: 5"},
           {"missing IS NULL", "boolean: true"}, {"last IS DISTINCT FROM 5", "boolean: false"},
           {"concat(missing)", "string: "}, {"concat_ws(missing, s)", "string?: NULL"},
           {"CASE WHEN missing = '' THEN 1 ELSE 2 END", "int: 2"},
           {"CASE i WHEN 2 THEN 1 END", "int?: 1"}, {"1 NOT IN (2, null)", "boolean?: NULL"},
           {"nullif(i, 3)", "int?: 2"}, {"absent + 1", "long: NULL"},
           {"coalesce(absent, 4)", "int: 4"});
}

SAMPLE_TEST(numbers_have_their_types)
{
    EXPECT({"-2147483648", "int: -2147483648"}, {"2147483648", "long: 2147483648"},
           {"9223372036854775808", "decimal(19,0): 9223372036854775808"},
           {"1.50", "decimal(3,2): 1.50"}, {"1e3", "double: 1000.0"},
           {"1e999", "usage! out of a double's range"}, {"-7 / i", "long: -3"},
           {"l / -1", "expression! overflow"}, {"l % -1", "long: 0"},
           {"1 + 1 / (i - 2)", "expression! `where`, column 7: division by zero"},
           {"f + f", "double: 0.20000000298023224"}, {"abs(f)", "float: 0.1"},
           {"7.5e0 % i", "double: 1.5"}, {"m * 1.5", "decimal(8,3): 187.500"},
           {"m / 3", "decimal(12,8): 41.66666667"}, {"m + i", "decimal(13,2): 127.00"},
           {"m % 0.7", "decimal(2,2): 0.40"}, {"round(9.99, 1)", "decimal(3,1): 10.0"},
           {"round(m, 3)", "decimal(7,3): 125.000"}, {"round(m, -1)", "decimal(5,0): 130"},
           {"floor(-0.5)", "decimal(1,0): -1"}, {"round(d, 2)", "double: 2.68"},
           {"round(2.5e0)", "double: 2.0"}, {"round(f, 1)", "float: 0.1"},
           {"round(2147483647, -1)", "expression! out of range for int"},
           {"coalesce(i, m)", "decimal(12,2): 2.00"},
           {"coalesce(m, '0.125')", "decimal(7,3): 125.000"},
           {"coalesce(wide, wide)", "decimal(38,4)[fixed(16)]: -1234567890123456789012345.6789"},
           {"variable > 1.2344 AND variable < '1.2346' AND variable < 2e0", "boolean: true"},
           {"variable * 2", "usage! CAST"},
           {"CAST(variable AS decimal(6,4)) * 2", "decimal(16,4): 2.4690"},
           {"variable || ''", "string: 1.2345"},
           {"CAST(d AS int)", "expression! `2.675` does not convert"});
    expect_one(expect_repeated("", "m", "*m", 500), "usage! more than 1000 digits after the point");
    expect_one(expect_repeated("", "1.", "*l", 60), "expression! more than 1000 digits");
}

SAMPLE_TEST(a_result_keeps_only_true_properties)
{
    assert_non_null(aw_expr_type(expect_prepared("coalesce(small, small)").program)->properties);
    assert_null(aw_expr_type(expect_prepared("coalesce(small, 100000)").program)->properties);
    assert_null(aw_expr_type(expect_prepared("coalesce(small, '100000')").program)->properties);
    assert_null(aw_expr_type(expect_prepared("abs(small)").program)->properties);
    struct example path = expect_prepared("last");
    assert_ptr_equal(aw_expr_type(path.program), path.bindings[0].type);
}

SAMPLE_TEST(times_go_by_their_meaning)
{
    EXPECT(
        {"ms < ns AND ms = micro AND ms = zoned AND micro = local AND day < ms", "boolean: true"},
        {"ms = local", "usage! cannot compare"}, {"zoned = local", "usage! cannot compare"},
        {"ms < '2020-04-08T21:08:24.9150001Z' AND ms > '2020-04-08'", "boolean: true"},
        {"micro = '2020-04-08 22:08:24.915+01' AND zoned = '2020-04-08 21:08:24.915'",
         "boolean: true"},
        {"local = '2020-04-08 22:08:24.915+01'", "usage! does not convert"},
        {"day = '2020-04-08 10:00'", "usage! such as 2020-04-08"},
        {"time > '21:08'", "boolean: true"},
        {"forever = 'infinity' AND never = forever AND ns < 'infinity'", "boolean: true"},
        {"greatest(ms, ns)", "timestamp-nanos: 2020-04-08T21:08:24.915000001Z"},
        {"least(zoned, '2020-04-08 22:00') || ''", "string: 2020-04-08T23:08:24.915+02:00"},
        {"coalesce(nullif(zoned, ms), 'none')", "string: none"},
        {"least(zoned, '2020-01-01') || ''", "string: 2020-01-01T00:00:00.000000Z"},
        {"coalesce(zoned, ms)", "timestamp-micros: 2020-04-08T21:08:24.915000Z"},
        {"coalesce(forever, ns)", "expression! does not convert"},
        {"date_trunc('week', zoned)", "timestamp-micros: 2020-04-06T00:00:00.000000Z"},
        {"date_trunc('day', forever) || ''", "string: infinity"},
        {"never + 1 || ''", "string: infinity"}, {"never - day", "expression! infinite"},
        {"day - '2020-01-01'", "long: 98"}, {"CAST(ms AS date)", "expression! does not convert"},
        {"ms - ms", "usage! CAST(x AS long)"});
}

SAMPLE_TEST(leaves_have_their_text_forms)
{
    EXPECT({"concat_ws(' ', \"end\", raw, status, day, f, either)",
            "string: true AP8= test 2020-04-08 0.1 12"},
           {"status", "enum(live,test): test"}, {"coalesce(status, status)", "string: test"},
           {"status > 'm'", "boolean: true"}, {"upper('straße')", "string: STRASSE"},
           {"id = id16 AND id = 'b68a35a7-17ad-35b3-af2a-ae46edb4545a'", "boolean: true"},
           {"id = 'x'", "usage! uuid"}, {"left(id16, 4)", "string: b68a"},
           {"raw = 'AP8=' AND raw = '\\x00ff' AND length(raw) = 2", "boolean: true"},
           {"md5(raw)", "string: d07d34efac6328007ad67c7e0a985e00"},
           {"CAST(points[3] AS string)", "string?: {\"tags\":[],\"x\":3}"},
           {"CAST(either AS long)", "long: 12"},
           {"CAST(raw AS decimal(3,0))", "decimal(3,0): 255"});
}

SAMPLE_TEST(subscripts_find_items_and_entries)
{
    EXPECT({"tags[i]", "string?: q"}, {"tags[0]", "string?: NULL"}, {"tags[3]", "string?: NULL"},
           {"points[3].x", "int?: 3"}, {"points[2].x", "int?: NULL"},
           {"points[1].tags[2]", "string?: b"}, {"counts['b']", "long?: 2"},
           {"counts['c']", "long?: NULL"}, {"counts[1]", "usage! needs a string"},
           {"cardinality(points) + cardinality(counts)", "long: 5"},
           {"eithers[2] || ''", "string?: two"}, {"ship.city", "string?: NULL"},
           {"s[1]", "usage! needs an array or a map"});
    const struct aw_type *type = aw_expr_type(expect_prepared("eithers[2]").program);
    assert_int_equal(type->count, 3);
    assert_int_equal(type->branches[0]->kind, AW_NULL);
}

SAMPLE_TEST(the_record_has_its_own_values)
{
    EXPECT({"concat_ws('/', $topic, $partition, $offset, $schema, $op, $key.id)",
            "string: shop.orders/3/42/shop.Order/u/7"},
           {"$timestamp", "timestamp-millis: 2020-04-08T21:08:24.915Z"},
           {"header('trace')", "string?: abc"}, {"header('other')", "string?: NULL"},
           {"header('binary')", "expression! not UTF-8"},
           {"header('binary') IS NULL", "boolean: false"}, {"CAST($vars.least AS int)", "int: 10"});
}

SAMPLE_TEST(no_message_shows_a_var)
{
    EXPECT({"CAST($vars.salt AS int)", "expression! made from `$vars`"},
           {"CAST(nullif(i || $vars.salt, '') AS date)", "expression! made from `$vars`"},
           {"s ~ ($vars.salt || '(')", "usage! bad regular expression"},
           {"s ~ ($vars.salt || s || '(')", "expression! bad regular expression"},
           {"date_trunc($vars.salt, ms)", "usage! no unit"});
}

SAMPLE_TEST(the_placeholder_is_only_compared)
{
    EXPECT({"bio = '" EXAMPLE_PLACEHOLDER "' AND 'x' <> bio", "boolean: true"},
           {"upper(nullif(bio, '" EXAMPLE_PLACEHOLDER "'))", "string?: NULL"},
           {"nullif(nullif(bio, ''), '" EXAMPLE_PLACEHOLDER "')", "string?: NULL"},
           {"nullif(photo, '" EXAMPLE_PLACEHOLDER "')", "bytes?: NULL"},
           {"CASE WHEN bio <> '" EXAMPLE_PLACEHOLDER "' THEN bio END", "string?: NULL"},
           {"tags = '" EXAMPLE_PLACEHOLDER "' OR '" EXAMPLE_PLACEHOLDER "' = counts",
            "boolean: false"},
           {"bio", "unavailable! REPLICA IDENTITY FULL"},
           {"nullif(bio, 'x')", "unavailable! `bio`"},
           {"nullif(nullif(bio, 'x'), 'y')", "unavailable! `bio`"},
           {"bio > 'a'", "unavailable! `bio`"}, {"lower(bio) = 'x'", "unavailable! `bio`"},
           {"bio IS NULL", "unavailable! `bio`"});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_and_types_are_checked),
        cmocka_unit_test(a_result_is_nullable_only_if_it_can_be_null),
        cmocka_unit_test(numbers_have_their_types),
        cmocka_unit_test(a_result_keeps_only_true_properties),
        cmocka_unit_test(times_go_by_their_meaning),
        cmocka_unit_test(leaves_have_their_text_forms),
        cmocka_unit_test(subscripts_find_items_and_entries),
        cmocka_unit_test(the_record_has_its_own_values),
        cmocka_unit_test(no_message_shows_a_var),
        cmocka_unit_test(the_placeholder_is_only_compared),
    };
    return SAMPLE_RUN(tests);
}
