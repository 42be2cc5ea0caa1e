/* The loop's answer to each thing that a sink or the group can do, on a scripted cluster. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

#include "service/registry/registry.h"
#include "service/runtime/runtime.h"

enum {
    PARTITIONS = 2,
    RECORDS = 60, /* in each partition; a number below 64 takes one byte */
    NOBODY = -1,
};

struct written {
    enum destination destination;
    int32_t partition;
    int number;
};

struct cluster {
    struct source source;
    struct sink sink;
    unsigned seed;
    int fault_odds;     /* one call in this many goes wrong; 0 for none */
    int refused_number; /* the broker refuses this record of partition 0 */
    int malformed_from; /* partition 1 is rubbish from here on */
    int fatal_commit;   /* the commit with this ordinal fails for good */
    int commits;
    int aborts;
    uint8_t values[PARTITIONS][RECORDS][AW_FRAME_PREFIX_SIZE + 1];
    int64_t fetch_at[PARTITIONS]; /* or NOBODY */
    struct aw_progress committed[PARTITIONS];
    struct membership membership;
    struct written log[2 * PARTITIONS * RECORDS];
    size_t committed_count;
    size_t count;
    bool must_abort;
    bool refusal_found;
};

static struct cluster cluster;

static bool goes_wrong(void)
{
    return cluster.fault_odds > 0 && rand_r(&cluster.seed) % cluster.fault_odds == 0;
}

static bool add_topic(struct source *self, const char *name, struct aw_error *err)
{
    (void)self, (void)err;
    assert_string_equal(name, "in");
    return true;
}

static const struct topic_description *describe_topics(struct source *self, struct aw_error *err)
{
    (void)self, (void)err;
    static const bool has_leader[PARTITIONS] = {true, true};
    static const struct topic_description description = {PARTITIONS, has_leader, 0};
    return &description;
}

static bool subscribe(struct source *self, const uint32_t *topics, size_t count,
                      struct aw_error *err)
{
    (void)self, (void)err;
    assert_true(count == 1 && topics[0] == 0);
    return true;
}

static bool find_offsets(struct source *self, struct offset_query *queries, size_t count,
                         struct aw_error *err)
{
    (void)self, (void)err;
    for (size_t i = 0; i < count; i++)
        queries[i].offset = queries[i].time_ms == SOURCE_END ? RECORDS : 0;
    return true;
}

static bool read_committed(struct source *self, struct committed_query *queries, size_t count,
                           bool stable, struct aw_error *err)
{
    (void)self, (void)stable;
    for (size_t i = 0; i < count; i++)
        queries[i].progress = cluster.committed[queries[i].of.partition];
    return !goes_wrong() || AW_FAIL(err, AW_ERROR_TRANSIENT, "scripted outage");
}

static bool poll_group(struct source *self, struct membership *membership, struct aw_error *err)
{
    (void)self, (void)err;
    static const struct topic_partition partitions[PARTITIONS] = {{0, 0}, {0, 1}};
    struct membership *own = &cluster.membership;
    if (own->partition_count == 0) {
        *own = (struct membership){own->generation + 1, partitions, PARTITIONS, false, false};
    } else if (goes_wrong()) {
        own->revoking = true;
        own->lost = rand_r(&cluster.seed) % 2 == 0;
    }
    *membership = *own;
    return true;
}

static void release_assignment(struct source *self)
{
    (void)self;
    assert_int_equal(cluster.count, cluster.committed_count);
    cluster.membership.partition_count = 0;
}

static bool fetch(struct source *self, struct topic_partition of, int64_t offset,
                  struct aw_error *err)
{
    (void)self, (void)err;
    assert_true(cluster.fetch_at[of.partition] == NOBODY);
    cluster.fetch_at[of.partition] = offset;
    return true;
}

static bool pause_fetching(struct source *self, struct topic_partition of, struct aw_error *err)
{
    (void)self, (void)err;
    cluster.fetch_at[of.partition] = NOBODY;
    return true;
}

static bool poll_records(struct source *self, struct record *records, size_t capacity,
                         int timeout_ms, size_t *count, struct aw_error *err)
{
    (void)self, (void)timeout_ms, (void)err;
    int32_t partition = rand_r(&cluster.seed) % PARTITIONS;
    int64_t *at = &cluster.fetch_at[partition];
    for (*count = 0; *count < 7 && *count < capacity && *at != NOBODY && *at < RECORDS; (*at)++) {
        bool malformed = partition == 1 && *at >= cluster.malformed_from;
        records[(*count)++] = (struct record){
            .from = {0, partition},
            .offset = *at,
            .key = {&cluster.values[partition][*at][AW_FRAME_PREFIX_SIZE], 1},
            .value = {cluster.values[partition][*at], AW_FRAME_PREFIX_SIZE + !malformed},
            .handle = malloc(1), /* so that one not released is a leak */
        };
    }
    return true;
}

