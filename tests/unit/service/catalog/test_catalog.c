/* The catalog with its thread, on a scripted registry. */
#include <stdio.h>

#include "service/base/clock.h"
#include "service/catalog/catalog.h"
#include "service/catalog/draft.h"
#include "tests/unit/service/registry/script.h"

#define REGISTERING "POST /subjects/out-value/versions"
#define ENRICH "mode=enrich", "inputs.1.match:={\"stream\":\"n\",\"side\":\"n\"}"

enum {
    PATIENCE_MS = 60000
};

size_t __sanitizer_get_current_allocated_bytes(void);

static struct registry *registry;
static struct job *job;
static struct catalog *catalog;
static struct catalog_report report;
static const struct catalog_entry *entry;
static struct aw_error err;
static int64_t give_up_ms;
static uint32_t first_id; /* of input a */

static int set_up(void **state)
{
    (void)state;
    log_configure(LOG_LEVEL_ERROR, LOG_FORMAT_TEXT);
    registry = script_start();
    first_id = script_register("a-value", script_record("A", "n"));
    script_register("b-value", script_record("B", "n"));
    return 0;
}

static void stop(void)
{
    if (catalog != NULL)
        catalog_stop(catalog);
    job_destroy(job);
    catalog = NULL;
    job = NULL;
}

static int tear_down(void **state)
{
    (void)state;
    stop();
    registry_destroy(registry);
    return 0;
}

static bool turn(void)
{
    assert_true(clock_monotonic_ms() < give_up_ms);
    clock_sleep_ms(1);
    return catalog_refresh(catalog, &report, &err);
}

static void start(const char *const *assignments)
{
    stop();
    give_up_ms = clock_monotonic_ms() + PATIENCE_MS;
    job = fixture_job(FIXTURE_JOB, assignments);
    catalog = catalog_start(job, registry);
}

static bool launch(const char *const *assignments)
{
    start(assignments);
    catalog_allow_publishing(catalog, true, COMPACTION_OFF);
    bool alive = true;
    do
        alive = turn();
    while (alive && report.plan == NULL);
    return alive;
}

static struct catalog_input *named(size_t input)
{
    return catalog_open_input(catalog, &job->inputs[input], job->inputs[input].topic);
}

static struct catalog_input *matched(const char *topic)
{
    return catalog_open_input(catalog, job_pattern_for(job, topic), topic);
}

/* CATALOG_PENDING if the job fails instead. */
static enum catalog_answer find_in(struct catalog_input *input, uint32_t id)
{
    struct aw_schema_ref ref = {.id = id};
    int64_t deadline_ms = clock_monotonic_ms() + CATALOG_PATIENCE_MS;
    for (;;) {
        enum catalog_answer answer =
            catalog_find(input, CATALOG_VALUE, &ref, deadline_ms, &entry, &err);
        if (answer == CATALOG_FOUND || answer == CATALOG_BAD)
            return answer;
        if (!turn())
            return CATALOG_PENDING;
    }
}

static enum catalog_answer find(size_t input, uint32_t id)
{
    return find_in(named(input), id);
}

static void assert_fields(const char *expected)
{
    struct aw_buffer names = {0};
    for (size_t i = 0; i < report.plan->value_schema->count; i++)
        aw_buffer_printf(&names, "%s%s", i > 0 ? " " : "",
                         report.plan->value_schema->fields[i].name);
    assert_string_equal(aw_buffer_text(&names), expected);
    aw_buffer_free(&names);
}

static void nothing_is_registered_before_it_is_allowed_nor_at_a_restart(void **state)
{
    (void)state;
    script_register("b-value", script_record("B", "n z"));
    start(NULL);
    do
        assert_true(turn());
    while (!report.registry_up);
    assert_null(report.plan);
    assert_int_equal(script_count("POST"), 0);
    for (int run = 0; run < 2; run++) {
        assert_true(launch(NULL));
        assert_int_equal(script_count("POST"), 1);
        assert_int_equal(report.plan->value_version, 1);
    }
}

