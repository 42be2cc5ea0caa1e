/* Several inputs, and the policies for their conflicts. */
#include "tests/unit/lib/reconcile/trial.h"

static const struct {
    const char *a;
    const char *b;
    const char *widened;
} conflicts[] = {
    {"int", "long", "long"},
    {"int", "float", "double"},
    {"float", "double", "double"},
    {"long", "double", "string"},
    {"long", "float", "string"},
    {"int", "boolean", "string"},
    {"enum(A,B)", "enum(B,A,C)", "enum(A,B,C)"},
    {"enum(A)", "string", "string"},
    {"fixed(2)", "fixed(3)", "bytes"},
    {"fixed(2)", "bytes", "bytes"},
    {"bytes", "string", "string"},
    {"decimal(5,1)", "decimal(4,3)", "decimal(7,3)"},
    {"decimal(1000,0)", "decimal(2,1)", "string"},
    {"decimal(5,1)", "bytes", "string"},
    {"time-millis", "time-micros", "time-micros"},
    {"timestamp-nanos", "timestamp-millis", "timestamp-nanos"},
    {"timestamp-millis", "local-timestamp-millis", "string"},
    {"timestamp-millis", "long", "string"},
    {"date", "int", "string"},
    {"uuid", "string", "string"},
    {"uuid", "{'type':'fixed','name':'U','size':16,'logicalType':'uuid'}", "uuid"},
    {"int", "{'type':'int','logicalType':'odd'}", "string"},
    {"{'type':'long','connect.name':'Millis'}", "{'type':'long','connect.name':'Micros'}",
     "string"},
    {"int", "{'type':'long','connect.name':'Micros'}", "string"},
    {"[int]", "map<int>", "string"},
    {"{x: int}", "int", "string"},
    {"int|string", "int|boolean", "string"},
    {"int|string", "int", "int|string"},
    {"string|int", "boolean", "string"},
    {"A{x: int}|int", "B{x: int}|int", "string"},
    {"A{x: int}|int", "A{x: int, y: int}|int", "string"},
    {"L{next: L?}", "L{next: L?, v: int}", "string"},
    {"L{next: L?}", "{v: int}", "string"},
};

static void each_policy_settles_each_conflict(void **state)
{
    (void)state;
    struct aw_arena *arena = trial_arena();
    for (size_t i = 0; i < AW_COUNT_OF(conflicts); i++) {
        const char *a = aw_arena_printf(arena, "f: %s", conflicts[i].a);
        const char *b = aw_arena_printf(arena, "f: %s", conflicts[i].b);
        assert_output(JOB(SCHEMAS(a, b)), "f: string");
        assert_output(JOB(SCHEMAS(b, a)), "f: string");
        assert_output(JOB(SCHEMAS(a, b), .on_conflict = AW_CONFLICT_WIDEN),
                      aw_arena_printf(arena, "f: %s", conflicts[i].widened));
        assert_refused(JOB(SCHEMAS(a, b), .on_conflict = AW_CONFLICT_FAIL), AW_ERROR_SCHEMA,
                       "`f`...a (version 1)...b (version 1)...cast...on_conflict");
        assert_true(assert_advised_cast_works(JOB(SCHEMAS(a, b), .on_conflict = AW_CONFLICT_FAIL)));
        assert_true(assert_advised_cast_works(JOB(SCHEMAS(b, a), .on_conflict = AW_CONFLICT_FAIL)));
    }
}

static void fields_come_in_order_of_first_appearance(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(JOB(SCHEMAS("x: int, id: int", "y: int, id: int, X: int")),
                      "x: int?, id: int, y: int?, X: int?");
    assert_becomes(result, "b1", "{'y':1,'id':2,'X':3}", "{'x':null,'id':2,'y':1,'X':3}");
    assert_says(trial_json(result), "'name':'x','type':['null','int'],'default':null");
}

static void nullability_is_no_difference_of_type(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(JOB(SCHEMAS("s: string|null, n: null, z: null, l: [int?], u: int|null|string",
                                  "s: string, n: int, z: null, l: [int], u: string|int"),
                          .on_conflict = AW_CONFLICT_FAIL),
                      "s: string?, n: int?, z: null, l: [int?], u: int|string?");
    assert_becomes(result, "a1", "{'s':null,'n':null,'z':null,'l':[null,1],'u':'x'}",
                   "{'s':null,'n':null,'z':null,'l':[null,1],'u':'x'}");
    assert_output(JOB(SCHEMAS("{'type':'record','name':'R','fields':[{'name':'n','type':['int']}]}",
                              "n: int")),
                  "n: int");
}

static void values_convert_straight_from_their_writers(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(JOB(SCHEMAS("n: int; n: double", "n: string")), "n: string");
    assert_becomes(result, "a1", "{'n':1}", "{'n':'1'}");
    assert_becomes(result, "a2", "{'n':1.0}", "{'n':'1.0'}");
}

static void structures_merge_at_any_depth(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(JOB(SCHEMAS("m: map<[{x: int, k: int}]>", "m: map<[{k: long, y: int}?]>")),
                      "m: map<[{x: int?, k: string, y: int?}?]>");
    assert_becomes(result, "b1", "{'m':{'p':[null,{'k':1,'y':2}]}}",
                   "{'m':{'p':[null,{'x':null,'k':'1','y':2}]}}");
}

