/* A side that is too large for memory, and orders that look it up evenly or with a skew.
 *
 *   disk side DATASET.json    writes the side, in no order of its keys, and prints its size
 *   disk orders DATASET.json  writes the input
 *   disk check DATASET.json   requires each order once in the output, with its customer */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "tests/bench/client.h"
#include "tests/bench/tool.h"

enum {
    PATIENCE_MS = 90000
};

/* A prime above any number of keys, so that its multiples meet each key once. */
static const uint64_t STRIDE = 2654435761;

/* The number that an order's fields follow from, and so its customer. With a skew, the n-th most
 * common one has a share of about 1/n, as by Zipf's law. Their customers lie all over the side. */
static uint64_t contents_of(const struct dataset *dataset, uint64_t order)
{
    if (!json_is_true(json_object_get(dataset->json, "skewed")))
        return order;
    double fraction = (double)(shape_scramble(order) >> 11U) / (double)(UINT64_C(1) << 53U);
    return (uint64_t)pow((double)dataset->keys, fraction);
}

static void send_all(struct dataset *dataset, const struct dataset_topic *topic)
{
    bool is_side = topic == &dataset->side;
    rd_kafka_t *producer = open_loader(dataset);
    rd_kafka_topic_t *handle = open_topic(producer, topic->name);
    const struct shape *shape = dataset_written(dataset, topic);
    struct aw_buffer value = {0};
    uint64_t bytes = 0;
    for (uint64_t i = 0; i < topic->count; i++) {
        uint64_t number = is_side ? i * STRIDE % topic->count : i;
        char text[KEY_ROOM];
        struct aw_bytes key = {(uint8_t *)text, dataset_key(number, text)};
        dataset_value(topic->schema_id, shape, is_side ? number : contents_of(dataset, i), &value);
        send_record(producer, handle, key, aw_buffer_bytes(&value), dataset_timestamp(topic, i));
        bytes += key.size + value.size;
    }
    finish_loading(producer);
    aw_buffer_free(&value);
    printf("{\"bytes\": %" PRIu64 "}\n", bytes);
}

static void check(struct dataset *dataset)
{
    const struct shape *expected = dataset_expected(dataset, dataset->inputs);
    bool *seen = aw_arena_allocate(&dataset->arena, dataset->total, sizeof *seen);
    bool *at_end = aw_arena_allocate(&dataset->arena, (size_t)dataset->partitions, sizeof *at_end);
    rd_kafka_queue_t *queue = fetch_output(dataset);
    struct aw_buffer value = {0};
    uint64_t count = 0;
    for (int32_t ends = 0; ends < dataset->partitions || count < dataset->total;) {
        rd_kafka_message_t *message = rd_kafka_consume_queue(queue, PATIENCE_MS);
        REQUIRE(message != NULL, "only %" PRIu64 " of %" PRIu64 " records came", count,
                dataset->total);
        bool end = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
        if (!end) {
            REQUIRE(!message->err, "cannot read: %s", rd_kafka_message_errstr(message));
            uint64_t order = dataset_number(dataset, message);
            REQUIRE(!seen[order], "record %" PRIu64 " came twice", order);
            dataset_value(dataset->output.schema_id, expected, contents_of(dataset, order), &value);
            REQUIRE(aw_bytes_equal((struct aw_bytes){message->payload, message->len},
                                   aw_buffer_bytes(&value)),
                    "record %" PRIu64 " has the wrong value", order);
            seen[order] = true;
            count++;
        }
        ends += end - at_end[message->partition];
        at_end[message->partition] = end;
        rd_kafka_message_destroy(message);
    }
    aw_buffer_free(&value);
    printf("{\"records\": %" PRIu64 "}\n", count);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 3, "usage: %s side|orders|check DATASET.json", argv[0]);
    static struct dataset dataset;
    dataset_read(&dataset, argc - 1, argv + 1);
    if (strcmp(argv[1], "check") == 0)
        check(&dataset);
    else
        send_all(&dataset, strcmp(argv[1], "side") == 0 ? &dataset.side : dataset.inputs);
    return EXIT_SUCCESS;
}
