#include <stdlib.h>

#include "tests/unit/lib/avro/sample.h"

static const char *printed(const struct aw_type *type)
{
    json_t *json = aw_schema_to_json(type);
    char *text = json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(json);
    aw_arena_defer(&sample_arena, free, text);
    return text;
}

static const char *described(const char *schema)
{
    struct aw_buffer *out = sample_buffer();
    aw_type_describe(sample_type(schema), out);
    return aw_buffer_text(out);
}

static void expect_refusal(const char *schema, const char *words)
{
    assert_null(sample_try_schema(schema));
    sample_expect_error(AW_ERROR_SCHEMA, words);
}

SAMPLE_TEST(printing_keeps_all_that_was_written)
{
    static const char *const schemas[] = {
        "'int'",
        "[]",
        LIST,
        "[" FIXED(1, "") ",{'type':'record','name':'F','namespace':'a','fields':[" FIELD(
            "f", "'.F'") "]}]",
        "{'type':'long','logicalType':'timestamp-nanos','connect.name':'x'}",
        "{'type':'string','logicalType':'varchar','maxLength':3}",
        "{'type':'bytes'" DECIMAL(2, 3) "}",
        FIXED(4, DECIMAL(9, 2)),
        "{'type':'enum','name':'E','symbols':['A'],'aliases':['a.D'],'default':'A'}",
        "{'type':'record','name':'R','namespace':'my-shop','fields':[{'name':'größe','type':'int',"
        "'default':'bad\\u0000','aliases':['old'],'doc':'d'}," FIELD(
            "f", "{'type':'fixed','name':'F','namespace':'','size':0}") "],'doc':'r'}",
    };
    for (size_t i = 0; i < AW_COUNT_OF(schemas); i++)
        assert_string_equal(printed(sample_type(schemas[i])), sample_quoted(schemas[i]));
}

SAMPLE_TEST(odd_spellings_are_read)
{
    assert_string_equal(printed(sample_try_schema("\xEF\xBB\xBF\r\n 'int'\r\n")), "\"int\"");
    assert_string_equal(printed(sample_type("{'type':{'type':'int'}}")), "\"int\"");
    assert_int_equal(sample_type("{'type':'error','name':'E','fields':[]}")->kind, AW_RECORD);
    assert_string_equal(sample_type(RECORD("..E", ""))->name, "E");
    assert_string_equal(sample_type("{'type':'fixed','name':'F','namespace':'.a','size':1}")->name,
                        "a.F");
    const struct aw_type *type = sample_type(RECORD(
        "R",
        "{'name':'d','type':'double','default':100000000000000000000}," FIELD("f", FIXED(3, ""))));
    assert_true(json_number_value(type->fields[0].default_value) == 1e20);
    assert_int_equal(type->fields[1].type->size, 3);
}

SAMPLE_TEST(names_resolve_by_namespace_and_reference)
{
    struct aw_table names = {0};
    const char *texts[] = {
        RECORD("shop.Money", ""),
        RECORD("Bare", ""),
        RECORD("shop.Order",
               FIELD("a", "'Money'") "," FIELD("b", "{'type':'shop.Money'}") "," FIELD(
                   "c", "'Bare'") "," FIELD("d", RECORD("Line", ""))),
        RECORD("shop.Money", FIELD("again", "'Money'")),
    };
    const struct aw_type *types[AW_COUNT_OF(texts)];
    for (size_t i = 0; i < AW_COUNT_OF(texts); i++) {
        types[i] = aw_schema_parse(&sample_arena, aw_bytes_of_text(sample_quoted(texts[i])), &names,
                                   &sample_error);
        assert_non_null(types[i]);
    }
    assert_ptr_equal(types[2]->fields[0].type, types[0]);
    assert_ptr_equal(types[2]->fields[1].type, types[0]);
    assert_ptr_equal(types[2]->fields[2].type, types[1]);
    assert_string_equal(types[2]->fields[3].type->name, "shop.Line");
    assert_ptr_equal(types[3]->fields[0].type, types[3]);
}

SAMPLE_TEST(a_refusal_says_what_and_where)
{
    expect_refusal("{\n'type':}", "line 2");
    expect_refusal("", "not JSON");
    expect_refusal("7", "a type is");
    expect_refusal(RECORD("R", FIELD("a", RECORD("S", FIELD("b", "'Nope'")))),
                   "field `b` of `S`: the type `Nope` is not defined");
    expect_refusal(RECORD("R", FIELD("a", "'int'") "," FIELD("a", "'int'")), "two fields `a`");
    expect_refusal(RECORD("R", FIELD("a", RECORD("R", ""))), "defined twice");
    expect_refusal(RECORD("R", "{'name':'a'}"), "no `type`");
    expect_refusal(RECORD("R", "3"), "field 1 of `R` has no `name`");
    expect_refusal(RECORD("int", ""), "primitive");
    expect_refusal(RECORD("a\\u0000b", ""), "no `name`");
    expect_refusal("{'type':'record','name':'R'}", "`fields`");
    expect_refusal(ENUM("'A','A'"), "twice");
    expect_refusal(ENUM("1"), "not a string");
    expect_refusal(FIXED(-1, ""), "`size`");
    expect_refusal("{'type':'map'}", "`values`");
    expect_refusal("['int',['long']]", "union");
    expect_refusal("['int',{'type':'int','logicalType':'date'}]", "`int` twice");
    expect_refusal("[" RECORD("map", "") "," MAP("'int'") "]", "`map` twice");
    expect_refusal("[" ARRAY("'int'") "," RECORD("array", "") "]", "`array` twice");
}