static void identical_recursive_types_are_kept(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(JOB(SCHEMAS("t: T{v: int, kids: [T]}", "t: U{kids: [U], v: int?}")),
                      "t: {v: int?, kids: [T]}");
    assert_becomes(result, "b1", "{'t':{'kids':[{'kids':[],'v':2}],'v':1}}",
                   "{'t':{'v':1,'kids':[{'v':2,'kids':[]}]}}");
    assert_output(JOB(SCHEMAS("r: {x: int, l: L{next: L?}}", "r: {l: L{next: L?}}")),
                  "r: {x: int?, l: {next: L?}}");
}

static void a_recursive_top_level_merges_by_field(void **state)
{
    (void)state;
    assert_output(JOB(SCHEMAS("Node{v: int, next: Node?}", "w: int")),
                  "v: int?, next: {v: int, next: Node_2?}?, w: int?");
    assert_output(JOB(SCHEMAS("Node{v: int, next: Node?}", "Node{v: long, next: Node?}")),
                  "v: string, next: string?");
}

static void other_top_levels_count_as_a_field_value(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(JOB(SCHEMAS("'string'", "['null','int']")), "value: string?");
    assert_becomes(result, "b1", "7", "{'value':'7'}");
    result = assert_output(JOB(SCHEMAS("'bytes'", "n: int")), "value: bytes?, n: int?");
    assert_becomes(result, "a1", "'AQI='", "{'value':'AQI=','n':null}");
    assert_string_equal(result->output->name, "Row");
}

static void keys_are_not_wrapped(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(JOB(SCHEMAS("'int'", "'string'"), .combination = AW_COMBINE_KEYS), "string");
    assert_becomes(result, "a1", "7", "7");
    assert_output(JOB(SCHEMAS("a.Key{id: int}", "b.Key{id: int}"), .combination = AW_COMBINE_KEYS),
                  "id: int");
    assert_refused(JOB(SCHEMAS("'int'", "'long'"), .combination = AW_COMBINE_KEYS,
                       .on_conflict = AW_CONFLICT_FAIL),
                   AW_ERROR_SCHEMA, "the key is int...long...keys: bytes");
}

static void the_first_appearance_gives_doc_and_properties(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(JOB(SCHEMAS("{'type':'record','name':'A','doc':'one','fields':[{'name':'s','"
                                  "doc':'two','pii':true,'type':{'type':'string','k':3}}]}",
                                  "{'type':'record','name':'B','doc':'x','fields':[{'name':'s','"
                                  "doc':'x','type':'string'}]}")),
                      "s: string");
    assert_says(trial_json(result), "'name':'A'...'k':3...'doc':'two','pii':true");
    assert_says(trial_json(result), "'doc':'one'");
    assert_null(strstr(trial_json(result), "'x'"));
}

static void the_source_field_holds_the_topic(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(JOB(SCHEMAS("n: int", "m: int"), .source_field = "origin"),
                      "n: int?, m: int?, origin: string");
    assert_becomes(result, "b1", "{'m':1}", "{'n':null,'m':1,'origin':'b'}");
    assert_output(JOB(SCHEMA("Node{next: Node?}"), .source_field = "origin"),
                  "next: {next: Node_2?}?, origin: string");
    assert_output(
        JOB(.inputs = {{.schemas = "n: int, m: int", .fields = "n"}}, .source_field = "origin"),
        "n: int, origin: string");
    assert_refused(JOB(SCHEMAS("n: int", "origin: int"), .source_field = "origin"), AW_ERROR_SCHEMA,
                   "source_field `origin`...b (version 1)...rename");
}

static void a_refusal_names_path_types_inputs_and_remedies(void **state)
{
    (void)state;
    assert_refused(
        JOB(.inputs = {{.schemas = "n: int; to: {code: int}", .rename = "to=ship to.code=zip"},
                       {.schemas = "ship: {zip: string}"}},
            .on_conflict = AW_CONFLICT_FAIL),
        AW_ERROR_SCHEMA,
        "field `ship.zip` is int in a (version 2) but string in b (version 1)\n...`cast: {to.code: "
        "string}` to a...schema.on_conflict to string");
    assert_refused(JOB(SCHEMAS("l: [long]", "l: [int]"), .on_conflict = AW_CONFLICT_FAIL),
                   AW_ERROR_SCHEMA, "an element of field `l` is long...int...widen");
    assert_true(assert_advised_cast_works(
        JOB(SCHEMAS("l: [string]", "l: [int]"), .on_conflict = AW_CONFLICT_FAIL)));
    assert_true(assert_advised_cast_works(JOB(SCHEMAS("n: int", "n: string"), .published = "n: int",
                                              .on_conflict = AW_CONFLICT_FAIL)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL(each_policy_settles_each_conflict),
        TRIAL(fields_come_in_order_of_first_appearance),
        TRIAL(nullability_is_no_difference_of_type),
        TRIAL(values_convert_straight_from_their_writers),
        TRIAL(structures_merge_at_any_depth),
        TRIAL(identical_recursive_types_are_kept),
        TRIAL(a_recursive_top_level_merges_by_field),
        TRIAL(other_top_levels_count_as_a_field_value),
        TRIAL(keys_are_not_wrapped),
        TRIAL(the_first_appearance_gives_doc_and_properties),
        TRIAL(the_source_field_holds_the_topic),
        TRIAL(a_refusal_names_path_types_inputs_and_remedies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
