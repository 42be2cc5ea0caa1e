#include "lib/debezium/columns.h"
#include "lib/debezium/envelope.h"
#include "tests/unit/lib/avro/sample.h"

#define P "__debezium_unavailable_value"
#define OPTIONAL(type) "['null'," type "]"
#define STRING "'string'"
#define ENVELOPE(columns)                                                                          \
    RECORD("Envelope",                                                                             \
           FIELD("before", OPTIONAL(RECORD("Value", columns))) "," FIELD(                          \
               "after", OPTIONAL("'Value'")) "," FIELD("op", STRING) "," FIELD("ts_ms", "'long'"))

static const struct aw_placeholder *placeholder_of(const char *text)
{
    struct aw_placeholder *placeholder = aw_arena_allocate(&sample_arena, 1, sizeof *placeholder);
    *placeholder = aw_placeholder_make(&sample_arena, text);
    return placeholder;
}

static struct aw_envelope envelope_of(const char *schema)
{
    struct aw_envelope envelope;
    assert_true(
        aw_envelope_recognize(&sample_arena, sample_type(schema), &envelope, &sample_error));
    return envelope;
}

static bool is_found(const char *text, const char *type, const char *value)
{
    struct aw_envelope envelope =
        envelope_of(aw_arena_printf(&sample_arena, ENVELOPE(FIELD("c", "%s")), type));
    struct aw_bytes event = sample_encode(
        envelope.schema,
        aw_arena_printf(&sample_arena, "{'before':null,'after':{'c':%s},'op':'u','ts_ms':1}",
                        value));
    struct aw_change change;
    assert_true(aw_envelope_open(&envelope, placeholder_of(text), event, &change, &sample_error));
    assert_false(change.before.has_placeholder);
    return change.after.has_placeholder;
}

SAMPLE_TEST(the_placeholder_is_found_in_each_of_its_forms)
{
    static const char *const forms[][2] = {
        {STRING, "'" P "'"},
        {"['string','null']", "'" P "'"},
        {STRING, "'{\\\"" P "\\\":\\\"" P "\\\"}'"},
        {"'bytes'", "'X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=='"},
        {ARRAY(OPTIONAL(STRING)), "['" P "']"},
        {ARRAY("'bytes'"), "['X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==']"},
        {OPTIONAL(ARRAY(STRING)), "['b68a35a7-17ad-35b3-af2a-ae46edb4545a']"},
        {MAP(OPTIONAL(STRING)), "{'" P "':'" P "'}"},
    };
    for (size_t i = 0; i < AW_COUNT_OF(forms); i++) {
        assert_true(is_found(P, forms[i][0], forms[i][1]));
        assert_false(is_found("other", forms[i][0], forms[i][1]));
    }
    assert_true(is_found("n/a", ARRAY(OPTIONAL("'int'")), "[110,47,97]"));
    assert_true(is_found("\xC3\xA9", ARRAY("'long'"), "[-61,-87]"));
}

SAMPLE_TEST(values_that_are_only_like_it_are_data)
{
    static const char *const values[][2] = {
        {STRING, "'n/a '"},
        {STRING, "'an/a'"},
        {STRING, "''"},
        {ARRAY(STRING), "[]"},
        {ARRAY(STRING), "['n/a','n/a']"},
        {ARRAY(OPTIONAL(STRING)), "[null]"},
        {ARRAY("'int'"), "[110,47]"},
        {ARRAY("'int'"), "[110,47,97,0]"},
        {MAP(STRING), "{'k':'n/a'}"},
    };
    for (size_t i = 0; i < AW_COUNT_OF(values); i++)
        assert_false(is_found("n/a", values[i][0], values[i][1]));
}

SAMPLE_TEST(an_event_is_checked_whole)
{
    static const struct {
        const char *hex;
        enum aw_error_kind kind;
        const char *words;
    } cases[] = {
        {"00 02 02 0263", AW_ERROR_MALFORMED, "field `ts_ms`"},
        {"00 02 02 0263 00 00", AW_ERROR_MALFORMED, "1 bytes after its end"},
        {"02 ffffffffff01 00 0264 00", AW_ERROR_MALFORMED, "field `before.id`"},
        {"00 04 0263 00", AW_ERROR_MALFORMED, "field `after`"},
        {"00 00 0275 00", AW_ERROR_MALFORMED, "`after` is null"},
        {"00 00 0274 00", AW_ERROR_UNSUPPORTED_EVENT, "truncated"},
        {"00 02 02 04630a 00", AW_ERROR_UNSUPPORTED_EVENT, "`c?`"},
        {"00 02 02 00 00", AW_ERROR_UNSUPPORTED_EVENT, "``"},
    };
    struct aw_envelope envelope = envelope_of(ENVELOPE(FIELD("id", "'int'")));
    struct aw_change change;
    for (size_t i = 0; i < AW_COUNT_OF(cases); i++) {
        assert_false(aw_envelope_open(&envelope, placeholder_of(P), sample_hex(cases[i].hex),
                                      &change, &sample_error));
        sample_expect_error(cases[i].kind, cases[i].words);
    }
    assert_true(aw_envelope_open(&envelope, placeholder_of(P), sample_hex("02 06 02 08 0275 00"),
                                 &change, &sample_error));
    assert_string_equal(sample_to_hex(change.before.bytes), "06");
    assert_string_equal(sample_to_hex(change.after.bytes), "08");
}

