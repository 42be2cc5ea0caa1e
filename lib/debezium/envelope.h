/* Debezium's change event: a record that holds a table's row in `before` and `after`. */
#pragma once

#include "lib/debezium/placeholder.h"

/* One writer schema. */
struct aw_envelope {
    const struct aw_type *schema; /* with `row` for the type of both `before` and `after` */
    /* The type of `after`, less the columns' defaults: Debezium makes those up, so a record that
     * lacks a column has null. `before` has the same encoding. */
    const struct aw_type *row;
    size_t before; /* these three are places among the schema's fields */
    size_t after;
    size_t op;
};

/* Borrows `schema`. Fails with AW_ERROR_SCHEMA, saying what the schema lacks. */
AW_MUST_USE bool aw_envelope_recognize(struct aw_arena *arena, const struct aw_type *schema,
                                       struct aw_envelope *envelope, struct aw_error *err);

/* `before` or `after`. */
struct aw_row_image {
    struct aw_bytes bytes; /* absent if it is null */
    bool has_placeholder;
};

/* Parts of one event, which stay in its bytes. */
struct aw_change {
    struct aw_bytes whole;
    struct aw_bytes op; /* c, r, u or d */
    struct aw_row_image before;
    struct aw_row_image after; /* never null, unless it is a delete's */
};

/* Checks the whole event, in one walk. Fails with AW_ERROR_MALFORMED, AW_ERROR_TOO_LARGE or
 * AW_ERROR_UNSUPPORTED_EVENT. */
AW_MUST_USE bool aw_envelope_open(const struct aw_envelope *envelope,
                                  const struct aw_placeholder *placeholder, struct aw_bytes event,
                                  struct aw_change *change, struct aw_error *err);

/* The same event with other rows, which are absent for null, written to `out`. False if its schema
 * has no null where one is needed. */
AW_MUST_USE bool aw_envelope_replace_rows(const struct aw_envelope *envelope,
                                          struct aw_change *change, struct aw_row_image before,
                                          struct aw_row_image after, struct aw_buffer *out);

static inline bool aw_change_is_delete(const struct aw_change *change)
{
    return change->op.data[0] == 'd';
}

static inline bool aw_change_is_update(const struct aw_change *change)
{
    return change->op.data[0] == 'u';
}
