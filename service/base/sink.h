/* Where results and committed offsets go, in transactions that begin by themselves. An
 * implementation embeds `struct sink` first. No call waits more than a few seconds. */
#pragma once

#include "service/base/compaction.h"
#include "service/base/record.h"

struct aw_error;

enum destination {
    TO_OUTPUT,
    TO_DEAD_LETTERS,
    DESTINATION_COUNT,
};

/* As a timestamp: the time of writing. */
#define OUTGOING_NOW INT64_MIN

/* An input record. It may give several outgoing records. */
struct origin {
    const char *topic; /* valid, and the same pointer, for the life of the process */
    int32_t partition; /* also places a record that has no key */
    int64_t offset;
};

struct outgoing {
    enum destination destination;
    struct origin origin;
    int64_t timestamp_ms; /* the input record's, which may be negative for none; or OUTGOING_NOW */
    struct aw_bytes key;
    struct aw_bytes value;
    struct headers headers;
};

/* The bytes of key, value and headers, without Kafka's own framing. */
static inline size_t outgoing_size(const struct outgoing *record)
{
    size_t size = record->key.size + record->value.size;
    for (size_t i = 0; i < record->headers.count; i++)
        size += strlen(record->headers.items[i].name) + record->headers.items[i].value.size;
    return size;
}

struct committed_offset {
    const char *topic;
    int32_t partition;
    int64_t offset;
    const char *metadata;
};

enum sink_result {
    SINK_DONE,
    SINK_RETRY,   /* repeat the same call; a commit may yet succeed */
    SINK_REFUSED, /* `err` says why this record cannot be stored */
    SINK_ABORT,   /* call `abort`, and replay from the offsets that the broker has */
    SINK_FAILED,  /* exit */
};

struct sink {
    /* DONE, RETRY or FAILED. */
    enum sink_result (*open)(struct sink *self, struct aw_error *err);
    /* Copies the record. DONE, RETRY (a full queue is given 100 ms) or REFUSED; any other trouble
     * sets `full`, and the commit reports it. A record that the broker refuses is REFUSED when it
     * is replayed; a dead letter is so unless it has become smaller. */
    enum sink_result (*write)(struct sink *self, const struct outgoing *record,
                              struct aw_error *err);
    /* False if a result of this many bytes is sure to be too large. May be NULL. */
    bool (*may_take)(struct sink *self, size_t size);
    /* Commits all that was written together with at least one offset. Never REFUSED. ABORT does not
     * prove that nothing was committed. */
    enum sink_result (*commit)(struct sink *self, const struct committed_offset *offsets,
                               size_t count, struct aw_error *err);
    /* Whether a commit that is due had better wait, as records are waiting and commits are slow.
     * Never for long. May be NULL. */
    bool (*puts_off_commit)(struct sink *self);
    /* DONE, RETRY or FAILED. */
    enum sink_result (*abort)(struct sink *self, struct aw_error *err);
    /* After `open`: the most bytes that the dead-letter topic takes at once; 0 when unknown. */
    size_t dead_letter_limit;
    enum compaction output_compaction; /* after `open` */
    /* Set by a `write` that is DONE: finish the current input record, then commit at once. Writes
     * are still taken. A commit or an abort clears it. */
    bool full;
};
