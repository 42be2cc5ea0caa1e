/* The output of an enrichment, and the text that it matches by. */
#include "tests/unit/lib/reconcile/trial.h"

#include "tests/unit/lib/reconcile/shorthand.h"

#define ENRICH(...) JOB(.combination = AW_COMBINE_SIDE_BY_SIDE, __VA_ARGS__)

/* One letter for each field: its input, or `-`. */
static void assert_owners(const struct aw_reconciled *result, const char *owners)
{
    assert_int_equal(result->output->count, strlen(owners));
    for (size_t i = 0; owners[i] != '\0'; i++)
        assert_int_equal(result->owners[i],
                         owners[i] == '-' ? AW_NO_OWNER : (int)result->shares[owners[i] - 'a']);
}

static const char *match_text(const struct trial_input *input, size_t version, const char *path,
                              const char *json)
{
    const struct aw_reconciled *result = assert_output(ENRICH(.inputs = {*input}), NULL);
    struct aw_error err;
    const struct aw_mapping *mapping =
        aw_reconciled_path_text(trial_arena(), result, 0, version - 1, path, NULL, &err);
    if (mapping == NULL)
        return aw_arena_copy_text(trial_arena(), err.message);
    const struct aw_type *from =
        trial_request(ENRICH(.inputs = {*input}))->inputs->writers[version - 1].schema;
    return trial_run(mapping, from, shorthand_parse(trial_arena(), "text: string?"), json);
}

static void later_fields_take_the_first_free_suffix(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(ENRICH(.inputs = {{.schemas = "t: int, t_0: int"},
                                        {.schemas = "t: long, v: int"},
                                        {.schemas = "t: string", .may_be_absent = true}},
                             .stream = 1, .source_field = "origin"),
                      "t: int, t_0: int, t_1: long, v: int, t_2: string?, origin: string");
    assert_owners(result, "aabbcb");
    assert_says(trial_json(result),
                "'name':'t_1'...'avroweld.from':{'version':1,'topic':'b','field':'t'}");
}

static void an_input_maps_only_its_own_fields(void **state)
{
    (void)state;
    const struct aw_reconciled *result =
        assert_output(ENRICH(SCHEMAS("n: int", "v: int, w: int")), NULL);
    struct aw_error err;
    const struct aw_mapping *side = aw_reconciled_mapping(trial_arena(), result, 1, 0, &err);
    assert_null(side->children[0]);
    assert_int_equal(side->sources[2], 1);
}

static void a_published_name_keeps_its_source(void **state)
{
    (void)state;
    const struct aw_reconciled *first =
        assert_output(ENRICH(SCHEMAS("n: int", "v: int")), "n: int, v: int");
    const struct aw_reconciled *result = assert_output(
        ENRICH(SCHEMAS("n: int; n: int, v: long", "v: int; w@v: int"), .after = first),
        "n: int, v: int, v_0: long?");
    assert_owners(result, "aba");
}

static void an_alias_keeps_the_name_once_the_old_version_is_deleted(void **state)
{
    (void)state;
    const struct aw_reconciled *first = assert_output(ENRICH(SCHEMAS("n: int", "v: int")), NULL);
    const struct aw_reconciled *result =
        assert_output(ENRICH(SCHEMAS("n: int", "w@v: int"), .after = first), "n: int, v: int");
    assert_owners(result, "ab");
    assert_false(result->changed);
}

static void a_field_without_a_source_stays_and_holds_its_name(void **state)
{
    (void)state;
    const struct aw_reconciled *first = assert_output(ENRICH(SCHEMAS("n: int", "v: int")), NULL);
    const struct aw_reconciled *result =
        assert_output(ENRICH(.inputs = {{.schemas = "n: int, v: int"},
                                        {.schemas = "v: int", .drop = "v", .topic = "other"}},
                             .after = first),
                      "n: int, v: int?, v_0: int?");
    assert_owners(result, "a-a");
}

