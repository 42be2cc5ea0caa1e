/* One run's topics and records, as the driver describes them in a JSON file. */
#pragma once

#include <librdkafka/rdkafka.h>

#include "tests/bench/shape.h"

enum {
    KEY_ROOM = 24,
    HEADER_COUNT = 2,
    HEADER_ROOM = 64,
};

/* A topic that holds the records numbered from `first`. */
struct dataset_topic {
    const char *name;
    const struct aw_type *schema;
    uint32_t schema_id;
    uint64_t first;
    uint64_t count;
};

struct dataset {
    struct aw_arena arena;
    const json_t *json;
    const char *bootstrap;
    const char *compression;
    /* A contender's way to the broker: the same, or by TLS with this certificate authority. */
    const char *route_bootstrap;
    const char *route_authority;
    int32_t partitions; /* of each input and the side */
    int32_t output_partitions;
    bool has_headers;
    uint64_t keys;
    bool unwraps;   /* the output has the rows of change events, but for every tenth */
    uint64_t total; /* records in all inputs */
    struct dataset_topic *inputs;
    size_t input_count;
    struct dataset_topic side;   /* has no schema unless there is one */
    struct dataset_topic output; /* has no schema if records keep theirs */
};

/* Reads the file that is the program's only argument. */
void dataset_read(struct dataset *dataset, int argc, char **argv);

/* Shapes of an input's records as they are written, and as the output must hold them. */
const struct shape *dataset_written(struct dataset *dataset, const struct dataset_topic *topic);
const struct shape *dataset_expected(struct dataset *dataset, const struct dataset_topic *input);

/* Replaces the contents of `out` with a framed value. */
void dataset_value(uint32_t schema_id, const struct shape *shape, uint64_t number,
                   struct aw_buffer *out);

/* Inputs cover the same span of time, as topics that are written side by side do. */
int64_t dataset_timestamp(const struct dataset_topic *topic, uint64_t number);

struct dataset_header {
    const char *name;
    char value[HEADER_ROOM];
};

/* A trace context, which differs in each record, and a text that is always the same. */
void dataset_headers(uint64_t number, struct dataset_header headers[HEADER_COUNT]);

/* A key is the record's number in decimal. */
size_t dataset_key(uint64_t number, char key[KEY_ROOM]);
uint64_t dataset_number(const struct dataset *dataset, const rd_kafka_message_t *message);