static void a_launch_names_what_is_missing(void **state)
{
    (void)state;
    assert_false(launch(SET("inputs.1.topic=c")));
    assert_int_equal(err.kind, AW_ERROR_SCHEMA);
    fixture_assert_contains(err.message, "no subject c-value");
    assert_false(launch(SET("keys=avro")));
    fixture_assert_contains(err.message, "no subject a-key");
    assert_false(launch(SET(ENRICH, "inputs.1.match.side=m")));
    assert_int_equal(err.kind, AW_ERROR_USAGE);
    fixture_assert_contains(err.message, "inputs.1.match.side");
    assert_int_equal(script_count("POST"), 0);
}

static void a_new_version_evolves_the_output(void **state)
{
    (void)state;
    assert_true(launch(NULL));
    assert_int_equal(find(0, first_id), CATALOG_FOUND);
    assert_int_equal(entry->schema_id, first_id);
    uint32_t id = script_register("a-value", script_record("A", "x n"));
    assert_int_equal(find(0, id), CATALOG_FOUND);
    assert_int_equal(entry->schema_id, id);
    assert_fields("n x");
    assert_int_equal(report.schema_changes, 1);
    assert_int_equal(find(0, first_id), CATALOG_FOUND);
    assert_int_equal(entry->schema_id, first_id);
}

#define CHAINED_SIDES                                                                              \
    "sides:=[{\"topic\":\"c\",\"into\":\"x\",\"match\":{\"stream\":\"n\",\"side\":\"n\"}},"        \
    "{\"topic\":\"c\",\"match\":{\"stream\":[\"x.r\",\"n\"],\"side\":[\"n\",\"r\"]}}]"

static void each_part_of_a_match_is_compiled_in_the_share_that_it_reads(void **state)
{
    (void)state;
    uint32_t id = script_register("c-value", script_record("C", "n r"));
    assert_true(launch(SET(CHAINED_SIDES, "output.drop:=[\"x.r\"]")));
    assert_fields("n x n_0 r");
    assert_non_null(report.plan->assembler);
    assert_int_equal(report.plan->match_shares[1][0], 1);
    assert_int_equal(report.plan->match_shares[1][1], 0);
    assert_int_equal(find(1, first_id + 1), CATALOG_FOUND);
    assert_true(entry->match_programs[1][0] == NULL && entry->match_programs[1][1] != NULL);
    assert_int_equal(find(2, id), CATALOG_FOUND);
    assert_true(entry->match_programs[1][0] != NULL && entry->match_programs[1][1] == NULL);

    assert_true(launch(SET(CHAINED_SIDES, "output.drop:=[\"x.r\"]")));
    assert_int_equal(script_count(REGISTERING), 1);
    assert_false(launch(SET(CHAINED_SIDES, "sides.0.match.stream=r")));
    assert_int_equal(err.kind, AW_ERROR_USAGE);
    fixture_assert_contains(err.message, "sides.0.match.stream");
}

static void a_sides_key_is_read_and_has_no_part_in_the_output_key(void **state)
{
    (void)state;
    script_register("c-value", script_record("C", "n r"));
    uint32_t ids[] = {script_register("a-key", "\"int\""), script_register("b-key", "\"int\""),
                      script_register("c-key", "\"string\"")};
    assert_true(launch(SET("keys=avro", "sides:=[{\"topic\":\"c\",\"match\":\"key\"}]")));
    assert_int_equal(report.plan->key_schema->kind, AW_INT);
    for (size_t i = 0; i < 3; i++) {
        struct aw_schema_ref ref = {.id = ids[i]};
        assert_int_equal(catalog_find(named(i), CATALOG_KEY, &ref, INT64_MAX, &entry, &err),
                         CATALOG_FOUND);
        assert_non_null(entry->read_program);
        assert_int_equal(entry->program == entry->read_program, i == 2);
    }
}

static void a_sides_deleted_version_is_still_recalled(void **state)
{
    (void)state;
    assert_true(launch(SET(ENRICH)));
    assert_int_equal(find(1, first_id + 1), CATALOG_FOUND);
    script_add(
        (struct script_rule){.request = "GET /subjects/b-value", 404, "{'error_code':40401}"});
    assert_int_equal(find(0, script_register("a-value", script_record("A", "n x"))), CATALOG_FOUND);
    assert_non_null(entry->match_programs[0][0]);
    assert_non_null(catalog_recall(named(1), first_id + 1)->program);
    assert_non_null(catalog_recall(named(1), first_id + 1)->match_programs[0][0]);
}

