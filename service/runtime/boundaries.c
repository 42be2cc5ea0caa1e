#include "service/runtime/boundaries.h"

#include "lib/schedule/barrier.h"
#include "service/base/clock.h"
#include "service/kafka/kafka.h"
#include "service/runtime/discovery.h"
#include "service/runtime/pipeline.h"

enum {
    PATIENCE_MS = 8000,
    RETRY_DELAY_MS = 100,
};

static json_t *describe_partition(int32_t partition, const struct aw_progress *progress,
                                  int64_t present_end)
{
    bool is_head = progress->end != AW_NO_OFFSET;
    json_int_t start = progress->start > 0 ? progress->start : 0;
    json_int_t end = is_head ? progress->end : present_end;
    return json_pack("{s:i, s:I, s:o, s:I, s:I}", "partition", partition, "start", start, "end",
                     is_head ? json_integer(end) : json_null(), "position",
                     (json_int_t)(progress->offset > 0 ? progress->offset : 0), "count",
                     end > start ? end - start : 0);
}

static bool describe_input(const struct group *group, const struct input *input, json_t *inputs,
                           struct aw_error *err)
{
    json_t *partitions = json_array();
    json_array_append_new(inputs,
                          json_pack("{s:s, s:o}", "topic", input->topic, "partitions", partitions));
    for (int32_t p = 0; p < input->partition_count; p++) {
        struct aw_progress progress;
        if (!aw_group_progress_adopt(&group->progress, input->group_index, p, &progress, err))
            return false;
        json_array_append_new(partitions,
                              describe_partition(p, &progress, input->partitions[p]->state.end));
    }
    return true;
}

static json_t *describe(struct group *group, struct aw_error *err)
{
    struct consumer *consumer = group->consumer;
    struct aw_buffer first = {0};
    bool described = discovery_launch(&(struct discovery){.group = group}, err);
    for (size_t i = 0; described && i < consumer->input_count; i++) {
        if (group_needs_first_commit(group, consumer->inputs[i]))
            described = group_resolve_first(group, consumer->inputs[i], &first, err);
    }
    size_t count = first.size / sizeof(struct partition_progress);
    group_record(group, (void *)first.data, count);
    aw_buffer_free(&first);

    json_t *inputs = json_array();
    json_t *result = json_pack("{s:b, s:o}", "stored", count == 0, "inputs", inputs);
    for (size_t i = 0; described && i < consumer->input_count; i++) {
        if (!input_is_side(consumer->inputs[i]))
            described = describe_input(group, consumer->inputs[i], inputs, err);
    }
    if (described)
        return result;
    json_decref(result);
    return NULL;
}

static json_t *describe_with_patience(struct consumer *consumer, struct aw_error *err)
{
    struct group group;
    group_init(&group, consumer, pipeline_mode(consumer->job));
    int64_t deadline = clock_monotonic_ms() + PATIENCE_MS;
    json_t *result = NULL;
    while ((result = describe(&group, err)) == NULL && err->kind == AW_ERROR_TRANSIENT &&
           clock_monotonic_ms() < deadline)
        clock_sleep_ms(RETRY_DELAY_MS);
    group_free(&group);
    return result;
}

json_t *boundaries_describe(const struct job *job, struct aw_error *err)
{
    struct kafka *kafka = kafka_connect(job, err);
    if (kafka == NULL)
        return NULL;
    struct consumer consumer;
    json_t *result = consumer_init(&consumer, job, kafka_source(kafka), err)
                         ? describe_with_patience(&consumer, err)
                         : NULL;
    consumer_free(&consumer);
    kafka_disconnect(kafka);
    return result;
}
