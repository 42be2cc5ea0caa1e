#include <stdlib.h>

#include "service/job/settings.h"
#include "tests/unit/service/job/fixture.h"

static void defaults_are_filled_in(void **state)
{
    (void)state;
    fixture_assert_setting(
        FIXTURE_JOB, NULL, "",
        "{'name':'all','mode':'merge','guarantee':'exactly_once','commit_interval':'100ms',"
        "'keys':'bytes','kafka':{'bootstrap.servers':'broker:9092'},"
        "'registry':{'url':'http://registry:8081','timeout':'10s'},"
        "'inputs':[{'topic':'a','subjects':['a-value'],'key_format':'bytes',"
        "'framing':'confluent','unwrap':'none','start':'earliest'},"
        "{'topic':'b','subjects':['b-value'],'key_format':'bytes',"
        "'framing':'confluent','unwrap':'none','start':'earliest'}],"
        "'schema':{'on_conflict':'string'},"
        "'output':{'topic':'out','subject':'out-value','on_filtered':'drop'},"
        "'merge':{'order':'arrival'},"
        "'http':{'listen':'0.0.0.0:8080'},'log':{'level':'info','format':'text'}}");
}

/* The table's words must be in the order of each enum, which describing alone would not show. */
static void words_reach_the_right_members(void **state)
{
    (void)state;
    struct job *job = fixture_job(
        FIXTURE_JOB, SET("mode=append", "guarantee=at_least_once", "keys=avro", "log.format=json",
                         "schema.on_conflict=widen", "append.layout=merge", "log.level=warning",
                         "inputs.1.start=latest", "http.listen=[::1]:0"));
    assert_int_equal(job->mode, JOB_APPEND);
    assert_int_equal(job->guarantee, JOB_AT_LEAST_ONCE);
    assert_int_equal(job->keys, JOB_KEYS_AVRO);
    assert_int_equal(job->on_conflict, AW_CONFLICT_WIDEN);
    assert_int_equal(job->append.layout, JOB_LAYOUT_MERGE);
    assert_int_equal(job->log.level, LOG_LEVEL_WARNING);
    assert_int_equal(job->log.format, LOG_FORMAT_JSON);
    assert_int_equal(job->inputs[0].until.kind, JOB_AT_END);
    assert_int_equal(job->inputs[1].start.kind, JOB_AT_END);
    assert_int_equal(job->dead_letter.max_consecutive, 1000);
    assert_string_equal(job->http.host, "::1");
    assert_null(job->replica);
    job_destroy(job);
}

static void signals_and_tables_have_their_own_defaults(void **state)
{
    (void)state;
    struct job *job = fixture_job(
        FIXTURE_JOB, SET("mode=enrich", "enrich.stream=b",
                         "inputs.2:={\"topic\":\"c\",\"match\":\"key\"}", "inputs.3.topic=d",
                         "inputs.3.match:={\"stream\":[\"x\",\"y\"],\"side\":[\"p\",\"q.r\"]}",
                         "inputs.3.as_of=event_time", "inputs.3.on_miss=dead_letter"));
    assert_int_equal(job->enrich.stream, 1);
    assert_int_equal(job->enrich.history_ms, 3600000);
    assert_int_equal(job->enrich.max_state_bytes, 512 << 20);
    assert_int_equal(job->inputs[0].as_of, JOB_AS_OF_EVENT_TIME);
    assert_int_equal(job->inputs[0].on_miss, JOB_MISS_DROP);
    assert_int_equal(job->inputs[2].match.kind, JOB_MATCH_KEY);
    assert_int_equal(job->inputs[2].as_of, JOB_AS_OF_NOW);
    assert_int_equal(job->inputs[2].on_miss, JOB_MISS_KEEP);
    assert_int_equal(job->inputs[3].as_of, JOB_AS_OF_EVENT_TIME);
    assert_int_equal(job->inputs[3].on_miss, JOB_MISS_DEAD_LETTER);
    assert_int_equal(job->inputs[3].match.path_count, 2);
    assert_string_equal(job->inputs[3].match.side_paths[1], "q.r");
    job_destroy(job);
}