SAMPLE_TEST(a_schema_that_is_no_envelope_is_told_why)
{
    static const char *const cases[][2] = {
        {STRING, "not a record"},
        {RECORD("R", FIELD("id", "'int'")), "no field `after`"},
        {RECORD("R", FIELD("after", OPTIONAL(STRING))), "`after` is not a record"},
        {RECORD("R", FIELD("before", RECORD("V", "")) "," FIELD("after", "'V'")), "no field `op`"},
        {RECORD("R", FIELD("before", RECORD("V", FIELD("a", "'int'"))) "," FIELD(
                         "after", RECORD("W", FIELD("a", STRING))) "," FIELD("op", STRING)),
         "different columns"},
    };
    for (size_t i = 0; i < AW_COUNT_OF(cases); i++) {
        struct aw_envelope envelope;
        assert_false(aw_envelope_recognize(&sample_arena, sample_type(cases[i][0]), &envelope,
                                           &sample_error));
        sample_expect_error(AW_ERROR_SCHEMA, cases[i][1]);
    }
}

/* Columns `unused` and `c`, in either order. */
static struct aw_columns columns_of(const char *schema)
{
    const struct aw_type *row = sample_type(schema);
    const char **names = aw_arena_allocate(&sample_arena, row->count, sizeof *names);
    for (size_t i = 0; i < row->count; i++)
        names[i] = row->fields[i].name;
    struct aw_columns columns = aw_columns_make(&sample_arena, row, names, placeholder_of("?"));
    for (size_t i = 0; i < row->count; i++)
        columns.is_used[i] = strcmp(names[i], "c") == 0;
    return columns;
}

SAMPLE_TEST(a_placeholder_takes_the_last_value_if_its_type_holds_that)
{
    /* The old type and value, the new type and its placeholder, and the result. */
    static const char *const cases[][5] = {
        {STRING, "'old'", STRING, "'?'", "'old'"},
        {STRING, "'old'", "['string','null']", "'?'", "'old'"},
        {"['null','string']", "'old'", STRING, "'?'", "'old'"},
        {STRING, "'old'", STRING, "'new'", "'new'"},
        {ARRAY("'int'"), "[1,2]", OPTIONAL(ARRAY(OPTIONAL("'long'"))), "[63]", "[1,2]"},
        {MAP(STRING), "{'k':'v'}", MAP(OPTIONAL(STRING)), "{'?':'?'}", "{'k':'v'}"},
        {"['null','string']", "null", STRING, "'?'", "'?'"},
        {"'bytes'", "'AAE='", STRING, "'?'", "'?'"},
        {ARRAY(OPTIONAL("'int'")), "[1,null]", ARRAY("'int'"), "[63]", "[63]"},
    };
    for (size_t i = 0; i < AW_COUNT_OF(cases); i++) {
        const char *const *each = cases[i];
        struct aw_columns old = columns_of(aw_arena_printf(
            &sample_arena, RECORD("V", FIELD("unused", OPTIONAL(STRING)) "," FIELD("c", "%s")),
            each[0]));
        struct aw_columns now = columns_of(aw_arena_printf(
            &sample_arena, RECORD("V", FIELD("c", "%s") "," FIELD("unused", STRING)), each[2]));
        const char *last = aw_arena_printf(&sample_arena, "{'unused':'large','c':%s}", each[1]);
        const char *row = aw_arena_printf(&sample_arena, "{'c':%s,'unused':'?'}", each[3]);
        const char *wanted = aw_arena_printf(&sample_arena, "{'c':%s,'unused':'?'}", each[4]);
        struct aw_buffer *thinned = sample_buffer();
        aw_columns_thin(&old, sample_encode(old.type, last), thinned);
        assert_int_equal(thinned->size, sample_encode(old.type, last).size - strlen("large"));
        struct aw_buffer *out = sample_buffer();
        aw_columns_fill(&now, sample_encode(now.type, row), &old, aw_buffer_bytes(thinned),
                        sample_buffer(), out);
        assert_string_equal(sample_text(now.type, aw_buffer_bytes(out)), sample_quoted(wanted));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_placeholder_is_found_in_each_of_its_forms),
        cmocka_unit_test(values_that_are_only_like_it_are_data),
        cmocka_unit_test(an_event_is_checked_whole),
        cmocka_unit_test(a_schema_that_is_no_envelope_is_told_why),
        cmocka_unit_test(a_placeholder_takes_the_last_value_if_its_type_holds_that),
    };
    return SAMPLE_RUN(tests);
}
