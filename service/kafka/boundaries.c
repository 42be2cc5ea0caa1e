#include "service/kafka/boundaries.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/base/clock.h"
#include "service/kafka/kafka.h"
#include "service/kafka/positions.h"
#include "service/kafka/progress.h"

enum {
    PATIENCE_MS = 8000,
    RETRY_DELAY_MS = 100,
};

static json_t *describe_partition(int32_t partition, const struct aw_mark *mark,
                                  int64_t present_end)
{
    bool is_head = mark->end != AW_NO_OFFSET;
    json_int_t start = mark->start > 0 ? mark->start : 0;
    json_int_t end = is_head ? mark->end : present_end;
    return json_pack("{s:i, s:I, s:o, s:I, s:I}", "partition", partition, "start", start, "end",
                     is_head ? json_integer(end) : json_null(), "position",
                     (json_int_t)(mark->offset > 0 ? mark->offset : 0), "count",
                     end > start ? end - start : 0);
}

static bool describe_input(const struct aw_ledger *ledger, struct source *source, size_t input,
                           json_t *inputs, struct aw_error *err)
{
    int32_t count = ledger->inputs[input].partition_count;
    int64_t *ends = aw_allocate((size_t)count, sizeof *ends);
    json_t *partitions = json_array();
    json_array_append_new(inputs, json_pack("{s:s, s:o}", "topic", ledger->inputs[input].topic,
                                            "partitions", partitions));
    bool described = positions_at(source, input, count, SOURCE_END, ends, err);
    for (int32_t p = 0; described && p < count; p++) {
        struct aw_mark mark;
        described = aw_ledger_adopt(ledger, input, p, &mark, err);
        json_array_append_new(partitions, describe_partition(p, &mark, ends[p]));
    }
    free(ends);
    return described;
}

static json_t *describe(struct aw_ledger *ledger, const struct job *job, struct source *source,
                        struct aw_error *err)
{
    if (!progress_count_partitions(ledger, source, err) || !progress_read_all(ledger, source, err))
        return NULL;
    struct placed_mark *founding = NULL;
    size_t count = 0;
    bool described = progress_resolve_founding(ledger, job, source, NULL, &founding, &count, err);
    if (described)
        progress_record(ledger, founding, count);
    free(founding);

    json_t *inputs = json_array();
    json_t *result = json_pack("{s:b, s:o}", "stored", count == 0, "inputs", inputs);
    for (size_t i = 0; described && i < job->input_count; i++)
        described = describe_input(ledger, source, i, inputs, err);
    if (described)
        return result;
    json_decref(result);
    return NULL;
}

json_t *boundaries_describe(const struct job *job, struct aw_error *err)
{
    struct kafka *kafka = kafka_connect(job, err);
    if (kafka == NULL)
        return NULL;
    struct aw_ledger ledger;
    progress_init(&ledger, job);
    int64_t deadline = clock_monotonic_ms() + PATIENCE_MS;
    json_t *result = NULL;
    while ((result = describe(&ledger, job, kafka_source(kafka), err)) == NULL &&
           err->kind == AW_ERROR_TRANSIENT && clock_monotonic_ms() < deadline)
        clock_sleep_ms(RETRY_DELAY_MS);
    aw_ledger_free(&ledger);
    kafka_disconnect(kafka);
    return result;
}
