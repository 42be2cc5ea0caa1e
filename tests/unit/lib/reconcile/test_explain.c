/* The explanation, and the advice when a registry refuses. */
#include "tests/unit/lib/reconcile/trial.h"

#include <stdlib.h>

#include "lib/base/json.h"
#include "lib/reconcile/explain.h"

/* One line for each item of a list, with the members that `keys` names. */
static const char *listed(const struct trial_job *job, const char *list, const char *first_key,
                          const char *second_key)
{
    struct aw_arena *arena = trial_arena();
    json_t *explanation =
        aw_arena_keep_json(arena, aw_reconciled_explain(assert_output(job, NULL)));
    const json_t *items = json_object_get(explanation, list);
    const char *text = "";
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        char *second =
            json_dumps(json_object_get(item, second_key), JSON_COMPACT | JSON_ENCODE_ANY);
        aw_arena_defer(arena, free, second);
        text = aw_arena_printf(arena, "%s%s %s\n", text,
                               json_string_value(json_object_get(item, first_key)), second);
    }
    for (char *quote = strchr(text, '"'); quote != NULL; quote = strchr(quote, '"'))
        *quote = '\'';
    return text;
}

static void each_field_shows_its_inputs(void **state)
{
    (void)state;
    const char *fields = listed(
        JOB(.inputs = {{.schemas = "n: int, l: [{z: int}]; n: long, l: [{z: int}]"},
                       {.schemas = "n: string, m: [{z: date}]", .rename = "m=l", .cast = "n=long"}},
            .source_field = "origin"),
        "fields", "path", "inputs");
    assert_says(
        fields,
        "n "
        "[{'path':'n','type':'long','version':2,'conversion':'widen'},{'path':'n','type':'string','"
        "version':1,'conversion':'cast'}]...l [...'fields'...l.z "
        "[{'path':'l.z','type':'int'...'text'},{'path':'m.z','type':'date'...origin...'constant'");
    assert_says(listed(JOB(SCHEMAS("x: int", "y: int")), "fields", "path", "inputs"),
                "x [{...'copy'},null]...y [null,{");
}

static void a_shared_type_is_listed_at_each_path_and_a_recursive_one_once(void **state)
{
    (void)state;
    assert_string_equal(
        listed(JOB(SCHEMA("p: V{n: int}, q: V, l: L{next: L?}, m: L")), "fields", "path", "type"),
        "p 'record'\np.n 'int'\nq 'record'\nq.n 'int'\nl 'record'\nl.next 'record?'\nm 'record'\n");
}

static void warnings_name_their_paths(void **state)
{
    (void)state;
    assert_string_equal(listed(JOB(SCHEMAS("r: {userId: int}, n: int, s: int",
                                           "r: {userid: int}, n: long, s: boolean")),
                               "warnings", "kind", "path"),
                        "case 'r.userid'\nwiden 'n'\nstring 's'\n");
    assert_string_equal(listed(JOB(SCHEMAS("n: int", "n: long"), .on_conflict = AW_CONFLICT_WIDEN),
                               "warnings", "kind", "path"),
                        "");
    assert_says(
        listed(
            JOB(SCHEMAS(
                "{'type':'record','name':'A','fields':[{'name':'sum','type':'int','doc':'net'}]}",
                "{'type':'record','name':'A','fields':[{'name':'sum','type':'int','doc':'gross'}]"
                "}")),
            "warnings", "kind", "message"),
        "doc...`sum`...net...in a...gross...in b");
    assert_says(listed(JOB(.inputs = {{.schemas = "before: V{ssn: int}, after: V",
                                       .drop = "after.ssn",
                                       .cast = "before=string"}}),
                       "warnings", "kind", "message"),
                "dropped...`after.ssn`...`before.ssn`");
}

static void changes_say_whether_backward_accepts_them(void **state)
{
    (void)state;
    const struct trial_job job = {
        .inputs = {{.schemas = "New{a: long, b: int?, c: enum(A,B), d: string, e: int, f: int}",
                    .drop = "e"}},
        .published = "New{a: int, b: int, c: enum(A), d: int, e: int}",
        .record_name = "Other"};
    assert_string_equal(listed(&job, "changes", "kind", "backward"),
                        "renamed false\npromoted true\nnullable true\nsymbols true\nretyped "
                        "false\nadded true\nremoved true\n");
    assert_string_equal(
        listed(JOB(SCHEMA("n: int"), .published = "n: long"), "changes", "kind", "path"), "");
}

static void a_refusal_blames_the_fields_that_backward_refuses(void **state)
{
    (void)state;
    struct aw_error err = {0};
    aw_reconciled_advise_refusal(
        assert_output(
            JOB(SCHEMA("r: {n: int}; r: {n: string}, extra: int"), .published = "r: {n: int}"),
            NULL),
        "out-value", &err);
    assert_says(err.message, "`r.n` changes from int to string...`cast` `r.n` to int...out-value");
    assert_null(strstr(err.message, "extra"));

    err = (struct aw_error){0};
    aw_reconciled_advise_refusal(assert_output(JOB(SCHEMA("n: long"), .published = "n: int"), NULL),
                                 "out-value", &err);
    assert_says(err.message, "`n` changes from int to long");

    err = (struct aw_error){0};
    aw_reconciled_advise_refusal(
        assert_output(JOB(SCHEMA("l: [string]"), .published = "l: [int]"), NULL), "out-value",
        &err);
    assert_says(err.message, "`l` changes from array<int> to array<string>...`drop` `l`");
    assert_null(strstr(err.message, "`cast`"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL(each_field_shows_its_inputs),
        TRIAL(a_shared_type_is_listed_at_each_path_and_a_recursive_one_once),
        TRIAL(warnings_name_their_paths),
        TRIAL(changes_say_whether_backward_accepts_them),
        TRIAL(a_refusal_blames_the_fields_that_backward_refuses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
