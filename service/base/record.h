/* Records on their way in and out. All bytes are borrowed. */
#pragma once

#include "lib/base/bytes.h"

/* One partition of one of the job's inputs. */
struct place {
    uint32_t input;
    int32_t partition;
};

struct record {
    struct place place;
    int64_t offset;
    int64_t timestamp_ms; /* negative for none */
    struct aw_bytes key;
    struct aw_bytes value;
    /* The source's own. NULL marks no record but the news that the partition ends at `offset`. */
    void *handle;
    bool lacks_headers; /* known for sure, which saves asking the source */
    bool is_packed;     /* the source's own too */
};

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
