/* The look-up of a side that collects: makes the array of its rows that match. */
#pragma once

#include "service/base/sink.h"
#include "service/operators/side.h"

struct collector;

/* Borrows the side, whose table is AW_SIDE_SORTED, and the sink that the arrays must fit. */
AW_MUST_USE struct collector *collector_create(struct side *side, struct sink *sink);
/* Accepts NULL. */
void collector_destroy(struct collector *collector);

struct collection {
    struct aw_bytes match; /* given; absent matches nothing */
    size_t row_count;      /* found; none is a miss */
};

/* Sets the side's share in each of `*count` rows, at most BATCH_ROWS; the arrays hold until the
 * next call. It leaves in `*count` how many have theirs, and the result is that of the row after
 * those. To bound its memory it may do fewer, though at least one, and say OPERATOR_DONE. */
AW_MUST_USE enum operator_result collector_fill(struct collector *collector,
                                                const struct catalog_plan *plan, struct row *rows,
                                                struct collection *collections, size_t *count,
                                                struct aw_error *err);

/* For a row of the last call whose result was refused. If that was for its size, adds to `err`
 * whose array it holds. */
void collector_explain(const struct collector *collector, const struct row *row,
                       struct collection collection, struct aw_error *err);
