/* The interpreter's quick loop. It keeps its state in registers and knows only the common case of
 * the common ops. It leaves anything else, every error included, to aw_run_step. */
#include "lib/transcode/quick.h"

static AW_ALWAYS_INLINE struct aw_registers load(const struct aw_run *run, const uint8_t *at)
{
    const struct aw_buffer *out = run->out;
    return (struct aw_registers){at, run->end, run->pending, out->data + out->size,
                                 out->data + out->capacity - AW_QUICK_ROOM};
}

static AW_ALWAYS_INLINE void store(struct aw_run *run, const struct aw_registers *now)
{
    run->pending = now->pending;
    run->out->size = (size_t)(now->to - run->out->data);
}

static AW_ALWAYS_INLINE bool choose(struct aw_registers *now, const struct aw_op **op)
{
    size_t index = 0;
    if (!aw_quick_index(now, (*op)->count, &index))
        return false;
    *op += (*op)->table[index];
    return true;
}

/* Each op jumps to the next by itself, which is faster than the one shared jump of a switch. */
#define DISPATCH                                                                                   \
    do {                                                                                           \
        goto * op->quick;                                                                          \
    } while (0)

/* Goes on to the next op if `done`, and else has this one performed in general. */
#define NEXT_IF(done)                                                                              \
    do {                                                                                           \
        if (AW_UNLIKELY(!(done)))                                                                  \
            goto in_general;                                                                       \
        op++;                                                                                      \
        DISPATCH;                                                                                  \
    } while (0)

AW_NEVER_INLINE const uint8_t *aw_run_routine(struct aw_run *run, const struct aw_routine *routine,
                                              const uint8_t *at, uint64_t times, unsigned depth)
{
    static const void *const quick_ops[] = {
        [AW_OP_BOOLEAN] = &&boolean,
        [AW_OP_INT] = &&integer,
        [AW_OP_LONG] = &&long_integer,
        [AW_OP_FIXED] = &&fixed,
        [AW_OP_BYTES] = &&bytes,
        [AW_OP_ENUM] = &&symbol,
        [AW_OP_DECIMAL] = &&decimal,
        [AW_OP_END] = &&end,
        [AW_OP_JUMP] = &&jump,
        [AW_OP_UNION] = &&kept_union,
        [AW_OP_SWITCH] = &&changed_union,
        [AW_OP_OPTIONAL] = &&optional,
        [AW_OP_CALL] = &&in_general,
        [AW_OP_PEEK] = &&in_general,
        [AW_OP_ITEMS] = &&items,
        [AW_OP_NEST] = &&in_general,
        [AW_OP_CHAIN] = &&in_general,
        [AW_OP_CUT] = &&cut,
        [AW_OP_SHORT] = &&short_literal,
        [AW_OP_LITERAL] = &&in_general,
        [AW_OP_DIGITS] = &&digits,
        [AW_OP_FLUSH] = &&flush,
        [AW_OP_DROP] = &&drop,
        [AW_OP_DROP_REST] = &&drop_rest,
        [AW_OP_MARK] = &&mark,
        [AW_OP_SPAN] = &&span,
        [AW_OP_TEXT] = &&in_general,
        [AW_OP_CONVERT] = &&in_general,
        [AW_OP_SYMBOL] = &&in_general,
        [AW_OP_PERMUTE] = &&in_general,
    };
    if (AW_UNLIKELY(run == NULL))
        return quick_ops[depth];
    struct aw_registers now = load(run, at);

    const struct aw_op *op = routine->ops;
    const struct aw_op *loop = NULL; /* the array or map whose items are being run here */
    size_t items_left = 0;
    size_t index = 0;
    DISPATCH;

boolean:
    NEXT_IF(aw_quick_boolean(&now));
integer:
    NEXT_IF(aw_quick_int(&now));
long_integer:
    NEXT_IF(aw_quick_long(&now));
fixed:
    NEXT_IF(aw_quick_fixed(&now, op->count));
bytes:
    NEXT_IF(aw_quick_short_bytes(&now) || aw_quick_bytes(&now, SIZE_MAX));
symbol:
    NEXT_IF(aw_quick_index(&now, op->count, &index));
decimal:
    NEXT_IF(op->count == 0 && aw_quick_bytes(&now, AW_DECIMAL_SAFE_BYTES));
short_literal:
    NEXT_IF(aw_quick_flush(&now) && aw_quick_text(&now, op));
digits:
    NEXT_IF(aw_quick_digits(&now, op));
flush:
    NEXT_IF(aw_quick_flush(&now));
drop_rest:
    now.at = now.end;
drop:
    now.pending = now.at;
    NEXT_IF(true);
cut:
    NEXT_IF(aw_quick_cut(&now, &run->cuts, run->out));
mark:
    run->marks[op->marks[0]] = now.pending = now.at;
    NEXT_IF(true);
span:
    NEXT_IF(aw_quick_span(&now, op, run->marks));
optional:
    if (!aw_quick_accept(&now, op->null_index)) {
        NEXT_IF(aw_quick_accept(&now, op->null_index ^ 2U));
    }
jump:
    op += op->count;
    DISPATCH;
kept_union:
    if (!choose(&now, &op))
        goto in_general;
    DISPATCH;
changed_union:
    if (!aw_quick_flush(&now) || !choose(&now, &op))
        goto in_general;
    now.pending = now.at;
    DISPATCH;
items:
    if (loop != NULL || op->has_empty_items ||
        !aw_quick_index(&now, (size_t)(now.end - now.at), &items_left))
        goto in_general;
    loop = items_left > 0 ? op : NULL;
    op = items_left > 0 ? op->routine->ops : op + 1;
    DISPATCH;
end:
    if (loop != NULL && --items_left > 0) {
        op = loop->routine->ops;
    } else if (loop != NULL) {
        op = loop + aw_quick_accept(&now, 0);
        loop = NULL;
    } else if (--times > 0) {
        op = routine->ops;
    } else {
        store(run, &now);
        return now.at;
    }
    DISPATCH;
in_general:
    store(run, &now);
    struct aw_position next =
        aw_run_step(run, op, now.at, depth + (loop != NULL ? loop->level : 0));
    if (next.at == NULL) {
        if (loop != NULL)
            aw_run_blame(run, loop);
        return NULL;
    }
    op = next.op;
    now = load(run, next.at);
    DISPATCH;
}

/* A label has an address only inside its function. */
const void *aw_op_quick_address(enum aw_op_code code)
{
    return aw_run_routine(NULL, NULL, NULL, 0, code);
}
