/* One replica's part of an output that is kept up to date, as a materialized view is. It holds each
 * input key's last record, says which rows must be joined again, and writes only differences.
 * docs/changes.md has the reasons. The caller joins, and tells it the results.
 *
 * At the start, and after an abort or a rebalance: add and drop partitions, and call
 * aw_view_restore. Read the output, the sides, and each partition from its `next_offset` to its
 * `settled_at` and its committed offset. Then call aw_view_check_all. From there on, pass it new
 * records and the rows that are due. */
#pragma once

#include "lib/join/references.h"
#include "lib/join/written.h"

enum {
    AW_VIEW_MOST_DUE = 32
};

/* As a partition: one that the view does not have. */
#define AW_VIEW_FOREIGN UINT32_MAX

enum aw_view_phase {
    AW_VIEW_RESTORING, /* nothing is written */
    AW_VIEW_CHECKING_ROWS,
    AW_VIEW_CHECKING_OUTPUT, /* for keys that no row has claimed */
    AW_VIEW_CURRENT,
};

struct aw_view_partition {
    bool is_dropped;
    int64_t next_offset; /* it has seen the records before this one */
    int64_t settled_at;  /* its rows, or the output, may have come from records before this one */
};

struct aw_view_row {
    struct aw_bytes id;     /* by aw_row_id */
    int64_t offset;         /* of its record */
    struct aw_bytes record; /* in any form; absent for a tombstone */
    uint8_t state;          /* the caller's, below 128 */
};

struct aw_view_result {
    const struct aw_bytes *matches; /* what was looked up in each side; absent if nothing was */
    struct aw_bytes key;            /* absent if the row is not in the result */
    uint64_t fingerprint;           /* not 0 */
    /* Of a row that is bad, the key that it would have had. That is deleted at once if no row has
     * claimed it, and not only when all have been checked. */
    struct aw_bytes forfeited_key;
    uint32_t key_framing; /* the caller's, given back for the key's tombstone; 0 takes no room */
};

struct aw_view_write {
    struct aw_bytes key;
    uint32_t partition;
    int64_t offset;
    uint64_t fingerprint; /* of the result that is being passed; 0 for a tombstone */
    uint32_t key_framing; /* in a tombstone, that of the record which it deletes */
};

/* Neither call may use the state. */
struct aw_view_output {
    /* False if it cannot be written now. */
    bool (*write)(void *context, const struct aw_view_write *write);
    /* Rows of these two partitions, which may be one, have the same output key. */
    void (*clash)(void *context, struct aw_bytes key, uint32_t partition, uint32_t other);
    void *context;
};

struct aw_view {
    enum aw_view_phase phase;
    struct aw_view_partition *partitions; /* a number is never used again */
    uint32_t partition_count;
    size_t row_count;

    struct aw_view_output output;
    struct aw_state *state;
    struct aw_space *rows;
    struct aw_space *written;
    size_t side_count;
    /* An index for each side, then one of the rows that have lost their output key to another. */
    struct aw_references references;
    bool has_losers;

    struct aw_buffer due; /* ids, each by aw_pack_bytes */
    size_t due_start;
    size_t due_ends[AW_VIEW_MOST_DUE];
    size_t unchecked_rows;
    struct aw_buffer cursor;
    struct aw_buffer copies;
    struct aw_buffer packed;
};

/* Borrows `state`. */
void aw_view_init(struct aw_view *view, struct aw_state *state, size_t side_count,
                  struct aw_view_output output);
void aw_view_free(struct aw_view *view);

/* Gives its number. To drop one, set `is_dropped`. */
uint32_t aw_view_add_partition(struct aw_view *view);

/* Forgets what was written, and keeps the rows of the partitions that are not dropped. */
void aw_view_restore(struct aw_view *view);

/* The rows of dropped partitions go when all rows are checked. This removes them at once, in time
 * that grows with all rows. Releases the state. */
void aw_view_remove_dropped(struct aw_view *view);

/* Takes each key's output records in order. `write->partition` may be AW_VIEW_FOREIGN. Once it is
 * restored, only those of other replicas matter: one may have deleted a key that has passed from
 * its row to a row here. */
void aw_view_read_output(struct aw_view *view, const struct aw_view_write *write);

/* Makes every row due, and then removes from the output what is no row's. */
void aw_view_check_all(struct aw_view *view);

/* The side's rows for this match value have changed. */
void aw_view_touch(struct aw_view *view, size_t side, struct aw_bytes match);

/* Hints that these rows, output records or results are about to be passed; at most
 * AW_VIEW_MOST_DUE. An id or a key may be absent. `matches` has each result's in turn, or is NULL.
 */
void aw_view_prefetch_rows(struct aw_view *view, const struct aw_bytes *ids, size_t count);
void aw_view_prefetch_output(struct aw_view *view, const struct aw_bytes *keys, size_t count);
void aw_view_prefetch_results(struct aw_view *view, const struct aw_bytes *keys,
                              const struct aw_bytes *matches, size_t count);

/* The row that it holds, until that next changes; with an absent record if it has none. */
struct aw_view_row aw_view_row(struct aw_view *view, struct aw_bytes id);

/* Whether it has taken a later record of that key, as it may have before an abort. */
bool aw_view_is_replaced(struct aw_view *view, const struct aw_view_row *row);

/* Takes a new record, or a row that was due, with its result as the sides now are. A record that
 * a later one has replaced is ignored. False if a write failed: pass it again later. */
AW_MUST_USE bool aw_view_pass(struct aw_view *view, const struct aw_view_row *row,
                              const struct aw_view_result *result);

/* Changes nothing but the state of a row that it holds. */
void aw_view_set_state(struct aw_view *view, struct aw_bytes id, uint8_t state);

/* Whether the output has a live record of this key, from one of these partitions. */
bool aw_view_has_written(struct aw_view *view, struct aw_bytes key, uint32_t *partition);

/* Copies the first rows that are due, at most AW_VIEW_MOST_DUE, and gives their number. It does a
 * bounded amount of other work, may write, and may give none although there is more to do.
 * Releases the state. The rows hold until the next call. */
size_t aw_view_peek_due(struct aw_view *view, struct aw_view_row *rows);

/* The first `count` of those have been passed. */
void aw_view_finish_due(struct aw_view *view, size_t count);

bool aw_view_has_due(const struct aw_view *view);

/* Of memory. */
size_t aw_view_bytes(const struct aw_view *view);

/* About as many as are due. */
size_t aw_view_dirty_rows(const struct aw_view *view);
