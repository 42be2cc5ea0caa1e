/* Reads a run's committed output to its end. Every record must be there once, with the right key,
 * value, headers and timestamp, in its key's partition, in the order of its input partition and,
 * for an append, of the inputs. */
#include <inttypes.h>
#include <stdlib.h>

#include "lib/avro/binary.h"
#include "lib/avro/framing.h"
#include "tests/bench/client.h"
#include "tests/bench/tool.h"

enum {
    PATIENCE_MS = 90000,
    PATIENCE_AT_END_MS = 10000,
    FILTERED_ONE_IN = 10,
};

struct input {
    const struct dataset_topic *topic;
    const struct shape *expected;
    uint32_t schema_id;
    /* For each partition of the output and of this input, the least number that may come next. */
    uint64_t *next;
    int64_t first_ms;
    int64_t last_ms;
};

struct check {
    struct dataset dataset;
    struct input *inputs;
    bool appended;
    size_t *current; /* for each partition, the input that it has reached */
    bool *seen;
    uint64_t count;
    uint64_t expected_count;
    uint64_t bytes;
    struct aw_buffer value;
};

static void prepare(struct check *check)
{
    struct dataset *dataset = &check->dataset;
    struct aw_arena *arena = &dataset->arena;
    size_t partitions = (size_t)dataset->output_partitions;
    bool verbatim = dataset->output.schema == NULL;
    const char *mode = json_string_value(json_object_get(dataset->json, "mode"));
    check->appended = !verbatim && strcmp(mode, "append") == 0;
    uint64_t filtered = (dataset->total + FILTERED_ONE_IN - 1) / FILTERED_ONE_IN;
    check->expected_count = dataset->total - (dataset->unwraps ? filtered : 0);
    check->current = aw_arena_allocate(arena, partitions, sizeof *check->current);
    check->seen = aw_arena_allocate(arena, dataset->total, sizeof *check->seen);
    check->inputs = aw_arena_allocate(arena, dataset->input_count, sizeof *check->inputs);
    for (size_t i = 0; i < dataset->input_count; i++) {
        const struct dataset_topic *topic = &dataset->inputs[i];
        check->inputs[i] = (struct input){
            .topic = topic,
            .expected = dataset_expected(dataset, topic),
            .schema_id = verbatim ? topic->schema_id : dataset->output.schema_id,
            .next = aw_arena_allocate(arena, partitions * (size_t)dataset->partitions,
                                      sizeof(uint64_t)),
            .first_ms = INT64_MAX,
        };
    }
}

/* An output topic that stamps records as they arrive tells when each input was written. */
static void check_timestamp(struct input *input, const rd_kafka_message_t *message, uint64_t number)
{
    rd_kafka_timestamp_type_t type;
    int64_t time = rd_kafka_message_timestamp(message, &type);
    REQUIRE(type == RD_KAFKA_TIMESTAMP_LOG_APPEND_TIME ||
                time == dataset_timestamp(input->topic, number),
            "record %" PRIu64 " has the wrong timestamp", number);
    if (time < input->first_ms)
        input->first_ms = time;
    if (time > input->last_ms)
        input->last_ms = time;
}

static void check_headers(const rd_kafka_message_t *message, uint64_t number)
{
    struct dataset_header expected[HEADER_COUNT];
    dataset_headers(number, expected);
    rd_kafka_headers_t *headers = NULL;
    bool right = rd_kafka_message_headers(message, &headers) == RD_KAFKA_RESP_ERR_NO_ERROR &&
                 rd_kafka_header_cnt(headers) == HEADER_COUNT;
    for (size_t i = 0; right && i < HEADER_COUNT; i++) {
        const char *name = NULL;
        const void *value = NULL;
        size_t size = 0;
        rd_kafka_header_get_all(headers, i, &name, &value, &size);
        right = strcmp(name, expected[i].name) == 0 &&
                aw_bytes_equal((struct aw_bytes){value, size}, aw_bytes_of_text(expected[i].value));
    }
    REQUIRE(right, "record %" PRIu64 " has the wrong headers", number);
}

static int32_t partition_of(const void *key, size_t size, int32_t partitions)
{
    return rd_kafka_msg_partitioner_murmur2(NULL, key, size, partitions, NULL, NULL);
}

