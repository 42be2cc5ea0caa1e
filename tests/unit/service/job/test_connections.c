/* The `kafka` and `registry` sections. */
#include <librdkafka/rdkafka.h>
#include <stdlib.h>

#include "service/job/properties.h"
#include "tests/unit/service/job/fixture.h"

static void properties_that_void_the_guarantee_are_refused_under_any_name(void **state)
{
    (void)state;
    static const char *const assignments[] = {
        "kafka.group.id=g",
        "kafka.transactional.id=t",
        "kafka.enable.auto.commit=true",
        "kafka.auto.commit.enable=true",
        "kafka.topic.enable.auto.commit=true",
        "kafka.enable.auto.offset.store=true",
        "kafka.auto.offset.reset=earliest",
        "kafka.topic.auto.offset.reset=latest",
        "kafka.isolation.level=read_uncommitted",
        "kafka.enable.idempotence=false",
        "kafka.acks=1",
        "kafka.request.required.acks=0",
        "kafka.topic.request.required.acks=1",
        "kafka.enable.partition.eof=false",
        "kafka.partitioner=consistent",
        "kafka.sticky.partitioning.linger.ms=10",
        "kafka.delivery.report.only.error=true",
        "kafka.allow.auto.create.topics=true",
        "kafka.group.protocol=consumer",
        "kafka.topic.blacklist=a",
        "kafka.plugin.library.paths=x",
    };
    for (size_t i = 0; i < AW_COUNT_OF(assignments); i++)
        fixture_refusal(FIXTURE_JOB, SET(assignments[i]), "\n  remove it");
    fixture_refusal(FIXTURE_JOB, SET("kafka.message.send.max.retries=0x0"), "able to retry");
    fixture_refusal(FIXTURE_JOB, SET("kafka.max.in.flight.requests.per.connection=6"), "at most 5");
    fixture_refusal(FIXTURE_JOB,
                    SET("kafka.partition.assignment.strategy=range,cooperative-sticky"),
                    "`cooperative-sticky` is not an eager assignor");
    fixture_refusal(FIXTURE_JOB, SET("kafka.transaction.timeout.ms=5000", "commit_interval=5s"),
                    "longer than commit_interval");
}

/* Fails when a librdkafka brings a new alias of a property that we restrict. */
static void every_alias_in_librdkafka_is_known(void **state)
{
    (void)state;
    char *table = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&table, &size);
    rd_kafka_conf_properties_show(stream);
    assert_int_equal(fclose(stream), 0);
    size_t count = 0;
    for (char *rest = table, *line; (line = strtok_r(rest, "\n", &rest)) != NULL;) {
        char alias[100];
        char target[100];
        const char *note = strstr(line, "Alias for `");
        if (note == NULL || sscanf(line, "%99s", alias) != 1 ||
            sscanf(note, "Alias for `%99[^`]", target) != 1)
            continue;
        assert_ptr_equal(property_find_reserved(alias), property_find_reserved(target));
        assert_int_equal(property_secrecy(alias), property_secrecy(target));
        count++;
    }
    assert_true(count >= 8);
    free(table);
}

static void values_that_the_engine_sets_anyway_pass_and_are_left_out(void **state)
{
    (void)state;
    fixture_assert_setting(FIXTURE_JOB,
                           SET("kafka.acks=all", "kafka.enable.auto.commit=False",
                               "kafka.group.protocol=classic",
                               "kafka.sasl.password=", "kafka.bootstrap.servers:=[\"a:1\",\"b:2\"]",
                               "kafka.partition.assignment.strategy=range, roundrobin"),
                           "kafka",
                           "{'bootstrap.servers':'a:1,b:2',"
                           "'partition.assignment.strategy':'range, roundrobin'}");
}

static void librdkafka_checks_the_other_properties(void **state)
{
    (void)state;
    fixture_refusal(FIXTURE_JOB, SET("kafka.lingre.ms=5"), "did you mean `linger.ms`?");
    fixture_refusal(FIXTURE_JOB, SET("kafka.lingre.ms="), "no such property");
    fixture_refusal(FIXTURE_JOB, SET("kafka.session.timeout.ms=0"), "outside allowed range");
    fixture_refusal(FIXTURE_JOB, SET("kafka.session.timeout.ms=45s"), "a whole number");
    fixture_refusal(FIXTURE_JOB, SET("kafka.session.timeout.ms= 45s"), "a whole number");
    fixture_refusal(FIXTURE_JOB, SET("kafka.linger.ms=.5s"), "a whole number");
    fixture_refusal(FIXTURE_JOB, SET("kafka.batch.size=1,000,000"), "a whole number");
    fixture_refusal(FIXTURE_JOB, SET("kafka.batch.size=4294968296"), "a whole number");
    fixture_refusal(FIXTURE_JOB, SET("kafka.metadata.broker.list=x"), "another name for");
    fixture_refusal(FIXTURE_JOB, SET("kafka.bootstrap.servers="), "`bootstrap.servers` is missing");
    fixture_refusal(FIXTURE_JOB, SET("kafka.bootstrap:={\"servers\":1}"), "whole name as one key");
}

