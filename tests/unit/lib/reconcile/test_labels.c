/* Types as Kafka Connect and Debezium write them, and the properties that are published. */
#include "lib/reconcile/explain.h"
#include "lib/reconcile/support.h"
#include "tests/unit/lib/reconcile/trial.h"

#define DEBEZIUM(type, name) "{'type':'" type "','connect.name':'io.debezium.time." name "'}"
#define DATE DEBEZIUM("int", "Date")
#define CONNECT_DATE                                                                               \
    "{'type':'int','logicalType':'date','connect.name':'org.apache.kafka.connect.data.Date'}"
#define MILLIS DEBEZIUM("long", "Timestamp")
#define MICROS DEBEZIUM("long", "MicroTimestamp")
#define NUMERIC "io.debezium.data.VariableScaleDecimal{scale: int, value: bytes}"
#define SMALL(bits) "{'type':'int','connect.type':'int" #bits "'}"
#define ALLOWED(list)                                                                              \
    "{'type':'string','connect.name':'io.debezium.data.Enum',"                                     \
    "'connect.parameters':{'allowed':'" list "'}}"
#define JAVA_DECIMAL "{'type':'string','java-class':'java.math.BigDecimal'}"
#define TAGGED(type, tags) "{'type':'" type "','confluent:tags':[" tags "]}"
#define ONE_FIELD(rest) "{'type':'record','name':'Row','fields':[{'name':'f'," rest "}]}"

/* Checks the whole JSON of the first field's type. */
static const struct aw_reconciled *assert_type(const struct trial_job *job, const char *json)
{
    const struct aw_reconciled *result = assert_output(job, NULL);
    struct aw_reconciled first = {.output = result->output->fields[0].type};
    assert_string_equal(trial_json(&first), json);
    return result;
}

static const char *warning_of(const struct aw_reconciled *result, const char *key)
{
    json_t *explanation = aw_arena_keep_json(trial_arena(), aw_reconciled_explain(result));
    const json_t *warnings = json_object_get(explanation, "warnings");
    assert_in_range(json_array_size(warnings), 0, 1);
    return json_string_value(json_object_get(json_array_get(warnings, 0), key));
}

static void one_meaning_is_no_conflict(void **state)
{
    (void)state;
    assert_type(JOB(SCHEMAS("f: " DATE, "f: date"), .on_conflict = AW_CONFLICT_FAIL), DATE);
    assert_type(JOB(SCHEMA("f: " MICROS "; f: local-timestamp-micros"), .published = "f: " MICROS,
                    .on_conflict = AW_CONFLICT_FAIL),
                MICROS);
    assert_type(JOB(SCHEMAS("f: " MILLIS, "f: timestamp-millis"), .on_conflict = AW_CONFLICT_WIDEN),
                "'string'");
    assert_type(JOB(SCHEMAS("f: " MILLIS, "f: " MICROS), .on_conflict = AW_CONFLICT_WIDEN), MICROS);
    assert_true(assert_advised_cast_works(
        JOB(SCHEMAS("f: " MILLIS, "f: " MICROS), .on_conflict = AW_CONFLICT_FAIL)));
}

static void decimals_of_any_scale_share_a_field(void **state)
{
    (void)state;
    const struct aw_reconciled *result = assert_output(
        JOB(SCHEMAS("f: " NUMERIC, "f: big-decimal"), .on_conflict = AW_CONFLICT_FAIL),
        "f: {scale: int, value: bytes}");
    assert_becomes(result, "b1", "{'f':'1.50'}", "{'f':'1.50'}");
    result = assert_output(JOB(SCHEMAS("f: big-decimal", "f: " NUMERIC)), "f: big-decimal");
    assert_becomes(result, "b1", "{'f':'-0.5'}", "{'f':'-0.5'}");
    result = assert_output(
        JOB(SCHEMA("f: decimal(6,2)?; f: " NUMERIC), .on_conflict = AW_CONFLICT_WIDEN),
        "f: {scale: int, value: bytes}?");
    assert_becomes(result, "a1", "{'f':3}", "{'f':'3.00'}");
    result = assert_output(JOB(SCHEMA("f: " NUMERIC), .published = "f: decimal(6,2)"),
                           "f: decimal(6,2)");
    assert_becomes(result, "a1", "{'f':'1.5'}", "{'f':'1.50'}");
    assert_bad(result, "a1", "{'f':'1.505'}", "1.505");
    assert_string_equal(warning_of(result, "kind"), "coarse");
    assert_output(JOB(SCHEMAS("f: " NUMERIC, "f: {amount: int}")), "f: string");
    result = assert_output(JOB(.inputs = {{"f: " NUMERIC, .drop = "f.value"}}), "f: {scale: int}");
    assert_becomes(result, "a1", "{'f':'1.5'}", "{'f':{'scale':1}}");
}

