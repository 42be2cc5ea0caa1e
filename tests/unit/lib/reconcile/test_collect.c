/* `into` as an array of a side's records. */
#include "tests/unit/lib/reconcile/trial.h"

#include "lib/base/json.h"
#include "lib/reconcile/collect.h"
#include "lib/reconcile/draft.h"
#include "lib/reconcile/explain.h"

#define ORDERS                                                                                     \
    {                                                                                              \
        .schemas = "id: int"                                                                       \
    }
#define LINES(text)                                                                                \
    {                                                                                              \
        .schemas = (text), .side = "key", .into = "lines", .collects = true, .may_be_absent = true \
    }

#define ARRAY_OF(result) (&(struct aw_collection){.reconciled = (result), .input = 1})

/* What a record of the side's writer becomes in the array. */
static const char *item(const struct aw_reconciled *result, size_t writer, const char *json)
{
    struct aw_error err;
    const struct aw_mapping *mapping =
        aw_reconciled_mapping(trial_arena(), result, 1, writer, &err);
    assert_non_null(mapping);
    return trial_run(mapping, result->detail->request.inputs[1].writers[writer].schema, mapping->to,
                     json);
}

static const char *share(const struct aw_reconciled *result, const char *json)
{
    const struct aw_mapping *mapping = aw_collection_mapping(ARRAY_OF(result), trial_arena());
    return trial_run(mapping, mapping->from, mapping->to, json);
}

static void the_array_is_never_null_and_evolves_as_a_record(void **state)
{
    (void)state;
    const struct aw_reconciled *before = assert_output(JOB(.inputs = {ORDERS}), NULL);
    const struct aw_reconciled *first = assert_output(
        JOB(.inputs = {ORDERS, LINES("n: int")}, .after = before), "id: int, lines: [{n: int}]");
    assert_says(trial_json(first), "'name':'lines'...'default':[]");
    const struct aw_reconciled *result = assert_output(
        JOB(.inputs = {ORDERS, LINES("n: int; sku: string, n: long")}, .after = first),
        "id: int, lines: [{n: long, sku: string?}]");
    assert_string_equal(item(result, 0, "{'n':1}"), "{'n':1,'sku':null}");
    assert_string_equal(item(result, 1, "{'sku':'a','n':2}"), "{'n':2,'sku':'a'}");
    assert_string_equal(share(result, "[{'n':1,'sku':null}]"), "[{'n':1,'sku':null}]");
}

static void a_side_that_comes_back_continues_its_field(void **state)
{
    (void)state;
    const struct aw_reconciled *first =
        assert_output(JOB(.inputs = {ORDERS, LINES("n: int")}), NULL);
    const struct aw_reconciled *without =
        assert_output(JOB(.inputs = {ORDERS}, .after = first), "id: int, lines: [{n: int}]?");
    const struct aw_reconciled *result = assert_output(
        JOB(.inputs = {ORDERS, LINES("n: int")}, .after = without), "id: int, lines: [{n: int}]?");
    assert_string_equal(share(result, "[{'n':1}]"), "[{'n':1}]");
}

static void a_drop_takes_a_field_of_each_item_or_the_whole_array(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(JOB(.inputs = {ORDERS, LINES("order: int, n: int")}, .drop = "lines.order"),
                      "id: int, lines: [{n: int}]");
    assert_string_equal(item(result, 0, "{'order':7,'n':1}"), "{'n':1}");
    assert_true(aw_collection_is_written(ARRAY_OF(result)));
    result = assert_output(JOB(.inputs = {ORDERS, LINES("n: int")}, .drop = "lines"), "id: int");
    assert_string_equal(item(result, 0, "{'n':1}"), "{'n':1}");
    assert_string_equal(share(result, "[{'n':1}]"), "{}");
    assert_false(aw_collection_is_written(ARRAY_OF(result)));
}

static void a_published_record_and_an_array_do_not_replace_each_other(void **state)
{
    (void)state;
    struct trial_job nests = {.inputs = {ORDERS, LINES("n: int")}};
    struct trial_job collects = nests;
    nests.inputs[1].collects = false;
    const struct aw_reconciled *nested = assert_output(&nests, "id: int, lines: {n: int}?");
    nests.after = assert_output(&collects, NULL);
    collects.after = nested;
    assert_refused(&collects, AW_ERROR_SCHEMA, "entry.1: `into: lines`...one record...remove");
    assert_refused(&nests, AW_ERROR_SCHEMA, "published as an array...set `collect: true`");
}

static void a_later_side_cannot_match_by_a_path_to_it(void **state)
{
    (void)state;
    const struct aw_reconciled *result = assert_output(
        JOB(.inputs = {ORDERS, LINES("n: int"), {.schemas = "v: int", .side = "key"}}), NULL);
    struct aw_error err;
    size_t found = 0;
    assert_false(aw_reconciled_row_share(result, 2, "lines.n", &found, &err));
    assert_says(err.message, "`lines.n`...not into an array");
    assert_false(aw_reconciled_row_share(result, 2, "lines", &found, &err));
    assert_says(err.message, "collected array...`lines[1]`");
}

static void the_explanation_has_the_array_and_its_fields(void **state)
{
    (void)state;
    json_t *explained = aw_arena_keep_json(
        trial_arena(),
        aw_reconciled_explain(assert_output(JOB(.inputs = {ORDERS, LINES("n: int")}), NULL)));
    const char *conversion = NULL;
    const char *path = NULL;
    assert_int_equal(json_unpack(explained, "{s:[{}, {s:[n, {s:s}]}, {s:s}]}", "fields", "inputs",
                                 "conversion", &conversion, "path", &path),
                     0);
    assert_string_equal(conversion, "collect");
    assert_string_equal(path, "lines.n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL(the_array_is_never_null_and_evolves_as_a_record),
        TRIAL(a_side_that_comes_back_continues_its_field),
        TRIAL(a_drop_takes_a_field_of_each_item_or_the_whole_array),
        TRIAL(a_published_record_and_an_array_do_not_replace_each_other),
        TRIAL(a_later_side_cannot_match_by_a_path_to_it),
        TRIAL(the_explanation_has_the_array_and_its_fields),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
