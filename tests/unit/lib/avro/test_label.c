#include "lib/avro/convert.h"
#include "lib/avro/temporal.h"
#include "tests/unit/lib/avro/sample.h"

#define DEBEZIUM(type, name) "{'type':'" type "','connect.name':'io.debezium.time." name "'}"
#define DATE DEBEZIUM("int", "Date")
#define TIME DEBEZIUM("int", "Time")
#define MICRO_TIME DEBEZIUM("long", "MicroTime")
#define NANO_TIME DEBEZIUM("long", "NanoTime")
#define MILLIS DEBEZIUM("long", "Timestamp")
#define MICROS DEBEZIUM("long", "MicroTimestamp")
#define ZONED DEBEZIUM("string", "ZonedTimestamp")
#define NUMERIC                                                                                    \
    RECORD("io.debezium.data.VariableScaleDecimal",                                                \
           FIELD("scale", "'int'") "," FIELD("value", "'bytes'"))
#define CONNECT_DECIMAL                                                                            \
    "{'type':'bytes','connect.name':'org.apache.kafka.connect.data.Decimal',"                      \
    "'connect.parameters':{'scale':'2','connect.decimal.precision':'6'}}"

/* A value as JSON, and its text afterwards. NULL is a value that must be refused. */
struct example {
    const char *from;
    const char *to;
    const char *before;
    const char *after;
};

static void check(struct example example)
{
    const struct aw_type *from = sample_type(example.from);
    const struct aw_type *to = sample_type(example.to);
    struct aw_bytes value = sample_encode(from, example.before);
    struct aw_buffer *out = sample_buffer();
    struct aw_cursor in = aw_cursor_over(value);
    enum aw_conversion conversion = aw_conversion_between(from, to);
    bool is_copy = conversion == AW_CONVERSION_COPY;
    bool converted = is_copy || aw_convert(conversion, from, to, &in, out, &sample_error);
    if (converted != (example.after != NULL))
        fail_msg("%s %s to %s: %s", example.from, example.before, example.to,
                 converted ? "accepted" : sample_error.message);
    if (converted)
        assert_string_equal(sample_text(to, is_copy ? value : aw_buffer_bytes(out)), example.after);
    else
        assert_int_equal(sample_error.kind, AW_ERROR_CONVERSION);
}

static void check_all(const struct example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++)
        check(examples[i]);
}

SAMPLE_TEST(times_convert_by_their_meaning)
{
    static const struct example examples[] = {
        {DATE, "string", "18360", "2020-04-08"},
        {DATE, "long", "18360", "18360"},
        {DATE, "timestamp-millis", "1", "1970-01-02T00:00:00.000Z"},
        {NANO_TIME, "string", "1000000001", "00:00:01.000000001"},
        {NANO_TIME, "time-millis", "1000000", "00:00:00.001"},
        {NANO_TIME, "time-millis", "1000001", NULL},
        {TIME, "timestamp-millis", "1", NULL},
        {MICROS, "string", "1586380104915001", "2020-04-08T21:08:24.915001"},
        {MICROS, "timestamp-millis", "1586380104915000", "2020-04-08T21:08:24.915Z"},
        {MICROS, "timestamp-millis", "1586380104915001", NULL},
        {MICROS, "local-timestamp-nanos", "1", "1970-01-01T00:00:00.000001000"},
        {"local-timestamp-micros", "timestamp-micros", "1", NULL},
        {"string", MILLIS, "'2020-04-08T23:08:24+02:00'", "2020-04-08T21:08:24.000"},
        {ZONED, "timestamp-millis", "'2020-04-08T23:08:24.915000+02:00'",
         "2020-04-08T21:08:24.915Z"},
        {ZONED, "timestamp-millis", "'2020-04-08T23:08:24.915001Z'", NULL},
        {ZONED, "local-timestamp-millis", "'9999-04-08T23:08:24Z'", "9999-04-08T23:08:24.000"},
        {ZONED, "timestamp-nanos", "'9999-04-08T23:08:24Z'", NULL},
        {ZONED, "date", "'2020-04-08T00:00:00Z'", "2020-04-08"},
        {DEBEZIUM("long", "Date"), "string", "5", "5"},
    };
    check_all(examples, AW_COUNT_OF(examples));
}

