/* Sides beside any combination of inputs, `into`, `output.drop`, and matches on the row so far. */
#include "tests/unit/lib/reconcile/trial.h"

#include "lib/avro/json_value.h"
#include "lib/base/json.h"
#include "lib/reconcile/draft.h"
#include "lib/reconcile/explain.h"
#include "lib/transcode/assembler.h"
#include "tests/unit/lib/reconcile/shorthand.h"

#define INPUT(text)                                                                                \
    {                                                                                              \
        .schemas = (text)                                                                          \
    }
#define SIDE(...)                                                                                  \
    {                                                                                              \
        .side = "key", .schemas = __VA_ARGS__                                                      \
    }
#define PEOPLE(lookup)                                                                             \
    {                                                                                              \
        .schemas = "name: string", .topic = "people", .side = (lookup)                             \
    }

/* One character for each field: its share, or `-`. */
static void assert_shares(const struct aw_reconciled *result, const char *shares)
{
    char found[16] = {0};
    for (size_t i = 0; i < result->output->count; i++)
        found[i] = (char)(result->owners[i] == AW_NO_OWNER ? '-' : '0' + result->owners[i]);
    assert_string_equal(found, shares);
}

static const struct aw_type *newest_schema(const struct aw_reconciled *result, size_t input)
{
    const struct aw_reconcile_input *given = &result->detail->request.inputs[input];
    return given->writers[given->writer_count - 1].schema;
}

/* The row that one record of each topic gives, in its newest version. NULL leaves a topic out. */
#define assert_row(result, wanted, ...)                                                            \
    assert_string_equal(assemble(result, (const char *[MOST_TRIAL_INPUTS]){__VA_ARGS__}), wanted)

static const char *assemble(const struct aw_reconciled *result, const char *const *records)
{
    struct aw_arena *arena = trial_arena();
    struct aw_error err;
    struct aw_share shares[MOST_TRIAL_INPUTS] = {0};
    struct aw_buffer encoded[MOST_TRIAL_INPUTS] = {0};
    for (size_t i = 0; i < MOST_TRIAL_INPUTS; i++) {
        if (records[i] == NULL)
            continue;
        json_t *value = json_loads(shorthand_requote(arena, records[i]), JSON_DECODE_ANY, NULL);
        assert_true(aw_json_encode(newest_schema(result, i), aw_arena_keep_json(arena, value),
                                   &encoded[i], &err));
        size_t writer = result->detail->request.inputs[i].writer_count - 1;
        shares[result->shares[i]] = (struct aw_share){
            aw_program_compile(arena, aw_reconciled_mapping(arena, result, i, writer, &err), &err),
            aw_buffer_bytes(&encoded[i])};
    }
    struct aw_workspace *workspace = aw_workspace_create();
    struct aw_buffer out = {0};
    assert_true(aw_assembler_run(
        aw_assembler_compile(arena, result->output, result->owners, result->share_count), shares,
        workspace, &out, &err));
    const char *text = trial_text(result->output, aw_buffer_bytes(&out));
    aw_workspace_destroy(workspace);
    aw_buffer_free(&out);
    for (size_t i = 0; i < MOST_TRIAL_INPUTS; i++)
        aw_buffer_free(&encoded[i]);
    return text;
}

/* What the last side finds at `path`, given a record of `topic`; or the error. */
static const char *row_text(const struct aw_reconciled *result, const char *path, char topic,
                            const char *json)
{
    const struct aw_reconcile_request *request = &result->detail->request;
    size_t input = (size_t)(topic - 'a');
    size_t share = 0;
    struct aw_error err;
    if (!aw_reconciled_row_share(result, request->input_count - 1, path, &share, &err)) {
        assert_int_equal(err.kind, AW_ERROR_USAGE);
        return aw_arena_copy_text(trial_arena(), err.message);
    }
    assert_int_equal(share, result->shares[input]);
    const struct aw_mapping *mapping = aw_reconciled_row_text(
        trial_arena(), result, input, request->inputs[input].writer_count - 1, path, NULL, &err);
    return trial_run(mapping, newest_schema(result, input),
                     shorthand_parse(trial_arena(), "match: string?"), json);
}

