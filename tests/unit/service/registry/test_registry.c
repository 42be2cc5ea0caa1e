#include "service/base/clock.h"
#include "tests/unit/service/registry/script.h"

#define MONEY "{`type`:`fixed`,`name`:`Money`,`size`:8}"
#define PAIR(name, first, second)                                                                  \
    "{`type`:`record`,`name`:`" name "`,`fields`:[{`name`:`a`,`type`:`" first "`},"                \
    "{`name`:`b`,`type`:`" second "`}]}"
#define REFERENCE(name, subject) "{'name':'" name "','subject':'" subject "','version':1}"
#define VERSION(schema, references)                                                                \
    "{'id':9,'version':1,'schema':'" schema "','references':[" references "]}"

static struct registry *registry;
static struct aw_arena arena;
static struct aw_error err;
static const struct registry_schema *schema;

static int set_up(void **state)
{
    (void)state;
    registry = script_start();
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    aw_arena_free(&arena);
    registry_destroy(registry);
    return 0;
}

static void answer(const char *request, long status, const char *body)
{
    script_add((struct script_rule){.request = request, .status = status, .body = body});
}

static enum registry_status find(const char *subject, uint32_t id)
{
    return registry_find(registry, subject, &(struct aw_schema_ref){.id = id}, &schema, &err);
}

static void only_the_registrys_own_word_makes_a_schema_absent(void **state)
{
    (void)state;
    const struct {
        long status;
        const char *body;
        enum registry_status expected;
    } cases[] = {
        {404, "{'error_code':40403}", REGISTRY_ABSENT},
        {404, "{'error_code':404}", REGISTRY_DENIED},
        {404, "<html>", REGISTRY_UNAVAILABLE},
        {401, "", REGISTRY_DENIED},
        {403, "{'error_code':40301}", REGISTRY_FORBIDDEN},
        {200, "<html>", REGISTRY_UNAVAILABLE},
        {200, "{'schema':7}", REGISTRY_UNAVAILABLE},
        {200, "{'schema':'`int`','references':[{}]}", REGISTRY_UNAVAILABLE},
        {422, "{'error_code':42201}", REGISTRY_UNAVAILABLE},
        {500, "{'error_code':40403}", REGISTRY_UNAVAILABLE},
    };
    for (size_t i = 0; i < AW_COUNT_OF(cases); i++) {
        answer("GET", cases[i].status, cases[i].body);
        assert_int_equal(find("s", 1), cases[i].expected);
        assert_int_equal(err.kind == AW_ERROR_TRANSIENT, cases[i].expected == REGISTRY_UNAVAILABLE);
    }
}

static void a_passing_fault_is_retried_and_the_answer_cached(void **state)
{
    (void)state;
    uint32_t id = script_register("s", "'int'");
    script_add((struct script_rule){.request = "GET", .times = 2});
    assert_int_equal(find("s", id), REGISTRY_OK);
    assert_int_equal(find("s", id), REGISTRY_OK);
    assert_int_equal(schema->type->kind, AW_INT);
    assert_int_equal(registry_counts(registry).requests, 3);
    assert_int_equal(registry_counts(registry).errors, 2);
}

static void retry_after_holds_back_every_call(void **state)
{
    (void)state;
    uint32_t id = script_register("s", "'int'");
    script_add(
        (struct script_rule){.request = "GET", .status = 429, .times = 1, .retry_after_ms = 400});
    int64_t start = clock_monotonic_ms();
    assert_int_equal(find("s", id), REGISTRY_OK);
    assert_true(clock_monotonic_ms() - start >= 400);

    script_add((struct script_rule){.request = "GET", .status = 503, .retry_after_ms = 200000});
    assert_int_equal(find("s", 7), REGISTRY_UNAVAILABLE);
    assert_int_equal(find("s", 8), REGISTRY_UNAVAILABLE);
    fixture_assert_contains(err.message, "Retry-After");
    assert_int_equal(script_count("GET"), 3);
}

static void an_interrupted_client_sends_nothing(void **state)
{
    (void)state;
    registry_interrupt(registry);
    assert_int_equal(find("s", 1), REGISTRY_UNAVAILABLE);
    assert_int_equal(script_count("GET"), 0);
    registry_resume(registry);
    assert_int_equal(find("s", 1), REGISTRY_ABSENT);
}

