/* Each op in full: its rare cases, its errors, and all that needs a call. */
#include <inttypes.h>

#include "lib/avro/text.h"
#include "lib/base/memory.h"
#include "lib/transcode/run.h"

static bool within_limit(const struct aw_run *run, size_t extra)
{
    return run->out->size + extra <= run->limit || aw_refuse_size("result", run->err);
}

static bool append(struct aw_run *run, const uint8_t *bytes, size_t size)
{
    if (!within_limit(run, size))
        return false;
    aw_buffer_append(run->out, bytes, size);
    return true;
}

static bool flush(struct aw_run *run, const uint8_t *at)
{
    const uint8_t *start = run->pending;
    run->pending = at;
    return start == at || append(run, start, (size_t)(at - start));
}

/* Not inlined, like the other steps with large frames, to keep them out of the recursion. */
static AW_NEVER_INLINE bool check_leaf(struct aw_run *run, const struct aw_type *type,
                                       struct aw_cursor *in)
{
    union aw_leaf leaf = {0};
    struct aw_number number;
    return aw_leaf_read(type, in, &leaf, run->err) &&
           (type->logical != AW_LOGICAL_DECIMAL ||
            aw_leaf_decimal(type, leaf.bytes, &number, run->err));
}

static AW_NEVER_INLINE bool convert(struct aw_run *run, const struct aw_op *op,
                                    struct aw_cursor *in)
{
    size_t index = 0;
    struct aw_cursor ahead = *in;
    if (!flush(run, in->at))
        return false;
    if (op->code == AW_OP_SYMBOL && aw_read_below(&ahead, op->type->count, &index) &&
        op->table[index] < op->target->count) {
        aw_write_long((int64_t)op->table[index], run->out);
        *in = ahead;
    } else if (!aw_convert(op->conversion, op->type, op->target, in, run->out, run->err)) {
        return false;
    }
    run->pending = in->at;
    return within_limit(run, 0);
}

static AW_NEVER_INLINE bool write_text(struct aw_run *run, const struct aw_type *type,
                                       const struct aw_cursor *in)
{
    size_t start = aw_begin_bytes(run->out);
    if (!aw_text_format(type, aw_cursor_since(in, run->pending), run->out, run->err))
        return false;
    aw_end_bytes(start, run->out);
    run->pending = in->at;
    return within_limit(run, 0);
}

static bool cut(struct aw_run *run, const uint8_t *at)
{
    size_t offset = run->out->size + (size_t)(at - run->pending);
    aw_buffer_append(&run->cuts, &offset, sizeof offset);
    return true;
}

static bool permute(struct aw_run *run, const struct aw_op *op)
{
    cut(run, run->pending);
    run->cuts.size -= (op->count + 1) * sizeof(size_t);
    const size_t *cuts = (const size_t *)(run->cuts.data + run->cuts.size);
    size_t start = cuts[0];
    size_t total = cuts[op->count] - start;
    uint8_t *segments = aw_buffer_reserve(&run->segments, total + AW_WIDE_COPY);
    uint8_t *to = aw_buffer_reserve(run->out, AW_WIDE_COPY) - total;
    memcpy(segments, to, total);
    for (const size_t *next = op->table, *last = next + op->count; next < last; next++) {
        size_t size = cuts[*next + 1] - cuts[*next];
        aw_copy_wide(to, segments + (cuts[*next] - start), size);
        to += size;
    }
    return true;
}

static bool write_span(struct aw_run *run, const struct aw_op *op)
{
    const uint8_t *start = run->marks[op->marks[0]];
    return append(run, start, (size_t)(run->marks[op->marks[1]] - start)) &&
           append(run, op->text, op->count);
}

static bool call(struct aw_run *run, const struct aw_routine *routine, struct aw_cursor *in,
                 uint64_t times, unsigned depth)
{
    in->at = aw_run_routine(run, routine, in->at, times, depth);
    return in->at != NULL;
}

static bool peek(struct aw_run *run, const struct aw_op *op, struct aw_cursor in, unsigned depth)
{
    const uint8_t *start = in.at;
    uint64_t empty_items = run->empty_items;
    if (!call(run, op->routine, &in, 1, depth) || !flush(run, in.at))
        return false;
    run->empty_items = empty_items; /* the next reading counts them */
    run->pending = start;
    return true;
}

static AW_NEVER_INLINE bool chain(struct aw_run *run, const struct aw_op *op, struct aw_cursor *in,
                                  unsigned depth)
{
    uint64_t empty_before = run->empty_items;
    if (!flush(run, in->at))
        return false;
    size_t start = run->out->size;
    if (!call(run, op->routine, in, 1, depth) || !flush(run, in->at))
        return false;

    struct aw_stage *stage = run->stage;
    uint64_t empty_after = run->empty_items;
    if (stage->next == NULL)
        stage->next = aw_allocate(1, sizeof *stage);
    run->stage = stage->next;
    run->empty_items = empty_before; /* it reads them a second time */
    aw_run_load(run, run->out->data + start, run->out->size - start);
    run->out->size = start;
    struct aw_cursor result = {run->pending, run->end};
    bool ran = call(run, op->second, &result, 1, depth) && flush(run, result.at);

    run->stage = stage;
    run->empty_items = empty_after;
    run->pending = in->at;
    run->end = in->end;
    return ran;
}

