#include "tests/unit/lib/join/model.h"

#include <stdlib.h>

#include "lib/base/memory.h"

void model_seed(unsigned seed)
{
    srand48(seed);
}

int32_t model_random(int64_t below)
{
    return (int32_t)(lrand48() % below);
}

static struct model_event random_event(struct model_shape shape, int32_t number)
{
    struct model_event event = {
        .time = shape.span * number / shape.events + model_random(shape.disorder + 1),
        .match = shape.kind == MODEL_SIGNAL ? 0 : model_random(shape.keys),
        .record_key = model_random(shape.keys + 1) - 1,
        .value = model_random(5) == 0 ? MODEL_NONE : number,
    };
    if (shape.kind == MODEL_BY_KEY)
        event.record_key = MODEL_NONE;
    else if (event.value == MODEL_NONE && event.record_key != MODEL_NONE)
        event.match = MODEL_NONE;
    return event;
}

struct model_topic model_topic_create(struct model_shape shape)
{
    struct model_topic topic = {0};
    for (int i = 0; i < MODEL_PARTITIONS; i++)
        topic.logs[i].events = aw_allocate((size_t)shape.events, sizeof(struct model_event));
    int32_t used = 1 + model_random(MODEL_PARTITIONS);
    for (int32_t number = 0; number < shape.events; number++) {
        struct model_log *log = &topic.logs[model_random(1 + model_random(used))];
        log->events[log->count++] = random_event(shape, number);
    }
    return topic;
}

void model_topic_free(struct model_topic *topic)
{
    for (int i = 0; i < MODEL_PARTITIONS; i++)
        free(topic->logs[i].events);
}

/* Scanning by partition and then offset, `>=` gives ties to the higher of each. */
static const struct model_event *last_event(const struct model_topic *topic, bool by_match,
                                            int32_t key, int64_t time)
{
    const struct model_event *last = NULL;
    for (int partition = 0; partition < MODEL_PARTITIONS; partition++) {
        for (int64_t offset = 0; offset < topic->logs[partition].count; offset++) {
            const struct model_event *event = &topic->logs[partition].events[offset];
            if ((by_match ? event->match : event->record_key) == key && event->time <= time &&
                (last == NULL || event->time >= last->time))
                last = event;
        }
    }
    return last;
}

int32_t model_value_at(const struct model_topic *topic, int32_t match, int64_t time)
{
    const struct model_event *event = last_event(topic, true, match, time);
    if (event == NULL)
        return MODEL_NONE;
    bool retracted = event->record_key != MODEL_NONE &&
                     last_event(topic, false, event->record_key, time) != event;
    return retracted ? MODEL_NONE : event->value;
}

static struct aw_bytes bytes_of(const int32_t *number)
{
    if (*number == MODEL_NONE)
        return (struct aw_bytes){0};
    return (struct aw_bytes){(const uint8_t *)number, sizeof *number};
}

void model_put(struct aw_store *store, int32_t partition, struct model_event event)
{
    struct aw_side_record record = {
        .match = aw_store_key_of(bytes_of(&event.match)),
        .record_key = bytes_of(&event.record_key),
        .value = bytes_of(&event.value),
        .schema_id = (uint32_t)event.value,
        .partition = partition,
        .time = event.time,
    };
    aw_store_put(store, &record);
}

enum aw_lookup model_find(const struct aw_store *store, int32_t match, int64_t time, int32_t *value)
{
    struct aw_store_key key = aw_store_key_of(bytes_of(&match));
    struct aw_store_hit hit;
    aw_store_prefetch_slot(store, key);
    aw_store_prefetch_event(store, key);
    enum aw_lookup answer = aw_store_find(store, key, time, &hit);
    *value = MODEL_NONE;
    if (answer == AW_LOOKUP_HIT) {
        *value = (int32_t)hit.schema_id;
        if (!aw_bytes_equal(hit.value, bytes_of(value)))
            abort();
    }
    return answer;
}