#define assert_match(result, path, topic, json, wanted)                                            \
    assert_string_equal(row_text(result, path, topic, json), "{'match':" wanted "}")

static void sides_follow_the_merged_inputs_and_the_source_field(void **state)
{
    (void)state;
    const struct aw_reconciled *result = assert_output(
        JOB(.inputs = {INPUT("n: int"), INPUT("t: int, n: int"),
                       SIDE("n: string, origin: int", .may_be_absent = true), SIDE("'long'")},
            .source_field = "origin"),
        "n: int, t: int?, origin: string, n_0: string?, origin_0: int?, value: long");
    assert_shares(result, "000112");
    assert_row(result, "{'n':1,'t':null,'origin':'a','n_0':'x','origin_0':2,'value':3}", "{'n':1}",
               NULL, "{'n':'x','origin':2}", "3");
    assert_row(result, "{'n':1,'t':5,'origin':'b','n_0':null,'origin_0':null,'value':3}", NULL,
               "{'t':5,'n':1}", NULL, "3");
    assert_shares(assert_output(JOB(.combination = AW_COMBINE_SIDE_BY_SIDE, .stream = 1,
                                    .inputs = {INPUT("v: int"), INPUT("v: int"), SIDE("v: int")},
                                    .source_field = "origin"),
                                "v: int, v_0: int, origin: string, v_1: int"),
                  "1002");
}

static void an_inputs_repaired_name_goes_before_a_sides(void **state)
{
    (void)state;
    assert_output(
        JOB(.inputs = {INPUT("{'type':'record','name':'R','fields':[{'name':'a-b','type':'int'}]}"),
                       SIDE("a_b: long")}),
        "a_b: int, a_b_0: long");
}

static void a_side_comes_and_goes_and_its_name_keeps_its_source(void **state)
{
    (void)state;
    const char *grown = "n: int; n: int, v: string";
    const struct aw_reconciled *merged = assert_output(JOB(SCHEMA("n: int")), "n: int");
    const struct aw_reconciled *joined = assert_output(
        JOB(.inputs = {INPUT("n: int"), SIDE("v: int")}, .after = merged), "n: int, v: int?");
    assert_says(trial_json(joined), "'fields':[{'name':'n','type':'int'},{'name':'v'");
    const struct aw_reconciled *both =
        assert_output(JOB(.inputs = {INPUT(grown), SIDE("v: int")}, .after = joined),
                      "n: int, v: int?, v_0: string?");
    assert_row(both, "{'n':1,'v':2,'v_0':'own'}", "{'n':1,'v':'own'}", "{'v':2}");

    const struct aw_reconciled *alone =
        assert_output(JOB(.inputs = {{.schemas = grown, .fields = "n v"}}, .after = joined),
                      "n: int, v: int?, v_0: string?");
    assert_becomes(alone, "a2", "{'n':1,'v':'own'}", "{'n':1,'v':null,'v_0':'own'}");
    assert_shares(
        assert_output(JOB(.inputs = {INPUT(grown), SIDE("v: int")}, .after = alone), NULL), "010");
}

static void a_side_does_not_take_a_field_that_the_inputs_left(void **state)
{
    (void)state;
    assert_shares(assert_output(JOB(.inputs = {INPUT("n: int"), SIDE("v: int")},
                                    .published = "n: int, v: int?"),
                                "n: int, v: int?, v_0: int?"),
                  "001");
}

static void the_sides_of_one_topic_keep_their_fields(void **state)
{
    (void)state;
    const struct aw_reconciled *first =
        assert_output(JOB(.inputs = {INPUT("n: int"), PEOPLE("buyer"), PEOPLE("seller")}),
                      "n: int, name: string, name_0: string");
    const struct aw_reconciled *swapped = assert_output(
        JOB(.inputs = {INPUT("n: int"), PEOPLE("seller"), PEOPLE("buyer")}, .after = first), NULL);
    assert_shares(swapped, "021");
    assert_false(swapped->changed);
    assert_shares(
        assert_output(JOB(.inputs = {INPUT("n: int"), PEOPLE("seller")}, .after = first), NULL),
        "0-1");
    assert_shares(
        assert_output(JOB(.inputs = {INPUT("n: int"), PEOPLE("courier")}, .after = first), NULL),
        "0--1");
}

