/* The instructions of a program.
 *
 * Copying is lazy. An op that checks a value only moves the cursor, and the bytes behind the cursor
 * stay pending until an op has something else to write. So neighbouring values that do not change
 * are copied as one run, through records, unions and arrays alike. */
#pragma once

#include "lib/avro/convert.h"
#include "lib/transcode/program.h"

enum {
    AW_SHORT_LITERAL = 16,
    AW_MARK_COUNT = 256, /* in a program; 0 is not used */
};

enum aw_op_code {
    /* Check a value of `type`. */
    AW_OP_BOOLEAN,
    AW_OP_INT,
    AW_OP_LONG,
    AW_OP_FIXED, /* `count` bytes */
    AW_OP_BYTES,
    AW_OP_ENUM, /* of `count` symbols */
    AW_OP_DECIMAL,

    /* Steer. Jumps go forwards, and are counted from the op that makes them. */
    AW_OP_END,
    AW_OP_JUMP,     /* by `count` */
    AW_OP_UNION,    /* reads an index below `count`, and jumps by table[index] */
    AW_OP_SWITCH,   /* the same, but the index is not copied */
    AW_OP_OPTIONAL, /* of a union whose null is the byte `null_index`: jumps by `count` if null */
    AW_OP_CALL,     /* runs `routine` */
    AW_OP_PEEK,     /* runs `routine`, and goes back to read the same bytes again */
    AW_OP_ITEMS,    /* runs `routine` on each item of an array or map */
    AW_OP_NEST,     /* refuses a record that is too deep at `level` */
    AW_OP_CHAIN,    /* runs `routine`, then `second` on its result */
    AW_OP_CUT,      /* starts a segment of the output */

    /* Write. From here on, each leaves nothing pending. */
    AW_OP_SHORT,     /* `count` bytes in `text` */
    AW_OP_LITERAL,   /* `count` bytes at `literal` */
    AW_OP_DIGITS,    /* an int or long as a string; see aw_quick_digits for `count` */
    AW_OP_FLUSH,     /* writes what is pending, so that the next ones act on one value */
    AW_OP_DROP,      /* forgets what is pending */
    AW_OP_DROP_REST, /* and all of the input that is left, unchecked */
    AW_OP_MARK,      /* forgets what is pending, and notes the cursor as marks[0] */
    AW_OP_SPAN,      /* the input from marks[0] to marks[1], then `count` bytes in `text` */
    AW_OP_TEXT,      /* writes what is pending, a value of `type`, as its text form */
    AW_OP_CONVERT,   /* a leaf of `type` to `target` */
    AW_OP_SYMBOL,    /* an enum's index to table[index], which is out of range if there is none */
    AW_OP_PERMUTE,   /* rewrites the last `count` segments in the order of `table` */
};

/* The fields that lead from the top of a routine to a value. */
struct aw_place {
    const char *name;
    const struct aw_place *inner;
};

struct aw_op {
    const void *quick; /* where the quick loop performs `code` */
    enum aw_op_code code;
    unsigned level; /* how many records, arrays and maps the routine has entered */
    size_t count;
    union {
        uint8_t text[AW_SHORT_LITERAL];
        uint8_t null_index;
        const uint8_t *literal;
        struct {
            const size_t *table;
            const struct aw_type *target;
        };
        struct {
            const struct aw_routine *routine;
            const struct aw_routine *second;
        };
    };
    enum aw_conversion conversion;
    uint8_t marks[2];     /* their numbers in the program */
    bool has_empty_items; /* they take no bytes, so only a limit bounds their number */
    bool changes_items;   /* so the byte size of a block cannot be kept */
    const struct aw_type *type;
    const struct aw_place *place;
};

struct aw_routine {
    const struct aw_op *ops; /* the last is AW_OP_END; NULL while it is being compiled */
    size_t count;            /* without the last */
};

struct aw_program {
    bool reads_bare_bytes;
    bool writes_bare_bytes;
    /* Each starts at the top of the record. There is one, except in an enrichment, where there is
     * one for each run of neighbouring output fields that this input supplies. */
    const struct aw_routine **pieces;
    size_t piece_count;
};

const void *aw_op_quick_address(enum aw_op_code code);

/* Runs one piece as aw_program_run does. The result must end before `limit` in `out`. */
AW_MUST_USE bool aw_program_run_piece(const struct aw_program *program, size_t piece,
                                      struct aw_bytes record, size_t limit,
                                      struct aw_workspace *workspace, struct aw_buffer *out,
                                      struct aw_error *err);