static void a_description_loads_as_the_same_job(void **state)
{
    (void)state;
    const char *const *jobs[] = {
        SET("mode=append", "inputs.0.start=2024-05-01T11:30:00.5+02:00", "inputs.0.until.3=17",
            "inputs.1.cast.a.b=decimal(10, 2)", "inputs.1.rename.a.b=c", "dead_letter.topic=dead"),
        SET("mode=enrich", "inputs.1.match.stream=x", "inputs.1.match.side=y", "replica=r0",
            "enrich.history=90m", "enrich.max_state=1.5GB", "inputs.0.fields.0=x"),
    };
    for (size_t i = 0; i < AW_COUNT_OF(jobs); i++) {
        struct job *job = fixture_job(FIXTURE_JOB, jobs[i]);
        json_t *first = job_describe(job);
        char *text = json_dumps(first, 0);
        struct job *again = fixture_job(text, NULL);
        json_t *second = job_describe(again);
        assert_true(json_equal(first, second));
        free(text);
        json_decref(first);
        json_decref(second);
        job_destroy(job);
        job_destroy(again);
    }
}

static void every_listed_cast_is_a_type(void **state)
{
    (void)state;
    for (const char *const *word = setting_find("inputs[].cast")->words; *word != NULL; word++) {
        char assignment[64];
        char expected[64];
        (void)snprintf(assignment, sizeof assignment, "inputs.0.cast.x=%s", *word);
        (void)snprintf(expected, sizeof expected, "'%s'", *word);
        fixture_assert_setting(FIXTURE_JOB, SET(assignment), "inputs.0.cast.x", expected);
    }
}

static void a_repeated_subject_counts_once(void **state)
{
    (void)state;
    fixture_assert_setting(FIXTURE_JOB, SET("inputs.0.subjects:=[\"s\",\"s\",\"t\",\"s\"]"),
                           "inputs.0.subjects", "['s','t']");
}

static void mistakes_name_the_file_the_line_and_the_nearest_word(void **state)
{
    (void)state;
    fixture_refusal(FIXTURE_JOB "gaurantee: x", NULL,
                    "job.yaml:7: gaurantee: unknown key\n  did you mean `guarantee`?");
    fixture_refusal(FIXTURE_JOB "schema:\n\n  on_conflict: wide", NULL,
                    "job.yaml:9: schema.on_conflict: `wide` is not a valid value\n"
                    "  did you mean `widen`?");
    fixture_refusal(FIXTURE_JOB "keys: protobuf", NULL, "use `bytes` or `avro`");
    fixture_refusal(FIXTURE_JOB "on_conflict: fail", NULL, "a setting `schema.on_conflict`");
    fixture_refusal(FIXTURE_JOB "http.listen: x", NULL, "nest the keys");
    fixture_refusal(FIXTURE_JOB "dead_letter: dead", NULL, "as in `topic: ...`");
    fixture_refusal("name: x\nmode: merge\n", NULL, "job.yaml:1: `kafka` is missing");
    fixture_refusal("", NULL, "job.yaml is empty");
    fixture_refusal("# nothing\n", SET("log.format=json"), "job.yaml is empty");
    fixture_assert_setting("",
                           SET("name=n", "mode=merge", "kafka.bootstrap.servers=broker",
                               "registry.url=http://registry", "inputs.0.topic=a",
                               "output.topic=out"),
                           "name", "'n'");
    fixture_refusal("- a\n", NULL, "job.yaml:1: expected a map, but found a list");
}