static void a_topics_only_side_keeps_its_fields_through_an_edit(void **state)
{
    (void)state;
    const struct aw_reconciled *among = assert_output(
        JOB(.combination = AW_COMBINE_SIDE_BY_SIDE, .inputs = {INPUT("n: int"), PEOPLE(NULL)}),
        NULL);
    const struct aw_reconciled *moved = assert_output(
        JOB(.inputs = {INPUT("n: int"), PEOPLE("buyer")}, .after = among), "n: int, name: string");
    const struct aw_reconciled *edited = assert_output(
        JOB(.inputs = {INPUT("n: int"), PEOPLE("seller")}, .after = moved), "n: int, name: string");
    assert_shares(assert_output(JOB(.inputs = {INPUT("n: int"), PEOPLE("buyer"), PEOPLE("seller")},
                                    .after = edited),
                                NULL),
                  "021");
}

static void a_topic_is_an_input_and_a_side(void **state)
{
    (void)state;
    for (enum aw_combination mode = AW_COMBINE_BY_NAME; mode <= AW_COMBINE_SIDE_BY_SIDE; mode++) {
        const struct aw_reconciled *first =
            assert_output(JOB(.combination = mode, .inputs = {PEOPLE(NULL), PEOPLE("boss")}),
                          "name: string, name_0: string");
        assert_row(first, "{'name':'b','name_0':'a'}", "{'name':'b'}", "{'name':'a'}");
        assert_becomes(
            assert_output(JOB(.combination = mode, .inputs = {PEOPLE(NULL)}, .after = first), NULL),
            "a1", "{'name':'b'}", "{'name':'b','name_0':null}");
    }
}

static void into_nests_a_side_and_evolves_as_a_record(void **state)
{
    (void)state;
    const struct aw_reconciled *first = assert_output(
        JOB(.inputs = {INPUT("n: int"), SIDE("v: int", .into = "x", .may_be_absent = true),
                       SIDE("'bytes'", .into = "y")}),
        "n: int, x: {v: int}?, y: {value: bytes}");
    assert_says(trial_json(first), "'name':'Row'...'name':'Row_2'...'into':'x'");
    const struct aw_reconciled *result =
        assert_output(JOB(.inputs = {INPUT("n: int; n: int, x: int"),
                                     SIDE("v: int; w: int, v: long", .into = "x")},
                          .after = first),
                      "n: int, x: {v: long, w: int?}?, y: {value: bytes}?, x_0: int?");
    assert_row(result, "{'n':1,'x':{'v':4,'w':3},'y':null,'x_0':2}", "{'n':1,'x':2}",
               "{'w':3,'v':4}");
    assert_row(result, "{'n':1,'x':null,'y':null,'x_0':2}", "{'n':1,'x':2}");
}

static void the_name_of_an_into_must_be_free(void **state)
{
    (void)state;
    assert_refused(JOB(.inputs = {INPUT("x: int"), SIDE("v: int", .into = "x")}), AW_ERROR_SCHEMA,
                   "entry.1: `into: x` of b is also a field of a...free");
    assert_refused(JOB(.inputs = {INPUT("n: int"), SIDE("x: int"), SIDE("v: int", .into = "x")}),
                   AW_ERROR_SCHEMA, "a field of b");
    assert_refused(
        JOB(.inputs = {INPUT("n: int"), SIDE("v: int", .into = "x")}, .source_field = "x"),
        AW_ERROR_SCHEMA, "output.source_field");
    assert_refused(
        JOB(.inputs = {INPUT("n: int"), SIDE("v: int", .into = "x")}, .published = "x: {v: int}?"),
        AW_ERROR_SCHEMA, "a published field");
    assert_output(JOB(.inputs = {INPUT("n: int"), SIDE("v: int", .into = "x"), SIDE("x: int")}),
                  "n: int, x: {v: int}, x_0: int");
}

