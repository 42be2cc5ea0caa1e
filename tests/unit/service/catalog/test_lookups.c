/* On a clock of the test's own. */
#include "service/catalog/lookups.h"
#include "tests/unit/service/job/fixture.h"

enum {
    HIGHEST_ID = 50,
    START_MS = 1000000,
    DEADLINE_MS = START_MS + CATALOG_PATIENCE_MS,
};

static struct lookups lookups;
static const struct catalog_topic topic = {&(struct job_input){.setting = "inputs.0"}, "a"};
static int64_t now_ms;
static size_t look_ups;
static size_t listings;
static struct aw_error err;

static int set_up(void **state)
{
    (void)state;
    lookups_free(&lookups);
    lookups = (struct lookups){0};
    now_ms = START_MS;
    look_ups = 0;
    listings = 0;
    return 0;
}

static enum catalog_answer ask(uint32_t id, int64_t deadline_ms)
{
    struct asking asking = {{.topic = &topic, .ref.id = id}, deadline_ms, now_ms, HIGHEST_ID};
    const struct registry_schema *schema = NULL;
    return lookups_ask(&lookups, &asking, &schema, &err);
}

/* Lets a millisecond pass, in which all that is due is looked up. */
static void tick(enum finding_kind kind)
{
    now_ms++;
    struct question question;
    while (lookups_next(&lookups, now_ms, &question) <= now_ms) {
        (question.listing ? &listings : &look_ups)[0]++;
        lookups_answer(&lookups, &question, &(struct finding){.kind = kind, .begun_ms = now_ms});
    }
}

static void await_bad(uint32_t id, int64_t deadline_ms, enum finding_kind kind)
{
    while (ask(id, deadline_ms) != CATALOG_BAD) {
        assert_true(now_ms < deadline_ms + 60000);
        tick(kind);
    }
}

static void an_unknown_id_is_tried_each_second_until_the_deadline(void **state)
{
    (void)state;
    await_bad(7, DEADLINE_MS, FINDING_UNKNOWN);
    assert_int_equal(now_ms, DEADLINE_MS);
    assert_int_equal(look_ups, 11);
    assert_int_equal(err.kind, AW_ERROR_UNKNOWN_SCHEMA);
    fixture_assert_contains(err.message, "id 7");
    assert_int_equal(ask(7, DEADLINE_MS), CATALOG_BAD);
    assert_true(lookups_next(&lookups, now_ms, &(struct question){0}) == INT64_MAX);
}

static void a_later_record_gets_a_wait_of_its_own(void **state)
{
    (void)state;
    await_bad(7, DEADLINE_MS, FINDING_UNKNOWN);
    assert_int_equal(ask(7, INT64_MAX), CATALOG_MISSING);
    now_ms += 1000;
    tick(FINDING_ADMITTED);
    assert_int_equal(ask(7, now_ms + CATALOG_PATIENCE_MS), CATALOG_FOUND);
}

static void an_outage_past_the_deadline_condemns_nothing(void **state)
{
    (void)state;
    assert_int_equal(ask(7, DEADLINE_MS), CATALOG_PENDING);
    tick(FINDING_UNKNOWN);
    now_ms = DEADLINE_MS + 60000;
    assert_int_equal(ask(7, DEADLINE_MS), CATALOG_MISSING);
    tick(FINDING_ADMITTED);
    assert_int_equal(ask(7, DEADLINE_MS), CATALOG_FOUND);
}

static void a_foreign_schema_condemns_only_records_older_than_the_look_up(void **state)
{
    (void)state;
    await_bad(7, DEADLINE_MS, FINDING_FOREIGN);
    assert_int_equal(now_ms, START_MS + 1);
    assert_int_equal(err.kind, AW_ERROR_FOREIGN_SCHEMA);
    assert_int_equal(ask(7, now_ms + CATALOG_PATIENCE_MS), CATALOG_MISSING);
    now_ms += 200;
    tick(FINDING_ADMITTED);
    assert_int_equal(ask(7, INT64_MAX), CATALOG_FOUND);
}

static void a_flood_is_judged_by_a_listing(void **state)
{
    (void)state;
    for (uint32_t i = 0; i < 20000; i++)
        await_bad(1000000 + i, DEADLINE_MS, FINDING_UNKNOWN);
    assert_in_range(look_ups, 64, 80); /* ten of them for the first id */
    assert_int_equal(listings, 1);
    assert_in_range(lookups.items.size, 1, 64 * 1024);
    assert_in_range(now_ms, DEADLINE_MS, DEADLINE_MS + 100);

    assert_int_equal(ask(HIGHEST_ID + 1, DEADLINE_MS), CATALOG_PENDING);
    tick(FINDING_ADMITTED);
    assert_int_equal(ask(HIGHEST_ID + 1, DEADLINE_MS), CATALOG_FOUND);
}

static void a_slow_registry_still_spends_the_budget(void **state)
{
    (void)state;
    for (uint32_t i = 0; i < 1000; i++) {
        size_t before = look_ups;
        await_bad(1000000 + i, DEADLINE_MS, FINDING_UNKNOWN);
        now_ms += look_ups > before ? 300 : 0;
    }
    assert_in_range(look_ups, 64, 120);
}

static void many_partitions_all_get_their_turn(void **state)
{
    (void)state;
    enum {
        PARTITIONS = 768
    };
    bool condemned[PARTITIONS] = {false};
    size_t left = PARTITIONS;
    now_ms = DEADLINE_MS;
    for (int round = 0; round < 20; round++) {
        for (uint32_t i = 0; i < PARTITIONS; i++) {
            if (!condemned[i] && ask(i + 1, DEADLINE_MS) == CATALOG_BAD) {
                condemned[i] = true;
                left--;
            }
        }
        tick(FINDING_UNKNOWN);
    }
    assert_int_equal(left, 0);
    assert_int_equal(look_ups, PARTITIONS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(an_unknown_id_is_tried_each_second_until_the_deadline, set_up),
        cmocka_unit_test_setup(a_later_record_gets_a_wait_of_its_own, set_up),
        cmocka_unit_test_setup(an_outage_past_the_deadline_condemns_nothing, set_up),
        cmocka_unit_test_setup(a_foreign_schema_condemns_only_records_older_than_the_look_up,
                               set_up),
        cmocka_unit_test_setup(a_flood_is_judged_by_a_listing, set_up),
        cmocka_unit_test_setup(a_slow_registry_still_spends_the_budget, set_up),
        cmocka_unit_test_setup(many_partitions_all_get_their_turn, set_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