static void a_foreign_schema_is_bad_until_its_subject_has_it(void **state)
{
    (void)state;
    assert_true(launch(NULL));
    uint32_t id = script_register("other", script_record("Other", "secret"));
    assert_int_equal(find(0, id), CATALOG_BAD);
    assert_int_equal(err.kind, AW_ERROR_FOREIGN_SCHEMA);
    fixture_assert_contains(err.message, "Other, which is not in subject a-value");
    assert_int_equal(find(1, first_id), CATALOG_BAD);
    assert_fields("n");
    script_register("a-value", script_record("Other", "secret"));
    assert_int_equal(find(0, id), CATALOG_FOUND);
    assert_fields("n secret");
}

static void a_namesake_and_a_soft_deleted_version_are_accepted(void **state)
{
    (void)state;
    assert_true(launch(NULL));
    assert_int_equal(find(0, script_register("other", script_record("A", "n x"))), CATALOG_FOUND);
    uint32_t id = script_register("other", script_record("Old", "n y"));
    script_add((struct script_rule){
        .request = "POST /subjects/a-value?deleted=true", 200, "{'id':9,'version':7,'schema':''}"});
    assert_int_equal(find(0, id), CATALOG_FOUND);
    assert_fields("n x y");
}

static void a_namesake_may_widen_a_field(void **state)
{
    (void)state;
    assert_true(launch(SET("inputs:=[{\"topic\":\"a\"}]")));
    uint32_t id = script_register(
        "other", "{'type':'record','name':'A','fields':[{'name':'n','type':'long'}]}");
    assert_int_equal(find(0, id), CATALOG_FOUND);
    assert_int_equal(report.plan->value_schema->fields[0].type->kind, AW_LONG);
}

static void an_id_that_two_contexts_have_means_the_first_subjects_schema(void **state)
{
    (void)state;
    assert_int_equal(first_id, 1);
    script_register(":.eu:a-value", script_record("A", "n x"));
    script_add(
        (struct script_rule){.request = "GET /subjects/%3A.eu%3Aa-value/versions/1",
                             200,
                             "{'id':1,'version':1,'schema':'{`type`:`record`,`name`:`A`,`fields`:"
                             "[{`name`:`n`,`type`:`int`},{`name`:`x`,`type`:`int`}]}'}"});
    assert_true(launch(SET("inputs.0.subjects:=[\"a-value\",\":.eu:a-value\"]")));
    assert_fields("n x");
    assert_int_equal(find(0, first_id), CATALOG_FOUND);
    struct aw_workspace *workspace = aw_workspace_create();
    struct aw_buffer out = {0};
    assert_true(aw_program_run(entry->program, aw_bytes_of_text("\x0e"), workspace, &out, &err));
    assert_int_equal(out.size, 2);
    assert_memory_equal(out.data, "\x0e\x00", 2); /* n is 7, and x null */
    aw_buffer_free(&out);
    aw_workspace_destroy(workspace);
}

static void publish_a_rival(void)
{
    script_register("out-value", "{'type':'record','name':'A','fields':[{'name':'n','type':'int'},"
                                 "{'name':'rival','type':['null','int'],'default':null}]}");
}

static void a_refusal_after_a_lost_race_is_not_believed(void **state)
{
    (void)state;
    assert_true(launch(NULL));
    script_add((struct script_rule){REGISTERING, 409, .times = 1, .before = publish_a_rival});
    assert_int_equal(find(0, script_register("a-value", script_record("A", "n x"))), CATALOG_FOUND);
    assert_fields("n rival x");
    assert_int_equal(report.plan->value_version, 3);
}

static void a_namesakes_field_that_a_rival_dropped_is_put_back(void **state)
{
    (void)state;
    assert_true(launch(NULL));
    assert_int_equal(find(0, script_register("other", script_record("A", "n x"))), CATALOG_FOUND);
    publish_a_rival();
    while (strcmp(report.plan->value_schema->fields[1].name, "rival") != 0)
        assert_true(turn());
    assert_fields("n rival x");
}

