/* What producers do: unions that grow, odd symbols, renames with no alias, optional top levels. */
#include "lib/reconcile/aliases.h"
#include "lib/reconcile/optional_top.h"
#include "tests/unit/lib/reconcile/shorthand.h"
#include "tests/unit/lib/reconcile/trial.h"

#define OPTIONAL(field, type)                                                                      \
    "['null',{'type':'record','name':'A','fields':[{'name':'" field "','type':" type "}]}]"

static void a_type_that_gains_branches_is_promoted(void **state)
{
    (void)state;
    const struct aw_reconciled *result = assert_output(
        JOB(SCHEMA("u: int; u: string|long"), .on_conflict = AW_CONFLICT_FAIL), "u: long|string");
    assert_becomes(result, "a1", "{'u':1}", "{'u':1}");
    assert_output(JOB(SCHEMA("u: int|string; u: int|boolean")), "u: string");
    result = assert_output(JOB(SCHEMA("u: boolean|string|int"), .published = "u: long|string?"),
                           "u: long|string|boolean?");
    assert_becomes(result, "a1", "{'u':true}", "{'u':true}");
    assert_output(JOB(SCHEMA("u: long|int"), .published = "u: int"), "u: long");
    assert_output(JOB(SCHEMA("u: A{x: int}; u: B{y: int}|A{x: int}"), .published = "u: A{x: int}"),
                  "u: {x: int}|{y: int}");
    assert_output(JOB(SCHEMA("u: string; u: string|int"), .published = "u: string"), "u: string");
    assert_refused(
        JOB(SCHEMA("u: int|string"), .published = "u: int", .on_conflict = AW_CONFLICT_FAIL),
        AW_ERROR_SCHEMA, "`u` is int in the published schema but int|string");
}

static void widen_takes_the_union_that_has_all_branches(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(JOB(.inputs = {{.schemas = "u: B{x: int}"},
                                     {.schemas = "u: string|long|A{x: int}"},
                                     {.schemas = "u: int?"}},
                          .on_conflict = AW_CONFLICT_WIDEN),
                      "u: string|long|{x: int}?");
    assert_becomes(result, "a1", "{'u':{'x':1}}", "{'u':{'x':1}}");
    assert_becomes(result, "c1", "{'u':7}", "{'u':7}");
    assert_output(JOB(SCHEMAS("u: int|string", "u: int")), "u: string");
}

static void symbols_that_repair_alike_stay_apart(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(JOB(SCHEMA("e: enum(a-b); e: enum(a_b)")), "e: enum(a_x2Db,a_b)");
    assert_becomes(result, "a1", "{'e':'a-b'}", "{'e':'a_x2Db'}");
    assert_becomes(result, "a2", "{'e':'a_b'}", "{'e':'a_b'}");

    /* A published name keeps its meaning, whichever input comes first. */
    const struct aw_reconciled *first = assert_output(JOB(SCHEMA("e: enum(a-b)")), "e: enum(a_b)");
    result = assert_output(JOB(SCHEMAS("e: enum(a_b)", "e: enum(a-b)"), .after = first),
                           "e: enum(a_b,a_b_2)");
    assert_becomes(result, "a1", "{'e':'a_b'}", "{'e':'a_b_2'}");
    assert_becomes(result, "b1", "{'e':'a-b'}", "{'e':'a_b'}");

    /* Also where it was published with no record of its repair. */
    assert_false(
        assert_output(JOB(SCHEMA("e: enum(a-b)"), .published = "e: enum(a_b)"), NULL)->changed);
    result =
        assert_output(JOB(SCHEMA("e: enum(a-b); e: enum(a_b,a-b)"), .published = "e: enum(a_b)"),
                      "e: enum(a_b,a_b_2)");
    assert_becomes(result, "a2", "{'e':'a-b'}", "{'e':'a_b'}");
}

static const char *output_of(const struct aw_reconcile_request *request)
{
    struct aw_reconciled result;
    struct aw_error err;
    if (!aw_reconcile(trial_arena(), request, &result, &err))
        fail_msg("%s", err.message);
    return shorthand_show(trial_arena(), result.output);
}

static const char *with_aliases(const struct trial_job *job, const struct aw_rename *aliases,
                                size_t count)
{
    struct aw_reconcile_request request = *trial_request(job);
    struct aw_reconcile_input input = request.inputs[0];
    input.aliases = aliases;
    input.alias_count = count;
    request.inputs = &input;
    struct aw_error err;
    if (!aw_check_aliases(&request, &input, &err))
        return aw_arena_copy_text(trial_arena(), err.message);
    return output_of(&request);
}

