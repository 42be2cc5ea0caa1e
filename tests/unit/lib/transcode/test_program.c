#include <inttypes.h>

#include "lib/avro/oracle.h"
#include "lib/reconcile/reconcile.h"
#include "lib/transcode/assembler.h"
#include "tests/unit/lib/transcode/sketch.h"

#define A FIELD("a", "'int'")
#define B FIELD("b", "'string'")
#define C FIELD("c", "['null','double']")
#define LONG_TEXT "a string that is much longer than the widest of the short copies that are made"

static const struct aw_mapping *between(const char *from, const char *to)
{
    return sketch_by_name(sample_type(from), sample_type(to));
}

static void expect_result(const struct aw_type *type, struct aw_bytes result, const char *json)
{
    if (result.data == NULL || !aw_oracle_check(type, result, &sample_error))
        fail_msg("%s: %s", json, sample_error.message);
    assert_string_equal(sample_text(type, result), sample_quoted(json));
}

/* Also checks that the record is refused when it is cut anywhere, or has a byte more. */
static void expect(const struct aw_mapping *mapping, const char *before, const char *after)
{
    const char *hex = sample_to_hex(sample_encode(mapping->from, before));
    expect_result(mapping->to, sketch_run(mapping, sample_hex(hex)), after);
    for (size_t length = 0; length < strlen(hex); length += 2) {
        const char *cut = aw_arena_copy_span(&sample_arena, hex, length);
        assert_null(sketch_run(mapping, sample_hex(cut)).data);
        sample_expect_error(AW_ERROR_MALFORMED, "");
    }
    assert_null(sketch_run(mapping, sample_hex(aw_arena_printf(&sample_arena, "%s00", hex))).data);
    sample_expect_error(AW_ERROR_MALFORMED, "after its end");
}

SAMPLE_TEST(fields_are_dropped_added_and_reordered)
{
    const char *from = RECORD("R", A "," B "," C);
    const char *record = "{'a':1,'b':'" LONG_TEXT "','c':2.5}";
    expect(between(from, from), record, record);
    expect(between(from, RECORD("R", "")), record, "{}");
    expect(between(from, RECORD("R", A "," C)), record, "{'a':1,'c':2.5}");
    expect(between(from, RECORD("R", C "," B "," A)), record,
           "{'c':2.5,'b':'" LONG_TEXT "','a':1}");
    expect(between(from, RECORD("R", "{'name':'x','type':['null','int'],'default':null}," C
                                     ",{'name':'y','type':'string','default':'DE'}," A)),
           record, "{'x':null,'c':2.5,'y':'DE','a':1}");
}

SAMPLE_TEST(fields_that_wait_for_their_turn_come_out_whole)
{
    const char *inner = FIELD("s", RECORD("S", A "," B));
    const char *fields[] = {A, B, FIELD("n", "'null'"), C, inner};
    const char *values[] = {"'a':1", ("'b':'" LONG_TEXT "'"), "'n':null", "'c':2.5",
                            "'s':{'a':2,'b':'y'}"};
    const char *optional[] = {FIELD("a", "['null','long']"), FIELD("b", "['null','string']"),
                              fields[2], C, FIELD("s", RECORD("S", B "," A))};
    const char *from = aw_arena_printf(&sample_arena, RECORD("R", "%s,%s,%s,%s,%s"), fields[0],
                                       fields[1], fields[2], fields[3], fields[4]);
    const char *record = aw_arena_printf(&sample_arena, "{%s,%s,%s,%s,%s}", values[0], values[1],
                                         values[2], values[3], values[4]);
    /* Every choice of one to four of the fields in every order, as they are and in wider types. */
    for (unsigned choice = 0; choice < 2 * 6 * 6 * 6 * 6; choice++) {
        bool is_wider = choice % 2;
        const char *to = "";
        const char *result = "";
        unsigned used = 0;
        for (unsigned rest = choice / 2; rest % 6 > 0 && !(used >> rest % 6 & 1U); rest /= 6) {
            unsigned i = rest % 6 - 1;
            const char *comma = used != 0 ? "," : "";
            used |= 1U << rest % 6;
            to = aw_arena_printf(&sample_arena, "%s%s%s", to, comma,
                                 is_wider ? optional[i] : fields[i]);
            result = aw_arena_printf(&sample_arena, "%s%s%s", result, comma,
                                     is_wider && i == 4 ? "'s':{'b':'y','a':2}" : values[i]);
        }
        const struct aw_mapping *mapping =
            between(from, aw_arena_printf(&sample_arena, RECORD("R", "%s"), to));
        expect_result(mapping->to, sketch_run(mapping, sample_encode(mapping->from, record)),
                      aw_arena_printf(&sample_arena, "{%s}", result));
    }
}