static void release(struct source *self, const struct record *record)
{
    (void)self;
    free(record->handle);
}

static enum sink_result open_sink(struct sink *self, struct aw_error *err)
{
    (void)self, (void)err;
    cluster.count = cluster.committed_count;
    return SINK_DONE;
}

static enum sink_result stumble(struct aw_error *err)
{
    aw_error_set(err, AW_ERROR_TRANSIENT, "scripted fault");
    cluster.must_abort = rand_r(&cluster.seed) % 2 == 0;
    return cluster.must_abort ? SINK_ABORT : SINK_RETRY;
}

static enum sink_result write_record(struct sink *self, const struct outgoing *record,
                                     struct aw_error *err)
{
    (void)self;
    assert_false(cluster.must_abort);
    if (rand_r(&cluster.seed) % 10 == 0 && goes_wrong() && stumble(err) == SINK_RETRY)
        return SINK_RETRY;
    cluster.sink.full = cluster.must_abort;
    if (cluster.refusal_found && record->destination == TO_OUTPUT &&
        record->origin.partition == 0 && record->origin.offset == cluster.refused_number) {
        aw_error_set(err, AW_ERROR_REFUSED, "scripted refusal");
        return SINK_REFUSED;
    }
    assert_true(cluster.count < AW_COUNT_OF(cluster.log));
    cluster.log[cluster.count++] =
        (struct written){record->destination, record->origin.partition, record->key.data[0] / 2};
    return SINK_DONE;
}

static bool holds_refused_record(void)
{
    for (size_t i = cluster.committed_count; i < cluster.count; i++) {
        struct written written = cluster.log[i];
        if (written.destination == TO_OUTPUT && written.partition == 0 &&
            written.number == cluster.refused_number)
            return true;
    }
    return false;
}

static enum sink_result commit(struct sink *self, const struct committed_offset *offsets,
                               size_t count, struct aw_error *err)
{
    (void)self;
    assert_false(cluster.membership.lost);
    cluster.sink.full = false;
    assert_true(count > 0);
    aw_error_set(err, AW_ERROR_RUNTIME, "scripted failure");
    if (++cluster.commits == cluster.fatal_commit)
        return SINK_FAILED;
    if (!cluster.must_abort && goes_wrong())
        return stumble(err);
    if (cluster.must_abort || holds_refused_record())
        return SINK_ABORT;
    for (size_t i = 0; i < count; i++)
        assert_true(aw_progress_read(offsets[i].offset, aw_bytes_of_text(offsets[i].metadata),
                                     &cluster.committed[offsets[i].partition], err));
    cluster.committed_count = cluster.count;
    return SINK_DONE;
}

static enum sink_result abort_sink(struct sink *self, struct aw_error *err)
{
    (void)self;
    aw_error_set(err, AW_ERROR_TRANSIENT, "scripted fault");
    if (goes_wrong())
        return SINK_RETRY;
    cluster.refusal_found |= holds_refused_record();
    cluster.aborts++;
    cluster.must_abort = false;
    cluster.sink.full = false;
    cluster.count = cluster.committed_count;
    return SINK_DONE;
}

static void reset_cluster(unsigned seed)
{
    cluster = (struct cluster){
        .source = {.add_topic = add_topic,
                   .describe_topics = describe_topics,
                   .find_offsets = find_offsets,
                   .read_committed = read_committed,
                   .subscribe = subscribe,
                   .poll_group = poll_group,
                   .release_assignment = release_assignment,
                   .fetch = fetch,
                   .pause = pause_fetching,
                   .poll = poll_records,
                   .release = release},
        .sink = {.open = open_sink, .write = write_record, .commit = commit, .abort = abort_sink},
        .seed = seed,
        .refused_number = NOBODY,
        .malformed_from = RECORDS,
        .committed = {AW_NO_PROGRESS, AW_NO_PROGRESS},
    };
}

