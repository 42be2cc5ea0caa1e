#include "lib/transcode/builder.h"

enum {
    MOST_OPS_INLINED = 48
};

static size_t op_count(const struct aw_builder *builder)
{
    return builder->ops.size / sizeof(struct aw_op);
}

struct aw_op *aw_builder_op(struct aw_builder *builder, size_t position)
{
    return (struct aw_op *)builder->ops.data + position;
}

/* The op that always runs just before the next, or NULL if a jump may pass it. */
static struct aw_op *last_op(struct aw_builder *builder)
{
    size_t count = op_count(builder);
    return count > builder->landing ? aw_builder_op(builder, count - 1) : NULL;
}

static void seal_literal(struct aw_builder *builder)
{
    size_t size = builder->literal.size;
    if (size == 0)
        return;
    builder->literal.size = 0;
    struct aw_op *last = last_op(builder);
    if (last != NULL && last->code == AW_OP_SPAN && last->count == 0 && size <= AW_SHORT_LITERAL) {
        memcpy(last->text, builder->literal.data, size);
        last->count = size;
        return;
    }
    struct aw_op op = {.code = AW_OP_SHORT, .count = size};
    uint8_t *room = op.text;
    if (size > AW_SHORT_LITERAL) {
        op.code = AW_OP_LITERAL;
        op.literal = room = aw_arena_allocate(builder->arena, size, 1);
    }
    memcpy(room, builder->literal.data, size);
    aw_buffer_append(&builder->ops, &op, sizeof op);
}

/* Neighbouring depth checks become one, so that records with no bytes take no time either. */
static bool merge_nest(struct aw_builder *builder, struct aw_op op)
{
    struct aw_op *last = last_op(builder);
    if (op.code != AW_OP_NEST || last == NULL || last->code != AW_OP_NEST)
        return false;
    last->level = op.level > last->level ? op.level : last->level;
    return true;
}

size_t aw_builder_add(struct aw_builder *builder, struct aw_op op)
{
    seal_literal(builder);
    op.level += builder->level;
    if (builder->field != NULL) {
        struct aw_place *place = aw_arena_allocate(builder->arena, 1, sizeof *place);
        *place = (struct aw_place){builder->field, op.place};
        op.place = place;
    }
    if (!merge_nest(builder, op))
        aw_buffer_append(&builder->ops, &op, sizeof op);
    return op_count(builder) - 1;
}

void aw_builder_flush(struct aw_builder *builder)
{
    seal_literal(builder);
    const struct aw_op *last = last_op(builder);
    if (last == NULL || last->code < AW_OP_SHORT)
        aw_builder_add(builder, (struct aw_op){.code = AW_OP_FLUSH});
}

void aw_builder_invoke(struct aw_builder *builder, const struct aw_routine *routine)
{
    if (routine->ops == NULL || routine->count > MOST_OPS_INLINED) {
        aw_builder_add(builder, (struct aw_op){.code = AW_OP_CALL, .routine = routine});
        return;
    }
    if (routine->count == 1) {
        aw_builder_add(builder, routine->ops[0]);
        return;
    }
    /* Jumps count ops, so none of these may merge. */
    for (size_t i = 0; i < routine->count; i++) {
        aw_builder_add(builder, routine->ops[i]);
        aw_builder_land(builder);
    }
}

size_t aw_builder_land(struct aw_builder *builder)
{
    seal_literal(builder);
    builder->landing = op_count(builder);
    return builder->landing;
}

void aw_builder_finish(struct aw_builder *builder, struct aw_routine *routine)
{
    routine->count = aw_builder_add(builder, (struct aw_op){.code = AW_OP_END});
    for (size_t i = 0; i <= routine->count; i++)
        aw_builder_op(builder, i)->quick = aw_op_quick_address(aw_builder_op(builder, i)->code);
    void *ops = aw_arena_allocate(builder->arena, builder->ops.size, 1);
    routine->ops = memcpy(ops, builder->ops.data, builder->ops.size);
    aw_buffer_free(&builder->ops);
    aw_buffer_free(&builder->literal);
}

const struct aw_routine *aw_builder_close(struct aw_builder *builder)
{
    struct aw_routine *routine = aw_arena_allocate(builder->arena, 1, sizeof *routine);
    aw_builder_finish(builder, routine);
    return routine;
}