SAMPLE_TEST(a_recursive_record_is_reordered_at_every_level)
{
    const struct aw_type *from = sample_type(RECORD("L", A "," FIELD("next", "['null','L']")));
    const struct aw_type *to = sample_type(RECORD("L", FIELD("next", "['null','L']") "," A));
    struct aw_mapping *list = sketch(AW_MAPPING_RECORD, from, to, 2, NULL, sketch_copy("int"));
    struct aw_mapping *link = sketch(AW_MAPPING_BRANCH, from, to->fields[0].type, 1, list);
    link->branch = 1;
    list->sources = (const int[]){1, 0};
    list->children[0] = sketch(AW_MAPPING_UNION, from->fields[1].type, link->to, 2,
                               sketch_by_name(sample_type("'null'"), link->to), link);
    expect(list, "{'a':1,'next':{'a':2,'next':{'a':3}}}",
           "{'next':{'next':{'next':null,'a':3},'a':2},'a':1}");
}

SAMPLE_TEST(numbers_and_lengths_of_every_size_are_read_up_to_the_end)
{
    const struct aw_mapping *mappings[] = {sketch_copy("long"), sketch_copy("int"),
                                           sketch_convert("long", "string"),
                                           sketch_convert("int", "string")};
    for (unsigned bits = 0; bits < 64; bits++) {
        int64_t largest = (int64_t)((UINT64_C(1) << bits) - 1);
        for (size_t i = 0; i < 2 * AW_COUNT_OF(mappings); i++) {
            int64_t value = i % 2 ? largest : -largest - 1;
            const struct aw_mapping *mapping = mappings[i / 2];
            const char *text = aw_arena_printf(&sample_arena, "%" PRId64, value);
            if (mapping->from->kind == AW_LONG || bits < 32) {
                expect(mapping, text, text);
            } else {
                assert_null(sketch_run(mapping, sample_encode(sample_type("long"), text)).data);
                sample_expect_error(AW_ERROR_MALFORMED, "more than 32 bits");
            }
        }
    }
    static const int lengths[] = {63, 64, 8191, 8192};
    for (size_t i = 0; i < AW_COUNT_OF(lengths); i++) {
        const char *text = aw_arena_printf(&sample_arena, "%0*d", lengths[i], 7);
        const struct aw_type *string = sample_type("string");
        struct aw_bytes record =
            sample_encode(string, aw_arena_printf(&sample_arena, "'%s'", text));
        expect_result(string, sketch_run(sketch_copy("string"), record), text);
        record.size--;
        assert_null(sketch_run(sketch_copy("string"), record).data);
    }
}

SAMPLE_TEST(a_glance_checks_only_as_far_as_it_reads)
{
    const struct aw_mapping *mapping = between(RECORD("R", B "," A "," C), RECORD("R", A));
    const struct aw_program *glance =
        aw_program_compile_glance(&sample_arena, mapping, &sample_error);
    struct aw_buffer *out = sample_buffer();
    assert_true(
        aw_program_run(glance, sample_hex("0278 0e ff"), sketch_workspace(), out, &sample_error));
    assert_string_equal(sample_to_hex(aw_buffer_bytes(out)), "0e");
    assert_false(
        aw_program_run(glance, sample_hex("0678 0e"), sketch_workspace(), out, &sample_error));
    sample_expect_error(AW_ERROR_MALFORMED, "field `b`");
}

SAMPLE_TEST(one_field_can_feed_several)
{
    expect(between(RECORD("R", A "," B),
                   RECORD("R", "{'name':'t','type':'string','aliases':['a']}," B "," A
                               ",{'name':'d','type':'double','aliases':['a']}")),
           "{'a':7,'b':'x'}", "{'t':'7','b':'x','a':7,'d':7.0}");
}

SAMPLE_TEST(reordering_nests)
{
    expect(between(RECORD("R", B "," FIELD("l", ARRAY(MAP(RECORD("S", A "," C "," B)))) "," A),
                   RECORD("R", A "," FIELD("l", ARRAY(MAP(RECORD("S", B "," A)))) "," B)),
           "{'b':'x','l':[{'k':{'a':1,'c':1.0,'b':'p'},'j':{'a':2,'b':'q'}},{}],'a':3}",
           "{'a':3,'l':[{'k':{'b':'p','a':1},'j':{'b':'q','a':2}},{}],'b':'x'}");
}