static void aliases_fold_as_avros_do(void **state)
{
    (void)state;
    const struct aw_rename twice[] = {{"b", "c"}, {"a", "b"}};
    assert_string_equal(with_aliases(JOB(SCHEMA("a: int; b: int; c: long")), twice, 2), "c: long");
    assert_string_equal(with_aliases(JOB(SCHEMA("a: int; b: int; a: int")), twice, 2), "a: int");
    assert_string_equal(with_aliases(JOB(SCHEMA("b: int")), twice, 1), "b: int");
    assert_says(with_aliases(JOB(SCHEMA("b: int")), twice, 2), "`aliases` names `a`...no version");
    assert_string_equal(
        with_aliases(JOB(.inputs = {{"a: int, n: int; b: int, n: int", .drop = "a"}}), twice, 2),
        "n: int");
    const struct aw_rename nested[] = {{"r", "s"}, {"s.x", "y"}};
    assert_string_equal(
        with_aliases(JOB(SCHEMA("r: [{x: int}], x: int; s: [{y: int}], y: int")), nested, 2),
        "s: [{y: int}], x: int?, y: int?");
    const struct aw_rename column[] = {{"after.id", "number"}};
    assert_string_equal(with_aliases(JOB(SCHEMA("before: V{id: int}, after: V;"
                                                "before: V{number: int}, after: V")),
                                     column, 1),
                        "before: {number: int}, after: {number: int}");
    assert_string_equal(
        with_aliases(JOB(SCHEMA("id: int; number: int"), .combination = AW_COMBINE_KEYS), column,
                     1),
        "number: int");
}

static const char *unwrapped(const struct trial_job *job)
{
    struct aw_reconcile_request request = *trial_request(job);
    aw_unwrap_optional_tops(trial_arena(), &request);
    return output_of(&request);
}

static void an_optional_record_is_that_record(void **state)
{
    (void)state;
    assert_string_equal(unwrapped(JOB(SCHEMA("n: int; " OPTIONAL("n", "'int'")))), "n: int");
    assert_string_equal(unwrapped(JOB(SCHEMA("['null','int']"))), "value: int?");
    assert_string_equal(
        unwrapped(JOB(SCHEMA(OPTIONAL("value", "['null','A']")), .published = "A{value: A?}")),
        "value: A?");
    assert_string_equal(unwrapped(JOB(SCHEMAS(OPTIONAL("n", "'int'"), "'string'"),
                                      .published = "n: int?, value: string?")),
                        "n: int?, value: string?");

    const struct aw_type *schema = shorthand_parse(trial_arena(), OPTIONAL("n", "'int'"));
    struct aw_error err;
    struct aw_bytes body = {(const uint8_t *)"\2\6", 2};
    assert_true(aw_open_optional_top(schema, &body, &err));
    assert_true(aw_bytes_equal(body, aw_bytes_of_text("\6")));
    body = (struct aw_bytes){(const uint8_t *)"\0", 1};
    assert_true(aw_open_optional_top(schema, &body, &err));
    assert_null(body.data);
    assert_false(aw_open_optional_top(schema, &(struct aw_bytes){(const uint8_t *)"\0", 2}, &err));
    assert_false(aw_open_optional_top(schema, &(struct aw_bytes){(const uint8_t *)"\4", 1}, &err));
}

static void a_job_that_began_with_a_value_field_keeps_it(void **state)
{
    (void)state;
    const struct trial_job jobs[] = {
        {SCHEMA(OPTIONAL("n", "'int'"))},
        {SCHEMA(OPTIONAL("value", "'int'"))},
        {SCHEMA("A{n: int}; " OPTIONAL("n", "'int'"))},
        {SCHEMAS(OPTIONAL("n", "'int'"), "'long'")},
        {SCHEMAS("value: int", OPTIONAL("n", "'int'")), .combination = AW_COMBINE_SIDE_BY_SIDE},
        {.inputs = {{OPTIONAL("n", "'int'"), .rename = "value=payload"}}},
    };
    for (size_t i = 0; i < AW_COUNT_OF(jobs); i++) {
        struct trial_job later = jobs[i];
        later.after = assert_output(&jobs[i], NULL);
        assert_string_equal(unwrapped(&later), shorthand_show(trial_arena(), later.after->output));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL(a_type_that_gains_branches_is_promoted),
        TRIAL(widen_takes_the_union_that_has_all_branches),
        TRIAL(symbols_that_repair_alike_stay_apart),
        TRIAL(aliases_fold_as_avros_do),
        TRIAL(an_optional_record_is_that_record),
        TRIAL(a_job_that_began_with_a_value_field_keeps_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