static void a_drop_takes_one_path_and_removes_what_is_published(void **state)
{
    (void)state;
    const char *schema = "p: V{n: int, s: int}, q: V, l: [V], t: int";
    const struct aw_reconciled *first = assert_output(JOB(SCHEMA(schema)), NULL);
    const struct aw_reconciled *result =
        assert_output(JOB(SCHEMA(schema), .drop = "p.s l.n t", .after = first),
                      "p: {n: int}, q: {n: int, s: int}, l: [{s: int}]");
    assert_becomes(result, "a1", "{'p':{'n':1,'s':2},'q':{'n':3,'s':4},'l':[{'n':5,'s':6}],'t':7}",
                   "{'p':{'n':1},'q':{'n':3,'s':4},'l':[{'s':6}]}");
    assert_output(JOB(SCHEMA(schema), .drop = "l", .after = result),
                  "p: {n: int, s: int?}, q: {n: int, s: int}, t: int?");
    assert_output(JOB(SCHEMA("r: {n: int}"), .drop = "gone r.gone",
                      .published = "r: {n: int, gone: int?}, gone: int?"),
                  "r: {n: int}");
}

static void a_drop_must_name_a_field(void **state)
{
    (void)state;
    assert_refused(JOB(SCHEMA("ship: {city: int}"), .drop = "ship.ctiy"), AW_ERROR_USAGE,
                   "output.drop names `ship.ctiy`...did you mean `ship.city`?");
    const struct aw_reconciled *first =
        assert_output(JOB(SCHEMA("r: {n: int, s: int}"), .drop = "r.s"), NULL);
    assert_refused(JOB(.inputs = {{.schemas = "r: {n: int, s: int}", .cast = "r=string"}},
                       .drop = "r.s", .after = first),
                   AW_ERROR_USAGE, "`r.s`...text");
}

static void a_dropped_name_keeps_its_source(void **state)
{
    (void)state;
    const struct aw_reconciled *first = assert_output(
        JOB(.inputs = {INPUT("n: int"), SIDE("pin: int"), SIDE("z: int")}, .drop = "pin"),
        "n: int, z: int");
    const struct aw_reconciled *result =
        assert_output(JOB(.inputs = {INPUT("n: int; n: int, pin: string"),
                                     SIDE("pin: int; code@pin: int"), SIDE("z: int")},
                          .drop = "pin", .after = first),
                      "n: int, z: int, pin_0: string?");
    assert_row(result, "{'n':1,'z':3,'pin_0':'own'}", "{'n':1,'pin':'own'}", "{'code':2}",
               "{'z':3}");
    assert_match(result, "pin", 'b', "{'code':2}", "'2'");
}

static void a_dropped_field_does_not_escape_by_an_alias(void **state)
{
    (void)state;
    const struct aw_reconciled *first =
        assert_output(JOB(SCHEMA("n: int, pin: int"), .drop = "pin"), "n: int");
    assert_false(assert_output(JOB(SCHEMA("n: int, pin: int; n: int, code@pin: int"), .drop = "pin",
                                   .after = first),
                               "n: int")
                     ->changed);
    assert_output(JOB(SCHEMA("n: int, code@pin: int"), .drop = "pin", .after = first), "n: int");
    assert_output(JOB(SCHEMA("pin: int, code@pin: int"), .drop = "pin"), "code: int");
}