static void wrong_values_are_refused(void **state)
{
    (void)state;
    const struct {
        const char *const *assignments;
        const char *expected;
    } cases[] = {
        {SET("name="), "`name` is missing or empty"},
        {SET("name=a\nb"), "line break"},
        {SET("output:=null"), "`output.topic` is missing"},
        {SET("inputs:=[]"), "the list is empty"},
        {SET("inputs=a"), "expected a list"},
        {SET("inputs.0.topic=a b"), "--set: inputs.0.topic: `a b` is not a topic name"},
        {SET("inputs.0.topic=^a.*"), "not a topic name"},
        {SET("output.topic=.."), "not a topic name"},
        {SET("inputs.0.topic=b"), "job.yaml:5: inputs.1.topic: `b` is also an input"},
        {SET("output.topic=a"), "output.topic: `a` is also an input"},
        {SET("dead_letter.topic=b"), "dead_letter.topic: `b` is also an input"},
        {SET("dead_letter.topic=out"), "`out` is also the output"},
        {SET("dead_letter.max_consecutive=5"), "no effect without dead_letter.topic"},
        {SET("dead_letter.max_consecutive=-1"), "not a count"},
        {SET("output.subject=a-value"), "also a subject of the input a"},
        {SET("output.record_name=my-shop.Order"), "not an Avro name"},
        {SET("output.source_field=1st"), "not an Avro name"},
        {SET("inputs.0.rename.a=b.c"), "not an Avro name"},
        {SET("inputs.0.fields:=[]"), "the list is empty"},
        {SET("inputs.0.drop:=[\"a..b\"]"), "inputs.0.drop.0: `a..b` is not a path"},
        {SET("inputs.0.cast.x=lnog"), "did you mean `long`?"},
        {SET("inputs.0.cast.x=decimal(2,5)"), "SCALE <= PRECISION"},
        {SET("inputs.0.cast.x=decimal(10"), "use quotes"},
        {SET("commit_interval=100"), "not a duration"},
        {SET("commit_interval=0ms"), "at least 1ms"},
        {SET("commit_interval=1h"), "at most 5m"},
        {SET("inputs.0.start=earlist"), "did you mean `earliest`?"},
        {SET("inputs.0.start=2024-05-01"), "not an RFC 3339 time"},
        {SET("inputs.0.start=1969-12-31T23:59:59.999Z"), "since 1970"},
        {SET("inputs.0.start.0=-2"), "an offset is a whole number"},
        {SET("inputs.0.start.01=2"), "not a partition number"},
        {SET("inputs.0.start.2147483648=2"), "not a partition number"},
        {SET("http.listen=localhost"), "not HOST:PORT"},
        {SET("http.listen=http://localhost:80"), "not HOST:PORT"},
        {SET("http.listen=:65536"), "not HOST:PORT"},
    };
    for (size_t i = 0; i < AW_COUNT_OF(cases); i++)
        fixture_refusal(FIXTURE_JOB, cases[i].assignments, cases[i].expected);
}

static void settings_must_fit_the_mode_and_the_input(void **state)
{
    (void)state;
    const struct {
        const char *const *assignments;
        const char *expected;
    } cases[] = {
        {SET("append.layout=merge"), "append: applies only to `mode: append`"},
        {SET("mode=append", "enrich.history=1h"), "enrich: applies only to `mode: enrich`"},
        {SET("inputs.0.until=end"), "until: applies only to"},
        {SET("mode=append", "inputs.1.until=end"), "other than the last"},
        {SET("mode=append", "inputs.0.until=9999-01-01T00:00:00Z"), "in the future"},
        {SET("mode=append", "inputs.0.until=latest"), "use `end`"},
        {SET("mode=append", "inputs.0.until.1=5", "inputs.0.start.1=6"), "before the input's"},
        {SET("mode=append", "inputs.0.until=2020-01-01T00:00:00Z",
             "inputs.0.start=2021-01-01T00:00:00Z"),
         "before the input's"},
        {SET("mode=append", "inputs:=[{\"topic\":\"a\"}]"), "needs two or more inputs"},
        {SET("inputs.1.match=key"), "applies only to a side"},
        {SET("mode=enrich", "inputs.0.on_miss=keep"), "applies only to a side"},
        {SET("mode=enrich", "enrich.stream=b", "inputs.1.as_of=now"), "applies only to a side"},
        {SET("mode=enrich", "enrich.stream=bb"), "did you mean `b`?"},
        {SET("mode=enrich", "inputs.1.match=id"), "expected `key`, or {stream"},
        {SET("mode=enrich", "inputs.1.match.stream=x"), "match.side` is missing"},
        {SET("mode=enrich", "inputs.1.match:={\"stream\":\"x\",\"side\":[\"y\",\"z\"]}"),
         "the same number of paths"},
    };
    for (size_t i = 0; i < AW_COUNT_OF(cases); i++)
        fixture_refusal(FIXTURE_JOB, cases[i].assignments, cases[i].expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_are_filled_in),
        cmocka_unit_test(words_reach_the_right_members),
        cmocka_unit_test(signals_and_tables_have_their_own_defaults),
        cmocka_unit_test(a_description_loads_as_the_same_job),
        cmocka_unit_test(every_listed_cast_is_a_type),
        cmocka_unit_test(a_repeated_subject_counts_once),
        cmocka_unit_test(mistakes_name_the_file_the_line_and_the_nearest_word),
        cmocka_unit_test(wrong_values_are_refused),
        cmocka_unit_test(settings_must_fit_the_mode_and_the_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