static bool admit_items(struct aw_run *run, const struct aw_op *op, uint64_t count, size_t left)
{
    if (!op->has_empty_items)
        return count <= left ||
               AW_FAIL(run->err, AW_ERROR_MALFORMED,
                       "the %s has %" PRIu64 " items, but the record has %zu bytes left",
                       aw_kind_name(op->type->kind), count, left);
    run->empty_items += count;
    return run->empty_items <= AW_RECORD_MAX_EMPTY_ITEMS ||
           AW_FAIL(run->err, AW_ERROR_TOO_LARGE,
                   "the record has more than %d items that take no bytes",
                   AW_RECORD_MAX_EMPTY_ITEMS);
}

/* Runs the items of a block that started at `head`. */
static bool run_block(struct aw_run *run, const struct aw_op *op, const uint8_t *head,
                      struct aw_block block, struct aw_cursor *in, unsigned depth)
{
    if (!admit_items(run, op, block.count, aw_cursor_left(in)))
        return false;
    if (block.end != NULL && op->changes_items) {
        if (!flush(run, head))
            return false;
        aw_write_long((int64_t)block.count, run->out);
        run->pending = in->at;
    }
    bool are_alike = op->has_empty_items && !op->changes_items;
    if (!call(run, op->routine, in, are_alike ? 1 : block.count, depth))
        return false;
    return block.end == NULL || block.end == in->at ||
           AW_FAIL(run->err, AW_ERROR_MALFORMED,
                   "a block of this %s is not the size that it states",
                   aw_kind_name(op->type->kind));
}

static bool run_items(struct aw_run *run, const struct aw_op *op, struct aw_cursor *in,
                      unsigned depth)
{
    for (;;) {
        const uint8_t *head = in->at;
        struct aw_block block;
        if (!aw_read_block(in, &block))
            return aw_leaf_explain(op->type, *in, run->err);
        if (block.count == 0)
            return true;
        if (!run_block(run, op, head, block, in, depth))
            return false;
    }
}

static bool choose(struct aw_run *run, const struct aw_op *op, struct aw_cursor *in, size_t *jump)
{
    size_t index = 0;
    if (op->code == AW_OP_SWITCH && !flush(run, in->at))
        return false;
    if (!aw_read_below(in, op->type->count, &index))
        return aw_leaf_explain(op->type, *in, run->err);
    if (op->code == AW_OP_SWITCH)
        run->pending = in->at;
    if (op->code != AW_OP_OPTIONAL)
        *jump = op->table[index];
    else if (index * 2 == op->null_index)
        *jump = op->count;
    return true;
}

static bool perform(struct aw_run *run, const struct aw_op *op, struct aw_cursor *in,
                    unsigned depth, size_t *jump)
{
    switch (op->code) {
    case AW_OP_UNION:
    case AW_OP_SWITCH:
    case AW_OP_OPTIONAL:
        return choose(run, op, in, jump);
    case AW_OP_CALL:
        return call(run, op->routine, in, 1, depth);
    case AW_OP_PEEK:
        return peek(run, op, *in, depth);
    case AW_OP_ITEMS:
        return run_items(run, op, in, depth);
    case AW_OP_NEST:
        return depth <= AW_RECORD_MAX_DEPTH || aw_refuse_depth(run->err);
    case AW_OP_CHAIN:
        return chain(run, op, in, depth);
    case AW_OP_CUT:
        return cut(run, in->at);
    case AW_OP_SHORT:
        return flush(run, in->at) && append(run, op->text, op->count);
    case AW_OP_LITERAL:
        return flush(run, in->at) && append(run, op->literal, op->count);
    case AW_OP_FLUSH:
        return flush(run, in->at);
    case AW_OP_SPAN:
        return write_span(run, op);
    case AW_OP_TEXT:
        return write_text(run, op->type, in);
    case AW_OP_DIGITS:
    case AW_OP_CONVERT:
    case AW_OP_SYMBOL:
        return convert(run, op, in);
    case AW_OP_PERMUTE:
        return permute(run, op);
    default:
        return check_leaf(run, op->type, in);
    }
}

static void note_place(struct aw_path *path, const struct aw_place *place)
{
    if (place != NULL) {
        note_place(path, place->inner);
        aw_path_prepend(path, place->name);
    }
}

void aw_run_blame(struct aw_run *run, const struct aw_op *op)
{
    note_place(&run->path, op->place);
}

AW_NEVER_INLINE struct aw_position aw_run_step(struct aw_run *run, const struct aw_op *op,
                                               const uint8_t *at, unsigned depth)
{
    struct aw_cursor in = {at, run->end};
    size_t jump = 1;
    if (perform(run, op, &in, depth + op->level, &jump))
        return (struct aw_position){op + jump, in.at};
    aw_run_blame(run, op);
    return (struct aw_position){op, NULL};
}
