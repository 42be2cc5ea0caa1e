#include "lib/debezium/envelope.h"

#include "lib/avro/limits.h"
#include "lib/avro/skip.h"

enum {
    LONGEST_SHOWN_OP = 16
};

/* The one type, other than null, that a field holds; or NULL. */
static const struct aw_type *value_type(const struct aw_type *type)
{
    if (type->kind != AW_UNION)
        return type;
    const struct aw_type *found = NULL;
    for (size_t i = 0; i < type->count; i++) {
        if (type->branches[i]->kind != AW_NULL && found != NULL)
            return NULL;
        found = type->branches[i]->kind != AW_NULL ? type->branches[i] : found;
    }
    return found;
}

static const struct aw_type *find_field(const struct aw_type *schema, const char *name,
                                        enum aw_kind kind, size_t *place, struct aw_error *err)
{
    for (*place = 0; *place < schema->count; ++*place) {
        if (strcmp(schema->fields[*place].name, name) != 0)
            continue;
        const struct aw_type *type = value_type(schema->fields[*place].type);
        if (type != NULL && type->kind == kind)
            return type;
        aw_error_set(err, AW_ERROR_SCHEMA, "its field `%s` is not a %s", name, aw_kind_name(kind));
        return NULL;
    }
    aw_error_set(err, AW_ERROR_SCHEMA, "it has no field `%s`", name);
    return NULL;
}

static bool have_same_columns(const struct aw_type *a, const struct aw_type *b)
{
    bool same = a->count == b->count;
    for (size_t i = 0; a != b && same && i < a->count; i++) {
        json_t *left = aw_schema_to_json(a->fields[i].type);
        json_t *right = aw_schema_to_json(b->fields[i].type);
        same = strcmp(a->fields[i].name, b->fields[i].name) == 0 && json_equal(left, right);
        json_decref(left);
        json_decref(right);
    }
    return same;
}

static struct aw_type *copy_record(struct aw_arena *arena, const struct aw_type *record,
                                   struct aw_field **fields)
{
    struct aw_type *copy = aw_arena_allocate(arena, 1, sizeof *copy);
    *fields = aw_arena_allocate(arena, record->count, sizeof **fields);
    for (size_t i = 0; i < record->count; i++)
        (*fields)[i] = record->fields[i];
    *copy = *record;
    copy->fields = *fields;
    return copy;
}

static const struct aw_type *with_row(struct aw_arena *arena, const struct aw_type *type,
                                      const struct aw_type *row)
{
    if (type->kind != AW_UNION)
        return type->kind == AW_NULL ? type : row;
    struct aw_type *copy = aw_arena_allocate(arena, 1, sizeof *copy);
    *copy = *type;
    copy->branches = aw_arena_allocate(arena, type->count, sizeof *copy->branches);
    for (size_t i = 0; i < type->count; i++)
        copy->branches[i] = with_row(arena, type->branches[i], row);
    return copy;
}

static const struct aw_type *without_defaults(struct aw_arena *arena, const struct aw_type *record)
{
    struct aw_field *fields = NULL;
    const struct aw_type *copy = copy_record(arena, record, &fields);
    for (size_t i = 0; i < record->count; i++)
        fields[i].default_value = NULL;
    return copy;
}

bool aw_envelope_recognize(struct aw_arena *arena, const struct aw_type *schema,
                           struct aw_envelope *envelope, struct aw_error *err)
{
    if (schema->kind != AW_RECORD)
        return AW_FAIL(err, AW_ERROR_SCHEMA, "it is not a record");
    const struct aw_type *after = find_field(schema, "after", AW_RECORD, &envelope->after, err);
    const struct aw_type *before =
        after != NULL ? find_field(schema, "before", AW_RECORD, &envelope->before, err) : NULL;
    if (before == NULL || find_field(schema, "op", AW_STRING, &envelope->op, err) == NULL)
        return false;
    if (!have_same_columns(before, after))
        return AW_FAIL(err, AW_ERROR_SCHEMA, "its `before` and `after` have different columns");
    envelope->row = without_defaults(arena, after);
    struct aw_field *fields = NULL;
    envelope->schema = copy_record(arena, schema, &fields);
    fields[envelope->before].type = with_row(arena, fields[envelope->before].type, envelope->row);
    fields[envelope->after].type = with_row(arena, fields[envelope->after].type, envelope->row);
    return true;
}

static bool open_row(struct aw_skipper *skipper, const struct aw_type *type,
                     const struct aw_placeholder *placeholder, struct aw_cursor *cursor,
                     struct aw_row_image *image)
{
    struct aw_cursor in = *cursor;
    const struct aw_type *row = aw_enter_branch(type, &in);
    if (AW_UNLIKELY(row == NULL))
        return aw_leaf_explain(type, in, skipper->err);
    const uint8_t *start = in.at;
    bool has_placeholder = false;
    skipper->depth++;
    for (size_t i = 0; row->kind == AW_RECORD && i < row->count; i++) {
        struct aw_bytes value;
        const struct aw_type *column = aw_skip(skipper, row->fields[i].type, &in, &value);
        if (AW_UNLIKELY(column == NULL)) {
            aw_path_prepend(&skipper->path, row->fields[i].name);
            return false;
        }
        if (aw_placeholder_may_be(placeholder, column, value))
            has_placeholder |= aw_placeholder_is(placeholder, column, value);
    }
    skipper->depth--;
    if (row->kind == AW_RECORD)
        *image = (struct aw_row_image){aw_cursor_since(&in, start), has_placeholder};
    *cursor = in;
    return true;
}