static void a_match_reads_the_row_by_output_names(void **state)
{
    (void)state;
    const struct aw_reconciled *result = assert_output(
        JOB(.inputs = {{.schemas = "k: int, c: double, r: {x: int}?",
                        .rename = "k=id",
                        .cast = "c=long"},
                       INPUT("id: double, old: int; id: double, new@old: int"),
                       SIDE("id: int, area: {code: string}, d: int", .into = "s"),
                       SIDE("z: int")},
            .on_conflict = AW_CONFLICT_WIDEN, .source_field = "origin", .drop = "s.area id"),
        NULL);
    const char *record = "{'k':7,'c':8.0,'r':null}";
    assert_match(result, "id", 'a', record, "'7.0'");
    assert_match(result, "c", 'a', record, "'8'");
    assert_match(result, "r.x", 'a', record, "null");
    assert_match(result, "r", 'a', "{'k':7,'c':8.0,'r':{'x':1}}", "'{`x`:1}'");
    assert_match(result, "origin", 'a', record, "'a'");
    assert_match(result, "c", 'b', "{'id':1.5,'new':2}", "null");
    assert_match(result, "old", 'b', "{'id':1.5,'new':2}", "'2'");
    assert_match(result, "s.area.code", 'c', "{'id':1,'area':{'code':'by'},'d':2}", "'by'");
    assert_says(row_text(result, "k", 'a', ""), "`match` names `k`...there is c, r");
    assert_says(row_text(result, "s.aera.code", 'a', ""), "did you mean `s.area.code`?");
    assert_says(row_text(result, "z", 'a', ""), "of this side or a later one");
    assert_says(row_text(result, "s", 'a', ""), "output.drop takes a field out of it");
}

static void a_patterns_topics_share_their_selection(void **state)
{
    (void)state;
    assert_output(
        JOB(.inputs = {{.schemas = "n: int", .pattern = "s.*", .fields = "n tip"},
                       {.schemas = "x: int, tip: int", .pattern = "s.*", .fields = "n tip"}}),
        "n: int?, tip: int?");
    assert_refused(JOB(.inputs = {{.schemas = "n: int", .pattern = "s.*", .drop = "x"},
                                  {.schemas = "x: int", .pattern = "t.*"}}),
                   AW_ERROR_USAGE, "entry.0: `drop` names `x`...any topic that matches s.*");
}

static void an_identical_layout_is_not_asked_of_sides(void **state)
{
    (void)state;
    struct aw_error err;
    assert_true(aw_check_identical_layout(
        trial_request(JOB(.inputs = {INPUT("n: int"), INPUT("n: int"), SIDE("v: long")})), &err));
}

static void the_explanation_has_sides_and_drops(void **state)
{
    (void)state;
    struct aw_arena *arena = trial_arena();
    json_t *explanation = aw_arena_keep_json(
        arena,
        aw_reconciled_explain(assert_output(
            JOB(.inputs = {INPUT("n: int"), SIDE("v: int, w: int", .into = "x")}, .drop = "x.w"),
            NULL)));
    const char *into = NULL;
    const char *kept = NULL;
    const char *dropped = NULL;
    const char *own = NULL;
    assert_int_equal(json_unpack(explanation,
                                 "{s:[{},{s:s}], s:[{},{},{s:s}!], s:[{s:s, s:[n,{s:s}]}!]}",
                                 "sources", "into", &into, "fields", "path", &kept, "dropped",
                                 "path", &dropped, "inputs", "path", &own),
                     0);
    assert_string_equal(aw_arena_printf(arena, "%s %s %s %s", into, kept, dropped, own),
                        "x x.v x.w w");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL(sides_follow_the_merged_inputs_and_the_source_field),
        TRIAL(an_inputs_repaired_name_goes_before_a_sides),
        TRIAL(a_side_comes_and_goes_and_its_name_keeps_its_source),
        TRIAL(a_side_does_not_take_a_field_that_the_inputs_left),
        TRIAL(the_sides_of_one_topic_keep_their_fields),
        TRIAL(a_topics_only_side_keeps_its_fields_through_an_edit),
        TRIAL(a_topic_is_an_input_and_a_side),
        TRIAL(into_nests_a_side_and_evolves_as_a_record),
        TRIAL(the_name_of_an_into_must_be_free),
        TRIAL(a_drop_takes_one_path_and_removes_what_is_published),
        TRIAL(a_drop_must_name_a_field),
        TRIAL(a_dropped_name_keeps_its_source),
        TRIAL(a_dropped_field_does_not_escape_by_an_alias),
        TRIAL(a_match_reads_the_row_by_output_names),
        TRIAL(a_patterns_topics_share_their_selection),
        TRIAL(an_identical_layout_is_not_asked_of_sides),
        TRIAL(the_explanation_has_sides_and_drops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
