/* The names of types, and what strict parsers refuse. */
#include "tests/unit/lib/reconcile/trial.h"

static size_t count_in(const char *text, const char *part)
{
    size_t count = 0;
    for (text = strstr(text, part); text != NULL; text = strstr(text + 1, part))
        count++;
    return count;
}

static void the_top_level_takes_the_setting_then_the_published_name(void **state)
{
    (void)state;
    assert_string_equal(
        assert_output(JOB(SCHEMAS("x.A{n: int}", "y.B{n: int}")), NULL)->output->name, "x.A");
    assert_string_equal(
        assert_output(JOB(SCHEMA("x.A{n: int}"), .published = "P{n: int}"), NULL)->output->name,
        "P");
    assert_string_equal(
        assert_output(
            JOB(SCHEMA("x.A{n: int}"), .published = "P{n: int}", .record_name = "shop.Order"), NULL)
            ->output->name,
        "shop.Order");
    assert_output(JOB(SCHEMA("Node{next: Node?}"), .record_name = "shop.List"), "next: shop.List?");
}

static void types_that_differ_get_suffixes(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(JOB(.inputs = {{.schemas = "p: V{n: int}"},
                                     {.schemas = "q: V enum(A), s: V_2{}"},
                                     {.schemas = "r: V{n: long}"}}),
                      NULL);
    assert_says(trial_json(result), "'p'...'V'...'q'...'V_3'...'s'...'V_2'...'r'...'V_4'");
}

static void types_that_are_alike_are_defined_once(void **state)
{
    (void)state;
    const struct aw_reconciled *result = assert_output(
        JOB(SCHEMAS("p: V{e: E enum(A)}, q: V", "q: V{e: E enum(A)}, r: V, s: E")), NULL);
    assert_int_equal(count_in(trial_json(result), "'name':'V"), 1);
    assert_int_equal(count_in(trial_json(result), "'name':'E"), 1);
}

static void a_published_name_outranks_an_earlier_new_one(void **state)
{
    (void)state;
    const struct aw_reconciled *result = assert_output(
        JOB(SCHEMA("r: {new: V{x: int}}, q: W{y: int}"), .published = "r: {}, q: V{y: int}"), NULL);
    assert_says(trial_json(result), "'new'...'V_2'...'q'...'V'");
}

static void a_published_type_that_splits_keeps_its_simple_name(void **state)
{
    (void)state;
    const struct aw_reconciled *first =
        assert_output(JOB(SCHEMA("shop.Row{p: V{n: int}, q: V}")), NULL);
    const struct aw_reconciled *result =
        assert_output(JOB(SCHEMA("shop.Row{p: V{n: int}, q: W{n: long}}"), .after = first),
                      "p: {n: int}, q: {n: long}");
    assert_string_equal(result->output->fields[0].type->name, "shop.V");
    assert_string_equal(result->output->fields[1].type->name, "shop_2.V");
}

static void renamed_branches_are_found_again(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(JOB(SCHEMAS("p: V{n: int}", "u: V{s: string}|W{b: boolean}")),
                      "p: {n: int}?, u: {s: string}|{b: boolean}?");
    assert_string_equal(result->output->fields[1].type->branches[1]->name, "V_2");
    assert_false(assert_output(JOB(SCHEMA("u: new.V{n: int}|new.V_1{s: string}"),
                                   .published = "u: old.V_1{s: string}|old.V{n: int}"),
                               "u: {s: string}|{n: int}")
                     ->changed);
}

static void a_name_without_a_namespace_is_not_referred_to_from_one(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(JOB(SCHEMA("p: V{n: int}, q: V, r: V"), .record_name = "shop.Order"), NULL);
    assert_string_equal(result->output->fields[0].type->name, "V");
    assert_string_equal(result->output->fields[1].type->name, "shop.V");
    assert_ptr_equal(result->output->fields[1].type, result->output->fields[2].type);
    assert_output(JOB(SCHEMA("l: L{next: L?}"), .record_name = "shop.Order"), "l: {next: L?}");
}

static void odd_names_are_repaired(void **state)
{
    (void)state;
    const struct aw_reconciled *result = assert_output(
        JOB(SCHEMA("my-db.2024.Row{unit-price: int, é: int, e: enum(in-use,in_use,9)}")),
        "unit_price: int, _u00E9: int, e: enum(in_x2Duse,in_use,_9)");
    assert_string_equal(result->output->name, "my_db._2024.Row");
    assert_becomes(result, "a1", "{'unit-price':1,'é':2,'e':'9'}",
                   "{'unit_price':1,'_u00E9':2,'e':'_9'}");
}

static void a_repaired_field_keeps_its_source(void **state)
{
    (void)state;
    const struct aw_reconciled *first = assert_output(JOB(SCHEMA("a-b: int")), "a_b: int");
    const struct aw_reconciled *result = assert_output(
        JOB(SCHEMAS("a-b: int", "a_b: int"), .after = first), "a_b: int?, a_b_0: int?");
    assert_becomes(result, "b1", "{'a_b':1}", "{'a_b':null,'a_b_0':1}");
}

static void odd_annotations_are_left_out(void **state)
{
    (void)state;
    const struct aw_reconciled *result = assert_output(
        JOB(SCHEMA("{'type':'record','name':'R','doc':7,'fields':[{'name':'e','order':'up','type':{"
                   "'type':'enum','name':'E','symbols':['A'],'default':'Z'}}]}")),
        NULL);
    assert_string_equal(trial_json(result), "{'type':'record','name':'R','fields':[{'name':'e','"
                                            "type':{'type':'enum','name':'E','symbols':['A']}}]}");
}

static void shared_types_cost_no_more_than_their_definitions(void **state)
{
    (void)state;
    /* Each level uses the one below twice, which expands to 98,302 fields. */
    const char *type = "T0{n: int}";
    for (int level = 1; level <= 15; level++)
        type = aw_arena_printf(trial_arena(), "T%d{l: %s, r: T%d}", level, type, level - 1);
    const struct aw_reconciled *result = assert_output(JOB(SCHEMAS(type, type)), NULL);
    assert_int_equal(count_in(trial_json(result), "'record'"), 16);
    assert_refused(JOB(.inputs = {{.schemas = type}, {.schemas = type, .rename = "l=m"}}),
                   AW_ERROR_SCHEMA, "the output schema...100000...`drop`");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL(the_top_level_takes_the_setting_then_the_published_name),
        TRIAL(types_that_differ_get_suffixes),
        TRIAL(types_that_are_alike_are_defined_once),
        TRIAL(a_published_name_outranks_an_earlier_new_one),
        TRIAL(a_published_type_that_splits_keeps_its_simple_name),
        TRIAL(renamed_branches_are_found_again),
        TRIAL(a_name_without_a_namespace_is_not_referred_to_from_one),
        TRIAL(odd_names_are_repaired),
        TRIAL(a_repaired_field_keeps_its_source),
        TRIAL(odd_annotations_are_left_out),
        TRIAL(shared_types_cost_no_more_than_their_definitions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
