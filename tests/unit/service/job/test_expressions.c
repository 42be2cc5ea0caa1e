/* The settings that hold expressions. */
#include "tests/unit/service/job/fixture.h"

static void they_are_described_as_written_and_vars_are_masked(void **state)
{
    (void)state;
    const char *const *set = SET("inputs.0.where=n >\n1", "output.compute.b=n + 1",
                                 "output.compute.a=2", "output.compute.unset=", "vars.salt=pepper");
    fixture_assert_setting(FIXTURE_JOB, set, "output.compute", "{'b':'n + 1','a':'2'}");
    struct job *job = fixture_job(FIXTURE_JOB, set);
    assert_string_equal(job->inputs[0].step.where->setting, "inputs.0.where");
    assert_string_equal(job->vars.items[0].value, "pepper");
    json_t *described = job_describe(job);
    const char *shown =
        json_string_value(json_object_get(json_object_get(described, "vars"), "salt"));
    assert_string_not_equal(shown, "pepper");
    json_decref(described);
    job_destroy(job);
}

static bool matches_by_expression(const char *assignment)
{
    struct job *job = fixture_job(FIXTURE_JOB "sides: [{topic: c, match: {stream: a, side: b}}]\n",
                                  SET(assignment));
    bool is_expression = job->inputs[2].match.side_exprs[0] != NULL;
    assert_int_equal(job_has_expressions(job), is_expression);
    job_destroy(job);
    return is_expression;
}

#define SIDE(text) "sides.0.match.side=" text

static void a_match_s_plain_path_stays_a_path(void **state)
{
    (void)state;
    const char *const paths[] = {SIDE("a.b"),      SIDE("end"),        SIDE("null"),
                                 SIDE("order-id"), SIDE("unit price"), SIDE("größe")};
    const char *const expressions[] = {SIDE("a - 1"),   SIDE("1"),    SIDE("$offset"),
                                       SIDE("\"end\""), SIDE("a[1]"), SIDE("a IS NULL")};
    for (size_t i = 0; i < AW_COUNT_OF(paths); i++)
        assert_false(matches_by_expression(paths[i]));
    for (size_t i = 0; i < AW_COUNT_OF(expressions); i++)
        assert_true(matches_by_expression(expressions[i]));
}

static void mistakes_are_located(void **state)
{
    (void)state;
    fixture_refusal(FIXTURE_JOB "sides: [{topic: c, where: n >}]\n", NULL, "job.yaml:7: ");
    fixture_refusal(FIXTURE_JOB "sides: [{topic: c, where: [n]}]\n", NULL, "in quotes");
    fixture_refusal(FIXTURE_JOB "sides: [{topic: c, compute: {x: round(n, 2)}}]\n", NULL,
                    "a comma ends a value");
    fixture_refusal(FIXTURE_JOB "sides: [{topic: c, compute: {a.b: n}}]\n", NULL, "no dots");
    fixture_refusal(FIXTURE_JOB "sides: [{topic: c, match: {stream: upper(a, side: b}}]\n", NULL,
                    "sides.0.match.stream");
    fixture_refusal(FIXTURE_JOB "vars: {salt: [a]}\n", NULL, "vars.salt");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(they_are_described_as_written_and_vars_are_masked),
        cmocka_unit_test(a_match_s_plain_path_stays_a_path),
        cmocka_unit_test(mistakes_are_located),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