static void a_listing_is_fresh_sorted_and_fetches_each_version_once(void **state)
{
    (void)state;
    const char *subject = "a/b c?é";
    script_register(subject, "'int'");
    script_register(subject, "'float'");
    uint32_t id = script_register(subject, "'long'");
    struct registry_subject listing;
    script_add((struct script_rule){
        .request = "GET /subjects/a%2Fb%20c%3F%C3%A9/versions", 200, "[3,1]", .times = 1});
    assert_int_equal(registry_read_subject(registry, subject, &arena, &listing, &err), REGISTRY_OK);
    assert_int_equal(listing.count, 2);
    assert_int_equal(listing.versions[1].version, 3);
    assert_int_equal(registry_read_subject(registry, subject, &arena, &listing, &err), REGISTRY_OK);
    assert_int_equal(listing.count, 3);
    assert_int_equal(script_count("GET"), 5);
    assert_int_equal(registry_highest_id(registry), id);
    assert_int_equal(find(subject, id), REGISTRY_OK);
    assert_ptr_equal(schema, listing.versions[2].schema);
}

static void a_listed_version_that_is_not_given_is_no_missing_subject(void **state)
{
    (void)state;
    script_add((struct script_rule){"GET /subjects/s/versions", 200, "[1]", .times = 1});
    struct registry_subject listing;
    assert_int_equal(registry_read_subject(registry, "s", &arena, &listing, &err),
                     REGISTRY_UNAVAILABLE);
}

static void references_are_resolved_once_each_in_their_context(void **state)
{
    (void)state;
    answer("GET /schemas/ids/1?subject=%3A.eu%3A", 200,
           VERSION(PAIR("Order", "Line", "Money"),
                   REFERENCE("Line", "line") "," REFERENCE("Money", "money")));
    answer("GET /subjects/%3A.eu%3Aline/versions/1?deleted=true", 200,
           VERSION(PAIR("Line", "Money", "int"), REFERENCE("Money", "money")));
    answer("GET /subjects/%3A.eu%3Amoney/versions/1?deleted=true", 200, VERSION(MONEY, ""));
    assert_int_equal(find(":.eu:orders-value", 1), REGISTRY_OK);
    const struct aw_field *fields = schema->type->fields;
    assert_int_equal(fields[1].type->size, 8);
    assert_ptr_equal(fields[0].type->fields[0].type, fields[1].type);
    assert_int_equal(script_count("GET"), 3);
    assert_int_equal(find("orders-value", 1), REGISTRY_ABSENT);
}

static void a_missing_reference_is_named_and_tried_again(void **state)
{
    (void)state;
    answer("GET /schemas/ids/1", 200, VERSION("`Money`", REFERENCE("Money", "money")));
    assert_int_equal(find("s", 1), REGISTRY_INVALID);
    fixture_assert_contains(err.message, "version 1 of subject money");
    answer("GET /subjects/money", 200, VERSION(MONEY, ""));
    assert_int_equal(find("s", 1), REGISTRY_OK);
    assert_int_equal(schema->type->kind, AW_FIXED);
}

static void an_unusable_schema_says_why(void **state)
{
    (void)state;
    answer("GET /schemas/ids/1", 200, "{'schemaType':'PROTOBUF','schema':'message A {}'}");
    assert_int_equal(find("s", 1), REGISTRY_OK);
    assert_null(schema->type);
    assert_string_equal(schema->problem, "it is PROTOBUF, not Avro");

    answer("GET", 200, VERSION("`Loop`", REFERENCE("Loop", "loop")));
    assert_int_equal(find("s", 2), REGISTRY_OK);
    assert_null(schema->type);
    fixture_assert_contains(schema->problem, "Loop");
}

static void guids_are_looked_up_where_the_registry_has_them(void **state)
{
    (void)state;
    struct aw_schema_ref ref = {.by_guid = true, .guid = {0xAB, [15] = 1}};
    answer("GET", 404, "{'error_code':404}");
    assert_int_equal(registry_find(registry, "s", &ref, &schema, &err), REGISTRY_ABSENT);
    assert_int_equal(find("s", UINT32_MAX), REGISTRY_ABSENT);
    answer("GET /schemas/guids/ab000000-0000-0000-0000-000000000001", 200, "{'schema':'`int`'}");
    assert_int_equal(registry_find(registry, "s", &ref, &schema, &err), REGISTRY_OK);
    assert_int_equal(schema->type->kind, AW_INT);
}

