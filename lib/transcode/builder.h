/* Gathers the ops of one routine, merging neighbours where it can. */
#pragma once

#include "lib/transcode/op.h"

/* Set `arena`, where the routine will live, and zero the rest. */
struct aw_builder {
    struct aw_arena *arena;
    struct aw_buffer ops;
    struct aw_buffer literal; /* not yet an op, as more may follow */
    size_t landing;           /* the latest op that a jump leads to */
    const char *field;        /* what is being compiled, or NULL */
    unsigned level;
};

/* Adds an op, at the builder's field and level, and returns its position. */
size_t aw_builder_add(struct aw_builder *builder, struct aw_op op);

/* Has what is pending written, unless the op before leaves nothing. */
void aw_builder_flush(struct aw_builder *builder);

/* Has the routine run here: as a copy of its ops if it is short, else by a call. */
void aw_builder_invoke(struct aw_builder *builder, const struct aw_routine *routine);

/* Returns the position of the next op, and lets jumps lead there. */
size_t aw_builder_land(struct aw_builder *builder);

/* Valid until the next addition. */
struct aw_op *aw_builder_op(struct aw_builder *builder, size_t position);

/* Fills `routine`, and releases the builder. */
void aw_builder_finish(struct aw_builder *builder, struct aw_routine *routine);

/* The same, for a new routine. */
const struct aw_routine *aw_builder_close(struct aw_builder *builder);
