#include "tests/unit/lib/expr/example.h"

#include <stdio.h>
#include <stdlib.h>

#include "lib/avro/binary.h"
#include "lib/avro/json_value.h"
#include "lib/avro/text.h"

static const char *const root_fields[] = {[AW_EXPR_KEY] = "$key", [AW_EXPR_EVENT] = "$event"};

static void require(bool condition, const struct example *example, const char *what)
{
    if (condition)
        return;
    (void)fprintf(stderr, "%s: %s\n", example->expr->text, what);
    abort();
}

static struct aw_expr_binding bind(struct aw_arena *arena, const struct aw_type *row_type,
                                   const struct aw_expr_reference *reference)
{
    if (reference->root == AW_EXPR_ROW)
        return aw_expr_bind(arena, row_type, reference);
    if (reference->root > AW_EXPR_EVENT)
        return (struct aw_expr_binding){0};
    for (size_t i = 0; row_type->kind == AW_RECORD && i < row_type->count; i++) {
        if (strcmp(row_type->fields[i].name, root_fields[reference->root]) == 0)
            return aw_expr_bind(arena, row_type->fields[i].type, reference);
    }
    return (struct aw_expr_binding){.refusal = "is not in this example"};
}

bool example_prepare(struct aw_arena *arena, const struct aw_type *row_type, struct aw_bytes text,
                     struct example *example, struct aw_error *err)
{
    static const struct aw_expr_var vars[] = {{"salt", EXAMPLE_SECRET}, {"least", "10"}};
    const struct aw_expr *expr = aw_expr_parse(arena, "where", text, err);
    if (expr == NULL)
        return false;
    struct aw_expr_binding *bindings =
        aw_arena_allocate(arena, expr->reference_count, sizeof *bindings);
    for (size_t i = 0; i < expr->reference_count; i++)
        bindings[i] = bind(arena, row_type, &expr->references[i]);
    struct aw_expr_scope scope = {.bindings = bindings,
                                  .vars = vars,
                                  .var_count = AW_COUNT_OF(vars),
                                  .placeholder = EXAMPLE_PLACEHOLDER};
    *example = (struct example){expr, aw_expr_check(arena, expr, &scope, err), bindings};
    return example->program != NULL;
}

static struct aw_bytes find_header(const void *headers, const char *name)
{
    (void)headers;
    if (strcmp(name, "binary") == 0)
        return aw_bytes_of_text("\xFF");
    return strcmp(name, "trace") == 0 ? aw_bytes_of_text("abc") : (struct aw_bytes){0};
}

struct aw_expr_record example_context(void)
{
    return (struct aw_expr_record){
        .topic = aw_bytes_of_text("shop.orders"),
        .schema = aw_bytes_of_text("shop.Order"),
        .op = aw_bytes_of_text("u"),
        .partition = 3,
        .offset = 42,
        .timestamp_ms = 1586380104915,
        .header = find_header,
    };
}

static struct aw_bytes keep(struct aw_arena *arena, struct aw_buffer *buffer)
{
    struct aw_bytes kept = {
        (const uint8_t *)aw_arena_copy_span(arena, aw_buffer_text(buffer), buffer->size),
        buffer->size};
    aw_buffer_free(buffer);
    return kept;
}

static struct aw_expr_argument make_argument(struct aw_arena *arena, const struct example *example,
                                             const struct aw_type *type, const json_t *value)
{
    struct aw_error err;
    struct aw_buffer encoding = {0};
    size_t start = type->kind == AW_BYTES ? aw_begin_bytes(&encoding) : 0;
    require(aw_json_encode(type, value, &encoding, &err), example, err.message);
    if (type->kind == AW_BYTES)
        aw_end_bytes(start, &encoding);
    struct aw_bytes bytes = keep(arena, &encoding);
    return (struct aw_expr_argument){
        bytes, memmem(bytes.data, bytes.size, EXAMPLE_PLACEHOLDER, strlen(EXAMPLE_PLACEHOLDER))};
}

struct aw_expr_record example_record(struct aw_arena *arena, const struct example *example,
                                     const json_t *row)
{
    const struct aw_expr *expr = example->expr;
    struct aw_expr_argument *arguments =
        aw_arena_allocate(arena, expr->reference_count, sizeof *arguments);
    for (size_t i = 0; i < expr->reference_count; i++) {
        const struct aw_expr_reference *reference = &expr->references[i];
        if (reference->root > AW_EXPR_EVENT)
            continue;
        const json_t *value = reference->root == AW_EXPR_ROW
                                  ? row
                                  : json_object_get(row, root_fields[reference->root]);
        for (size_t step = 0; step < reference->length; step++)
            value = json_object_get(value, reference->path[step]);
        if (value != NULL)
            arguments[i] = make_argument(arena, example, example->bindings[i].type, value);
    }
    struct aw_expr_record record = example_context();
    record.arguments = arguments;
    return record;
}

bool example_run(struct aw_arena *arena, const struct example *example,
                 const struct aw_expr_record *record, struct aw_expr_workspace *workspace,
                 struct aw_bytes *text, struct aw_error *err)
{
    struct aw_buffer out = {0};
    enum aw_expr_result result = aw_expr_encode(example->program, record, workspace, &out, err);
    struct aw_bytes encoding = keep(arena, &out);
    if (result == AW_EXPR_FAILED) {
        require(encoding.size == 0, example, "a failure left a part");
        return false;
    }
    enum aw_expr_result formatted = aw_expr_format(example->program, record, workspace, &out, err);
    *text = keep(arena, &out);
    if (result == AW_EXPR_NULL) {
        require(formatted == AW_EXPR_NULL && text->size == 0, example, "null has a text");
        *text = (struct aw_bytes){0};
        return true;
    }
    struct aw_error cause;
    bool has_text = aw_text_format(aw_expr_type(example->program), encoding, &out, &cause);
    struct aw_bytes decoded = keep(arena, &out);
    require(has_text == (formatted == AW_EXPR_VALUE) &&
                (!has_text || aw_bytes_equal(*text, decoded)),
            example, "the text form is not that of the encoding");
    return has_text;
}