static void a_version_that_the_registry_already_had_ends_the_rounds(void **state)
{
    (void)state;
    assert_true(launch(NULL));
    script_add((struct script_rule){.request = REGISTERING, 200, "{'id':77}"});
    assert_int_equal(find(0, script_register("a-value", script_record("A", "n x"))), CATALOG_FOUND);
    assert_int_equal(report.plan->value_id, 77);
    assert_int_equal(script_count(REGISTERING), 2);
}

static void a_refused_change_names_the_field(void **state)
{
    (void)state;
    assert_true(launch(NULL));
    script_add((struct script_rule){.request = REGISTERING, 409, "{'message':'a\\n  dump'}"});
    uint32_t id = script_register(
        "a-value", "{'type':'record','name':'A','fields':[{'name':'n','type':'string'}]}");
    assert_int_equal(find(0, id), CATALOG_PENDING);
    assert_int_equal(err.kind, AW_ERROR_SCHEMA);
    fixture_assert_contains(err.message, "subject out-value");
    fixture_assert_contains(err.message, "`n`");
    fixture_assert_contains(err.message, "cast");
    assert_true(strstr(err.message, "`n`") < strchr(err.message, '\n'));
    assert_true(strstr(err.message, "cast") < strstr(err.message, "409, a dump"));
}

static void refused_credentials_end_a_launch_but_not_a_run(void **state)
{
    (void)state;
    const struct script_rule refusal = {.request = "GET", 401};
    script_add(refusal);
    assert_false(launch(NULL));
    assert_int_equal(err.kind, AW_ERROR_RUNTIME);

    script_clear();
    assert_true(launch(NULL));
    script_add(refusal);
    struct aw_schema_ref ref = {.id = script_register("a-value", script_record("A", "n x"))};
    while (report.registry_up) {
        assert_int_equal(catalog_find(named(0), CATALOG_VALUE, &ref, 0, &entry, &err),
                         CATALOG_PENDING);
        assert_true(turn());
    }
    fixture_assert_contains(report.waiting_for, "401");
    assert_int_equal(find(0, first_id), CATALOG_FOUND);
    script_clear();
    assert_int_equal(find(0, ref.id), CATALOG_FOUND);
}

static void differing_key_subjects_get_a_warning(void **state)
{
    (void)state;
    job = fixture_job(FIXTURE_JOB, NULL);
    script_register("a-key", "'int'");
    const char *const others[] = {"'int'", "'long'"};
    for (size_t differ = 0; differ < AW_COUNT_OF(others); differ++) {
        script_register("b-key", others[differ]);
        struct draft *draft = draft_create(job, NULL, 0, COMPACTION_OFF, registry, &err);
        assert_int_equal(draft->warnings.count, differ);
        draft_destroy(draft);
    }
}

static void a_launch_reads_each_subject_once(void **state)
{
    (void)state;
    assert_true(launch(SET("inputs.1.subjects:=[\"b-value\",\"a-value\"]")));
    assert_int_equal(script_count(REGISTERING), 1);
    assert_int_equal(script_count("GET /subjects/a-value/versions"), 2); /* the list, version 1 */
}

static void key_subjects_are_in_the_context_of_the_values(void **state)
{
    (void)state;
    script_register(":.eu:a-value", script_record("A", "n"));
    script_register(":.eu:a-key", "'int'");
    script_register("a-key", "'string'");
    assert_true(launch(SET("keys=avro", "output.subject=:.us:out-value",
                           "inputs:=[{\"topic\":\"a\",\"subjects\":[\":.eu:a-value\"]}]")));
    assert_int_equal(report.plan->key_schema->kind, AW_INT);
    assert_int_equal(script_count("POST /subjects/%3A.us%3Aout-key/versions"), 1);
}

