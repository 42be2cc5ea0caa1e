/* Fills a dataset's input topics, and prints the mean size of their values. */
#include <inttypes.h>
#include <stdlib.h>

#include "tests/bench/client.h"
#include "tests/bench/tool.h"

static rd_kafka_headers_t *headers_of(uint64_t number)
{
    struct dataset_header made[HEADER_COUNT];
    dataset_headers(number, made);
    rd_kafka_headers_t *headers = rd_kafka_headers_new(HEADER_COUNT);
    for (size_t i = 0; i < HEADER_COUNT; i++)
        rd_kafka_header_add(headers, made[i].name, -1, made[i].value, -1);
    return headers;
}

/* Returns the bytes of all values. */
static uint64_t load(rd_kafka_t *producer, struct dataset *dataset,
                     const struct dataset_topic *topic)
{
    rd_kafka_topic_t *handle = open_topic(producer, topic->name);
    const struct shape *shape = dataset_written(dataset, topic);
    struct aw_buffer value = {0};
    uint64_t bytes = 0;
    for (uint64_t number = topic->first; number < topic->first + topic->count; number++) {
        char text[KEY_ROOM];
        struct aw_bytes key = {(uint8_t *)text, dataset_key(number, text)};
        dataset_value(topic->schema_id, shape, number, &value);
        send_with_headers(producer, handle, key, aw_buffer_bytes(&value),
                          dataset_timestamp(topic, number),
                          dataset->has_headers ? headers_of(number) : NULL);
        bytes += value.size;
    }
    aw_buffer_free(&value);
    return bytes;
}

int main(int argc, char **argv)
{
    struct dataset dataset;
    dataset_read(&dataset, argc, argv);
    rd_kafka_t *producer = open_loader(&dataset);

    if (dataset.side.schema != NULL)
        load(producer, &dataset, &dataset.side);
    uint64_t bytes = 0;
    for (size_t i = 0; i < dataset.input_count; i++)
        bytes += load(producer, &dataset, &dataset.inputs[i]);
    finish_loading(producer);
    printf("{\"record_bytes\": %" PRIu64 "}\n", bytes / dataset.total);
    return EXIT_SUCCESS;
}
