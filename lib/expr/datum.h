/* Values while an expression runs, and the memory that they are made in. */
#pragma once

#include <gmp.h>

#include "lib/avro/leaf.h"
#include "lib/expr/expr.h"

enum {
    AW_EXPR_MAX_TEXT = AW_RECORD_MAX_BYTES,
    AW_EXPR_MAX_SCRATCH = 4 * AW_EXPR_MAX_TEXT, /* all that one run makes */
};

/* How a value is held, which also says what can be done with it. */
enum aw_category {
    AW_CATEGORY_NULL,
    AW_CATEGORY_BOOLEAN, /* integer */
    AW_CATEGORY_INTEGER, /* integer */
    AW_CATEGORY_DECIMAL,
    AW_CATEGORY_REAL,
    AW_CATEGORY_VARIABLE_DECIMAL, /* bytes, as lib/avro reads them */
    AW_CATEGORY_TEXT,             /* bytes; also an enum's symbol, and any uuid */
    AW_CATEGORY_BYTES,
    AW_CATEGORY_DATE,      /* integer */
    AW_CATEGORY_TIME,      /* integer, in its type's unit */
    AW_CATEGORY_TIMESTAMP, /* likewise */
    AW_CATEGORY_NANOS,     /* any of those three, to be compared */
    AW_CATEGORY_ENCODED,   /* bytes: a record, array, map or union, or a value not yet read */
};

/* The unscaled value is `small`, or else GMP's limbs with their signed count. */
struct aw_decimal {
    union {
        int64_t small;
        const mp_limb_t *limbs;
    };
    int limb_count;
    int scale;
};

struct aw_datum {
    union {
        union aw_leaf leaf;
        int64_t integer;
        double real;
        struct aw_bytes bytes;
        struct aw_decimal decimal;
        __int128_t nanos;
    };
    bool null;
};

/* Also the state of the run that is going on. */
struct aw_expr_workspace {
    const struct aw_expr *expr;
    const struct aw_expr_record *record;
    struct aw_error *err;
    struct aw_datum subject; /* see aw_term_subject */

    /* What does not fit the room goes to the arena, and the next run has room for both. */
    uint8_t *room;
    size_t capacity;
    size_t used;
    size_t limit;
    struct aw_arena overflow;

    /* For one term's use, between evaluating its operands and keeping its result. */
    struct aw_buffer text;
    struct aw_buffer spare;
    mpz_t numbers[3];
    struct aw_matcher *matcher; /* made on first use, in `lasting` */
    struct aw_arena lasting;
};

/* Forgets the last run's values, and allows the next `limit` bytes. */
void aw_workspace_begin(struct aw_expr_workspace *work, const struct aw_expr *expr,
                        const struct aw_expr_record *record, size_t limit, struct aw_error *err);

/* Room until the next run, aligned for any type. NULL past the limit. */
AW_MUST_USE void *aw_workspace_take(struct aw_expr_workspace *work, size_t size);

/* The emptied `text`. */
static inline struct aw_buffer *aw_workspace_text(struct aw_expr_workspace *work)
{
    work->text.size = 0;
    return &work->text;
}
