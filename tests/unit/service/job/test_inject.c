#include <stdlib.h>
#include <unistd.h>

#include "tests/unit/service/job/fixture.h"

#define REPLICA(value) FIXTURE_JOB "replica: " value "\n"

static void variables_have_defaults_and_an_escape(void **state)
{
    (void)state;
    setenv("AW_SET", "one", 1);
    setenv("AW_EMPTY", "", 1);
    static const char *const cases[][2] = {
        {REPLICA("a-${AW_SET}-${AW_SET}"), "'a-one-one'"},
        {REPLICA("${AW_SET:-${AW_UNSET}}"), "'one'"},
        {REPLICA("${AW_UNSET:-h:9092}"), "'h:9092'"},
        {REPLICA("${AW_EMPTY:-two}"), "'two'"},
        {REPLICA("${AW_UNSET:-<${AW_SET}>}"), "'<one>'"},
        {REPLICA("$${AW_SET} $AW_SET $$ }"), "'${AW_SET} $AW_SET $$ }'"},
        {REPLICA("${AW_EMPTY}"), ""},
    };
    for (size_t i = 0; i < AW_COUNT_OF(cases); i++)
        fixture_assert_setting(cases[i][0], NULL, "replica", cases[i][1]);
}

static void injected_text_is_only_text(void **state)
{
    (void)state;
    setenv("AW_TEXT", "{a: [*b]} # ${AW_UNSET}", 1);
    fixture_assert_setting(REPLICA("${AW_TEXT}"), NULL, "replica", "'{a: [*b]} # ${AW_UNSET}'");
    setenv("AW_TEXT", "null", 1);
    fixture_assert_setting(REPLICA("${AW_TEXT}"), NULL, "replica", "'null'");
    fixture_assert_setting(FIXTURE_JOB, SET("replica=[${AW_UNSET}=]"), "replica",
                           "'[${AW_UNSET}=]'");
}

static void wrong_references_are_refused(void **state)
{
    (void)state;
    fixture_refusal(REPLICA("${AW_UNSET}"), NULL,
                    "job.yaml:7: replica: the environment variable AW_UNSET is not set");
    fixture_refusal(REPLICA("${AW_UNSET"), NULL, "never closed");
    fixture_refusal(REPLICA("${AW_UNSET:x}"), NULL, "this is not ${VAR}");
    fixture_refusal(REPLICA("${file:/no/such/file}"), NULL, "cannot read /no/such/file");
    fixture_refusal(REPLICA("${file:/dev/zero}"), NULL, "larger than the limit");
    setenv("AW_TEXT", "caf\xE9", 1);
    fixture_refusal(REPLICA("${AW_TEXT}"), NULL, "AW_TEXT does not hold UTF-8");
}

static void injection_is_bounded(void **state)
{
    (void)state;
    struct aw_buffer text = {0};
    aw_buffer_printf(&text, "%0*d", 1024 * 1024, 0);
    setenv("AW_MEBIBYTE", aw_buffer_text(&text), 1);
    text.size = 0;
    aw_buffer_append_text(&text, FIXTURE_JOB "replica: ");
    for (int i = 0; i < 33; i++)
        aw_buffer_append_text(&text, "${AW_MEBIBYTE}");
    fixture_refusal(aw_buffer_text(&text), NULL, "passes the limit of 32 MiB");
    unsetenv("AW_MEBIBYTE");
    aw_buffer_free(&text);
}

static void a_file_loses_one_final_newline(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"key", "key"}, {"key\n", "key"}, {"\xEF\xBB\xBFkey\r\n", "key"}, {"a\nb\n\n", "a\nb\n"}};
    for (size_t i = 0; i < AW_COUNT_OF(cases); i++) {
        char path[] = "/tmp/avroweld-test-XXXXXX";
        FILE *file = fdopen(mkstemp(path), "w");
        assert_true(fputs(cases[i][0], file) >= 0 && fclose(file) == 0);
        setenv("AW_PATH", path, 1);
        struct job *job = fixture_job(
            "kafka: {ssl.ca.pem: '${file:${AW_PATH}}', bootstrap.servers: k}\nname: all\n"
            "mode: merge\nregistry: {url: 'http://r'}\ninputs: [{topic: a}]\noutput: {topic: b}",
            NULL);
        unlink(path);
        assert_string_equal(job->kafka.items[0].value, cases[i][1]);
        job_destroy(job);
    }
}

static void overrides_reach_every_kind_of_place(void **state)
{
    (void)state;
    fixture_assert_setting(REPLICA("${AW_UNSET}"), SET("replica=first", "replica=last"), "replica",
                           "'last'");
    fixture_assert_setting(FIXTURE_JOB, SET("kafka.bootstrap.servers=k", "kafka.linger.ms:=0.5"),
                           "kafka", "{'bootstrap.servers':'k','linger.ms':'0.5'}");
    fixture_assert_setting(FIXTURE_JOB, SET("inputs.2.topic=c", "inputs.2.rename.ship.zip=code"),
                           "inputs.2.rename", "{'ship.zip':'code'}");
    fixture_assert_setting(FIXTURE_JOB, SET("inputs.0.start=latest", "inputs.0.start.3=9"),
                           "inputs.0.start", "{'3':9}");
    fixture_assert_setting("",
                           SET("name=n", "mode=merge", "kafka.bootstrap.servers=k",
                               "registry.url=http://r", "inputs.0.topic=a", "output.topic=b"),
                           "output.subject", "'b-value'");
    fixture_assert_setting(REPLICA("r0"), SET("replica:=null"), "replica", "");
}

static void null_takes_an_entry_out_of_a_map(void **state)
{
    (void)state;
    fixture_assert_setting(FIXTURE_JOB,
                           SET("inputs.0.rename:={\"a\":null,\"b\":\"null\",\"c\":\"\"}"),
                           "inputs.0.rename", "{'b':'null'}");
    fixture_assert_setting(
        FIXTURE_JOB, SET("inputs.0.cast.a=int", "inputs.0.cast.b=long", "inputs.0.cast.a:=null"),
        "inputs.0.cast", "{'b':'long'}");
}

static void wrong_overrides_are_refused(void **state)
{
    (void)state;
    fixture_refusal(FIXTURE_JOB, SET("name"), "--set takes PATH=VALUE");
    fixture_refusal(FIXTURE_JOB, SET("ouptut.topic=x"),
                    "--set: ouptut: unknown key\n  did you mean `output`?");
    fixture_refusal(FIXTURE_JOB, SET("inputs.3.topic=x"), "no item `3`");
    fixture_refusal(FIXTURE_JOB, SET("inputs.topic=x"), "no item `topic`");
    fixture_refusal(FIXTURE_JOB, SET("name.first=x"), "expected a single value");
    fixture_refusal(FIXTURE_JOB, SET("inputs:=[a]"), "--set-json: inputs: invalid JSON");
    fixture_refusal(FIXTURE_JOB, SET("kafka:={\"a\":1,\"a\":2}"), "a repeated key");
    fixture_refusal(FIXTURE_JOB, SET("name=\xFF"), "not UTF-8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variables_have_defaults_and_an_escape),
        cmocka_unit_test(injected_text_is_only_text),
        cmocka_unit_test(wrong_references_are_refused),
        cmocka_unit_test(injection_is_bounded),
        cmocka_unit_test(a_file_loses_one_final_newline),
        cmocka_unit_test(overrides_reach_every_kind_of_place),
        cmocka_unit_test(null_takes_an_entry_out_of_a_map),
        cmocka_unit_test(wrong_overrides_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