static void credentials_move_out_of_the_url(void **state)
{
    (void)state;
    struct job *job =
        fixture_job(FIXTURE_JOB, SET("registry.url=HTTPS://me:p%40ss%2Fword@host:8081/apis/v7/"));
    assert_string_equal(job->registry.url, "https://host:8081/apis/v7");
    assert_string_equal(job->registry.username, "me");
    assert_string_equal(job->registry.password, "p@ss/word");
    job_destroy(job);
}

static void secrets_reach_neither_the_description_nor_the_log(void **state)
{
    (void)state;
    struct job *job =
        fixture_job(FIXTURE_JOB,
                    SET("registry.url=https://user0:secret1@host", "registry.headers.X-Key=secret2",
                        "registry.tls.certificate_file=c.pem", "registry.tls.key_password=secret3",
                        "kafka.sasl.username=user0", "kafka.sasl.password=secret4",
                        "kafka.ssl.key.pem=secret5", "kafka.sasl.oauthbearer.config=secret6"));
    json_t *description = job_describe(job);
    char *text = json_dumps(description, 0);
    assert_null(strstr(text, "secret"));
    assert_null(strstr(text, "user0"));
    char *logged = log_sanitize("secret1secret2secret3secret4secret5secret6");
    assert_null(strstr(logged, "secret"));
    free(logged);
    free(text);
    json_decref(description);
    job_destroy(job);
}

#define BEARER "kafka.security.protocol=sasl_ssl", "kafka.sasl.mechanisms=OAUTHBEARER"
#define REGISTRY_GRANT                                                                             \
    "registry.oauth.token_url=https://host/t", "registry.oauth.client_id=user0",                   \
        "registry.oauth.client_secret=hush7"
#define KAFKA_GRANT                                                                                \
    "kafka.sasl.oauthbearer.token.endpoint.url=https://host/t",                                    \
        "kafka.sasl.oauthbearer.client.id=user0", "kafka.sasl.oauthbearer.client.secret=hush8"

static void kafka_has_its_own_grant_or_else_the_registrys(void **state)
{
    (void)state;
    struct job *job = fixture_job(FIXTURE_JOB, SET(REGISTRY_GRANT));
    assert_null(job->oauthbearer.tokens);
    job_destroy(job);

    job = fixture_job(FIXTURE_JOB,
                      SET(REGISTRY_GRANT, BEARER, "kafka.enable.sasl.oauthbearer.unsecure.jwt=true",
                          "kafka.sasl.oauthbearer.config=principal=me"));
    assert_null(job->oauthbearer.tokens);
    job_destroy(job);

    job = fixture_job(FIXTURE_JOB, SET(REGISTRY_GRANT, BEARER));
    assert_non_null(job->oauthbearer.tokens);
    assert_ptr_equal(job->oauthbearer.tokens, job->registry.tokens);
    job_destroy(job);

    job = fixture_job(FIXTURE_JOB, SET(REGISTRY_GRANT, BEARER, KAFKA_GRANT,
                                       "kafka.sasl.oauthbearer.extensions=a=1, b=2=3"));
    assert_non_null(job->oauthbearer.tokens);
    assert_ptr_not_equal(job->oauthbearer.tokens, job->registry.tokens);
    assert_int_equal(job->oauthbearer.extension_size, 4);
    assert_string_equal(job->oauthbearer.extensions[2], "b");
    assert_string_equal(job->oauthbearer.extensions[3], "2=3");
    json_t *description = job_describe(job);
    char *text = json_dumps(description, 0);
    assert_null(strstr(text, "hush"));
    assert_null(strstr(text, "user0"));
    free(text);
    json_decref(description);
    job_destroy(job);
}