SAMPLE_TEST(types_are_described_briefly)
{
    assert_string_equal(described("['string','null']"), "string?");
    assert_string_equal(described("['null','int'," MAP(ARRAY("'long'")) "]"),
                        "int|map<array<long>>?");
    assert_string_equal(described(ENUM("'A','B'")), "enum(A,B)");
    assert_string_equal(described(LIST), "record");
    assert_string_equal(described("decimal( 10 , 2 )"), "decimal(10,2)");
    assert_string_equal(described("decimal(7)"), "decimal(7,0)");
    assert_string_equal(described("local-timestamp-micros"), "local-timestamp-micros");
    assert_string_equal(described("{'type':'long','connect.name':'Micro'}"), "long[Micro]");
}

SAMPLE_TEST(an_invalid_logical_type_is_its_underlying_type)
{
    assert_string_equal(described(FIXED(4, DECIMAL(9, 0))), "decimal(9,0)[fixed(4)]");
    assert_string_equal(described(FIXED(4, DECIMAL(10, 0))), "fixed(4)[decimal]");
    assert_string_equal(described(FIXED(15, UUID)), "fixed(15)[uuid]");
    assert_string_equal(described("{'type':'long','logicalType':'date'}"), "long[date]");
}

SAMPLE_TEST(a_wrong_spelling_lists_the_right_ones)
{
    static const char *const wrong[] = {"integer",     "null",         "decimal",
                                        "decimal(0)",  "decimal(2,3)", "decimal(1001)",
                                        "decimal(5,)", "decimal(5"};
    for (size_t i = 0; i < AW_COUNT_OF(wrong); i++) {
        assert_null(aw_type_from_spelling(&sample_arena, wrong[i], &sample_error));
        sample_expect_error(AW_ERROR_USAGE, "timestamp-millis");
    }
}

SAMPLE_TEST(identity_is_of_values_and_meaning)
{
    static const struct {
        const char *a, *b;
        bool identical;
    } cases[] = {
        {"['int']", "{'type':'int','doc':'d'}", true},
        {"['null','int']", "['int','null']", true},
        {"['null','int']", "'int'", false},
        {ENUM("'A','B'"), ENUM("'B','A'"), true},
        {ENUM("'A','B'"), ENUM("'A','C'"), false},
        {"long", "timestamp-millis", false},
        {"timestamp-micros", "timestamp-millis", false},
        {"decimal(5,2)", "decimal(6,2)", false},
        {"{'type':'int','logicalType':'x'}", "{'type':'int','logicalType':'y'}", false},
        {"{'type':'int','connect.name':'x'}", "int", false},
        {RECORD("A", FIELD("x", "'int'") "," FIELD("y", "'long'")),
         RECORD("B", FIELD("y", "'long'") "," FIELD("x", "'int'")), true},
        {RECORD("A", FIELD("x", ARRAY("'int'"))), RECORD("A", FIELD("x", ARRAY("'long'"))), false},
        {"['null'," RECORD("A", "") "]", "['null'," RECORD("B", "") "]", true},
        {"['int'," RECORD("A", "") "]", "['int'," RECORD("B", "") "]", false},
        {LIST,
         RECORD("A", FIELD("next", "[" RECORD("B", FIELD("next", "['null','A']")) ",'null']")),
         true},
        {LIST, RECORD("A", FIELD("next", "['null'," RECORD("B", FIELD("next", "'null'")) "]")),
         false},
    };
    for (size_t i = 0; i < AW_COUNT_OF(cases); i++) {
        const struct aw_type *a = sample_type(cases[i].a);
        const struct aw_type *b = sample_type(cases[i].b);
        if (aw_type_identical(a, b) != cases[i].identical ||
            aw_type_identical(b, a) != cases[i].identical)
            fail_msg("%s and %s", cases[i].a, cases[i].b);
    }
}

static const char *nested(const char *open, const char *close, int depth)
{
    struct aw_buffer *text = sample_buffer();
    for (int i = 0; i < depth; i++)
        aw_buffer_printf(text, "%s'name':'T%d',%s", "['null',{", i, open);
    aw_buffer_append_text(text, "'int'");
    for (int i = 0; i < depth; i++)
        aw_buffer_printf(text, "%s}]", close);
    return aw_buffer_text(text);
}

/* A union of `count` records. Each has `uses` fields of the one before it. */
static const char *layered(int count, int uses)
{
    struct aw_buffer *text = sample_buffer();
    aw_buffer_append_text(text, "[" RECORD("T0", ""));
    for (int i = 1; i < count; i++) {
        aw_buffer_printf(text, ",{'type':'record','name':'T%d','fields':[", i);
        for (int use = 0; use < uses; use++)
            aw_buffer_printf(text, "%s" FIELD("f%d", "'T%d'"), use > 0 ? "," : "", use, i - 1);
        aw_buffer_append_text(text, "]}");
    }
    aw_buffer_append_text(text, "]");
    return aw_buffer_text(text);
}