static void connect_type_is_the_widest_or_absent(void **state)
{
    (void)state;
    assert_type(JOB(SCHEMAS("f: " SMALL(8), "f: " SMALL(16))), SMALL(16));
    assert_type(JOB(SCHEMAS("f: " SMALL(16), "f: " SMALL(8))), SMALL(16));
    assert_type(JOB(SCHEMAS("f: " SMALL(16), "f: int")), "'int'");
    assert_type(JOB(SCHEMA("f: int; f: " SMALL(16))), "'int'");
    assert_type(JOB(SCHEMA("f: " SMALL(8)), .published = "f: " SMALL(16)), SMALL(16));
    assert_false(assert_type(JOB(SCHEMA("f: " SMALL(8)), .published = "f: int"), "'int'")->changed);
    assert_true(assert_type(JOB(SCHEMA("f: int"), .published = "f: " SMALL(16)), "'int'")->changed);
    assert_type(JOB(SCHEMAS("f: [" SMALL(16) "]", "f: [int]")), "{'type':'array','items':'int'}");
}

static void a_shared_type_parts_where_its_properties_do(void **state)
{
    (void)state;
    const struct aw_reconciled *result = assert_output(
        JOB(SCHEMAS("p: V{n: " SMALL(16) "}, q: V", "p: V{n: " SMALL(16) "}, q: W{n: int}")), NULL);
    assert_says(trial_json(result), "'name':'V'...int16...'name':'V_2'...'type':'int'}]");
}

static void lists_are_pooled_in_order_of_first_appearance(void **state)
{
    (void)state;
    assert_type(JOB(SCHEMAS("f: " ALLOWED("S,M") "; f: " ALLOWED("XS,S"), "f: " ALLOWED("M,XL"))),
                ALLOWED("S,M,XS,XL"));
    assert_type(JOB(SCHEMA("f: " ALLOWED("b,a\\\\,b")), .published = "f: " ALLOWED("a\\\\,b,c")),
                ALLOWED("a\\\\,b,c,b"));
    assert_type(JOB(SCHEMAS("f: " TAGGED("int", "'A'"), "f: " TAGGED("long", "'B','A'"))),
                TAGGED("string", "'A','B'"));
    assert_type(JOB(.inputs = {{"f: " TAGGED("int", "'A'"), .cast = "f=long"}}),
                TAGGED("long", "'A'"));
    assert_type(JOB(SCHEMAS("f: {ssn: " TAGGED("int", "'PII'") "}", "f: int")),
                TAGGED("string", "'PII'"));
    const struct aw_reconciled *result =
        assert_output(JOB(SCHEMAS(ONE_FIELD("'type':'int','confluent:tags':['A']"),
                                  ONE_FIELD("'type':'int','confluent:tags':['B']")),
                          .published = "f: int"),
                      NULL);
    assert_says(trial_json(result), "'type':'int','confluent:tags':['A','B']");
}

static void what_is_not_true_of_all_is_not_published(void **state)
{
    (void)state;
    assert_type(JOB(SCHEMA("f: {'type':'string','connect.default':'new'}")), "'string'");
    assert_type(JOB(SCHEMA("f: string"), .published = "f: {'type':'string','connect.default':'x'}"),
                "'string'");
    assert_type(JOB(SCHEMAS("f: {'type':'bytes','connect.parameters':{'length':'5'}}",
                            "f: {'type':'bytes','connect.parameters':{'length':'9'}}")),
                "'bytes'");
    assert_type(JOB(SCHEMAS("f: " JAVA_DECIMAL, "f: string")), "'string'");
    assert_type(JOB(SCHEMAS("f: " JAVA_DECIMAL, "f: " JAVA_DECIMAL)), JAVA_DECIMAL);
    assert_type(JOB(.inputs = {{"f: " MICROS, .cast = "f=long"}}), "'long'");
    const struct aw_reconciled *result = assert_output(
        JOB(SCHEMAS(ONE_FIELD("'type':'int','logicalType':'date'"), "f: long")), NULL);
    assert_says(trial_json(result), "{'name':'f','type':'string'}");
}

static void a_published_key_is_not_changed_for_a_default_that_fills_nothing(void **state)
{
    (void)state;
    static const char serial[] = "id: {'type':'int','connect.default':0}";
    assert_type(JOB(SCHEMA(serial), .combination = AW_COMBINE_KEYS), "'int'");
    assert_false(assert_output(
                     JOB(SCHEMA(serial), .published = serial, .combination = AW_COMBINE_KEYS), NULL)
                     ->changed);
    assert_type(JOB(SCHEMAS(serial, "n: int"), .published = serial, .combination = AW_COMBINE_KEYS),
                "['null','int']");
}