static bool run(const char *more_settings, struct aw_error *err)
{
    struct aw_buffer text = {0};
    aw_buffer_printf(&text,
                     "{name: job, mode: merge, commit_interval: 1ms, inputs: [{topic: in}], "
                     "output: {topic: out}, registry: {url: 'http://127.0.0.1:1'}, "
                     "kafka: {bootstrap.servers: '127.0.0.1:1'}, %s}",
                     more_settings);
    struct job *job = job_parse(aw_buffer_bytes(&text), "test", NULL, 0, err);
    aw_buffer_free(&text);
    assert_non_null(job);
    struct registry *registry = registry_in_memory();
    uint32_t id = 0;
    assert_int_equal(registry_register(registry, "in-value", "\"long\"", &id, err), REGISTRY_OK);
    for (size_t p = 0; p < PARTITIONS; p++) {
        cluster.fetch_at[p] = NOBODY;
        for (size_t n = 0; n < RECORDS; n++) {
            cluster.values[p][n][AW_FRAME_PREFIX_SIZE - 1] = (uint8_t)id;
            cluster.values[p][n][AW_FRAME_PREFIX_SIZE] = (uint8_t)(2 * n);
        }
    }
    cluster.membership = (struct membership){0};
    struct runtime_setup setup = {
        .job = job,
        .source = &cluster.source,
        .sink = &cluster.sink,
        .catalog = catalog_start(job, registry),
        .until_end = true,
    };
    bool finished = runtime_run(&setup, err);
    catalog_stop(setup.catalog);
    registry_destroy(registry);
    job_destroy(job);
    return finished;
}

/* Each record before a partition's committed offset is committed once, in order, where it belongs.
 */
static void assert_output_matches_offsets(void)
{
    int next[PARTITIONS] = {0};
    for (size_t i = 0; i < cluster.committed_count; i++) {
        struct written written = cluster.log[i];
        assert_int_equal(written.number, next[written.partition]++);
        bool bad = written.partition == 0 ? written.number == cluster.refused_number
                                          : written.number >= cluster.malformed_from;
        assert_int_equal(written.destination, bad ? TO_DEAD_LETTERS : TO_OUTPUT);
    }
    for (size_t p = 0; p < PARTITIONS; p++)
        assert_int_equal(next[p], cluster.committed[p].offset);
}

static void faults_and_rebalances_lose_and_repeat_nothing(void **state)
{
    (void)state;
    int aborts = 0;
    for (unsigned seed = 1; seed <= 4; seed++) {
        reset_cluster(seed);
        cluster.fault_odds = 10;
        cluster.refused_number = (int)seed * 11;
        cluster.malformed_from = RECORDS - 3;
        struct aw_error err;
        assert_true(run("dead_letter: {topic: dead}", &err));
        assert_int_equal(cluster.committed_count, PARTITIONS * RECORDS);
        assert_output_matches_offsets();
        aborts += cluster.aborts;
    }
    assert_true(aborts > 8);
}

static void a_refused_record_stops_the_job_just_before_it(void **state)
{
    (void)state;
    reset_cluster(1);
    cluster.refused_number = 41;
    struct aw_error err;
    assert_false(run("", &err));
    assert_non_null(strstr(err.message, "in partition 0 at offset 41: scripted refusal"));
    assert_int_equal(cluster.committed[0].offset, 41);
    assert_in_range(cluster.aborts, 1, 16);
    assert_output_matches_offsets();
}

static void a_fatal_commit_exits_and_the_next_start_goes_on(void **state)
{
    (void)state;
    reset_cluster(1);
    cluster.fatal_commit = 2;
    struct aw_error err;
    assert_false(run("", &err));
    assert_int_equal(err.kind, AW_ERROR_RUNTIME);
    assert_int_equal(cluster.commits, 2);
    assert_true(run("", &err));
    assert_int_equal(cluster.committed_count, PARTITIONS * RECORDS);
    assert_output_matches_offsets();
}

static void a_restart_does_not_forget_a_run_of_bad_records(void **state)
{
    (void)state;
    reset_cluster(1);
    cluster.malformed_from = 10;
    struct aw_error err;
    for (int start = 0; start < 2; start++) {
        assert_false(run("dead_letter: {topic: dead, max_consecutive: 5}", &err));
        assert_non_null(strstr(err.message, "max_consecutive"));
        assert_int_equal(cluster.committed[1].offset, 15);
    }
    assert_true(run("dead_letter: {topic: dead, max_consecutive: 50}", &err));
    assert_output_matches_offsets();
}

int main(void)
{
    log_configure(LOG_LEVEL_ERROR, LOG_FORMAT_TEXT);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faults_and_rebalances_lose_and_repeat_nothing),
        cmocka_unit_test(a_refused_record_stops_the_job_just_before_it),
        cmocka_unit_test(a_fatal_commit_exits_and_the_next_start_goes_on),
        cmocka_unit_test(a_restart_does_not_forget_a_run_of_bad_records),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
