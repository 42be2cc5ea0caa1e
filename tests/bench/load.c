/* Fills a dataset's input topics, and prints the mean size of their values. */
#include <inttypes.h>
#include <stdlib.h>

#include "tests/bench/client.h"
#include "tests/bench/tool.h"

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
        send_record(producer, handle, key, aw_buffer_bytes(&value),
                    dataset_timestamp(topic, number));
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