static void strings_and_coarse_units_are_warned_of(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(JOB(SCHEMAS("f: string", "f: " DATE), .published = "f: string"), NULL);
    assert_says(warning_of(result, "message"), "`f`...string...values of b");
    result = assert_type(JOB(SCHEMA("f: " MICROS), .published = "f: " MILLIS), MILLIS);
    assert_says(warning_of(result, "message"), "`f`...coarser...MicroTimestamp] in a");
    result = assert_output(JOB(.inputs = {{"f: int", .cast = "f=string"}}), NULL);
    assert_null(warning_of(result, "kind"));
    result = assert_output(JOB(SCHEMA("f: " MILLIS), .published = "f: " MICROS), NULL);
    assert_null(warning_of(result, "kind"));
}

/* The text by which a value of input 0, the stream, or of input 1, the side, is matched. */
static const char *match_text(const struct aw_reconciled *result,
                              const struct aw_reconcile_request *request, size_t input,
                              const char *json)
{
    struct aw_arena *arena = trial_arena();
    struct aw_error err;
    struct aw_side_types side = aw_reconciled_path_types(arena, result, 1, "f");
    const struct aw_mapping *mapping =
        aw_reconciled_path_text(arena, result, input, 0, "f", input == 0 ? &side : NULL, &err);
    assert_non_null(mapping);
    return trial_run(mapping, request->inputs[input].writers->schema,
                     aw_type_or_null(arena, aw_type_primitive(AW_STRING)),
                     aw_arena_printf(arena, "{'f':%s}", json));
}

static void labelled_values_find_their_equals(void **state)
{
    (void)state;
    static const struct {
        const char *types[2];
        const char *values[2];
        bool match;
    } pairs[] = {
        {{DATE, DATE}, {"5", "5"}, true},
        {{DATE, "long"}, {"5", "5"}, true},
        {{DATE, "date"}, {"5", "5"}, true},
        {{DATE, "date"}, {"5", "6"}, false},
        {{DATE, "string"}, {"5", "'1970-01-06'"}, true},
        {{DATE, "string"}, {"5", "'soon'"}, false},
        {{CONNECT_DATE, "int"}, {"5", "5"}, true},
        {{CONNECT_DATE, DATE}, {"5", "5"}, true},
        {{"date", "int"}, {"5", "5"}, false},
        {{MILLIS, MICROS}, {"5", "5000"}, true},
        {{MILLIS, MICROS}, {"5", "5"}, false},
        {{MICROS, "timestamp-millis"}, {"5000", "5"}, true},
        {{MICROS, "timestamp-millis"}, {"5001", "5"}, false},
        {{MICROS, MICROS}, {"'infinity'", "'infinity'"}, true},
        {{NUMERIC, "int"}, {"'5'", "5"}, true},
    };
    struct aw_arena *arena = trial_arena();
    for (size_t i = 0; i < 2 * AW_COUNT_OF(pairs); i++) {
        size_t stream = i % 2;
        const char *const *types = pairs[i / 2].types;
        const char *const *values = pairs[i / 2].values;
        struct trial_job job = {SCHEMAS(aw_arena_printf(arena, "f: %s", types[stream]),
                                        aw_arena_printf(arena, "f: %s", types[1 - stream])),
                                .combination = AW_COMBINE_SIDE_BY_SIDE};
        const struct aw_reconciled *result = assert_output(&job, NULL);
        const char *sought = match_text(result, trial_request(&job), 0, values[stream]);
        const char *held = match_text(result, trial_request(&job), 1, values[1 - stream]);
        assert_null(strstr(sought, "bad:"));
        if ((strcmp(sought, held) == 0) != pairs[i / 2].match)
            fail_msg("%s seeks %s; %s holds %s", types[stream], sought, types[1 - stream], held);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL(one_meaning_is_no_conflict),
        TRIAL(decimals_of_any_scale_share_a_field),
        TRIAL(connect_type_is_the_widest_or_absent),
        TRIAL(a_shared_type_parts_where_its_properties_do),
        TRIAL(lists_are_pooled_in_order_of_first_appearance),
        TRIAL(what_is_not_true_of_all_is_not_published),
        TRIAL(labelled_values_find_their_equals),
        TRIAL(a_published_key_is_not_changed_for_a_default_that_fills_nothing),
        TRIAL(strings_and_coarse_units_are_warned_of),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