static void an_id_that_fails_holds_up_no_other(void **state)
{
    (void)state;
    assert_true(launch(NULL));
    script_add((struct script_rule){.request = "GET /schemas/ids/", 500});
    struct aw_schema_ref failing = {.id = 999};
    while (script_count("GET /schemas/ids/999") < 2) {
        assert_int_equal(catalog_find(named(0), CATALOG_VALUE, &failing, 0, &entry, &err),
                         CATALOG_PENDING);
        assert_true(turn());
        assert_true(report.registry_up);
    }
    /* Its look-up fails too, but its subject lists it. */
    assert_int_equal(find(0, script_register("a-value", script_record("A", "n x"))), CATALOG_FOUND);
}

static enum catalog_answer find_overdue(uint32_t id)
{
    return catalog_find(named(0), CATALOG_VALUE, &(struct aw_schema_ref){.id = id}, 0, &entry,
                        &err);
}

static void a_forbidden_id_is_unknown_only_while_the_subjects_can_be_read(void **state)
{
    (void)state;
    assert_true(launch(NULL));
    script_add((struct script_rule){.request = "GET", 403});
    while (report.registry_up) {
        assert_int_equal(find_overdue(999), CATALOG_PENDING);
        assert_true(turn());
    }
    script_clear();
    script_add((struct script_rule){.request = "GET /schemas/ids/", 403});
    while (find_overdue(999) != CATALOG_BAD)
        assert_true(turn());
    assert_int_equal(err.kind, AW_ERROR_UNKNOWN_SCHEMA);
    fixture_assert_contains(err.message, "403");
    assert_int_equal(find(0, script_register("a-value", script_record("A", "n x"))), CATALOG_FOUND);
}

static void a_schema_known_only_by_guid_gets_a_number_that_no_record_can_name(void **state)
{
    (void)state;
    assert_true(launch(SET(ENRICH)));
    script_add((struct script_rule){.request = "GET /schemas/guids/",
                                    200,
                                    "{'schema':'{`type`:`record`,`name`:`B`,`fields`:[]}'}"});
    struct aw_schema_ref ref = {.by_guid = true};
    while (catalog_find(named(1), CATALOG_VALUE, &ref, INT64_MAX, &entry, &err) != CATALOG_FOUND)
        assert_true(turn());
    assert_true(entry->schema_id > INT32_MAX);
    assert_ptr_equal(catalog_recall(named(1), entry->schema_id), entry);
    ref = (struct aw_schema_ref){.id = entry->schema_id};
    assert_int_equal(catalog_find(named(1), CATALOG_VALUE, &ref, 0, &entry, &err), CATALOG_PENDING);
}

#define PATTERN "inputs:=[{\"pattern\":\"p.\"},{\"topic\":\"b\"}]"

static void await_plan(void)
{
    catalog_allow_publishing(catalog, true, COMPACTION_OFF);
    do
        assert_true(turn());
    while (report.plan == NULL);
}

static void a_patterns_topics_take_its_place_in_order_of_name(void **state)
{
    (void)state;
    script_register("b-value", script_record("B", "n b"));
    script_register("p1-value", script_record("P", "n one"));
    uint32_t id = script_register("p2-value", script_record("P", "n two"));
    start(SET(PATTERN));
    struct catalog_input *second = matched("p2");
    assert_ptr_not_equal(matched("p1"), second);
    assert_ptr_equal(matched("p2"), second);
    await_plan();
    assert_fields("n one two b");

    assert_int_equal(
        find_in(matched("p0"), script_register("p0-value", script_record("P", "zero"))),
        CATALOG_FOUND);
    assert_fields("n one two b zero");
    assert_int_equal(find_in(second, id), CATALOG_FOUND);

    const char *const topics[] = {"p2", "b", "other", "p3", "p1"};
    struct draft *draft =
        draft_create(job, topics, AW_COUNT_OF(topics), COMPACTION_OFF, registry, &err);
    assert_int_equal(draft->input_count, 3);
    assert_string_equal(draft->inputs[0].name, "p1");
    assert_int_equal(draft->warnings.count, 1);
    fixture_assert_contains(draft->warnings.items[0].message, "no subject p3-value");
    draft_destroy(draft);
}

