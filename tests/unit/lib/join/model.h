/* Random side histories, and the answers that sorting them by time gives. */
#pragma once

#include "lib/join/store.h"

enum {
    MODEL_PARTITIONS = 4,
    MODEL_NONE = -1,
};

enum model_kind {
    MODEL_SIGNAL,
    MODEL_BY_KEY,
    MODEL_BY_FIELD,
    MODEL_KIND_COUNT,
};

/* The three numbers are MODEL_NONE when absent. */
struct model_event {
    int64_t time;
    int32_t match;
    int32_t record_key;
    int32_t value;
};

struct model_log {
    struct model_event *events;
    int64_t count;
};

struct model_topic {
    struct model_log logs[MODEL_PARTITIONS];
};

struct model_shape {
    enum model_kind kind;
    int32_t events;
    int32_t keys;
    int64_t span;     /* times lie between 0 and this */
    int64_t disorder; /* the most by which a partition's times go back */
};

void model_seed(unsigned seed);
int32_t model_random(int64_t below);

struct model_topic model_topic_create(struct model_shape shape);
void model_topic_free(struct model_topic *topic);

/* The value that `match` has at `time`, or MODEL_NONE. */
int32_t model_value_at(const struct model_topic *topic, int32_t match, int64_t time);

void model_put(struct aw_store *store, int32_t partition, struct model_event event);
enum aw_lookup model_find(const struct aw_store *store, int32_t match, int64_t time,
                          int32_t *value);