static void a_selection_excludes_a_published_field(void **state)
{
    (void)state;
    const char *side = "t: int, v: int, w: int";
    const struct aw_reconciled *first =
        assert_output(ENRICH(SCHEMAS("t: int", side)), "t: int, t_0: int, v: int, w: int");
    assert_output(ENRICH(.inputs = {{.schemas = "t: int", .drop = "t"},
                                    {.schemas = side, .drop = "v", .rename = "w=x"}},
                         .after = first),
                  "t_0: int, x: int?");
    assert_false(assert_output(
                     ENRICH(.inputs = {{.schemas = "t: int"}, {.schemas = side, .rename = "t=t_0"}},
                            .after = first),
                     NULL)
                     ->changed);
}

static void fields_published_by_others_are_claimed_by_name(void **state)
{
    (void)state;
    assert_owners(
        assert_output(ENRICH(SCHEMAS("n: int", "n: int, v: int"), .published = "v: int, n: int"),
                      "v: int, n: int, n_0: int?"),
        "bab");
}

static void a_repaired_name_holds_inside_a_recursive_top_level(void **state)
{
    (void)state;
    const struct aw_reconciled *result = assert_output(
        ENRICH(SCHEMA("{'type':'record','name':'R','fields':[{'name':'odd-name','type':'int'},"
                      "{'name':'next','type':['null','R'],'default':null}]}")),
        NULL);
    assert_int_equal(result->output->count, 2);
}

static void an_unknown_format_is_refused(void **state)
{
    (void)state;
    assert_refused(
        ENRICH(SCHEMA("n: int"), .published = "{'type':'record','name':'R','fields':[{'name':'n','"
                                              "type':'int','avroweld.from':{'version':2}}]}"),
        AW_ERROR_SCHEMA, "`n`...avroweld.from...format");
}

static void a_match_path_follows_aliases_defaults_and_casts(void **state)
{
    (void)state;
    const struct trial_input input = {
        .schemas = "n: int, r: {k: int}?; n: int, r: {id@k: double}|string?, d: int = 9",
        .fields = "n",
        .cast = "r.id=long"};
    assert_string_equal(match_text(&input, 1, "r.id", "{'n':1,'r':{'k':7}}"), "{'text':'7'}");
    assert_string_equal(match_text(&input, 2, "r.id", "{'n':1,'r':{'id':7.0}}"), "{'text':'7'}");
    assert_string_equal(match_text(&input, 1, "r.id", "{'n':1,'r':null}"), "{'text':null}");
    assert_string_equal(match_text(&input, 2, "r.id", "{'n':1,'r':'other'}"), "{'text':null}");
    assert_string_equal(match_text(&input, 1, "d", "{'n':1,'r':null}"), "{'text':'9'}");
    assert_string_equal(match_text(&(struct trial_input){.schemas = "'long'"}, 1, "value", "7"),
                        "{'text':'7'}");
}

static void a_match_path_leads_to_one_value(void **state)
{
    (void)state;
    const struct trial_input input = {.schemas = "l: [{id: int}]"};
    assert_says(match_text(&input, 1, "l.id", ""), "`match` names `l.id`...array");
    assert_says(match_text(&input, 1, "id", ""), "`match` names `id`, which no version of a has");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL(later_fields_take_the_first_free_suffix),
        TRIAL(an_input_maps_only_its_own_fields),
        TRIAL(a_published_name_keeps_its_source),
        TRIAL(an_alias_keeps_the_name_once_the_old_version_is_deleted),
        TRIAL(a_field_without_a_source_stays_and_holds_its_name),
        TRIAL(a_selection_excludes_a_published_field),
        TRIAL(fields_published_by_others_are_claimed_by_name),
        TRIAL(a_repaired_name_holds_inside_a_recursive_top_level),
        TRIAL(an_unknown_format_is_refused),
        TRIAL(a_match_path_follows_aliases_defaults_and_casts),
        TRIAL(a_match_path_leads_to_one_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
