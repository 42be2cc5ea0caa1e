/* What the published schema allows. */
#include "tests/unit/lib/reconcile/trial.h"

static const struct {
    const char *published;
    const char *input;
    const char *output;
} retypings[] = {
    {"string", "{x: int}", "string"},
    {"long", "int", "long"},
    {"double", "float", "double"},
    {"bytes", "fixed(2)", "bytes"},
    {"int?", "int", "int?"},
    {"int|null", "int?", "int|null"},
    {"enum(B,A)", "enum(A)", "enum(B,A)"},
    {"int|string", "string", "int|string"},
    {"decimal(6,2)", "decimal(3,1)", "decimal(6,2)"},
    {"timestamp-micros", "timestamp-millis", "timestamp-micros"},
    /* From here on, the published type does not hold the input. */
    {"int", "long", "long"},
    {"int", "float", "double"},
    {"float", "int", "double"},
    {"int", "int?", "int?"},
    {"null", "int", "int?"},
    {"[int]", "[long?]", "[long?]"},
    {"enum(B)", "enum(A)", "enum(B,A)"},
    {"int|string", "string|long", "long|string"},
    {"decimal(6,2)", "decimal(8,4)", "decimal(6,2)"},
    {"decimal(6,2)", "decimal(9,2)", "decimal(9,2)"},
    {"timestamp-millis", "timestamp-micros", "timestamp-millis"},
    {"time-millis", "time-micros", "time-millis"},
    {"int", "boolean", "boolean"},
    {"int", "{x: int}", "{x: int}"},
    {"timestamp-millis", "local-timestamp-millis", "string"},
    {"timestamp-millis", "long", "string"},
    {"date", "timestamp-millis", "string"},
    {"{'type':'long','connect.name':'Millis'}", "{'type':'long','connect.name':'Micros'}",
     "string"},
};

enum {
    FIRST_MISFIT = 10
};

static void a_published_type_stays_grows_or_is_replaced(void **state)
{
    (void)state;
    struct aw_arena *arena = trial_arena();
    for (size_t i = 0; i < AW_COUNT_OF(retypings); i++) {
        struct trial_job job = {SCHEMA(aw_arena_printf(arena, "f: %s", retypings[i].input)),
                                .published =
                                    aw_arena_printf(arena, "f: %s", retypings[i].published)};
        assert_output(&job, aw_arena_printf(arena, "f: %s", retypings[i].output));
        job.on_conflict = AW_CONFLICT_FAIL;
        if (i < FIRST_MISFIT) {
            assert_false(assert_output(&job, job.published)->changed);
        } else {
            assert_refused(&job, AW_ERROR_SCHEMA, "`f`...published...a (version 1)...on_conflict");
            assert_advised_cast_works(&job);
        }
    }
}

static void values_convert_exactly_or_are_bad(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(JOB(SCHEMA("t: timestamp-micros, d: decimal(7,3)"),
                          .published = "t: timestamp-millis, d: decimal(6,2)"),
                      "t: timestamp-millis, d: decimal(6,2)");
    assert_false(result->changed);
    assert_becomes(result, "a1", "{'t':2000,'d':'1.250'}",
                   "{'t':'1970-01-01T00:00:00.002Z','d':'1.25'}");
    assert_bad(result, "a1", "{'t':2001,'d':'1.250'}", "t");
    assert_bad(result, "a1", "{'t':2000,'d':'1.255'}", "d");
}

static void a_decimal_that_grows_restates_its_precision_for_kafka_connect(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(JOB(SCHEMA("d: decimal(9,2)"),
                          .published = "d: {'type':'bytes','logicalType':'decimal','precision':6,"
                                       "'scale':2,'connect.parameters':"
                                       "{'connect.decimal.precision':'6'}}"),
                      "d: decimal(9,2)");
    assert_says(trial_json(result), "'connect.decimal.precision':'9'");
}

static void a_published_decimal_never_becomes_a_string(void **state)
{
    (void)state;
    const struct aw_reconciled *result = assert_output(
        JOB(SCHEMAS("d: string", "d: int"), .published = "d: decimal(6,2)"), "d: decimal(6,2)");
    assert_becomes(result, "a1", "{'d':'1.5'}", "{'d':'1.50'}");
    assert_becomes(result, "b1", "{'d':2}", "{'d':'2.00'}");
    assert_bad(result, "a1", "{'d':'many'}", "d");
    assert_refused(JOB(SCHEMAS("d: decimal(6,2)", "d: boolean"), .published = "d: decimal(6,2)"),
                   AW_ERROR_SCHEMA, "`d` is decimal(6,2)...boolean in b (version 1)...`rename`");
    assert_refused(JOB(SCHEMA("d: decimal(6,2)|string; d: decimal(6,2)|int"),
                       .published = "d: decimal(6,2)|string"),
                   AW_ERROR_SCHEMA, "`d` is decimal(6,2)|string...misread");
}

