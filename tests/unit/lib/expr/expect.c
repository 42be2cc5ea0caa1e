#include "tests/unit/lib/expr/expect.h"

#define LOGICAL(kind, name) "{'type':'" kind "','logicalType':'" name "'}"
#define LABELLED(kind, name) "{'type':'" kind "','connect.name':'io.debezium." name "'}"
#define OPTIONAL(type) "['null'," type "]"
#define POINT RECORD("Point", FIELD("tags", ARRAY("'string'")) "," FIELD("x", "'int'"))
#define VARIABLE                                                                                   \
    "{'type':'record','name':'V','connect.name':'io.debezium.data.VariableScaleDecimal',"          \
    "'fields':[" FIELD("scale", "'int'") "," FIELD("value", "'bytes'") "]}"

static const char *const fields[][3] = {
    {"i", "'int'", "2"},
    {"l", "'long'", "-9223372036854775808"},
    {"small", "{'type':'int','connect.type':'int16'}", "7"},
    {"f", "'float'", "0.1"},
    {"d", "'double'", "2.675"},
    {"m", "{'type':'bytes'" DECIMAL(6, 2) "}", "'125.00'"},
    {"wide", FIXED(16, DECIMAL(38, 4)), "'-1234567890123456789012345.6789'"},
    {"variable", VARIABLE, "'1.2345'"},
    {"s", "'string'", "'Zürich 42'"},
    {"missing", OPTIONAL("'string'"), "null"},
    {"last", "['int','null']", "5"},
    {"end", "'boolean'", "true"},
    {"raw", "'bytes'", "'AP8='"},
    {"status", ENUM("'live','test'"), "'test'"},
    {"id", LOGICAL("string", "uuid"), "'B68A35A7-17AD-35B3-AF2A-AE46EDB4545A'"},
    {"id16", "{'type':'fixed','name':'U','size':16" UUID "}",
     "'b68a35a7-17ad-35b3-af2a-ae46edb4545a'"},
    {"day", LOGICAL("int", "date"), "'2020-04-08'"},
    {"time", LOGICAL("int", "time-millis"), "'21:08:24.915'"},
    {"ms", LOGICAL("long", "timestamp-millis"), "1586380104915"},
    {"ns", LOGICAL("long", "timestamp-nanos"), "1586380104915000001"},
    {"local", LOGICAL("long", "local-timestamp-millis"), "1586380104915"},
    {"micro", LABELLED("long", "time.MicroTimestamp"), "1586380104915000"},
    {"forever", LABELLED("long", "time.MicroTimestamp"), "9223372036854775807"},
    {"never", LABELLED("int", "time.Date"), "2146033979"},
    {"zoned", LABELLED("string", "time.ZonedTimestamp"), "'2020-04-08T23:08:24.915+02:00'"},
    {"tags", ARRAY("'string'"), "['p','q']"},
    {"points", ARRAY(OPTIONAL(POINT)), "[{'tags':['a','b'],'x':1},null,{'tags':[],'x':3}]"},
    {"counts", MAP("'long'"), "{'a':1,'b':2}"},
    {"either", "['int','string']", "'12'"},
    {"eithers", ARRAY("['int','string']"), "[1,'two']"},
    {"ship", OPTIONAL(RECORD("Ship", FIELD("city", "'string'"))), "null"},
    {"bio", "'string'", "'" EXAMPLE_PLACEHOLDER "'"},
    {"photo", "'bytes'", "'X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=='"},
    {"absent", "'int'", NULL},
    {"$key", RECORD("Key", FIELD("id", "'long'")), "{'id':7}"},
};

const struct aw_type *expect_row_type(void)
{
    struct aw_buffer *text = sample_buffer();
    aw_buffer_append_text(text, "{'type':'record','name':'Row','fields':[");
    for (size_t i = 0; i < AW_COUNT_OF(fields); i++)
        aw_buffer_printf(text, "%s{'name':'%s','type':%s}", i > 0 ? "," : "", fields[i][0],
                         fields[i][1]);
    aw_buffer_append_text(text, "]}");
    return sample_type(aw_buffer_text(text));
}

const json_t *expect_row(void)
{
    struct aw_buffer *text = sample_buffer();
    for (size_t i = 0; i < AW_COUNT_OF(fields); i++) {
        if (fields[i][2] != NULL)
            aw_buffer_printf(text, "%s'%s':%s", i > 0 ? "," : "{", fields[i][0], fields[i][2]);
    }
    aw_buffer_append_text(text, "}");
    return sample_json(aw_buffer_text(text));
}

struct example expect_prepared(const char *expression)
{
    struct example example;
    if (!example_prepare(&sample_arena, expect_row_type(), aw_bytes_of_text(expression), &example,
                         &sample_error))
        fail_msg("%s", sample_error.message);
    return example;
}

static const char *outcome_of(const char *expression)
{
    struct example example;
    struct aw_bytes text;
    struct aw_buffer *outcome = sample_buffer();
    bool ran = example_prepare(&sample_arena, expect_row_type(), aw_bytes_of_text(expression),
                               &example, &sample_error);
    if (ran) {
        struct aw_expr_workspace *workspace = aw_expr_workspace_create();
        struct aw_expr_record record = example_record(&sample_arena, &example, expect_row());
        ran = example_run(&sample_arena, &example, &record, workspace, &text, &sample_error);
        aw_expr_workspace_destroy(workspace);
    }
    if (!ran) {
        aw_buffer_printf(outcome, "%s! %s", aw_error_kind_name(sample_error.kind),
                         sample_error.message);
        return aw_buffer_text(outcome);
    }
    aw_type_describe(aw_expr_type(example.program), outcome);
    text = text.data != NULL ? text : aw_bytes_of_text("NULL");
    aw_buffer_printf(outcome, ": %.*s", (int)text.size, (const char *)text.data);
    return aw_buffer_text(outcome);
}

static bool is_as_expected(const char *expression, const char *expected)
{
    const char *outcome = outcome_of(expression);
    const char *words = strstr(expected, "! ");
    bool matches = words == NULL ? strcmp(outcome, expected) == 0
                                 : strncmp(outcome, expected, (size_t)(words - expected)) == 0 &&
                                       strstr(outcome, words + 2) != NULL &&
                                       strstr(outcome, EXAMPLE_SECRET) == NULL;
    if (!matches)
        print_error("%.200s\n  gives    %.400s\n  expected %s\n", expression, outcome, expected);
    return matches;
}

void expect_one(const char *expression, const char *outcome)
{
    assert_true(is_as_expected(expression, outcome));
}

void expect_all(const struct expectation *expectations, size_t count)
{
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++)
        wrong += !is_as_expected(expectations[i].expression, expectations[i].outcome);
    assert_int_equal(wrong, 0);
}

const char *expect_repeated(const char *before, const char *middle, const char *after, size_t count)
{
    struct aw_buffer *text = sample_buffer();
    for (size_t i = 0; i <= 2 * count; i++)
        aw_buffer_append_text(text, i < count ? before : i == count ? middle : after);
    return aw_buffer_text(text);
}
