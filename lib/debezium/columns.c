#include "lib/debezium/columns.h"

#include "lib/avro/skip.h"

/* One value of a checked row. */
struct cell {
    const struct aw_type *type; /* no union */
    struct aw_bytes value;
    struct aw_bytes whole; /* with its index, if it is a branch */
};

static AW_NEVER_INLINE struct cell take_cell(const struct aw_type *type, struct aw_cursor *in)
{
    struct aw_error cannot_fail;
    struct aw_skipper skipper = {.err = &cannot_fail};
    const uint8_t *start = in->at;
    struct cell cell = {0};
    cell.type = aw_skip(&skipper, type, in, &cell.value);
    cell.whole = aw_cursor_since(in, start);
    return cell;
}

struct aw_columns aw_columns_make(struct aw_arena *arena, const struct aw_type *type,
                                  const char **names, const struct aw_placeholder *placeholder)
{
    struct aw_columns columns = {
        .type = type,
        .placeholder = placeholder,
        .names = names,
        .is_used = aw_arena_allocate(arena, type->count, sizeof *columns.is_used),
    };
    for (size_t i = 0; i < type->count; i++)
        aw_named_put(&columns.by_name, arena, names[i], &type->fields[i]);
    return columns;
}

void aw_columns_find_placeholders(const struct aw_columns *columns, struct aw_bytes row,
                                  bool *unavailable)
{
    struct aw_cursor in = aw_cursor_over(row);
    for (size_t i = 0; i < columns->type->count; i++) {
        struct cell cell = take_cell(columns->type->fields[i].type, &in);
        unavailable[i] = aw_placeholder_is(columns->placeholder, cell.type, cell.value);
    }
}

bool aw_columns_has_placeholder(const struct aw_columns *columns, struct aw_bytes row,
                                const char *name)
{
    const struct aw_field *wanted = aw_named_get(&columns->by_name, name);
    struct aw_cursor in = aw_cursor_over(row);
    for (size_t i = 0; i < columns->type->count; i++) {
        const struct aw_field *field = &columns->type->fields[i];
        struct cell cell = take_cell(field->type, &in);
        if (wanted != NULL ? field == wanted : strcmp(field->name, name) == 0)
            return aw_placeholder_is(columns->placeholder, cell.type, cell.value);
    }
    /* A third name, from a version between: any column may be meant. */
    return wanted == NULL;
}

/* Any other change of a column's type may have rewritten its values, with no event. */
static bool keeps_values(const struct aw_type *from, const struct aw_type *to)
{
    if (from->element != NULL)
        return from->kind == to->kind;
    bool are_plain = from->logical == AW_LOGICAL_NONE && to->logical == AW_LOGICAL_NONE;
    if (from->kind == AW_INT && to->kind == AW_LONG)
        return are_plain;
    return from->kind == to->kind && from->kind <= AW_STRING && aw_type_identical(from, to);
}

/* Writes the index of the branch of `to` that holds a `from`, and gives that branch or NULL. */
static const struct aw_type *choose_branch(const struct aw_type *from, const struct aw_type *to,
                                           struct aw_buffer *out)
{
    if (to->kind != AW_UNION)
        return keeps_values(from, to) ? to : NULL;
    for (size_t i = 0; i < to->count; i++) {
        if (keeps_values(from, to->branches[i])) {
            aw_write_long((int64_t)i, out);
            return to->branches[i];
        }
    }
    return NULL;
}

static bool write_as(struct cell cell, const struct aw_type *to, struct aw_buffer *out);

static bool write_items(struct cell cell, const struct aw_type *to, struct aw_buffer *out)
{
    struct aw_cursor in = aw_cursor_over(cell.value);
    for (struct aw_block block; aw_read_block(&in, &block) && block.count > 0;) {
        aw_write_long((int64_t)block.count, out);
        for (uint64_t i = 0; i < block.count; i++) {
            struct aw_bytes key;
            if (to->kind == AW_MAP && aw_read_bytes(&in, &key))
                aw_write_bytes(key, out);
            /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): checked bytes have a type */
            if (!write_as(take_cell(cell.type->element, &in), to->element, out))
                return false;
        }
    }
    aw_write_long(0, out);
    return true;
}

/* May append a part before it fails. */
static bool write_as(struct cell cell, const struct aw_type *to, struct aw_buffer *out)
{
    to = choose_branch(cell.type, to, out);
    if (to == NULL)
        return false;
    if (to != cell.type && to->element != NULL)
        return write_items(cell, to, out);
    aw_buffer_append(out, cell.value.data, cell.value.size);
    return true;
}

static const struct cell *list_cells(const struct aw_type *type, struct aw_bytes row,
                                     struct aw_buffer *room)
{
    room->size = 0;
    struct cell *cells = (void *)aw_buffer_reserve(room, type->count * sizeof *cells);
    struct aw_cursor in = aw_cursor_over(row);
    for (size_t i = 0; i < type->count; i++)
        cells[i] = take_cell(type->fields[i].type, &in);
    return cells;
}

void aw_columns_fill(const struct aw_columns *columns, struct aw_bytes row,
                     const struct aw_columns *last_columns, struct aw_bytes last,
                     struct aw_buffer *scratch, struct aw_buffer *out)
{
    const struct cell *last_cells = list_cells(last_columns->type, last, scratch);
    struct aw_cursor in = aw_cursor_over(row);
    for (size_t i = 0; i < columns->type->count; i++) {
        const struct aw_type *type = columns->type->fields[i].type;
        struct cell cell = take_cell(type, &in);
        const struct aw_field *source =
            columns->is_used[i] && aw_placeholder_is(columns->placeholder, cell.type, cell.value)
                ? aw_named_get(&last_columns->by_name, columns->names[i])
                : NULL;
        size_t place = source != NULL ? (size_t)(source - last_columns->type->fields) : 0;
        size_t start = out->size;
        if (source != NULL && last_columns->is_used[place] &&
            write_as(last_cells[place], type, out))
            continue;
        out->size = start;
        aw_buffer_append(out, cell.whole.data, cell.whole.size);
    }
}

void aw_columns_thin(const struct aw_columns *columns, struct aw_bytes row, struct aw_buffer *out)
{
    struct aw_cursor in = aw_cursor_over(row);
    for (size_t i = 0; i < columns->type->count; i++) {
        struct cell cell = take_cell(columns->type->fields[i].type, &in);
        bool is_emptied = !columns->is_used[i] && aw_placeholder_fits(cell.type);
        aw_buffer_append(out, cell.whole.data,
                         cell.whole.size - (is_emptied ? cell.value.size : 0));
        if (is_emptied)
            aw_write_long(0, out);
    }
}

bool aw_columns_refuse(const struct aw_columns *columns, size_t place, struct aw_error *err)
{
    const char *name = columns->names[place];
    struct aw_bytes text = columns->placeholder->text;
    return AW_FAIL(
        err, AW_ERROR_UNAVAILABLE,
        "column `%.200s` holds Debezium's placeholder for a large value that did not "
        "change\n"
        "  give the table REPLICA IDENTITY FULL, `drop` the column, or write null for it "
        "with `compute: {%.200s: \"nullif(%.200s, '%.*s')\"}`",
        name, name, name, (int)text.size, (const char *)text.data);
}
