/* Records as they are read. All bytes are borrowed. */
#pragma once

#include "lib/base/bytes.h"

struct topic_partition {
    uint32_t topic; /* the source's number for it */
    int32_t partition;
};

enum record_kind {
    RECORD_DATA,
    /* The rest are no records, but news in their place among them. */
    RECORD_END,          /* the partition has been read to its end, at `offset` */
    RECORD_OUT_OF_RANGE, /* the offset to fetch is not in the partition, and fetching has stopped */
    RECORD_NO_PARTITION, /* the broker does not know the partition any more */
};

struct record {
    struct topic_partition from;
    int64_t offset;
    int64_t timestamp_ms; /* negative for none */
    struct aw_bytes key;
    struct aw_bytes value;
    void *handle;          /* the source's own */
    uint32_t header_bytes; /* of their names and values */
    enum record_kind kind : 8;
    bool has_headers;
};

static inline size_t record_size(const struct record *record)
{
    return record->key.size + record->value.size + record->header_bytes;
}

struct header {
    const char *name;
    struct aw_bytes value;
};

struct headers {
    struct header *items;
    size_t count;
};

/* The value of the last header of that name; absent if there is none. */
static inline struct aw_bytes headers_last(struct headers headers, const char *name)
{
    for (size_t i = headers.count; i-- > 0;) {
        if (strcmp(headers.items[i].name, name) == 0)
            return headers.items[i].value;
    }
    return (struct aw_bytes){0};
}