static void refusals_of_a_schema_are_told_apart(void **state)
{
    (void)state;
    uint32_t id = 0;
    answer("POST", 409, "{'error_code':40901}");
    assert_int_equal(registry_register(registry, "s", "\"int\"", &id, &err), REGISTRY_INCOMPATIBLE);
    answer("POST", 422, "{'message':'read-only mode'}");
    assert_int_equal(registry_register(registry, "s", "\"int\"", &id, &err), REGISTRY_INVALID);
    fixture_assert_contains(err.message, "read-only mode");
    answer("POST", 200, "{'is_compatible':false}");
    assert_int_equal(registry_check(registry, "s", "\"int\"", &err), REGISTRY_INCOMPATIBLE);
}

static void register_versions(const char *subject, int count)
{
    for (int i = 1; i <= count; i++)
        script_register(subject, script_record("R", aw_arena_printf(&arena, "f%d", i)));
}

static void assert_versions(const char *subject, size_t count)
{
    struct registry_subject listing;
    assert_int_equal(registry_read_subject(registry, subject, &arena, &listing, &err), REGISTRY_OK);
    assert_int_equal(listing.count, count);
    for (size_t i = 0; i < count; i++) {
        assert_string_equal(listing.versions[i].schema->type->fields[0].name,
                            aw_arena_printf(&arena, "f%zu", i + 1));
    }
}

static const char *page_of(const char *subject, int first, int last)
{
    const char *items = "";
    for (int i = first; i <= last; i++) {
        items =
            aw_arena_printf(&arena,
                            "%s%s{'subject':'%s','version':%d,'id':%d,'schema':'{`type`:`record`,"
                            "`name`:`R`,`fields`:[{`name`:`f%d`,`type`:`int`}]}'}",
                            items, i > first ? "," : "", subject, i, i, i);
    }
    return aw_arena_printf(&arena, "[%s]", items);
}

static void pages_may_be_shorter_than_asked_and_hold_other_subjects(void **state)
{
    (void)state;
    register_versions("s", 20);
    answer("GET /schemas?subjectPrefix=s&offset=0&", 200, page_of("s", 1, 7));
    answer("GET /schemas?subjectPrefix=s&offset=7&", 200, page_of("s", 8, 14));
    answer("GET /schemas?subjectPrefix=s&offset=14&", 200, page_of("s2", 15, 20));
    assert_versions("s", 20);
    assert_int_equal(script_count("GET /schemas"), 3);
    assert_int_equal(script_count("GET /subjects/s/versions/"), 6);
}

static void without_pages_versions_come_side_by_side_and_within_retry_after(void **state)
{
    (void)state;
    register_versions("s", 20);
    register_versions("t", 20);
    script_add((struct script_rule){
        .request = "GET /subjects/s/versions/2?", 429, .times = 1, .retry_after_ms = 300});
    int64_t start = clock_monotonic_ms();
    assert_versions("s", 20);
    assert_true(clock_monotonic_ms() - start >= 300);
    assert_versions("t", 20);
    assert_int_equal(script_widest(), TRANSPORT_WIDTH);
    assert_int_equal(script_count("GET /schemas"), 1);
    assert_int_equal(script_count("GET /subjects"), 2 + 40 + 1);
    assert_int_equal(registry_counts(registry).errors, 1);
}

static void a_list_that_is_cut_at_500_is_read_on(void **state)
{
    (void)state;
    register_versions("s", 502);
    const char *numbers = "1";
    for (int i = 2; i <= 500; i++)
        numbers = aw_arena_printf(&arena, "%s,%d", numbers, i);
    script_add((struct script_rule){"GET /subjects/s/versions", 200,
                                    aw_arena_printf(&arena, "[%s]", numbers), .times = 1});
    answer("GET /subjects/s/versions?offset=500", 200, "[501,502]");
    assert_versions("s", 502);
}

static void another_contexts_latest_version_is_not_taken(void **state)
{
    (void)state;
    answer("GET /subjects/s/versions/latest", 200, VERSION(MONEY, ""));
    struct registry_version latest;
    assert_int_equal(registry_read_latest(registry, "s", &arena, &latest, &err), REGISTRY_ABSENT);
}

