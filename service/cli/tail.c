#include "service/cli/tail.h"

#include <stdio.h>
#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/base/clock.h"
#include "service/cli/commands.h"
#include "service/kafka/offsets.h"
#include "service/kafka/reader.h"

enum {
    BATCH_RECORDS = 512,
    POLL_MS = 100,
    REFRESH_INTERVAL_MS = 5000,
    REFRESH_RETRY_MS = 200,
    BROKER_PATIENCE_MS = 10000,
};

struct tail {
    struct printer *printer;
    bool follow;
    const char *topic;
    struct aw_buffer header_list;
    struct reader reader;
    int64_t *ends; /* for each partition; AW_NO_OFFSET once it is reached */
    int32_t partition_count;
    int32_t unfinished;
    int64_t refresh_due_ms;
    int64_t heard_ms; /* from the broker */
};

/* Starts reading the partitions that are new. */
static bool refresh(struct tail *tail, struct aw_error *err)
{
    int32_t count = 0;
    if (!topics_count_partitions(&tail->reader.topics, &count, err))
        return false;
    if (count <= tail->partition_count || (tail->partition_count > 0 && !tail->follow))
        return true;
    size_t added = (size_t)(count - tail->partition_count);
    struct offset_query *queries = aw_allocate(added, sizeof *queries);
    for (size_t i = 0; i < added; i++)
        queries[i] = (struct offset_query){{0, tail->partition_count + (int32_t)i}, SOURCE_END, 0};
    tail->ends = aw_reallocate(tail->ends, (size_t)count, sizeof *tail->ends);
    bool ok = offsets_find(&tail->reader.topics, queries, added, err);
    for (size_t i = 0; ok && i < added; i++) {
        tail->ends[tail->partition_count++] = tail->follow ? INT64_MAX : queries[i].offset;
        tail->unfinished++;
        ok =
            reader_fetch(&tail->reader, tail->topic, queries[i].of.partition, SOURCE_EARLIEST, err);
    }
    free(queries);
    return ok;
}

/* An outage is waited out only when following. */
static bool refresh_when_due(struct tail *tail, struct aw_error *err)
{
    if (clock_monotonic_ms() < tail->refresh_due_ms)
        return true;
    bool answered = refresh(tail, err);
    int64_t now = clock_monotonic_ms();
    tail->refresh_due_ms = now + (answered ? REFRESH_INTERVAL_MS : REFRESH_RETRY_MS);
    tail->heard_ms = answered ? now : tail->heard_ms;
    if (answered || err->kind != AW_ERROR_TRANSIENT)
        return answered;
    return (tail->follow && tail->partition_count > 0) || now - tail->heard_ms < BROKER_PATIENCE_MS;
}

static bool take(struct tail *tail, const struct record *record, struct aw_error *err)
{
    int64_t *end = &tail->ends[record->from.partition];
    if (*end == AW_NO_OFFSET || record->kind == RECORD_NO_PARTITION)
        return true;
    if (record->kind == RECORD_OUT_OF_RANGE)
        return AW_FAIL(err, AW_ERROR_RUNTIME,
                       "%s partition %d lost records while it was read\n  run the command again",
                       tail->topic, record->from.partition);
    bool is_record = record->kind == RECORD_DATA;
    bool wanted = is_record && record->offset < *end;
    if (record->offset + is_record >= *end || (!is_record && !tail->follow)) {
        *end = AW_NO_OFFSET;
        tail->unfinished--;
    }
    return !wanted ||
           printer_print(tail->printer, record, reader_headers(record, &tail->header_list), err);
}

static bool take_batch(struct tail *tail, struct aw_error *err)
{
    struct record records[BATCH_RECORDS];
    size_t count = 0;
    bool ok = reader_poll(&tail->reader, records, BATCH_RECORDS, POLL_MS, &count, err);
    for (size_t i = 0; i < count; i++) {
        ok = ok && take(tail, &records[i], err);
        if (records[i].kind == RECORD_DATA)
            rd_kafka_message_destroy(records[i].handle);
    }
    (void)fflush(stdout);
    return ok;
}

bool tail_topic(struct printer *printer, bool follow, struct aw_error *err)
{
    struct tail tail = {.printer = printer,
                        .follow = follow,
                        .topic = printer_topic(printer->job, printer->destination, err),
                        .heard_ms = clock_monotonic_ms()};
    if (tail.topic == NULL)
        return false;
    bool ok = reader_open(&tail.reader, printer->job, err);
    if (ok)
        reader_add_topic(&tail.reader, tail.topic, 0);
    while (ok && (tail.partition_count == 0 || tail.unfinished > 0) && !ferror(stdout)) {
        ok = refresh_when_due(&tail, err);
        if (ok && tail.partition_count > 0)
            ok = take_batch(&tail, err);
        else if (ok)
            clock_sleep_ms(REFRESH_RETRY_MS);
    }
    reader_close(&tail.reader);
    aw_buffer_free(&tail.header_list);
    free(tail.ends);
    return ok;
}

int command_tail(const struct job *job, const struct command_line *line)
{
    struct registry *registry = registry_connect(&job->registry);
    struct printer printer;
    printer_init(&printer, job, registry, line->dead_letters ? TO_DEAD_LETTERS : TO_OUTPUT,
                 line->envelope);
    struct aw_error err = {0};
    bool ok = tail_topic(&printer, line->follow, &err);
    printer_free(&printer);
    registry_destroy(registry);
    return ok ? EXIT_SUCCESS : log_failure(&err);
}