static void a_topic_with_no_subject_is_waited_for_alone(void **state)
{
    (void)state;
    start(SET("inputs:=[{\"pattern\":\"p.\"}]"));
    struct catalog_input *late = matched("p1");
    catalog_allow_publishing(catalog, true, COMPACTION_OFF);
    do
        assert_true(turn());
    while (strstr(report.waiting_for, "pattern") == NULL);
    assert_null(report.plan);

    uint32_t id = script_register("p2-value", script_record("P", "n"));
    assert_int_equal(find_in(matched("p2"), id), CATALOG_FOUND);
    struct aw_schema_ref ref = {.id = id};
    assert_int_equal(catalog_find(late, CATALOG_VALUE, &ref, 0, &entry, &err), CATALOG_PENDING);
    script_register("p1-value", script_record("P", "n"));
    assert_int_equal(find_in(late, id), CATALOG_FOUND);
}

static void a_closed_topics_subject_is_left_alone_and_may_be_gone(void **state)
{
    (void)state;
    uint32_t id = script_register("p1-value", script_record("P", "n"));
    start(SET(PATTERN));
    struct catalog_input *input = matched("p1");
    await_plan();
    catalog_close_input(input);
    size_t before = script_count("GET /subjects/p1-value");
    assert_int_equal(find(1, script_register("b-value", script_record("B", "n x"))), CATALOG_FOUND);
    assert_int_equal(script_count("GET /subjects/p1-value"), before);

    script_add(
        (struct script_rule){.request = "GET /subjects/p1-value", 404, "{'error_code':40401}"});
    assert_ptr_equal(matched("p1"), input);
    assert_int_equal(find(1, script_register("b-value", script_record("B", "n y"))), CATALOG_FOUND);
    assert_int_equal(find_in(input, id), CATALOG_FOUND);
}

/* Were old plans kept, each would cost more than the one before. */
static void an_evolution_costs_the_memory_of_its_own_schema(void **state)
{
    (void)state;
    assert_true(launch(NULL));
    size_t before = __sanitizer_get_current_allocated_bytes();
    for (int i = 0; i < 100; i++) {
        char fields[16];
        (void)snprintf(fields, sizeof fields, "n f%d", i);
        assert_int_equal(find(0, script_register("a-value", script_record("A", fields))),
                         CATALOG_FOUND);
    }
    assert_in_range(__sanitizer_get_current_allocated_bytes() - before, 0, 100 * 32 * 1024);
    assert_int_equal(report.schema_changes, 100);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(nothing_is_registered_before_it_is_allowed_nor_at_a_restart),
        TEST(a_launch_names_what_is_missing),
        TEST(a_new_version_evolves_the_output),
        TEST(each_part_of_a_match_is_compiled_in_the_share_that_it_reads),
        TEST(a_sides_key_is_read_and_has_no_part_in_the_output_key),
        TEST(a_sides_deleted_version_is_still_recalled),
        TEST(a_foreign_schema_is_bad_until_its_subject_has_it),
        TEST(a_namesake_and_a_soft_deleted_version_are_accepted),
        TEST(a_namesake_may_widen_a_field),
        TEST(an_id_that_two_contexts_have_means_the_first_subjects_schema),
        TEST(a_refusal_after_a_lost_race_is_not_believed),
        TEST(a_namesakes_field_that_a_rival_dropped_is_put_back),
        TEST(a_version_that_the_registry_already_had_ends_the_rounds),
        TEST(a_refused_change_names_the_field),
        TEST(refused_credentials_end_a_launch_but_not_a_run),
        TEST(differing_key_subjects_get_a_warning),
        TEST(a_launch_reads_each_subject_once),
        TEST(key_subjects_are_in_the_context_of_the_values),
        TEST(an_id_that_fails_holds_up_no_other),
        TEST(a_forbidden_id_is_unknown_only_while_the_subjects_can_be_read),
        TEST(a_schema_known_only_by_guid_gets_a_number_that_no_record_can_name),
        TEST(a_patterns_topics_take_its_place_in_order_of_name),
        TEST(a_topic_with_no_subject_is_waited_for_alone),
        TEST(a_closed_topics_subject_is_left_alone_and_may_be_gone),
        TEST(an_evolution_costs_the_memory_of_its_own_schema),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
