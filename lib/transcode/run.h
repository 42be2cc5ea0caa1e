/* The state of one run, shared by the interpreter's quick loop and its general steps. A step that
 * fails sets the error; each routine on the way out adds its part of the field's path. */
#pragma once

#include "lib/avro/path.h"
#include "lib/transcode/op.h"

enum {
    /* Bytes are copied so many at a time, which is faster than an exact copy. So a program reads
     * and writes only buffers with that much room behind their contents. */
    AW_WIDE_COPY = 32,
    /* The first of that room behind an input is a fence of so many bytes 0xFF. */
    AW_FENCE = 16,
    AW_INPUT_ROOM = 64, /* so that a length of one byte cannot point past the buffer */
};

/* The input of a routine: the record, or the first result of a chain. Chains can nest. */
struct aw_stage {
    struct aw_buffer bytes;
    struct aw_stage *next;
};

struct aw_run {
    const uint8_t *pending; /* the input from here to the cursor is still to be copied */
    const uint8_t *end;
    struct aw_buffer *out;
    size_t limit; /* of out->size */
    uint64_t empty_items;
    struct aw_error *err;

    /* Kept from run to run. */
    struct aw_stage *stage; /* `record`, but for the second half of a chain */
    struct aw_stage record;
    struct aw_buffer cuts;     /* a stack of offsets into the output, as size_t */
    struct aw_buffer segments; /* while they are put in order */
    struct aw_path path;
    const uint8_t *marks[AW_MARK_COUNT]; /* places in the input */
};

/* Runs a routine `times` times, inside `depth` containers. Returns where the cursor then is, or
 * NULL. */
const uint8_t *aw_run_routine(struct aw_run *run, const struct aw_routine *routine,
                              const uint8_t *at, uint64_t times, unsigned depth);

struct aw_position {
    const struct aw_op *op;
    const uint8_t *at; /* NULL after a failure */
};

/* Performs an op whose quick case did not apply, and returns where to go on. */
struct aw_position aw_run_step(struct aw_run *run, const struct aw_op *op, const uint8_t *at,
                               unsigned depth);

/* Adds the fields that lead to `op` to the path of an error. */
void aw_run_blame(struct aw_run *run, const struct aw_op *op);

/* Copies `size` bytes, and up to AW_WIDE_COPY more. */
static AW_ALWAYS_INLINE void aw_copy_wide(uint8_t *to, const uint8_t *from, size_t size)
{
    memcpy(to, from, AW_WIDE_COPY);
    if (AW_LIKELY(size <= AW_WIDE_COPY))
        return;
    for (size_t done = AW_WIDE_COPY; done < size; done += AW_WIDE_COPY)
        memcpy(to + done, from + done, AW_WIDE_COPY);
}

/* Has the run read a copy of `bytes`, from its stage. */
static inline void aw_run_load(struct aw_run *run, const uint8_t *bytes, size_t size)
{
    uint8_t *copy = aw_buffer_reserve(&run->stage->bytes, size + AW_INPUT_ROOM);
    run->pending = copy;
    run->end = copy + size;
    memset(copy + size, 0xFF, AW_FENCE);
    memcpy(copy, bytes, size);
}
