/* The types and values that expressions are given. */
#include "tests/unit/lib/reconcile/trial.h"

#include "lib/reconcile/draft.h"
#include "lib/reconcile/projection.h"
#include "tests/unit/lib/reconcile/shorthand.h"

#define PATH(...)                                                                                  \
    ((struct aw_names){.items = (const char *const[]){__VA_ARGS__},                                \
                       .count = sizeof((const char *[]){__VA_ARGS__}) / sizeof(const char *)})

static struct aw_folded fold(const struct trial_job *job)
{
    struct aw_folded folded;
    struct aw_error err;
    assert_true(aw_fold_inputs(trial_arena(), trial_request(job), &folded, &err));
    return folded;
}

static struct aw_found find_own(struct aw_folded folded, struct aw_names path)
{
    struct aw_input_range all = {.count = folded.detail->request.input_count};
    struct aw_found found;
    struct aw_error err;
    assert_true(aw_find_in_inputs(trial_arena(), folded, all, path, &found, &err));
    return found;
}

#define assert_type(found, wanted)                                                                 \
    assert_string_equal(shorthand_show(trial_arena(), (found).type), wanted)

static const char *project(struct aw_folded folded, struct aw_found found, size_t input,
                           size_t writer, const char *json)
{
    return trial_run(aw_projection(trial_arena(), &found, 1, input, writer),
                     folded.detail->request.inputs[input].writers[writer].schema, found.type, json);
}

static void a_value_follows_aliases_defaults_and_promotions(void **state)
{
    (void)state;
    struct aw_folded folded = fold(
        JOB(.inputs = {{.schemas = "s: {n: int}; d: int = 7, s: {m@n: double}", .drop = "s"}}));
    struct aw_found number = find_own(folded, PATH("s", "n"));
    assert_type(number, "double");
    assert_string_equal(project(folded, number, 0, 0, "{'s':{'n':2}}"), "2.0");
    assert_string_equal(project(folded, number, 0, 1, "{'d':1,'s':{'m':2.5}}"), "2.5");
    struct aw_found added = find_own(folded, PATH("d"));
    assert_type(added, "int");
    assert_string_equal(project(folded, added, 0, 0, "{'s':{'n':2}}"), "7");
}

static void what_a_record_may_lack_is_nullable(void **state)
{
    (void)state;
    struct aw_folded folded =
        fold(JOB(SCHEMAS("u: int|{n: int}, p: {n: int}?, x: int", "u: {n: int}, p: {n: int}")));
    assert_type(find_own(folded, PATH("p", "n")), "int?");
    struct aw_found in_union = find_own(folded, PATH("u", "n"));
    assert_type(in_union, "int?");
    assert_string_equal(project(folded, in_union, 0, 0, "{'u':1,'p':null,'x':1}"), "null");
    assert_string_equal(project(folded, in_union, 0, 0, "{'u':{'n':4},'p':null,'x':1}"), "4");
    struct aw_found of_one = find_own(folded, PATH("x"));
    assert_type(of_one, "int?");
    assert_string_equal(project(folded, of_one, 1, 0, "{'u':{'n':4},'p':{'n':1}}"), "null");
}

static void no_names_are_the_whole_value(void **state)
{
    (void)state;
    struct aw_folded folded = fold(JOB(SCHEMA("n: int; n: long, s: string = 'x'")));
    struct aw_found whole = find_own(folded, (struct aw_names){0});
    assert_string_equal(project(folded, whole, 0, 0, "{'n':1}"), "{'n':1,'s':'x'}");
}

static void a_wrong_path_says_where_it_ends(void **state)
{
    (void)state;
    struct aw_folded folded = fold(JOB(SCHEMA("s: {city: string}, u: A{n: int}|B{n: long}")));
    struct aw_found unknown = find_own(folded, PATH("s", "cty"));
    assert_null(unknown.type);
    assert_int_equal(unknown.unknown, 1);
    assert_string_equal(unknown.known[0], "city");
    assert_says(find_own(folded, PATH("s", "city", "x")).refusal, "type string");
    assert_says(find_own(folded, PATH("u", "n")).refusal, "several records");
}

static void the_row_s_types_do_not_depend_on_what_is_published(void **state)
{
    (void)state;
    const struct aw_reconciled *row = assert_output(
        JOB(SCHEMA("n: int, fresh: int"), .published = "n: string"), "n: string, fresh: int?");
    struct aw_found found;
    struct aw_error err;
    assert_true(aw_find_in_row(trial_arena(), row, 1, PATH("n"), &found, &err));
    assert_type(found, "int");
    assert_true(aw_find_in_row(trial_arena(), row, 1, PATH("fresh"), &found, &err));
    assert_type(found, "int");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL(a_value_follows_aliases_defaults_and_promotions),
        TRIAL(what_a_record_may_lack_is_nullable),
        TRIAL(no_names_are_the_whole_value),
        TRIAL(a_wrong_path_says_where_it_ends),
        TRIAL(the_row_s_types_do_not_depend_on_what_is_published),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