static uint64_t *next_in_order(const struct dataset *dataset, const struct input *input,
                               const rd_kafka_message_t *message, uint64_t number)
{
    char key[KEY_ROOM];
    int32_t source = partition_of(key, dataset_key(number, key), dataset->partitions);
    return &input->next[message->partition * dataset->partitions + source];
}

/* Such a key is an Avro record of the shard, which ends its topic's name, and the number. */
static uint64_t read_built_key(const struct check *check, const rd_kafka_message_t *message,
                               struct aw_bytes *shard)
{
    REQUIRE(message->key_len > AW_FRAME_PREFIX_SIZE, "a key is not Avro");
    struct aw_cursor key = aw_cursor_over((struct aw_bytes){message->key, message->key_len});
    key.at += AW_FRAME_PREFIX_SIZE;
    int64_t number = 0;
    REQUIRE(aw_read_bytes(&key, shard) && aw_read_long(&key, &number) &&
                aw_cursor_left(&key) == 0 && (uint64_t)number < check->dataset.total,
            "partition %d, offset %" PRId64 " has a key that no row has", message->partition,
            message->offset);
    REQUIRE(number % FILTERED_ONE_IN != 0, "record %" PRId64 " was not filtered", number);
    return (uint64_t)number;
}

static void check_record(struct check *check, const rd_kafka_message_t *message)
{
    bool unwraps = check->dataset.unwraps;
    struct aw_bytes shard = {0};
    uint64_t number =
        unwraps ? read_built_key(check, message, &shard) : dataset_number(&check->dataset, message);
    size_t index = 0;
    while (number - check->inputs[index].topic->first >= check->inputs[index].topic->count)
        index++;
    struct input *input = &check->inputs[index];

    REQUIRE(!check->seen[number], "record %" PRIu64 " came twice", number);
    REQUIRE(!unwraps ||
                aw_bytes_equal(shard, aw_bytes_of_text(strrchr(input->topic->name, '.') + 1)),
            "record %" PRIu64 " has the wrong shard in its key", number);
    REQUIRE(message->partition ==
                partition_of(message->key, message->key_len, check->dataset.output_partitions),
            "record %" PRIu64 " is in the wrong partition", number);
    uint64_t *next = next_in_order(&check->dataset, input, message, number);
    REQUIRE(number >= *next && (!check->appended || index >= check->current[message->partition]),
            "record %" PRIu64 " is out of order", number);
    dataset_value(input->schema_id, input->expected, number, &check->value);
    REQUIRE(aw_bytes_equal((struct aw_bytes){message->payload, message->len},
                           aw_buffer_bytes(&check->value)),
            "record %" PRIu64 " has the wrong value", number);
    check_timestamp(input, message, number);
    if (check->dataset.has_headers)
        check_headers(message, number);

    check->seen[number] = true;
    *next = number + 1;
    check->current[message->partition] = index;
    check->count++;
    check->bytes += message->len;
}

static void read_output(struct check *check)
{
    rd_kafka_queue_t *queue = fetch_output(&check->dataset);

    /* The last commit's markers may reach the partitions after the contender has exited. */
    int32_t ends = 0;
    int32_t partitions = check->dataset.output_partitions;
    bool *at_end = aw_arena_allocate(&check->dataset.arena, (size_t)partitions, 1);
    while (ends < partitions || check->count < check->expected_count) {
        int patience = ends < partitions ? PATIENCE_MS : PATIENCE_AT_END_MS;
        rd_kafka_message_t *message = rd_kafka_consume_queue(queue, patience);
        REQUIRE(message != NULL, "only %" PRIu64 " of %" PRIu64 " records came", check->count,
                check->expected_count);
        bool end = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
        if (!end) {
            REQUIRE(!message->err, "cannot read: %s", rd_kafka_message_errstr(message));
            check_record(check, message);
        }
        ends += end - at_end[message->partition];
        at_end[message->partition] = end;
        rd_kafka_message_destroy(message);
    }
}

int main(int argc, char **argv)
{
    struct check check = {0};
    dataset_read(&check.dataset, argc, argv);
    prepare(&check);
    read_output(&check);

    printf("{\"output_bytes\": %" PRIu64 ", \"spans_ms\": [", check.bytes / check.count);
    for (size_t i = 0; i < check.dataset.input_count; i++)
        printf("%s[%" PRId64 ", %" PRId64 "]", i > 0 ? ", " : "", check.inputs[i].first_ms,
               check.inputs[i].last_ms);
    puts("]}");
    return EXIT_SUCCESS;
}
