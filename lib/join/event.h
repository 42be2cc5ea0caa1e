/* A side event as the store keeps it: one allocation, shared by the store's two indexes. */
#pragma once

#include "lib/base/bytes.h"

#define AW_NEVER INT64_MAX

/* What an index finds an event by. */
enum aw_event_key {
    AW_BY_MATCH,
    AW_BY_RECORD,
    AW_EVENT_KEY_COUNT,
};

/* The offset is not kept: a partition's events arrive in its order, which settles their ties. */
struct aw_event {
    int64_t time;
    int64_t retracted; /* the time of its record key's next event, or AW_NEVER */
    int32_t partition;
    uint32_t schema_id;
    uint32_t key_size[AW_EVENT_KEY_COUNT];
    uint32_t value_size;
    bool has_value : 1;
    bool is_newest : 1; /* of its match key */
    bool held_by_match : 1;
    bool held_by_record : 1;
    uint8_t bytes[]; /* the match key, the value, the record key */
};

static inline struct aw_bytes aw_event_key(const struct aw_event *event, enum aw_event_key by)
{
    size_t start = by == AW_BY_MATCH ? 0 : (size_t)event->key_size[AW_BY_MATCH] + event->value_size;
    return (struct aw_bytes){event->bytes + start, event->key_size[by]};
}

static inline struct aw_bytes aw_event_value(const struct aw_event *event)
{
    return (struct aw_bytes){event->bytes + event->key_size[AW_BY_MATCH], event->value_size};
}