static bool open_field(struct aw_skipper *skipper, const struct aw_envelope *envelope,
                       const struct aw_placeholder *placeholder, size_t place, struct aw_cursor *in,
                       struct aw_change *change)
{
    const struct aw_type *type = envelope->schema->fields[place].type;
    if (place == envelope->before || place == envelope->after)
        return open_row(skipper, type, placeholder, in,
                        place == envelope->after ? &change->after : &change->before);
    struct aw_bytes value;
    if (aw_skip(skipper, type, in, &value) == NULL)
        return false;
    struct aw_cursor op = aw_cursor_over(value);
    if (place == envelope->op && !aw_read_bytes(&op, &change->op))
        change->op = aw_bytes_of_text("");
    return true;
}

AW_RARE static bool refuse_op(struct aw_bytes op, struct aw_error *err)
{
    if (aw_bytes_equal(op, aw_bytes_of_text("t")))
        return AW_FAIL(err, AW_ERROR_UNSUPPORTED_EVENT,
                       "the table was truncated, and the event does not say which rows went\n"
                       "  they are still in the output; use DELETE, which gives an event for each");
    char shown[LONGEST_SHOWN_OP + 1] = {0};
    for (size_t i = 0; i < op.size && i < LONGEST_SHOWN_OP; i++)
        shown[i] = (char)(op.data[i] >= ' ' && op.data[i] <= '~' ? op.data[i] : '?');
    return AW_FAIL(err, AW_ERROR_UNSUPPORTED_EVENT,
                   "its `op` is `%s`, and only c, r, u and d change a row", shown);
}

static bool check_op(const struct aw_change *change, struct aw_error *err)
{
    uint8_t op = change->op.size == 1 ? change->op.data[0] : 0;
    if (AW_UNLIKELY(op != 'c' && op != 'r' && op != 'u' && op != 'd'))
        return refuse_op(change->op, err);
    return AW_LIKELY(op == 'd' || change->after.bytes.data != NULL) ||
           AW_FAIL(err, AW_ERROR_MALFORMED, "its `op` is `%c`, but its `after` is null", op);
}

bool aw_envelope_open(const struct aw_envelope *envelope, const struct aw_placeholder *placeholder,
                      struct aw_bytes event, struct aw_change *change, struct aw_error *err)
{
    if (AW_UNLIKELY(event.size > AW_RECORD_MAX_BYTES))
        return aw_refuse_size("record", err);
    struct aw_skipper skipper = {.err = err, .depth = 1};
    struct aw_cursor in = aw_cursor_over(event);
    *change = (struct aw_change){.whole = event};
    for (size_t i = 0; i < envelope->schema->count; i++) {
        if (AW_UNLIKELY(!open_field(&skipper, envelope, placeholder, i, &in, change))) {
            aw_path_prepend(&skipper.path, envelope->schema->fields[i].name);
            aw_path_blame(&skipper.path, err);
            return false;
        }
    }
    if (AW_UNLIKELY(aw_cursor_left(&in) > 0))
        return AW_FAIL(err, AW_ERROR_MALFORMED, "the record has %zu bytes after its end",
                       aw_cursor_left(&in));
    return check_op(change, err);
}

static bool write_row(const struct aw_type *type, struct aw_row_image row, struct aw_buffer *out)
{
    enum aw_kind kind = row.bytes.data != NULL ? AW_RECORD : AW_NULL;
    bool fits = type->kind == kind;
    for (size_t i = 0; !fits && type->kind == AW_UNION && i < type->count; i++) {
        fits = type->branches[i]->kind == kind;
        if (fits)
            aw_write_long((int64_t)i, out);
    }
    if (row.bytes.data != NULL)
        aw_buffer_append(out, row.bytes.data, row.bytes.size);
    return fits;
}

bool aw_envelope_replace_rows(const struct aw_envelope *envelope, struct aw_change *change,
                              struct aw_row_image before, struct aw_row_image after,
                              struct aw_buffer *out)
{
    struct aw_error checked_already;
    struct aw_skipper skipper = {.err = &checked_already, .depth = 1};
    struct aw_cursor in = aw_cursor_over(change->whole);
    out->size = 0;
    for (size_t i = 0; i < envelope->schema->count; i++) {
        const struct aw_type *type = envelope->schema->fields[i].type;
        const uint8_t *start = in.at;
        struct aw_bytes value;
        if (aw_skip(&skipper, type, &in, &value) == NULL)
            return false;
        if (i != envelope->before && i != envelope->after)
            aw_buffer_append(out, start, (size_t)(in.at - start));
        else if (!write_row(type, i == envelope->before ? before : after, out))
            return false;
    }
    *change = (struct aw_change){aw_buffer_bytes(out), change->op, before, after};
    return true;
}