SAMPLE_TEST(runs_of_every_length_are_copied_whole)
{
    const struct aw_mapping *mapping =
        between(ARRAY(RECORD("R", B "," A)),
                ARRAY(RECORD("R", FIELD("a", "'string'") "," FIELD("b", "['null','string']"))));
    struct aw_buffer *before = sample_buffer();
    struct aw_buffer *after = sample_buffer();
    for (int length = 1; length < 140; length++) {
        char opening = length > 1 ? ',' : '[';
        aw_buffer_printf(before, "%c{'b':'%0*d','a':%d}", opening, length, 7, -length);
        aw_buffer_printf(after, "%c{'a':'%d','b':'%0*d'}", opening, -length, length, 7);
    }
    aw_buffer_append_byte(before, ']');
    aw_buffer_append_byte(after, ']');
    expect_result(mapping->to,
                  sketch_run(mapping, sample_encode(mapping->from, aw_buffer_text(before))),
                  aw_buffer_text(after));
}

SAMPLE_TEST(an_error_inside_nested_items_names_the_whole_path)
{
    const char *schema = RECORD(
        "R",
        FIELD("l", ARRAY(RECORD("S", FIELD("m", ARRAY(RECORD("T", FIELD("ok", "'boolean'"))))))));
    assert_null(sketch_run(sketch_copy(schema), sample_hex("02 020100 02 040107 00 00")).data);
    sample_expect_error(AW_ERROR_MALFORMED, "field `l.m.ok`: the boolean is 7");
}

SAMPLE_TEST(unions_and_enums_get_new_indexes)
{
    const char *values = "[null,1,'s',null,2]";
    expect(between(ARRAY("['string','null','int']"), ARRAY("['null','int','string']")), values,
           values);
    expect(between(ARRAY("['null','int','string']"), ARRAY("['null','int','string','long']")),
           values, values);
    expect(between(ARRAY("['int','null','string']"), ARRAY("['null','string']")), values,
           "[null,'1','s',null,'2']");
    expect(between(ARRAY("'int'"), ARRAY("['null','long']")), "[1,2]", "[1,2]");
    expect(between(ARRAY(ENUM("'A','B','C'")), ARRAY(ENUM("'C','B','D','A'"))), "['A','B','C','B']",
           "['A','B','C','B']");
}

SAMPLE_TEST(any_type_becomes_its_text)
{
    expect(sketch_convert(LIST, "string"), "{'next':{}}", "{'next':{'next':null}}");
    expect(sketch_convert("['null','string']", "string"), "'bare'", "bare");
    expect(between(RECORD("R", A "," FIELD("l", ARRAY("'string'")) "," B),
                   RECORD("R", A "," FIELD("l", "'string'") "," B)),
           "{'a':1,'l':['" LONG_TEXT "'],'b':'x'}", "{'a':1,'l':'[\\'" LONG_TEXT "\\']','b':'x'}");
}

static const struct aw_mapping *chained(const struct aw_mapping *first,
                                        const struct aw_mapping *second)
{
    return sketch(AW_MAPPING_CHAIN, first->from, second->to, 2, first, second);
}

SAMPLE_TEST(chains_feed_one_result_to_the_next)
{
    const struct aw_mapping *parse = sketch_convert("string", "long");
    const struct aw_mapping *stamp = sketch_convert("long", "timestamp-millis");
    const struct aw_mapping *print = between("timestamp-millis", "['null','string']");
    expect(chained(parse, chained(stamp, print)), "'+1'", "1970-01-01T00:00:00.001Z");
    expect(chained(chained(parse, stamp), print), "'+1'", "1970-01-01T00:00:00.001Z");
    expect(chained(between(RECORD("R", A "," B "," C), RECORD("R", B "," A)),
                   sketch_convert(RECORD("R", B "," A), "string")),
           "{'a':1,'b':'x'}", "{'b':'x','a':1}");
}

