/* The text headers that a dead letter has after its record's own. LETTER_TOPIC is the first. */
#pragma once

#include "service/base/record.h"

#define LETTER_PREFIX "avroweld."
#define LETTER_TOPIC LETTER_PREFIX "topic"
#define LETTER_PARTITION LETTER_PREFIX "partition"
#define LETTER_OFFSET LETTER_PREFIX "offset"
#define LETTER_REASON LETTER_PREFIX "reason"
#define LETTER_ERROR LETTER_PREFIX "error"
#define LETTER_JOB LETTER_PREFIX "job"
#define LETTER_TIMESTAMP LETTER_PREFIX "timestamp"
#define LETTER_TRUNCATED LETTER_PREFIX "truncated"

enum {
    LETTER_TOPIC_SIZE = 250
};

struct letter_headers {
    char topic[LETTER_TOPIC_SIZE];
    int32_t partition;
    int64_t offset;
    struct aw_bytes job; /* borrowed. Release 0.1.0 wrote neither this nor the timestamp */
    bool has_timestamp;
    int64_t timestamp_ms;
    bool is_cut;
};

/* False if they are not those of a dead letter. */
bool letter_headers_read(struct headers headers, struct letter_headers *letter);

/* Removes, in place, all whose names have LETTER_PREFIX. */
void letter_headers_remove(struct headers *headers);
