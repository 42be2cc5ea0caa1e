/* The versions of one subject. */
#include "tests/unit/lib/reconcile/trial.h"

static void promotions_are_no_conflict(void **state)
{
    (void)state;
    const struct aw_reconciled *result = assert_output(
        JOB(SCHEMA(
                "i: int, j: int, f: float, back: long; i: long, j: double, f: double, back: int"),
            .on_conflict = AW_CONFLICT_FAIL),
        "i: long, j: double, f: double, back: long");
    assert_becomes(result, "a1", "{'i':1,'j':2,'f':0.5,'back':3}",
                   "{'i':1,'j':2.0,'f':0.5,'back':3}");
    assert_output(JOB(SCHEMA("n: int; n: float; n: double")), "n: double");
}

static void inexact_promotions_are_conflicts(void **state)
{
    (void)state;
    assert_output(JOB(SCHEMA("a: int, b: long, c: string; a: float, b: double, c: bytes")),
                  "a: string, b: string, c: string");
    assert_refused(JOB(SCHEMA("n: int; n: long; n: double"), .on_conflict = AW_CONFLICT_FAIL),
                   AW_ERROR_SCHEMA, "`n` is long in a (version 2) but double in a (version 3)");
}

static void symbols_pool_in_order_of_appearance(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(JOB(SCHEMA("e: enum(A,B); e: enum(C,B)")), "e: enum(A,B,C)");
    assert_becomes(result, "a2", "{'e':'C'}", "{'e':'C'}");
}

static void the_newest_name_wins(void **state)
{
    (void)state;
    const struct aw_reconciled *result = assert_output(
        JOB(SCHEMA("x: int, n: int; y@x: int, n: int; n: int, z@y: long")), "z: long, n: int");
    assert_becomes(result, "a1", "{'x':1,'n':2}", "{'z':1,'n':2}");
    assert_null(strstr(trial_json(result), "aliases"));
}

static void exact_names_come_before_aliases(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(JOB(SCHEMA("x: int; y@x: int = 7, x: int")), "x: int, y: int");
    assert_becomes(result, "a1", "{'x':1}", "{'x':1,'y':7}");
    result = assert_output(JOB(SCHEMA("x: int, y: int; y@x: int")), "x: int?, y: int");
    assert_becomes(result, "a1", "{'x':1,'y':2}", "{'x':1,'y':2}");
}

static void older_records_get_the_newest_default(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(JOB(SCHEMA("n: int; n: int, c: string = 'DE'; n: int, c: string = 'FR'")),
                      "n: int, c: string");
    assert_becomes(result, "a1", "{'n':1}", "{'n':1,'c':'FR'}");
    assert_null(strstr(trial_json(result), "default"));
}

static void a_removed_field_is_null_despite_its_default(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(JOB(SCHEMA("n: int; n: int, c: int = 5; n: int")), "n: int, c: int?");
    assert_becomes(result, "a1", "{'n':1}", "{'n':1,'c':5}");
    assert_becomes(result, "a3", "{'n':1}", "{'n':1,'c':null}");
}

static void an_explicit_null_stays(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(JOB(SCHEMA("n: int; n: int, c: string?; n: int, c: string|null = 'x'")),
                      "n: int, c: string?");
    assert_becomes(result, "a1", "{'n':1}", "{'n':1,'c':'x'}");
    assert_becomes(result, "a2", "{'n':1,'c':null}", "{'n':1,'c':null}");
}

static void a_bad_default_counts_as_none(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(JOB(SCHEMA("n: int; n: int, s: string = null, i: int = 'x'")),
                      "n: int, s: string?, i: int?");
    assert_becomes(result, "a1", "{'n':1}", "{'n':1,'s':null,'i':null}");
}

static void a_default_record_gets_later_defaults(void **state)
{
    (void)state;
    const struct aw_reconciled *result = assert_output(
        JOB(SCHEMA("n: int; n: int, r: {x: int} = {'x':1}; n: int, r: {x: long, y: int = 2}")),
        "n: int, r: {x: long, y: int}");
    assert_becomes(result, "a1", "{'n':0}", "{'n':0,'r':{'x':1,'y':2}}");
}

static void the_branches_of_a_union_evolve(void **state)
{
    (void)state;
    const struct aw_reconciled *result = assert_output(
        JOB(SCHEMA("u: int|A{x: int}|B{y: int}; u: B{y: int, z: int = 3}|long|A{x: int}")),
        "u: long|{x: int}|{y: int, z: int}");
    assert_becomes(result, "a1", "{'u':{'y':2}}", "{'u':{'y':2,'z':3}}");
    assert_becomes(result, "a2", "{'u':5}", "{'u':5}");
    assert_output(
        JOB(SCHEMA(
            "u: int|A{x: int}; u: int|{'type':'record','name':'C','aliases':['A'],'fields':[]}")),
        "u: int|{x: int?}");
    assert_output(JOB(SCHEMA("u: int|string; u: int|string|boolean")), "u: int|string|boolean");
}

static void a_recursive_type_evolves(void **state)
{
    (void)state;
    const struct aw_reconciled *result = assert_output(
        JOB(SCHEMA("Node{next: Node?}; Node{v: int = 4, next: Node?}")), "next: Node?, v: int");
    assert_becomes(result, "a1", "{'next':{'next':null}}", "{'next':{'next':null,'v':4},'v':4}");
}

static void subjects_of_one_input_merge_and_do_not_fold(void **state)
{
    (void)state;
    assert_output(JOB(SCHEMA("n: int & n: long, m: int = 1")), "n: string, m: int?");
    assert_refused(JOB(SCHEMA("n: int & n: long"), .on_conflict = AW_CONFLICT_FAIL),
                   AW_ERROR_SCHEMA, "a (version 1 of subject1)...a (version 1 of subject2)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL(promotions_are_no_conflict),
        TRIAL(inexact_promotions_are_conflicts),
        TRIAL(symbols_pool_in_order_of_appearance),
        TRIAL(the_newest_name_wins),
        TRIAL(exact_names_come_before_aliases),
        TRIAL(older_records_get_the_newest_default),
        TRIAL(a_removed_field_is_null_despite_its_default),
        TRIAL(an_explicit_null_stays),
        TRIAL(a_bad_default_counts_as_none),
        TRIAL(a_default_record_gets_later_defaults),
        TRIAL(the_branches_of_a_union_evolve),
        TRIAL(a_recursive_type_evolves),
        TRIAL(subjects_of_one_input_merge_and_do_not_fold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
