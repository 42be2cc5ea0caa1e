/* A record on its way through the operators. Its bytes are borrowed from the partition's queue,
 * from a side's state or from an operator, and hold until that operator is next called. */
#pragma once

#include "service/consumer/partition.h"

enum row_kind {
    ROW_VALUE,
    ROW_TOMBSTONE,
    ROW_DROPPED, /* it gives no result, and operators only pass it on */
};

/* A value in its writer's schema. */
struct row_value {
    const struct catalog_entry *entry; /* NULL if there is none */
    struct aw_bytes bytes;
};

/* Where a record was first written. It was read from there too, unless it is a dead letter. */
struct row_origin {
    struct input *input; /* whose settings and schemas apply */
    int32_t partition;
    int64_t offset;
};

struct row {
    enum row_kind kind;
    struct partition *partition; /* that it was read from, and that waits for it */
    struct row_origin origin;
    const struct record *record;
    struct headers headers;
    struct aw_bytes key; /* to write; the record's, until an operator makes another */
    /* By share: the record's own value, then one for each side. A side that missed has no entry. */
    struct aw_share *shares;
    const struct catalog_entry **entries;
    size_t computed_size; /* of its input's computed values, which come first in share 0 */
    /* It was a value, and `where` or a miss made it a tombstone. Its shares are as they then were:
     * after an input's `where`, share 0 has no computed values, and only its own fields can be
     * read.
     */
    bool is_filtered;
    /* What the row truly was before this record, for `output.key`. A tombstone takes that key. */
    struct row_value before;
    /* Or absent. Any other row, even a dropped one, first gives a tombstone for it. */
    struct aw_bytes former_key;
    struct change_event *event; /* that it was unwrapped from, or NULL */
    int64_t memo; /* an operator's, to be stored in the progress until the next record passes */
    struct aw_bytes *matches; /* if set, the join notes here what it looked up in each side */
};

/* Leaves the room for shares as it is. */
static inline void row_begin(struct row *row, struct partition *partition,
                             const struct record *record, struct headers headers)
{
    *row = (struct row){
        .kind = record->value.data != NULL ? ROW_VALUE : ROW_TOMBSTONE,
        .partition = partition,
        .origin = {partition->input, partition->number, record->offset},
        .record = record,
        .headers = headers,
        .key = record->key,
        .shares = row->shares,
        .entries = row->entries,
    };
}

static inline bool row_is_replayed(const struct row *row)
{
    return row->origin.input != row->partition->input;
}

/* Whether its record has had its turn before, so that it neither waits for one nor is counted. */
static inline bool row_is_repeat(const struct row *row)
{
    return row->record->offset < row->partition->repeats_until ||
           row->record->offset < row->partition->state.progress.offset;
}

static inline void row_set_share(struct row *row, size_t share, const struct catalog_entry *entry,
                                 struct aw_bytes body)
{
    row->entries[share] = entry;
    row->shares[share] = (struct aw_share){entry != NULL ? entry->program : NULL, body};
}

/* The record's value as its writer encoded it. */
static inline struct aw_bytes row_own_value(const struct row *row)
{
    struct aw_bytes share = row->shares[0].record;
    return (struct aw_bytes){share.data + row->computed_size, share.size - row->computed_size};
}

/* Without a key, a tombstone would retract nothing, or end a signal. */
static inline void row_filter_out(struct row *row, enum job_on_filtered on_filtered)
{
    bool has_key = row->record->key.data != NULL || row->origin.input->settings->is_rekeyed;
    row->is_filtered = on_filtered == JOB_FILTERED_TOMBSTONE && has_key;
    row->kind = row->is_filtered ? ROW_TOMBSTONE : ROW_DROPPED;
}