SAMPLE_TEST(a_default_that_fails_its_cast_condemns_only_records)
{
    const struct aw_mapping *cast = sketch_convert("string", "int");
    struct aw_mapping *constant = sketch(AW_MAPPING_CONSTANT, cast->from, cast->to, 1, cast);
    struct aw_mapping *mapping =
        sketch_by_name(sample_type(RECORD("R", B)), sample_type(RECORD("R", A)));
    mapping->children[0] = constant;
    constant->constant = sample_json("'12'");
    expect(mapping, "{'b':'x'}", "{'a':12}");
    constant->constant = sample_json("'twelve'");
    assert_null(sketch_run(mapping, sample_hex("00")).data);
    sample_expect_error(AW_ERROR_CONVERSION, "field `a`: `twelve`");
    constant->constant = sample_json("12");
    assert_null(aw_program_compile(&sample_arena, mapping, &sample_error));
    sample_expect_error(AW_ERROR_SCHEMA, "field `a`: its default is not valid");
}

SAMPLE_TEST(an_impossible_cast_condemns_each_record)
{
    const struct aw_mapping *mapping =
        between(RECORD("R", FIELD("s", RECORD("S", FIELD("a", "'bytes'")))),
                RECORD("R", FIELD("s", RECORD("S", A))));
    assert_null(sketch_run(mapping, sample_hex("00")).data);
    sample_expect_error(AW_ERROR_CONVERSION, "field `s.a`: no value of type bytes converts to int");
}

SAMPLE_TEST(the_size_of_a_block_is_kept_only_while_it_is_true)
{
    struct aw_bytes record = sample_hex("03 04 0204  02 06  00");
    assert_string_equal(sample_to_hex(sketch_run(sketch_copy(ARRAY("'int'")), record)),
                        "03040204020600");
    assert_string_equal(
        sample_to_hex(sketch_run(between(ARRAY("'int'"), ARRAY("'string'")), record)),
        "040231023202023300");
    assert_string_equal(
        sample_to_hex(
            sketch_run(between(RECORD("R", FIELD("l", ARRAY("'int'"))), RECORD("R", "")), record)),
        "");
}

SAMPLE_TEST(a_top_level_bytes_has_no_length)
{
    assert_string_equal(sample_to_hex(sketch_run(sketch_copy("bytes"), sample_hex("ff00"))),
                        "ff00");
    assert_string_equal(
        sample_to_hex(sketch_run(between("bytes", "['null','bytes']"), sample_hex("ff"))),
        "0202ff");
    assert_string_equal(sample_to_hex(sketch_run(between(FIXED(1, ""), "bytes"), sample_hex("ff"))),
                        "ff");
}

SAMPLE_TEST(bytes_that_do_not_match_are_refused_with_their_field)
{
    static const char *const cases[][3] = {
        {"'boolean'", "02", "the boolean is 2"},
        {"'int'", "8080808010", "more than 32 bits"},
        {"'int'", "808080808000 0000", "more than 32 bits"},
        {"'long'", "80808080808080808002", "more than 64 bits"},
        {"'long'", "8080808080808080808000", "more than 64 bits"},
        {"'double'", "00000000", "ends before this double"},
        {"'string'", "01", "is -1"},
        {"'bytes'", "feffffff0f 00", "is 2147483647, but"},
        {ENUM("'A'"), "02", "index 1 is out of range"},
        {ENUM("'A'"), "01", "index -1 is out of range"},
        {"['null','int']", "04", "index 2 is out of range"},
        {"[]", "00", "index 0 is out of range"},
        {ARRAY("'int'"), "feffffffffffffff7f 00", "items, but"},
        {ARRAY("'int'"), "ffffffffffffffffff01 00 00", "items, but"},
        {ARRAY("'int'"), "01 04 02 00", "not the size that it states"},
        {ARRAY("'int'"), "01 7e 02 00", "does not fit"},
        {MAP("'int'"), "01 01 00 00 00", "does not fit"},
    };
    for (size_t i = 0; i < AW_COUNT_OF(cases); i++) {
        const char *from = aw_arena_printf(
            &sample_arena, RECORD("R", FIELD("s", RECORD("S", FIELD("f", "%s")))), cases[i][0]);
        const struct aw_mapping *mappings[] = {
            sketch_copy(from),
            between(from, from),
            between(from, RECORD("R", "")),
            between(from, RECORD("R", FIELD("s", RECORD("S", FIELD("f", "'string'"))))),
        };
        for (size_t way = 0; way < AW_COUNT_OF(mappings); way++) {
            assert_null(sketch_run(mappings[way], sample_hex(cases[i][1])).data);
            assert_non_null(strstr(sample_error.message, "field `s.f`: "));
            sample_expect_error(AW_ERROR_MALFORMED, cases[i][2]);
        }
    }
}

