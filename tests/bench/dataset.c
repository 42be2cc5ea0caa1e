#include "tests/bench/dataset.h"

#include <inttypes.h>

#include "lib/avro/framing.h"
#include "tests/bench/tool.h"

static const int64_t FIRST_TIMESTAMP_MS = 1700000000000;
enum {
    RECORDS_PER_MS = 10
};

static uint64_t number_at(const json_t *object, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static const char *text_at(const json_t *object, const char *key, const char *otherwise)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text != NULL ? text : otherwise;
}

static struct dataset_topic read_topic(struct aw_arena *arena, const json_t *json)
{
    const char *path = json_string_value(json_object_get(json, "schema"));
    return (struct dataset_topic){
        .name = json_string_value(json_object_get(json, "name")),
        .schema = path != NULL ? read_schema(arena, path) : NULL,
        .schema_id = (uint32_t)number_at(json, "schema_id"),
        .first = number_at(json, "first"),
        .count = number_at(json, "count"),
    };
}

void dataset_read(struct dataset *dataset, int argc, char **argv)
{
    REQUIRE(argc == 2, "usage: %s DATASET.json", argv[0]);
    json_error_t error;
    const json_t *json = json_load_file(argv[1], 0, &error);
    REQUIRE(json != NULL, "%s: %s", argv[1], error.text);

    const json_t *inputs = json_object_get(json, "inputs");
    *dataset = (struct dataset){
        .json = json,
        .bootstrap = json_string_value(json_object_get(json, "bootstrap")),
        .compression = text_at(json, "compression", "none"),
        .has_headers = json_is_true(json_object_get(json, "headers")),
        .partitions = (int32_t)number_at(json, "partitions"),
        .keys = number_at(json, "keys"),
        .input_count = json_array_size(inputs),
    };
    const json_t *route = json_object_get(json, "route");
    dataset->route_bootstrap = text_at(route, "bootstrap", dataset->bootstrap);
    dataset->route_authority = text_at(route, "authority", NULL);
    int32_t of_output = (int32_t)number_at(json_object_get(json, "output"), "partitions");
    dataset->output_partitions = of_output > 0 ? of_output : dataset->partitions;
    struct aw_arena *arena = &dataset->arena;
    dataset->side = read_topic(arena, json_object_get(json, "side"));
    dataset->output = read_topic(arena, json_object_get(json, "output"));
    dataset->unwraps =
        dataset->output.schema != NULL && json_is_true(json_object_get(json, "unwraps"));
    dataset->inputs = aw_arena_allocate(arena, dataset->input_count, sizeof *dataset->inputs);
    for (size_t i = 0; i < dataset->input_count; i++) {
        dataset->inputs[i] = read_topic(arena, json_array_get(inputs, i));
        dataset->total += dataset->inputs[i].count;
    }
}

const struct shape *dataset_written(struct dataset *dataset, const struct dataset_topic *topic)
{
    return shape_create(&dataset->arena, topic->schema, topic->schema, NULL, dataset->keys);
}

const struct shape *dataset_expected(struct dataset *dataset, const struct dataset_topic *input)
{
    if (dataset->output.schema == NULL)
        return dataset_written(dataset, input);
    if (dataset->unwraps)
        return shape_create_unwrapped(&dataset->arena, dataset->output.schema, input->schema);
    return shape_create(&dataset->arena, dataset->output.schema, input->schema,
                        dataset->side.schema, dataset->keys);
}

void dataset_value(uint32_t schema_id, const struct shape *shape, uint64_t number,
                   struct aw_buffer *out)
{
    out->size = 0;
    aw_frame_write_prefix(schema_id, out);
    shape_write(shape, number, out);
}

int64_t dataset_timestamp(const struct dataset_topic *topic, uint64_t number)
{
    return FIRST_TIMESTAMP_MS + (int64_t)((number - topic->first) / RECORDS_PER_MS);
}

void dataset_headers(uint64_t number, struct dataset_header headers[HEADER_COUNT])
{
    uint64_t trace = shape_scramble(number + 1);
    headers[0].name = "traceparent";
    snprintf(headers[0].value, HEADER_ROOM, "00-%016" PRIx64 "%016" PRIx64 "-%016" PRIx64 "-01",
             trace, shape_scramble(trace), shape_scramble(~trace));
    headers[1] = (struct dataset_header){"source", "checkout"};
}

size_t dataset_key(uint64_t number, char key[KEY_ROOM])
{
    return (size_t)snprintf(key, KEY_ROOM, "%" PRIu64, number);
}

uint64_t dataset_number(const struct dataset *dataset, const rd_kafka_message_t *message)
{
    const char *key = message->key;
    bool valid = message->key_len > 0 && message->key_len < KEY_ROOM / 2;
    uint64_t number = 0;
    for (size_t i = 0; valid && i < message->key_len; i++) {
        valid = key[i] >= '0' && key[i] <= '9';
        number = number * 10 + (uint64_t)(key[i] - '0');
    }
    REQUIRE(valid && number < dataset->total,
            "partition %d, offset %" PRId64 " has a key that no input has", message->partition,
            message->offset);
    return number;
}
