#include "service/job/node.h"
#include "tests/unit/service/job/fixture.h"

#define HEAD                                                                                       \
    "name: all\nmode: merge\nkafka: {bootstrap.servers: k}\nregistry: {url: \"http://r\"}\n"       \
    "output: {topic: out}\n"

static void files_as_people_save_them_read_the_same(void **state)
{
    (void)state;
    static const char *const texts[] = {
        HEAD "inputs:\n- topic: 2024\n  drop: [größe, no, null]\n",
        "\xEF\xBB\xBF" HEAD "inputs:\r\n\r\n  - topic: '2024'  \r\n    drop: [größe, no, null]",
        "%YAML 1.1\n---\n# a job\n" HEAD "inputs:\n- topic:\t!!str 2024 # a year\n"
        "  drop:\n  - größe\n  - \"no\"\n  - null\n  rename:\n---\n",
        "{\n\t\"name\":\"all\",\"mode\":\"merge\",\"kafka\":{\"bootstrap.servers\":\"k\"},\n"
        "\t\"registry\":{\"url\":\"http:\\/\\/r\"},\"output\":{\"topic\":\"out\"},\"http\":null,\n"
        "\t\"inputs\":[{\"topic\":2024,\"drop\":[\"gr\\u00f6\\u00dfe\",\"no\",\"null\"]}]}",
    };
    for (size_t i = 0; i < AW_COUNT_OF(texts); i++)
        fixture_assert_setting(texts[i], NULL, "inputs",
                               "[{'topic':'2024','subjects':['2024-value'],'key_format':'bytes',"
                               "'framing':'confluent','unwrap':'none','start':'earliest',"
                               "'drop':['größe','no','null']}]");
}

static void json_may_escape_any_character(void **state)
{
    (void)state;
    struct job *job = fixture_job(
        "\xEF\xBB\xBF{\"name\": \"\\ud83d\\uDE00 \\\\ud83d \\ud7a3\", \"mode\": \"merge\","
        " \"kafka\": {\"bootstrap.servers\": \"k\"}, \"registry\": {\"url\": \"http://r\"},"
        " \"inputs\": [{\"topic\": \"a\"}], \"output\": {\"topic\": \"b\"}}",
        NULL);
    assert_string_equal(job->name, "\U0001F600 \\ud83d \uD7A3");
    job_destroy(job);
}

static void a_merge_key_yields_to_own_keys_and_to_earlier_sources(void **state)
{
    (void)state;
    const char *text = HEAD "inputs:\n"
                            "- &a {topic: a, start: latest, drop: &cards [card]}\n"
                            "- &b {topic: b, start: earliest, fields: [id], drop: *cards}\n"
                            "- {topic: c, <<: [*a, *b]}\n";
    fixture_assert_setting(text, NULL, "inputs.2",
                           "{'topic':'c','subjects':['c-value'],'key_format':'bytes',"
                           "'framing':'confluent','unwrap':'none','start':'latest','fields':['id'],"
                           "'drop':['card']}");
    fixture_assert_setting(text, SET("inputs.0.drop.0=pin"), "inputs.1.drop", "['card']");
}

static void messages_name_the_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {HEAD "name: again\n", "job.yaml:6: the key `name` is repeated\n  it is first on line 1"},
        {HEAD "inputs:\n\t- topic: a\n", "indented with a tab"},
        {HEAD "inputs: [{topic: ${T}}]\n", "put a value with ${...} in quotes"},
        {HEAD "inputs: [{topic: a}\n", "from line 6"},
        {HEAD "# caf\xE9 au lait\n", "job.yaml:6: invalid trailing UTF-8 octet\n  save the file"},
        {HEAD "---\nname: other\n", "job.yaml:7: a second YAML document"},
        {HEAD "inputs: &loop [*loop]\n", "no complete anchor"},
        {HEAD "inputs: !include inputs.yaml\n", "tags are not supported"},
        {HEAD "replica: {{ pod }}\n", "a template left"},
        {HEAD "replica: \"a\\0b\"\n", "NUL"},
        {"```yaml\n" HEAD, "Markdown"},
        {"name:\u00A0all\nmode: merge\n", "no-break spaces"},
        {"// a job\n{\"name\": \"all\"}", "a comment starts with #"},
        {HEAD "<<: text\n", "takes a map"},
    };
    for (size_t i = 0; i < AW_COUNT_OF(cases); i++)
        fixture_refusal(cases[i][0], NULL, cases[i][1]);
}

static void expansion_and_depth_are_bounded(void **state)
{
    (void)state;
    struct aw_buffer text = {0};
    aw_buffer_append_text(&text, "a0: &a0 [x, x, x, x]\n");
    for (int i = 1; i < 25; i++)
        aw_buffer_printf(&text, "a%d: &a%d [*a%d, *a%d, *a%d]\n", i, i, i - 1, i - 1, i - 1);
    fixture_refusal(aw_buffer_text(&text), NULL, "aliases expand past the limit");

    text.size = 0;
    for (int i = 0; i < 100000; i++)
        aw_buffer_append_byte(&text, '[');
    fixture_refusal(aw_buffer_text(&text), NULL, "nested deeper than the limit");
    aw_buffer_free(&text);
}

static void size_is_bounded(void **state)
{
    (void)state;
    struct aw_buffer text = {0};
    aw_buffer_append_text(&text, FIXTURE_JOB);
    while (text.size < NODE_MAX_FILE_BYTES)
        aw_buffer_append_byte(&text, '#');
    fixture_assert_setting(aw_buffer_text(&text), NULL, "name", "'all'");
    aw_buffer_append_byte(&text, '#');
    fixture_refusal(aw_buffer_text(&text), NULL, "larger than the limit");
    aw_buffer_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_as_people_save_them_read_the_same),
        cmocka_unit_test(json_may_escape_any_character),
        cmocka_unit_test(a_merge_key_yields_to_own_keys_and_to_earlier_sources),
        cmocka_unit_test(messages_name_the_cause),
        cmocka_unit_test(expansion_and_depth_are_bounded),
        cmocka_unit_test(size_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
