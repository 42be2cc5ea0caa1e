/* Errors that a real broker rarely gives, injected by librdkafka's mock cluster. It shows how each
 * is classed and that the sink recovers; it keeps no transactions, so it proves no guarantee. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>
#include <sanitizer/lsan_interface.h>

#include "lib/base/memory.h"
#include "service/base/clock.h"
#include "service/kafka/kafka.h"

/* Depending on timing, librdkafka 2.0.2 leaks requests that are cut short. Other threads allocate
 * those, and the main thread the objects that are ours to free. */
static _Thread_local bool is_main_thread;
static bool has_started;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */
void __sanitizer_malloc_hook(const void *memory, size_t size);
void __sanitizer_malloc_hook(const void *memory, size_t size)
{
    (void)size;
    if (has_started && !is_main_thread)
        __lsan_ignore_object(memory);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */

enum api {
    PRODUCE = 0,
    OFFSET_COMMIT = 8,
    INIT_PRODUCER_ID = 22,
    ADD_PARTITIONS = 24,
    ADD_OFFSETS = 25,
    END_TXN = 26,
    TXN_OFFSET_COMMIT = 28,
};

enum {
    PATIENCE_MS = 60000,
};

struct fixture {
    rd_kafka_t *host;
    rd_kafka_mock_cluster_t *cluster;
    struct job *job;
    struct kafka *kafka;
    struct sink *sink;
    struct aw_error err;
    int retries;
    int64_t written;
};

static void connect_to_mock(struct fixture *fixture, const char *guarantee, const char *properties)
{
    *fixture = (struct fixture){0};
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_log_cb(conf, NULL);
    fixture->host = rd_kafka_new(RD_KAFKA_PRODUCER, conf, NULL, 0);
    fixture->cluster = rd_kafka_mock_cluster_new(fixture->host, 1);
    rd_kafka_mock_topic_create(fixture->cluster, "in", 1, 1);
    rd_kafka_mock_topic_create(fixture->cluster, "out", 1, 1);
    char *text =
        aw_format_text("{name: job, mode: merge, guarantee: %s, inputs: [{topic: in}], "
                       "output: {topic: out}, registry: {url: 'http://127.0.0.1:1'}, "
                       "kafka: {bootstrap.servers: '%s'%s}}",
                       guarantee, rd_kafka_mock_cluster_bootstraps(fixture->cluster), properties);
    fixture->job = job_parse(aw_bytes_of_text(text), "test", NULL, 0, &fixture->err);
    free(text);
    assert_non_null(fixture->job);
    fixture->kafka = kafka_connect(fixture->job, &fixture->err);
    assert_non_null(fixture->kafka);
    fixture->sink = kafka_sink(fixture->kafka);
}

static void disconnect(struct fixture *fixture)
{
    kafka_disconnect(fixture->kafka);
    job_destroy(fixture->job);
    rd_kafka_mock_cluster_destroy(fixture->cluster);
    rd_kafka_destroy(fixture->host);
}

static enum sink_result settle(struct fixture *fixture, enum sink_result (*call)(struct fixture *))
{
    int64_t deadline = clock_monotonic_ms() + PATIENCE_MS;
    enum sink_result result = call(fixture);
    for (; result == SINK_RETRY && clock_monotonic_ms() < deadline; fixture->retries++)
        result = call(fixture);
    return result;
}

static enum sink_result open_sink(struct fixture *fixture)
{
    return fixture->sink->open(fixture->sink, &fixture->err);
}

static enum sink_result write_record(struct fixture *fixture)
{
    struct outgoing record = {.origin = {"in", 0, fixture->written++},
                              .value = aw_bytes_of_text("value")};
    return fixture->sink->write(fixture->sink, &record, &fixture->err);
}

static enum sink_result commit(struct fixture *fixture)
{
    struct committed_offset offset = {"in", 0, 1, "metadata"};
    return fixture->sink->commit(fixture->sink, &offset, 1, &fixture->err);
}

static enum sink_result abort_sink(struct fixture *fixture)
{
    return fixture->sink->abort(fixture->sink, &fixture->err);
}

static enum sink_result transact(struct fixture *fixture)
{
    enum sink_result result = settle(fixture, write_record);
    return result == SINK_DONE ? settle(fixture, commit) : result;
}

/* The mock takes three seconds to form a group, so one member serves all of a test's cases. */
static void join(struct fixture *fixture)
{
    struct source *source = kafka_source(fixture->kafka);
    assert_true(source->add_topic(source, fixture->job->inputs[0].topic, &fixture->err));
    assert_true(source->subscribe(source, &(uint32_t){0}, 1, &fixture->err));
    struct membership membership = {0};
    int64_t deadline = clock_monotonic_ms() + PATIENCE_MS;
    while (membership.generation == 0 && clock_monotonic_ms() < deadline) {
        assert_true(source->poll_group(source, &membership, &fixture->err));
        clock_sleep_ms(10);
    }
    assert_int_equal(membership.partition_count, 1);
}

static void inject(struct fixture *fixture, enum api api, rd_kafka_resp_err_t code)
{
    rd_kafka_mock_broker_push_request_error_rtts(fixture->cluster, 1, (int16_t)api, 1, code, 0);
}

struct fault {
    enum api api;
    rd_kafka_resp_err_t code;
    enum sink_result of_commit;
    enum sink_result of_abort;
};

static void recover_from(struct fixture *fixture, const struct fault *faults, size_t count)
{
    assert_int_equal(settle(fixture, open_sink), SINK_DONE);
    join(fixture);
    for (size_t i = 0; i < count; i++) {
        print_message("request %d answered %s\n", faults[i].api, rd_kafka_err2name(faults[i].code));
        inject(fixture, faults[i].api, faults[i].code);
        assert_int_equal(transact(fixture), faults[i].of_commit);
        if (faults[i].of_commit == SINK_ABORT)
            assert_int_equal(settle(fixture, abort_sink), faults[i].of_abort);
        assert_int_equal(transact(fixture), SINK_DONE);
    }
}

static void retriable_and_abortable_errors_are_survived(void **state)
{
    (void)state;
    static const struct fault faults[] = {
        {PRODUCE, RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS, SINK_DONE, SINK_DONE},
        {ADD_PARTITIONS, RD_KAFKA_RESP_ERR_CONCURRENT_TRANSACTIONS, SINK_DONE, SINK_DONE},
        {ADD_OFFSETS, RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS, SINK_DONE, SINK_DONE},
        {TXN_OFFSET_COMMIT, RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS, SINK_DONE, SINK_DONE},
        {END_TXN, RD_KAFKA_RESP_ERR_NOT_COORDINATOR, SINK_DONE, SINK_DONE},
        {PRODUCE, RD_KAFKA_RESP_ERR_INVALID_RECORD, SINK_ABORT, SINK_DONE},
        {PRODUCE, RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE, SINK_ABORT, SINK_DONE},
        {PRODUCE, RD_KAFKA_RESP_ERR_UNKNOWN_PRODUCER_ID, SINK_ABORT, SINK_DONE},
        {ADD_PARTITIONS, RD_KAFKA_RESP_ERR_UNKNOWN_PRODUCER_ID, SINK_ABORT, SINK_DONE},
        {ADD_OFFSETS, RD_KAFKA_RESP_ERR_UNKNOWN, SINK_ABORT, SINK_DONE},
        {TXN_OFFSET_COMMIT, RD_KAFKA_RESP_ERR_ILLEGAL_GENERATION, SINK_ABORT, SINK_DONE},
        {END_TXN, RD_KAFKA_RESP_ERR_UNKNOWN, SINK_ABORT, SINK_DONE},
    };
    struct fixture fixture;
    connect_to_mock(&fixture, "exactly_once", "");
    inject(&fixture, INIT_PRODUCER_ID, RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS);
    recover_from(&fixture, faults, AW_COUNT_OF(faults));

    /* A commit that times out has an unknown outcome, so it is repeated and never aborted. */
    rd_kafka_mock_broker_push_request_error_rtts(fixture.cluster, 1, END_TXN, 1,
                                                 RD_KAFKA_RESP_ERR_NO_ERROR, 2500);
    fixture.retries = 0;
    assert_int_equal(transact(&fixture), SINK_DONE);
    assert_true(fixture.retries > 0);

    inject(&fixture, TXN_OFFSET_COMMIT, RD_KAFKA_RESP_ERR_ILLEGAL_GENERATION);
    assert_int_equal(transact(&fixture), SINK_ABORT);
    inject(&fixture, END_TXN, RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS);
    assert_int_equal(settle(&fixture, abort_sink), SINK_DONE);

    inject(&fixture, TXN_OFFSET_COMMIT, RD_KAFKA_RESP_ERR_ILLEGAL_GENERATION);
    assert_int_equal(transact(&fixture), SINK_ABORT);
    inject(&fixture, END_TXN, RD_KAFKA_RESP_ERR_PRODUCER_FENCED);
    assert_int_equal(settle(&fixture, abort_sink), SINK_FAILED);
    disconnect(&fixture);
}

static void at_least_once_goes_back_when_a_delivery_or_commit_fails(void **state)
{
    (void)state;
    static const struct fault faults[] = {
        {PRODUCE, RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS, SINK_DONE, SINK_DONE},
        {PRODUCE, RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE, SINK_ABORT, SINK_DONE},
        {OFFSET_COMMIT, RD_KAFKA_RESP_ERR_OFFSET_METADATA_TOO_LARGE, SINK_ABORT, SINK_DONE},
    };
    struct fixture fixture;
    connect_to_mock(&fixture, "at_least_once", "");
    recover_from(&fixture, faults, AW_COUNT_OF(faults));
    disconnect(&fixture);
}

static void fatal_errors_stop_the_service_with_advice(void **state)
{
    (void)state;
    static const struct {
        enum api api;
        rd_kafka_resp_err_t code;
        const char *advice;
    } faults[] = {
        {INIT_PRODUCER_ID, RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED, "grant"},
        {PRODUCE, RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH, "`replica`"},
        {PRODUCE, RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED, "grant"},
        {ADD_PARTITIONS, RD_KAFKA_RESP_ERR_PRODUCER_FENCED, "`replica`"},
        {ADD_OFFSETS, RD_KAFKA_RESP_ERR_INVALID_TXN_STATE, "nothing is lost"},
        {TXN_OFFSET_COMMIT, RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED, "grant"},
        {END_TXN, RD_KAFKA_RESP_ERR_PRODUCER_FENCED, "`replica`"},
    };
    /* Started together, so that their groups form at the same time. */
    struct fixture fixtures[AW_COUNT_OF(faults)];
    for (size_t i = 0; i < AW_COUNT_OF(faults); i++) {
        connect_to_mock(&fixtures[i], "exactly_once", ", transaction.timeout.ms: 600000");
        struct source *source = kafka_source(fixtures[i].kafka);
        struct membership membership;
        assert_true(source->poll_group(source, &membership, &fixtures[i].err));
    }
    for (size_t i = 0; i < AW_COUNT_OF(faults); i++) {
        struct fixture *fixture = &fixtures[i];
        print_message("request %d answered %s\n", faults[i].api, rd_kafka_err2name(faults[i].code));
        inject(fixture, faults[i].api, faults[i].code);
        join(fixture);
        enum sink_result result = settle(fixture, open_sink);
        if (result == SINK_DONE)
            result = transact(fixture);
        if (result == SINK_ABORT)
            result = settle(fixture, abort_sink);
        assert_int_equal(result, SINK_FAILED);
        assert_int_equal(fixture->err.kind, AW_ERROR_RUNTIME);
        assert_non_null(strstr(fixture->err.message, faults[i].advice));
        disconnect(fixture);
    }
}

static void a_commit_returns_while_the_coordinator_is_gone(void **state)
{
    (void)state;
    struct fixture fixture;
    connect_to_mock(&fixture, "exactly_once", ", transaction.timeout.ms: 600000");
    assert_int_equal(settle(&fixture, open_sink), SINK_DONE);
    join(&fixture);
    assert_int_equal(write_record(&fixture), SINK_DONE);
    rd_kafka_mock_broker_push_request_error_rtts(fixture.cluster, 1, TXN_OFFSET_COMMIT, 1,
                                                 RD_KAFKA_RESP_ERR_NO_ERROR, PATIENCE_MS);
    enum sink_result result = commit(&fixture);
    rd_kafka_mock_broker_set_down(fixture.cluster, 1);
    if (result == SINK_RETRY)
        result = commit(&fixture);
    /* librdkafka's own timeout may or may not have struck by now. Either way the call returns. */
    assert_true(result == SINK_RETRY || result == SINK_ABORT);
    rd_kafka_mock_broker_set_up(fixture.cluster, 1);
    if (result == SINK_RETRY)
        result = settle(&fixture, commit);
    assert_int_equal(result == SINK_ABORT ? settle(&fixture, abort_sink) : result, SINK_DONE);
    disconnect(&fixture);
}

static void a_full_queue_is_waited_out(void **state)
{
    (void)state;
    struct fixture fixture;
    connect_to_mock(&fixture, "exactly_once", ", queue.buffering.max.messages: 1");
    assert_int_equal(settle(&fixture, open_sink), SINK_DONE);
    rd_kafka_mock_broker_set_down(fixture.cluster, 1);
    assert_int_equal(write_record(&fixture), SINK_DONE);
    assert_int_equal(write_record(&fixture), SINK_RETRY);
    rd_kafka_mock_broker_set_up(fixture.cluster, 1);
    assert_int_equal(settle(&fixture, write_record), SINK_DONE);
    disconnect(&fixture);
}

int main(void)
{
    has_started = is_main_thread = true;
    log_configure(LOG_LEVEL_ERROR, LOG_FORMAT_TEXT);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(retriable_and_abortable_errors_are_survived),
        cmocka_unit_test(at_least_once_goes_back_when_a_delivery_or_commit_fails),
        cmocka_unit_test(fatal_errors_stop_the_service_with_advice),
        cmocka_unit_test(a_commit_returns_while_the_coordinator_is_gone),
        cmocka_unit_test(a_full_queue_is_waited_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
