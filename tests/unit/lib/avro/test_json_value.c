#include "lib/avro/json_value.h"
#include "lib/avro/limits.h"
#include "tests/unit/lib/avro/sample.h"

#define ORDER                                                                                      \
    RECORD("Order",                                                                                \
           FIELD("id", "'int'") "," FIELD(                                                         \
               "note", "['string','null']") ",{'name':'raw','type':'bytes','default':'\\u00ff'}"   \
                                            "," FIELD("ship",                                      \
                                                      "['null'," RECORD(                           \
                                                          "Ship", FIELD("zip", "'int'")) "]"))

static bool encodes(const char *schema, const char *json)
{
    struct aw_buffer *out = sample_buffer();
    aw_buffer_append_byte(out, 7);
    bool encoded = aw_json_encode(sample_type(schema), sample_json(json), out, &sample_error);
    assert_true(encoded || out->size == 1);
    return encoded;
}

SAMPLE_TEST(values_are_taken_as_people_write_them)
{
    static const char *const cases[][3] = {
        {ORDER, "{'id':1}", "{'id':1,'note':null,'raw':'/w==','ship':null}"},
        {ORDER, "{'ship':{'zip':2},'raw':'','note':'n','id':1.0}",
         "{'id':1,'note':'n','raw':'','ship':{'zip':2}}"},
        {"double", "3", "3.0"},
        {"float", "3.14159265358979", "3.1415927"},
        {"decimal(6,2)", "12.5", "12.50"},
        {"decimal(6,2)", "12", "12.00"},
        {"date", "18360", "2020-04-08"},
        {"timestamp-millis", "'2020-04-08 23:08:24+02:00'", "2020-04-08T21:08:24.000Z"},
        {RECORD("R", "{'name':'n','type':['null','int'],'default':5}"), "{}", "{'n':5}"},
        {RECORD("R", "{'name':'n','type':['null','int'],'default':5}"), "{'n':null}", "{'n':null}"},
        {RECORD("R", "{'name':'n','type':['null','int'],'default':'null'}"), "{}", "{'n':null}"},
    };
    for (size_t i = 0; i < AW_COUNT_OF(cases); i++) {
        const struct aw_type *type = sample_type(cases[i][0]);
        assert_string_equal(sample_text(type, sample_encode(type, cases[i][1])),
                            sample_quoted(cases[i][2]));
    }
}

SAMPLE_TEST(an_error_names_the_field)
{
    static const char *const cases[][3] = {
        {ORDER, "{}", "field `id`: it is missing"},
        {ORDER, "{'id':1,'nope':2}", "field `nope`: the record `Order` has no such field"},
        {ORDER, "{'id':1,'ship':{'zip':'2'}}", "field `ship.zip`: `\"2\"`"},
        {ORDER, "{'id':2147483648}", "`2147483648` does not convert exactly to int"},
        {ORDER, "{'id':1.5}", "`1.5`"},
        {ORDER, "{'id':null}", "`null`"},
        {ORDER, "{'id':1,'raw':'hello'}", "base64"},
        {ORDER, "{'id':1,'note':{'string':'x'}}", "field `note`: `{...}`"},
        {ORDER, "[]", "`[...]`"},
        {ENUM("'A'"), "'B'", "enum(A)"},
        {"date", "'8.4.2020'", "such as 2020-04-08"},
        {"float", "1e39", "float"},
        {"double", "'1.5'", "double"},
        {"decimal(30,2)", "12345678901234567890.12", "in quotes"},
    };
    for (size_t i = 0; i < AW_COUNT_OF(cases); i++) {
        assert_false(encodes(cases[i][0], cases[i][1]));
        sample_expect_error(AW_ERROR_CONVERSION, cases[i][2]);
    }
}

SAMPLE_TEST(defaults_are_read_as_avro_writes_them)
{
    static const char *const cases[][3] = {
        {"bytes", "'\\u0000\\u00ff'", "0400ff"},
        {"bytes", "'\\u0100'", NULL},
        {"decimal(4,2)", "'0H'", "043048"},
        {"decimal(4,2)", "1.5", NULL},
        {FIXED(2, ""), "'a'", NULL},
        {"['double','long']", "1", "00000000000000f03f"},
        {"['null','string']", "'x'", "020278"},
        {"float", "'NaN'", "0000c07f"},
        {RECORD("R", "{'name':'n','type':'int','default':1}"), "{'other':0}", "02"},
    };
    for (size_t i = 0; i < AW_COUNT_OF(cases); i++) {
        struct aw_buffer *out = sample_buffer();
        bool encoded = aw_default_encode(sample_type(cases[i][0]), sample_json(cases[i][1]), out,
                                         &sample_error);
        assert_int_equal(encoded, cases[i][2] != NULL);
        assert_string_equal(sample_to_hex(aw_buffer_bytes(out)), encoded ? cases[i][2] : "");
    }
}

static const char *chain_of(int depth, const char *last)
{
    struct aw_buffer *text = sample_buffer();
    for (int i = 0; i < depth; i++)
        aw_buffer_append_text(text, "{'next':");
    aw_buffer_append_text(text, last);
    for (int i = 0; i < depth; i++)
        aw_buffer_append_text(text, "}");
    return aw_buffer_text(text);
}

SAMPLE_TEST(the_limit_on_depth_is_exact)
{
    assert_true(encodes(LIST, chain_of(AW_RECORD_MAX_DEPTH, "null")));
    assert_false(encodes(LIST, chain_of(AW_RECORD_MAX_DEPTH + 1, "null")));
    sample_expect_error(AW_ERROR_TOO_LARGE, "1000 deep");
    assert_false(encodes(RECORD("R", "{'name':'r','type':'R','default':{}}"), "{}"));
    sample_expect_error(AW_ERROR_TOO_LARGE, "1000 deep");
}

SAMPLE_TEST(nested_choices_do_not_multiply)
{
    const char *schema = RECORD(
        "A", FIELD("next", "['null','A'," RECORD("B", FIELD("next", "['null','A','B']")) "]"));
    assert_false(encodes(schema, chain_of(200, "true")));
    sample_expect_error(AW_ERROR_CONVERSION, "field `next`");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_taken_as_people_write_them),
        cmocka_unit_test(an_error_names_the_field),
        cmocka_unit_test(defaults_are_read_as_avro_writes_them),
        cmocka_unit_test(the_limit_on_depth_is_exact),
        cmocka_unit_test(nested_choices_do_not_multiply),
    };
    return SAMPLE_RUN(tests);
}