static void a_check_follows_a_transitive_level(void **state)
{
    (void)state;
    register_versions("s", 3);
    answer("POST /compatibility/subjects/s/versions?", 200,
           "{'is_compatible':false,'messages':['against 1']}");
    assert_int_equal(registry_check(registry, "s", "\"int\"", &err), REGISTRY_INCOMPATIBLE);
    fixture_assert_contains(err.message, "against 1");

    answer("POST /compatibility/subjects/s/versions?", 405, "");
    answer("POST /compatibility/subjects/s/versions/1?", 200, "{'is_compatible':false}");
    answer("GET /config", 200, "{'compatibilityLevel':'FULL_TRANSITIVE'}");
    answer("GET /config/s", 404, "{'error_code':40408}");
    assert_int_equal(registry_check(registry, "s", "\"int\"", &err), REGISTRY_INCOMPATIBLE);
    fixture_assert_contains(err.message, "version 1");
    answer("GET /config/s", 200, "{'compatibilityLevel':'BACKWARD'}");
    assert_int_equal(registry_check(registry, "s", "\"int\"", &err), REGISTRY_OK);
}

static void a_version_is_confirmed_only_with_its_id(void **state)
{
    (void)state;
    uint32_t id = script_register("s", "'int'");
    assert_int_equal(registry_confirm(registry, "s", 1, id, &err), REGISTRY_OK);
    assert_int_equal(registry_confirm(registry, "s", 1, id + 1, &err), REGISTRY_ABSENT);
    assert_int_equal(registry_confirm(registry, "s", 2, id, &err), REGISTRY_ABSENT);
    struct registry_names subjects;
    assert_int_equal(registry_list_subjects(registry, &arena, &subjects, &err), REGISTRY_OK);
    assert_int_equal(subjects.count, 1);
    assert_string_equal(subjects.names[0], "s");
}

static void a_global_id_goes_by_apicurios_api_with_its_references(void **state)
{
    (void)state;
    struct aw_schema_ref ref = {.id = script_register("s", "'int'"), .is_global = true};
    answer("GET /ids", 404, "{'error_code':404}");
    assert_int_equal(registry_find(registry, "s", &ref, &schema, &err), REGISTRY_ABSENT);
    answer("GET /ids/globalIds/1", 200,
           "{'type':'record','name':'Order','fields':[{'name':'a','type':'Money'}]}");
    answer("GET /ids/globalIds/1/references", 200,
           "[{'name':'Money','groupId':'a b','artifactId':'money','version':'1.0'}]");
    assert_int_equal(registry_find(registry, "s", &ref, &schema, &err), REGISTRY_INVALID);
    answer("GET /groups/a%20b/artifacts/money/versions/1.0", 200,
           "{'type':'fixed','name':'Money','size':8}");
    answer("GET /groups/a%20b/artifacts/money/versions/1.0/references", 200, "[]");
    assert_int_equal(registry_find(registry, "s", &ref, &schema, &err), REGISTRY_OK);
    assert_int_equal(schema->type->fields[0].type->size, 8);
}

static void a_listing_takes_a_global_id_only_where_number_and_content_agree(void **state)
{
    (void)state;
    register_versions("s", 2);
    answer("GET /groups/default/artifacts/s/versions?", 200,
           "{'versions':[{'version':'1','contentId':1,'globalId':70},"
           "{'version':'2','contentId':9,'globalId':2}]}");
    struct registry_subject listing;
    assert_int_equal(registry_read_subject(registry, "s", &arena, &listing, &err), REGISTRY_OK);
    assert_int_equal(registry_use_global_ids(registry, "s", &arena, &listing, &err), REGISTRY_OK);
    assert_int_equal(listing.versions[0].id, 70);
    assert_int_equal(listing.versions[1].id, 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(only_the_registrys_own_word_makes_a_schema_absent),
        TEST(a_passing_fault_is_retried_and_the_answer_cached),
        TEST(retry_after_holds_back_every_call),
        TEST(an_interrupted_client_sends_nothing),
        TEST(a_listing_is_fresh_sorted_and_fetches_each_version_once),
        TEST(a_listed_version_that_is_not_given_is_no_missing_subject),
        TEST(references_are_resolved_once_each_in_their_context),
        TEST(a_missing_reference_is_named_and_tried_again),
        TEST(an_unusable_schema_says_why),
        TEST(guids_are_looked_up_where_the_registry_has_them),
        TEST(refusals_of_a_schema_are_told_apart),
        TEST(pages_may_be_shorter_than_asked_and_hold_other_subjects),
        TEST(without_pages_versions_come_side_by_side_and_within_retry_after),
        TEST(a_list_that_is_cut_at_500_is_read_on),
        TEST(another_contexts_latest_version_is_not_taken),
        TEST(a_check_follows_a_transitive_level),
        TEST(a_version_is_confirmed_only_with_its_id),
        TEST(a_global_id_goes_by_apicurios_api_with_its_references),
        TEST(a_listing_takes_a_global_id_only_where_number_and_content_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