SAMPLE_TEST(the_limit_on_depth_is_exact)
{
    const char *record = "'type':'record','fields':[{'name':'f','type':";
    const char *array = "'type':'array','items':";
    assert_non_null(sample_try_schema(nested(record, "}]", AW_SCHEMA_MAX_DEPTH)));
    assert_non_null(sample_try_schema(nested(array, "", AW_SCHEMA_MAX_DEPTH)));
    assert_non_null(sample_try_schema(layered(AW_SCHEMA_MAX_DEPTH, 1)));
    expect_refusal(nested(record, "}]", AW_SCHEMA_MAX_DEPTH + 1), "256 deep");
    expect_refusal(nested(array, "", AW_SCHEMA_MAX_DEPTH + 1), "256 deep");
    expect_refusal(nested(array, "", 20000), "256 deep");
    expect_refusal(layered(AW_SCHEMA_MAX_DEPTH + 1, 1), "256 deep");
}

/* 100 fields of one record of 999, and `extra` more. */
static const char *wide(int extra)
{
    struct aw_buffer *text = sample_buffer();
    aw_buffer_append_text(text, "{'type':'record','name':'R','fields':[{'name':'f','type':"
                                "{'type':'record','name':'S','fields':[");
    for (int i = 0; i < 999; i++)
        aw_buffer_printf(text, "%s" FIELD("f%d", "'int'"), i > 0 ? "," : "", i);
    aw_buffer_append_text(text, "]}}");
    for (int i = 1; i < 100 + extra; i++)
        aw_buffer_printf(text, "," FIELD("f%d", "'%s'"), i, i < 100 ? "S" : "int");
    aw_buffer_append_text(text, "]}");
    return aw_buffer_text(text);
}

SAMPLE_TEST(the_limit_on_fields_counts_each_use)
{
    assert_non_null(sample_try_schema(wide(0)));
    expect_refusal(wide(1), "100000 fields");
    expect_refusal(layered(200, 2), "100000 fields");
}

SAMPLE_TEST(records_that_all_contain_one_another_count_once)
{
    enum {
        COUNT = 40
    };
    struct aw_buffer *text = sample_buffer();
    for (int i = 0; i < COUNT; i++)
        aw_buffer_printf(text, "{'type':'record','name':'T%d','fields':[{'name':'next','type':", i);
    aw_buffer_append_text(text, "'null'");
    for (int i = 0; i < COUNT; i++) {
        aw_buffer_append_text(text, "},{'name':'any','type':['null'");
        for (int other = 0; other < COUNT; other++)
            aw_buffer_printf(text, ",'T%d'", other);
        aw_buffer_append_text(text, "]}]}");
    }
    const struct aw_type *type = sample_type(aw_buffer_text(text));
    assert_true(aw_type_identical(type, sample_type(printed(type))));
}

SAMPLE_TEST(the_limits_on_size_are_exact)
{
    struct aw_buffer *text = sample_buffer();
    memset(aw_buffer_reserve(text, AW_SCHEMA_MAX_BYTES + 1), ' ', AW_SCHEMA_MAX_BYTES + 1);
    memcpy(text->data, "[]", 2);
    text->size = AW_SCHEMA_MAX_BYTES;
    assert_non_null(aw_schema_parse(&sample_arena, aw_buffer_bytes(text), NULL, &sample_error));
    text->size++;
    assert_null(aw_schema_parse(&sample_arena, aw_buffer_bytes(text), NULL, &sample_error));
    sample_expect_error(AW_ERROR_SCHEMA, "16 MiB");

    assert_non_null(sample_try_schema(
        aw_arena_printf(&sample_arena, RECORD("N%0*d", ""), AW_SCHEMA_MAX_NAME_BYTES - 1, 0)));
    expect_refusal(aw_arena_printf(&sample_arena, RECORD("N%0*d", ""), AW_SCHEMA_MAX_NAME_BYTES, 0),
                   "longer than");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(printing_keeps_all_that_was_written),
        cmocka_unit_test(odd_spellings_are_read),
        cmocka_unit_test(names_resolve_by_namespace_and_reference),
        cmocka_unit_test(a_refusal_says_what_and_where),
        cmocka_unit_test(types_are_described_briefly),
        cmocka_unit_test(an_invalid_logical_type_is_its_underlying_type),
        cmocka_unit_test(a_wrong_spelling_lists_the_right_ones),
        cmocka_unit_test(identity_is_of_values_and_meaning),
        cmocka_unit_test(the_limit_on_depth_is_exact),
        cmocka_unit_test(the_limit_on_fields_counts_each_use),
        cmocka_unit_test(records_that_all_contain_one_another_count_once),
        cmocka_unit_test(the_limits_on_size_are_exact),
    };
    return SAMPLE_RUN(tests);
}