static void a_grant_that_could_not_work_is_refused(void **state)
{
    (void)state;
    fixture_refusal(FIXTURE_JOB, SET(BEARER), "no source of tokens");
    fixture_refusal(FIXTURE_JOB, SET(KAFKA_GRANT), "applies only with");
    fixture_refusal(FIXTURE_JOB, SET(BEARER, REGISTRY_GRANT, "kafka.sasl.oauthbearer.scope=s"),
                    "`kafka.sasl.oauthbearer.token.endpoint.url` is missing");
    fixture_refusal(FIXTURE_JOB, SET(BEARER, KAFKA_GRANT, "kafka.sasl.oauthbearer.method=x"),
                    "expected `oidc`");
    fixture_refusal(FIXTURE_JOB, SET(BEARER, KAFKA_GRANT, "kafka.sasl.oauthbearer.config=a=b"),
                    "does not use this property");
    fixture_refusal(FIXTURE_JOB,
                    SET(BEARER, KAFKA_GRANT, "kafka.sasl.oauthbearer.extensions=auth=b"),
                    "NAME=VALUE");
    fixture_refusal(FIXTURE_JOB,
                    SET(BEARER, KAFKA_GRANT, "kafka.sasl.oauthbearer.extensions=a=1,b"),
                    "NAME=VALUE");
    fixture_refusal(FIXTURE_JOB, SET(REGISTRY_GRANT, "registry.oauth.client_secret="),
                    "`registry.oauth.client_secret` is missing");
    fixture_refusal(FIXTURE_JOB, SET(REGISTRY_GRANT, "registry.token=abcd"), "more than one way");
    fixture_refusal(FIXTURE_JOB, SET(REGISTRY_GRANT, "registry.oauth.token_url=host/t"),
                    "must be an http");
    fixture_refusal(FIXTURE_JOB, SET(REGISTRY_GRANT, "registry.oauth.token_url=http://a:b@host"),
                    "no @");
    fixture_refusal(FIXTURE_JOB,
                    SET(REGISTRY_GRANT, "registry.oauth.token_url=http://host",
                        "registry.oauth.ca_file=ca.pem"),
                    "only to an https");
}

static void refusals_never_repeat_a_secret(void **state)
{
    (void)state;
    const struct {
        const char *const *assignments;
        const char *expected;
    } cases[] = {
        {SET("registry.url=me:s3cr3t@host"), "must start with http"},
        {SET("registry.url=http://me:s3cr3t/x@host"), "%2F"},
        {SET("registry.url=http://me:12/s3cr3t@host"), "%2F"},
        {SET("registry.url=http://host?token=s3cr3t"), "no ?, # or @"},
        {SET("registry.url=http://me:s3cr3t@a,http://b"), "only one URL"},
        {SET("registry.url=http://me:s3cr3t@host", "registry.password=x"), "both in the URL"},
        {SET("registry.url=http://me:s3cr3t%0A@host"), "control character"},
        {SET("registry.password=s3cr3t"), "no `username`"},
        {SET("registry.username=me:s3cr3t"), "cannot hold `:`"},
        {SET("registry.username=me", "registry.token=s3cr3t"), "more than one way"},
        {SET("registry.headers.authorization=s3cr3t", "registry.token=t"), "more than one way"},
        {SET("registry.token=s3cr3t\r\nX-Evil: 1"), "line break"},
        {SET("registry.headers.X-Key=s3cr3t\nX-Evil: 1"), "line break"},
        {SET("registry.headers:={\"X-Key: s3cr3t\":\"x\"}"), "not an HTTP header name"},
        {SET("registry.headers.Content-Length=0"), "the client sets"},
        {SET("registry.tls.ca_file=ca.pem"), "only to an https"},
        {SET("registry.tls.key_password=s3cr3t"), "needs a `certificate_file`"},
        {SET("registry:={\"password\":s3cr3t}"), "invalid JSON"},
        {SET("kafka.sasl.password=s3cr3t\n"), "line break"},
        {SET("kafka.sasl.pasword=s3cr3t"), "did you mean `sasl.password`?"},
        {SET("kafka.sasl.jaas.config=Plain password=s3cr3t"), "JAAS"},
        {SET("kafka:={\"sasl.password=s3cr3t\":null}"), "no such property"},
    };
    for (size_t i = 0; i < AW_COUNT_OF(cases); i++)
        assert_null(strstr(fixture_refusal(FIXTURE_JOB, cases[i].assignments, cases[i].expected),
                           "s3cr3t"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(properties_that_void_the_guarantee_are_refused_under_any_name),
        cmocka_unit_test(every_alias_in_librdkafka_is_known),
        cmocka_unit_test(values_that_the_engine_sets_anyway_pass_and_are_left_out),
        cmocka_unit_test(librdkafka_checks_the_other_properties),
        cmocka_unit_test(credentials_move_out_of_the_url),
        cmocka_unit_test(secrets_reach_neither_the_description_nor_the_log),
        cmocka_unit_test(kafka_has_its_own_grant_or_else_the_registrys),
        cmocka_unit_test(a_grant_that_could_not_work_is_refused),
        cmocka_unit_test(refusals_never_repeat_a_secret),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