static void a_branch_keeps_its_units_when_its_union_changes(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(JOB(SCHEMA("u: A{t: timestamp-micros, n: int}|int|string"),
                          .published = "u: A{t: timestamp-millis}|int"),
                      "u: {t: timestamp-millis, n: int?}|int|string");
    assert_becomes(result, "a1", "{'u':{'t':2000,'n':1}}",
                   "{'u':{'t':'1970-01-01T00:00:00.002Z','n':1}}");
    assert_output(JOB(SCHEMA("u: [decimal(5,3)]|int"), .published = "u: [decimal(4,2)]"),
                  "u: [decimal(4,2)]|int");
    assert_output(JOB(SCHEMA("u: y.A{t: time-micros}|x.A{t: time-micros}"),
                      .published = "u: x.A{t: time-millis}"),
                  "u: {t: time-millis}|{t: time-micros}");
    assert_output(JOB(SCHEMA("u: y.A{t: time-micros}|int"), .published = "u: x.A{t: time-millis}"),
                  "u: {t: time-millis}|int");
}

static void new_fields_come_last_and_are_nullable(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(JOB(SCHEMA("x: {p: int}, r: {new: int, old: int}, n: int"),
                          .published = "n: int, r: {old: int}", .source_field = "origin",
                          .on_conflict = AW_CONFLICT_FAIL),
                      "n: int, r: {old: int, new: int?}, x: {p: int}?, origin: string?");
    assert_becomes(result, "a1", "{'x':{'p':1},'r':{'new':2,'old':3},'n':4}",
                   "{'n':4,'r':{'old':3,'new':2},'x':{'p':1},'origin':'a'}");
}

static void fields_that_no_input_has_stay(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(JOB(SCHEMA("n: int"), .published = "gone: L{v: int, next: L?}, n: int"),
                      "gone: {v: int, next: L?}?, n: int");
    assert_becomes(result, "a1", "{'n':1}", "{'gone':null,'n':1}");
    assert_output(JOB(SCHEMA("n: int"), .published = "s: string, l: [int]"),
                  "s: string?, l: [int]?, n: int?");
    assert_output(JOB(SCHEMA("who: int; name@who: int"), .published = "who: int"),
                  "who: int?, name: int?");
}

static void fields_that_a_selection_excludes_go(void **state)
{
    (void)state;
    const char *all = "a: int, b: int, r: {c: int, d: int}";
    assert_output(
        JOB(.inputs = {{.schemas = all, .drop = "r.c", .rename = "a=z"}}, .published = all),
        "b: int, r: {d: int}, z: int?");
    assert_output(JOB(.inputs = {{.schemas = "b: int", .fields = "b"}}, .published = all),
                  "b: int");
    assert_output(
        JOB(.inputs = {{.schemas = "a: int, b: int", .drop = "a"}, {.schemas = "a: int, b: int"}},
            .published = "a: int, b: int"),
        "a: int?, b: int");
    assert_output(JOB(.inputs = {{.schemas = "b: int", .fields = "b"}, {.schemas = "b: int"}},
                      .published = "a: int?, b: int"),
                  "a: int?, b: int");
}

static void one_shard_may_upgrade_a_recursive_type_or_a_branch(void **state)
{
    (void)state;
    const char *old = "l: L{next: L?}, u: int|A{x: int}";
    const struct aw_reconciled *first = assert_output(JOB(SCHEMAS(old, old)), NULL);
    assert_output(JOB(SCHEMAS(old, "l: L{next: L?, v: int}, u: int|A{x: long}"), .after = first),
                  "l: {next: L?, v: int?}, u: int|{x: long}");
}

static void racing_replicas_converge(void **state)
{
    (void)state;
    const struct aw_reconciled *start = assert_output(JOB(SCHEMAS("n: int", "n: int")), "n: int");
    const struct aw_reconciled *one = assert_output(
        JOB(SCHEMAS("n: int; n: int, x: int", "n: int"), .after = start), "n: int, x: int?");
    const struct aw_reconciled *two =
        assert_output(JOB(SCHEMAS("n: int", "n: int; n: long, y: int"), .after = one),
                      "n: long, x: int?, y: int?");
    assert_false(assert_output(JOB(SCHEMAS("n: int; n: int, x: int", "n: int"), .after = two), NULL)
                     ->changed);
}

static void a_schema_that_someone_else_published_stays_as_written(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(JOB(SCHEMA("s: string?, n: int"),
                          .published = "shop.Order{n@old: long = 3, s: string|null = 'x'}"),
                      "n: long, s: string|null");
    assert_false(result->changed);
    assert_becomes(result, "a1", "{'s':null,'n':1}", "{'n':1,'s':null}");
    result = assert_output(JOB(SCHEMA("n: boolean"), .published = "n: int = 3"), "n: boolean");
    assert_null(strstr(trial_json(result), "default"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL(a_published_type_stays_grows_or_is_replaced),
        TRIAL(values_convert_exactly_or_are_bad),
        TRIAL(a_decimal_that_grows_restates_its_precision_for_kafka_connect),
        TRIAL(a_published_decimal_never_becomes_a_string),
        TRIAL(a_branch_keeps_its_units_when_its_union_changes),
        TRIAL(new_fields_come_last_and_are_nullable),
        TRIAL(fields_that_no_input_has_stay),
        TRIAL(fields_that_a_selection_excludes_go),
        TRIAL(one_shard_may_upgrade_a_recursive_type_or_a_branch),
        TRIAL(racing_replicas_converge),
        TRIAL(a_schema_that_someone_else_published_stays_as_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
