/* A side as a table: the live row of each record key, and an index from a match value to the rows
 * that have it. Of one key's records the later offset wins within a partition, and the later time
 * between partitions. What it gives holds until it next changes, or until aw_state_release. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/join/state.h"

enum aw_side_order {
    AW_SIDE_NEWEST, /* for aw_side_table_newest */
    AW_SIDE_SORTED, /* for aw_side_table_collect */
};

struct aw_side_change {
    struct aw_bytes record_key; /* not absent */
    struct aw_bytes value;      /* absent: it deletes the key's row */
    struct aw_bytes match;      /* absent: the row matches nothing */
    /* AW_SIDE_SORTED: rows are ordered by these bytes and the record key's after them, so no sort
     * key may be the start of another. It may be absent from all. */
    struct aw_bytes sort_key;
    uint32_t schema_id; /* of the value, in the registry */
    int32_t partition;
    int64_t offset;
    int64_t time;
};

struct aw_side_row {
    struct aw_bytes value; /* absent for no row */
    uint32_t schema_id;
};

struct aw_side_table {
    enum aw_side_order order;
    size_t row_count;
    /* If set, it is told each match value whose rows a change has touched. It may use the state,
     * but not this table. */
    void (*touched)(void *context, struct aw_bytes match);
    void *context;

    struct aw_space *keys;
    struct aw_space *matches;
    struct aw_space *deletions;
    struct aw_buffer old;
    struct aw_buffer sub_key;
    struct aw_buffer packed;
};

/* Opens spaces whose names start with `name`, and takes them as they are. Borrows `state`. */
void aw_side_table_init(struct aw_side_table *table, struct aw_state *state, const char *name,
                        enum aw_side_order order);
void aw_side_table_free(struct aw_side_table *table);

/* Forgets all, and tells nobody. */
void aw_side_table_clear(struct aw_side_table *table);

/* Copies the changes. Each partition's come in the order of their offsets. */
void aw_side_table_apply(struct aw_side_table *table, const struct aw_side_change *changes,
                         size_t count);

/* The live row of a record key. */
struct aw_side_row aw_side_table_row(struct aw_side_table *table, struct aw_bytes record_key);

/* A hint that these match values, of which some may be absent, are about to be looked up. */
void aw_side_table_prefetch(struct aw_side_table *table, const struct aw_bytes *matches,
                            size_t count);

/* Of the rows that match: the last of each partition, and of those the latest. An absent match
 * value has no rows. */
struct aw_side_row aw_side_table_newest(struct aw_side_table *table, struct aw_bytes match);

/* Gives the next rows that match, in order, and their number; fewer than `capacity` only at the
 * end. `cursor` is empty for the first, and is moved past those given. */
size_t aw_side_table_collect(struct aw_side_table *table, struct aw_bytes match,
                             struct aw_buffer *cursor, struct aw_side_row *rows, size_t capacity);

/* A deleted key is remembered, to win over an older record in another partition. This forgets some
 * of those from before a time before which no more records will come. True if more are left. */
bool aw_side_table_forget_deletions(struct aw_side_table *table, int64_t complete_before);

/* Of memory. */
size_t aw_side_table_bytes(const struct aw_side_table *table);