SAMPLE_TEST(infinity_and_midnight_pass_or_are_refused)
{
    static const struct example examples[] = {
        {MICROS, "string", "9223372036854775807", "infinity"},
        {MILLIS, "string", "-9223372036832400000", "-infinity"},
        {MICROS, "long", "9223372036854775807", "9223372036854775807"},
        {MICROS, "timestamp-millis", "9223372036825200000", NULL},
        {MILLIS, MICROS, "9223372036825200000", NULL},
        {DATE, "string", "2146033979", "infinity"},
        {DATE, "timestamp-millis", "2146033979", NULL},
        {"string", DATE, "'-infinity'", "-infinity"},
        {"string", "date", "'infinity'", NULL},
        {ZONED, "string", "'infinity'", "infinity"},
        {ZONED, "timestamp-micros", "'infinity'", NULL},
        {MICRO_TIME, "string", "86400000000", "24:00:00.000000"},
        {TIME, MICRO_TIME, "86400000", "24:00:00.000000"},
    };
    check_all(examples, AW_COUNT_OF(examples));
    __int128_t zoned = 0;
    assert_true(aw_zoned_nanos(aw_bytes_of_text("infinity"), &zoned));
    assert_true(zoned == aw_temporal_nanos(sample_type(DATE), 2146033979));
    assert_true(zoned > aw_temporal_nanos(sample_type("timestamp-millis"), INT64_MAX));
}

SAMPLE_TEST(variable_decimals_keep_their_scale)
{
    static const struct example examples[] = {
        {NUMERIC, "string", "{'scale':2,'value':'MEg='}", "123.60"},
        {NUMERIC, "string", "{'scale':-2,'value':'/w=='}", "-100"},
        {NUMERIC, "decimal(8,3)", "'1.5'", "1.500"},
        {NUMERIC, "decimal(8,3)", "'1.0005'", NULL},
        {NUMERIC, "long", "'12.00'", "12"},
        {NUMERIC, "double", "0.25", "0.25"},
        {NUMERIC, "big-decimal", "'0.10'", "0.10"},
        {"big-decimal", NUMERIC, "'-7.500'", "-7.500"},
        {"decimal(6,2)", NUMERIC, "3", "3.00"},
        {"long", "big-decimal", "1200", "1200"},
        {CONNECT_DECIMAL, "decimal(8,4)", "'1.25'", "1.2500"},
    };
    check_all(examples, AW_COUNT_OF(examples));
    const struct aw_type *big = sample_type("big-decimal");
    assert_string_equal(sample_text(big, sample_hex("08 04 3048 04")), "123.60");
    assert_string_equal(sample_text(sample_type(ARRAY(NUMERIC)), sample_hex("02 02 02 0f 00")),
                        "[\"1.5\"]");
    struct aw_number number;
    assert_false(aw_leaf_decimal(big, sample_hex("04 3048"), &number, &sample_error));
    sample_expect_error(AW_ERROR_MALFORMED, "digits and a scale");
    assert_false(aw_leaf_decimal(big, sample_hex("02 01 ffffffff0f"), &number, &sample_error));
    sample_expect_error(AW_ERROR_TOO_LARGE, "digits");
}

SAMPLE_TEST(a_label_is_its_logical_type_but_is_written_as_it_was)
{
    static const char *const pairs[][2] = {
        {DATE, "date"}, {MICROS, "local-timestamp-micros"}, {CONNECT_DECIMAL, "decimal(6,2)"}};
    for (size_t i = 0; i < AW_COUNT_OF(pairs); i++) {
        assert_true(aw_type_identical(sample_type(pairs[i][0]), sample_type(pairs[i][1])));
        json_t *written = aw_schema_to_json(sample_type(pairs[i][0]));
        assert_true(json_equal(written, sample_json(pairs[i][0])));
        json_decref(written);
    }
    assert_false(aw_type_identical(sample_type(MICROS), sample_type("timestamp-micros")));
    assert_false(aw_type_identical(sample_type(ZONED), sample_type("string")));
}

SAMPLE_TEST(what_java_reads_is_read)
{
    const struct aw_type *type =
        sample_type("{/* a */'type':'record','name':'R','doc':'a // b /* NaN \\ud800 "
                    "\\ud83d\\ude00 \\\\', // c\n"
                    "'fields':[{'name':'x','type':'double','default':NaN},"
                    "{'name':'y','type':'float','default':-Infinity}]} // d");
    assert_string_equal(json_string_value(json_object_get(type->properties, "doc")),
                        "a // b /* NaN \xEF\xBF\xBD \xF0\x9F\x98\x80 \\");
    assert_string_equal(sample_text(type, sample_encode(type, "{}")),
                        "{\"x\":\"NaN\",\"y\":\"-Infinity\"}");
    assert_null(sample_try_schema("'int' \n/* open"));
    sample_expect_error(AW_ERROR_SCHEMA, "line 2");
    assert_true(aw_type_identical(
        sample_type("{'type':'bytes','logicalType':'decimal','precision':'6','scale':'2'}"),
        sample_type("decimal(6,2)")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_convert_by_their_meaning),
        cmocka_unit_test(infinity_and_midnight_pass_or_are_refused),
        cmocka_unit_test(variable_decimals_keep_their_scale),
        cmocka_unit_test(a_label_is_its_logical_type_but_is_written_as_it_was),
        cmocka_unit_test(what_java_reads_is_read),
    };
    return SAMPLE_RUN(tests);
}
