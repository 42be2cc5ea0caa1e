/* The settings of the pipeline: sides, order, patterns and dropped fields. */
#include "tests/unit/service/job/fixture.h"

#define SIDES                                                                                      \
    "sides:\n"                                                                                     \
    "  - {topic: c, match: {stream: buyer, side: id}, into: buyer_row}\n"                          \
    "  - {topic: c}\n"

static void sides_follow_the_inputs_in_every_mode(void **state)
{
    (void)state;
    struct job *job = fixture_job(FIXTURE_JOB SIDES, SET("mode=append", "enrich.history=2s"));
    assert_int_equal(job->input_count, 4);
    assert_int_equal(job->side_count, 2);
    assert_int_equal(job->enrich.history_ms, 2000);
    const char *const names[] = {"inputs.0", "inputs.1", "sides.0", "sides.1"};
    for (size_t i = 0; i < job->input_count; i++) {
        assert_string_equal(job->inputs[i].setting, names[i]);
        assert_int_equal(job->inputs[i].role, i < 2 ? JOB_INPUT : JOB_SIDE);
        assert_int_equal(job_is_head(job, i), i == 0);
    }
    assert_string_equal(job->inputs[2].into, "buyer_row");
    job_destroy(job);
    const char *const described[][2] = {
        {"sides.0.subjects", "['c-value']"},
        {"sides.0.start", "'earliest'"},
        {"sides.0.match", "{'stream':['buyer'],'side':['id']}"},
        {"sides.0.as_of", "'now'"},
        {"sides.0.on_miss", "'keep'"},
        {"sides.0.into", "'buyer_row'"},
        {"sides.1.start", "'latest'"},
        {"sides.1.as_of", "'event_time'"},
        {"sides.1.on_miss", "'drop'"},
    };
    for (size_t i = 0; i < AW_COUNT_OF(described); i++)
        fixture_assert_setting(FIXTURE_JOB SIDES, SET("sides.1.start=latest"), described[i][0],
                               described[i][1]);
    fixture_assert_setting(FIXTURE_JOB SIDES, NULL, "enrich",
                           "{'emit':'stream','history':'1h','max_state':'512MiB'}");
    fixture_assert_setting(FIXTURE_JOB SIDES, SET("mode=enrich", "inputs:=[{\"topic\":\"c\"}]"),
                           "enrich.stream", "'c'");
}

static void the_stream_is_the_entry_of_its_topic_that_has_no_match(void **state)
{
    (void)state;
    struct job *job = fixture_job(FIXTURE_JOB, SET("mode=enrich", "inputs.0.topic=b",
                                                   "inputs.0.match=key", "enrich.stream=b"));
    assert_int_equal(job->inputs[0].role, JOB_SIDE_AMONG_INPUTS);
    assert_int_equal(job->inputs[1].role, JOB_INPUT);
    assert_int_equal(job->side_count, 0);
    job_destroy(job);
}

static void only_keys_that_are_compared_or_written_need_a_subject(void **state)
{
    (void)state;
    struct job *job = fixture_job(FIXTURE_JOB SIDES, SET("keys=avro", "sides.1.match=key"));
    for (size_t i = 0; i < job->input_count; i++)
        assert_int_equal(job_needs_key_subject(job, i), i != 2);
    job_destroy(job);
}

static void time_order_brings_the_range_assignor(void **state)
{
    (void)state;
    static const char expected[] =
        "{'bootstrap.servers':'broker:9092','partition.assignment.strategy':'range'}";
    fixture_assert_setting(FIXTURE_JOB, SET("merge.order=time"), "kafka", expected);
    fixture_assert_setting(FIXTURE_JOB,
                           SET("merge.order=time", "kafka.partition.assignment.strategy=range"),
                           "kafka", expected);
}