SAMPLE_TEST(the_assembler_interleaves_the_inputs)
{
    const struct aw_type *output = sample_type(RECORD(
        "R", A "," C "," FIELD("gone", "['null','int']") "," B "," FIELD("d", "['int','null']")));
    const struct aw_type *stream = sample_type(RECORD("R", B "," A));
    const struct aw_type *side = sample_type(RECORD("R", FIELD("d", "'int'") "," C));
    const struct aw_assembler *assembler =
        aw_assembler_compile(&sample_arena, output, (const int[]){0, 1, AW_NO_OWNER, 0, 1}, 2);
    struct aw_share shares[] = {
        {sketch_compile(sketch_by_name(stream, output)), sample_encode(stream, "{'a':1,'b':'x'}")},
        {sketch_compile(sketch_by_name(side, output)), sample_encode(side, "{'c':0.5,'d':4}")},
    };
    struct aw_buffer *out = sample_buffer();
    assert_true(aw_assembler_run(assembler, shares, sketch_workspace(), out, &sample_error));
    expect_result(output, aw_buffer_bytes(out), "{'a':1,'c':0.5,'gone':null,'b':'x','d':4}");

    out->size = 0;
    shares[1].record.size--;
    assert_false(aw_assembler_run(assembler, shares, sketch_workspace(), out, &sample_error));
    sample_expect_error(AW_ERROR_MALFORMED, "field `c`");
    shares[1].program = NULL;
    assert_true(aw_assembler_run(assembler, shares, sketch_workspace(), out, &sample_error));
    expect_result(output, aw_buffer_bytes(out), "{'a':1,'c':null,'gone':null,'b':'x','d':null}");

    shares[0].program = NULL;
    assert_false(aw_assembler_run(assembler, shares, sketch_workspace(), out, &sample_error));
    sample_expect_error(AW_ERROR_CONVERSION, "field `a`");
}

SAMPLE_TEST(the_assembler_checks_an_input_that_supplies_no_field)
{
    const struct aw_type *output = sample_type(RECORD("R", A));
    const struct aw_assembler *assembler =
        aw_assembler_compile(&sample_arena, output, (const int[]){1}, 2);
    struct aw_share shares[] = {
        {sketch_compile(sketch_by_name(sample_type(RECORD("R", B)), output)), sample_hex("0278")},
        {sketch_compile(sketch_by_name(output, output)), sample_hex("0e")},
    };
    struct aw_buffer *out = sample_buffer();
    assert_true(aw_assembler_run(assembler, shares, sketch_workspace(), out, &sample_error));
    expect_result(output, aw_buffer_bytes(out), "{'a':7}");
    shares[0].record.size--;
    assert_false(aw_assembler_run(assembler, shares, sketch_workspace(), out, &sample_error));
    sample_expect_error(AW_ERROR_MALFORMED, "field `b`");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_are_dropped_added_and_reordered),
        cmocka_unit_test(fields_that_wait_for_their_turn_come_out_whole),
        cmocka_unit_test(a_recursive_record_is_reordered_at_every_level),
        cmocka_unit_test(numbers_and_lengths_of_every_size_are_read_up_to_the_end),
        cmocka_unit_test(a_glance_checks_only_as_far_as_it_reads),
        cmocka_unit_test(one_field_can_feed_several),
        cmocka_unit_test(reordering_nests),
        cmocka_unit_test(runs_of_every_length_are_copied_whole),
        cmocka_unit_test(an_error_inside_nested_items_names_the_whole_path),
        cmocka_unit_test(unions_and_enums_get_new_indexes),
        cmocka_unit_test(any_type_becomes_its_text),
        cmocka_unit_test(chains_feed_one_result_to_the_next),
        cmocka_unit_test(a_default_that_fails_its_cast_condemns_only_records),
        cmocka_unit_test(an_impossible_cast_condemns_each_record),
        cmocka_unit_test(the_size_of_a_block_is_kept_only_while_it_is_true),
        cmocka_unit_test(a_top_level_bytes_has_no_length),
        cmocka_unit_test(bytes_that_do_not_match_are_refused_with_their_field),
        cmocka_unit_test(the_assembler_interleaves_the_inputs),
        cmocka_unit_test(the_assembler_checks_an_input_that_supplies_no_field),
    };
    return SAMPLE_RUN(tests);
}