static void a_topic_goes_to_the_first_pattern_that_may_take_it(void **state)
{
    (void)state;
    struct job *job = fixture_job(
        FIXTURE_JOB SIDES, SET("inputs:=[{\"pattern\":\"shop|shop[0-9]+\"},{\"pattern\":\".*\"},"
                               "{\"topic\":\"shop9\"}]",
                               "dead_letter.topic=dead"));
    assert_null(job->inputs[0].topic);
    assert_int_equal(job->inputs[0].subject_count, 0);
    const char *const first[] = {"shop", "shop12"};
    const char *const second[] = {"shop1x", "myshop1", "Shop1", "c", "__heartbeat"};
    const char *const neither[] = {"shop9", "out", "dead", "__consumer_offsets", "a copy", ""};
    for (size_t i = 0; i < AW_COUNT_OF(first); i++)
        assert_ptr_equal(job_pattern_for(job, first[i]), &job->inputs[0]);
    for (size_t i = 0; i < AW_COUNT_OF(second); i++)
        assert_ptr_equal(job_pattern_for(job, second[i]), &job->inputs[1]);
    for (size_t i = 0; i < AW_COUNT_OF(neither); i++)
        assert_null(job_pattern_for(job, neither[i]));
    job_destroy(job);
}

static void settings_that_do_not_go_together_are_refused(void **state)
{
    (void)state;
    const struct {
        const char *const *assignments;
        const char *expected;
    } cases[] = {
        {SET("sides.0.topic="), "sides.0.topic: `topic` is missing or empty"},
        {SET("sides.0.until=end", "mode=append"), "sides.0.until: applies only to"},
        {SET("sides.0.pattern=c", "sides.0.topic="), "applies only to an input of `mode: merge`"},
        {SET("sides.1.into=buyer_row"), "`buyer_row` is also sides.0.into"},
        {SET("output.source_field=buyer_row"), "is also output.source_field"},
        {SET("sides.0.into=a.b"), "not an Avro name"},
        {SET("inputs.0.into=x"), "applies only to a side"},
        {SET("output.topic=c"), "`c` is also a side"},
        {SET("dead_letter.topic=c"), "`c` is also a side"},
        {SET("output.subject=c-value"), "also a subject of the input c"},
        {SET("output.drop:=[\"a.\"]"), "is not a path"},
        {SET("enrich.stream=a"), "enrich.stream: applies only to `mode: enrich`"},
        {SET("mode=enrich", "enrich.stream=c"), "not the topic of an input"},
        {SET("mode=append", "inputs:=[{\"topic\":\"a\"}]"), "needs two or more inputs"},
        {SET("mode=append", "merge.order=time"), "merge: applies only to `mode: merge`"},
        {SET("merge.order=time", "kafka.partition.assignment.strategy=range,roundrobin"),
         "needs the `range` assignor"},
        {SET("inputs.0.pattern=a"), "keep one of the two"},
        {SET("inputs.0:={\"pattern\":\"*.a\"}"), "inputs.0.pattern: `*.a` is not a regular"},
        {SET("inputs.0:={\"pattern\":\"a\"}", "inputs.0.start.0=5"), "offsets belong to one topic"},
        {SET("inputs.0:={\"pattern\":\"a\"}", "mode=append"), "an input of `mode: merge`"},
        {SET("inputs.0:={\"pattern\":\"a\"}", "mode=enrich", "enrich.stream=b"),
         "an input of `mode: merge`"},
    };
    for (size_t i = 0; i < AW_COUNT_OF(cases); i++)
        fixture_refusal(FIXTURE_JOB SIDES, cases[i].assignments, cases[i].expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sides_follow_the_inputs_in_every_mode),
        cmocka_unit_test(the_stream_is_the_entry_of_its_topic_that_has_no_match),
        cmocka_unit_test(only_keys_that_are_compared_or_written_need_a_subject),
        cmocka_unit_test(time_order_brings_the_range_assignor),
        cmocka_unit_test(a_topic_goes_to_the_first_pattern_that_may_take_it),
        cmocka_unit_test(settings_that_do_not_go_together_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
