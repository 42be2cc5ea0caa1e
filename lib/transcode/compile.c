/* Types and mappings to ops. Checking a type is a mapping that changes nothing, so one function
 * serves both wherever it takes a `mapping` that may be NULL. */
#include "lib/avro/json_value.h"
#include "lib/avro/temporal.h"
#include "lib/transcode/compiler.h"

/* Five bytes, read as one little-endian number. */
#define LARGEST_INT_VARINT UINT64_C(0x0FFFFFFFFF)

static bool compile_value(struct aw_compiler *compiler, struct aw_builder *builder,
                          const struct aw_type *type, const struct aw_mapping *mapping)
{
    if (mapping != NULL)
        return aw_compile_mapping(compiler, builder, mapping);
    aw_compile_check(compiler, builder, type);
    return true;
}

/* Goes one level down, into a record, array or map. The caller lowers builder->level again. */
static void compile_descent(struct aw_compiler *compiler, struct aw_builder *builder)
{
    builder->level++;
    if (compiler->checks_depth)
        aw_builder_add(builder, (struct aw_op){.code = AW_OP_NEST});
}

/* Each record is compiled once, however often it is used. */
static bool compile_record(struct aw_compiler *compiler, struct aw_builder *builder,
                           const struct aw_type *type, const struct aw_mapping *mapping)
{
    const void *key = mapping != NULL ? (const void *)mapping : type;
    struct aw_routine *routine = aw_table_get(&compiler->routines, AW_BYTES_OF(key));
    bool compiled = true;
    if (routine == NULL) {
        routine = aw_arena_allocate(compiler->arena, 1, sizeof *routine);
        aw_table_put(&compiler->routines, &compiler->scratch, AW_BYTES_OF(key), routine);
        struct aw_builder body = {.arena = compiler->arena};
        compile_descent(compiler, &body);
        if (mapping != NULL)
            compiled = aw_compile_fields(compiler, &body, mapping, 0, mapping->count, true);
        for (size_t i = 0; mapping == NULL && i < type->count; i++) {
            body.field = type->fields[i].name;
            aw_compile_check(compiler, &body, type->fields[i].type);
        }
        aw_builder_finish(&body, routine);
    }
    compiler->is_recursive |= routine->ops == NULL;
    aw_builder_invoke(builder, routine);
    return compiled;
}

static bool compile_items(struct aw_compiler *compiler, struct aw_builder *builder,
                          const struct aw_type *type, const struct aw_mapping *element)
{
    struct aw_builder body = {.arena = compiler->arena};
    if (type->kind == AW_MAP)
        aw_compile_check(compiler, &body, aw_type_primitive(AW_STRING));
    bool compiled = compile_value(compiler, &body, type->element, element);
    struct aw_op op = {.code = AW_OP_ITEMS, .type = type, .routine = aw_builder_close(&body)};
    op.changes_items = element != NULL && element->kind != AW_MAPPING_COPY;
    op.has_empty_items = type->kind == AW_ARRAY &&
                         aw_type_is_empty(type->element, &compiler->empties, &compiler->scratch);
    compile_descent(compiler, builder);
    aw_builder_add(builder, op);
    builder->level--;
    return compiled;
}

static bool keeps_indexes(const struct aw_mapping *mapping)
{
    for (size_t i = 0; mapping != NULL && i < mapping->count; i++) {
        if (mapping->children[i]->kind != AW_MAPPING_BRANCH || mapping->children[i]->branch != i)
            return false;
    }
    return true;
}

static bool keeps_fields(const struct aw_mapping *mapping)
{
    for (size_t i = 0; i < mapping->count; i++) {
        if (mapping->sources[i] != (int)i)
            return false;
    }
    return mapping->from->kind == AW_RECORD && mapping->count == mapping->from->count;
}

struct symbol_table {
    size_t *indexes;
    bool keeps_indexes;
};

static const struct symbol_table *symbol_table(struct aw_compiler *compiler,
                                               const struct aw_type *from, const struct aw_type *to)
{
    const uintptr_t pair[] = {(uintptr_t)from->symbols, from->count, (uintptr_t)to->symbols,
                              to->count};
    struct symbol_table *table = aw_table_get(&compiler->symbol_tables, AW_BYTES_OF(pair));
    if (table != NULL)
        return table;
    struct aw_table symbols = {0};
    for (size_t i = 0; i < to->count; i++)
        aw_named_put(&symbols, &compiler->scratch, to->symbols[i], &to->symbols[i]);
    table = aw_arena_allocate(&compiler->scratch, 1, sizeof *table);
    table->indexes = aw_arena_allocate(compiler->arena, from->count, sizeof *table->indexes);
    table->keeps_indexes = from->count <= to->count;
    for (size_t i = 0; i < from->count; i++) {
        const char **symbol = aw_named_get(&symbols, from->symbols[i]);
        table->indexes[i] = symbol != NULL ? (size_t)(symbol - to->symbols) : to->count;
        table->keeps_indexes &= table->indexes[i] == i;
    }
    aw_table_put(&compiler->symbol_tables, &compiler->scratch, AW_BYTES_OF(pair), table);
    return table;
}

/* An enum that has only gained symbols at its end is copied. */
static enum aw_conversion conversion_of(struct aw_compiler *compiler,
                                        const struct aw_mapping *mapping)
{
    if (mapping->like != NULL)
        return AW_CONVERSION_MATCH;
    if (mapping->from->kind == AW_NULL && mapping->to->kind != AW_NULL)
        return AW_CONVERSION_NONE;
    enum aw_conversion conversion = aw_conversion_between(mapping->from, mapping->to);
    bool keeps = conversion == AW_CONVERSION_SYMBOL &&
                 symbol_table(compiler, mapping->from, mapping->to)->keeps_indexes;
    return keeps ? AW_CONVERSION_COPY : conversion;
}

bool aw_compile_keeps_bytes(struct aw_compiler *compiler, const struct aw_mapping *mapping)
{
    if (mapping->kind == AW_MAPPING_COPY)
        return true;
    if (mapping->kind == AW_MAPPING_CONVERT)
        return conversion_of(compiler, mapping) == AW_CONVERSION_COPY;
    bool *answer = aw_table_get(&compiler->keepers, AW_BYTES_OF(mapping));
    if (answer != NULL)
        return *answer; /* false while it is being worked out */
    answer = aw_arena_allocate(&compiler->scratch, 1, sizeof *answer);
    aw_table_put(&compiler->keepers, &compiler->scratch, AW_BYTES_OF(mapping), answer);
    bool is_union = mapping->kind == AW_MAPPING_UNION;
    bool keeps = mapping->kind == AW_MAPPING_ELEMENTS || (is_union && keeps_indexes(mapping)) ||
                 (mapping->kind == AW_MAPPING_RECORD && keeps_fields(mapping));
    for (size_t i = 0; keeps && i < mapping->count; i++)
        keeps = aw_compile_keeps_bytes(compiler, is_union ? mapping->children[i]->children[0]
                                                          : mapping->children[i]);
    *answer = keeps;
    return keeps;
}

/* The branches follow the op. Each but the last ends in a jump past the rest. */
static bool compile_union(struct aw_compiler *compiler, struct aw_builder *builder,
                          const struct aw_type *type, const struct aw_mapping *mapping)
{
    bool is_kept = keeps_indexes(mapping);
    size_t *table = aw_arena_allocate(compiler->arena, type->count, sizeof *table);
    size_t head =
        aw_builder_add(builder, (struct aw_op){.code = is_kept ? AW_OP_UNION : AW_OP_SWITCH,
                                               .count = type->count,
                                               .table = table,
                                               .type = type});
    size_t laid_out = 0;
    size_t *exits = aw_arena_allocate(&compiler->scratch, type->count, sizeof *exits);
    size_t exit_count = 0;
    for (size_t i = 0; i < type->count; i++) {
        const struct aw_mapping *branch = mapping != NULL ? mapping->children[i] : NULL;
        branch = branch != NULL && is_kept ? branch->children[0] : branch;
        if (type->branches[i]->kind == AW_NULL &&
            (branch == NULL || branch->kind == AW_MAPPING_COPY))
            continue;
        if (laid_out++ > 0)
            exits[exit_count++] = aw_builder_add(builder, (struct aw_op){.code = AW_OP_JUMP});
        table[i] = aw_builder_land(builder) - head;
        if (!compile_value(compiler, builder, type->branches[i], branch))
            return false;
    }
    size_t end = aw_builder_land(builder);
    for (size_t i = 0; i < exit_count; i++)
        aw_builder_op(builder, exits[i])->count = end - exits[i];
    for (size_t i = 0; i < type->count; i++)
        table[i] = table[i] != 0 ? table[i] : end - head;
    if (is_kept && type->count == 2 && laid_out == 1) {
        struct aw_op *op = aw_builder_op(builder, head);
        op->code = AW_OP_OPTIONAL;
        op->count = end - head;
        op->null_index = table[0] == op->count ? 0 : 2;
    }
    return true;
}

static void compile_leaf_check(struct aw_builder *builder, const struct aw_type *type)
{
    static const struct aw_op checks[] = {
        [AW_NULL] = {.code = AW_OP_FIXED},
        [AW_BOOLEAN] = {.code = AW_OP_BOOLEAN},
        [AW_INT] = {.code = AW_OP_INT},
        [AW_LONG] = {.code = AW_OP_LONG},
        [AW_FLOAT] = {.code = AW_OP_FIXED, .count = sizeof(float)},
        [AW_DOUBLE] = {.code = AW_OP_FIXED, .count = sizeof(double)},
        [AW_BYTES] = {.code = AW_OP_BYTES},
        [AW_STRING] = {.code = AW_OP_BYTES},
        [AW_FIXED] = {.code = AW_OP_FIXED},
        [AW_ENUM] = {.code = AW_OP_ENUM},
    };
    struct aw_op op = checks[type->kind];
    op.type = type;
    op.count += type->kind == AW_ENUM ? type->count : type->size;
    if (type->logical == AW_LOGICAL_DECIMAL &&
        (type->kind == AW_BYTES || type->size > AW_DECIMAL_SAFE_BYTES))
        op.code = AW_OP_DECIMAL;
    if (op.code != AW_OP_FIXED || op.count > 0)
        aw_builder_add(builder, op);
}

void aw_compile_check(struct aw_compiler *compiler, struct aw_builder *builder,
                      const struct aw_type *type)
{
    if (aw_type_is_leaf(type))
        compile_leaf_check(builder, type);
    else if (type->kind == AW_RECORD)
        compile_record(compiler, builder, type, NULL);
    else if (type->kind == AW_UNION)
        compile_union(compiler, builder, type, NULL);
    else
        compile_items(compiler, builder, type, NULL);
}

static void compile_conversion(struct aw_compiler *compiler, struct aw_builder *builder,
                               const struct aw_mapping *mapping)
{
    const struct aw_type *from = mapping->from;
    const struct aw_type *to = mapping->like != NULL ? mapping->like : mapping->to;
    if (!aw_type_is_leaf(from) && aw_type_is_text(to)) {
        aw_builder_flush(builder);
        aw_compile_check(compiler, builder, from);
        aw_builder_add(builder, (struct aw_op){.code = AW_OP_TEXT, .type = from});
        return;
    }
    enum aw_conversion conversion = conversion_of(compiler, mapping);
    struct aw_op op = {.code = AW_OP_CONVERT, .conversion = conversion, .target = to, .type = from};
    if (conversion == AW_CONVERSION_SYMBOL) {
        op.code = AW_OP_SYMBOL;
        op.table = symbol_table(compiler, from, to)->indexes;
    }
    if (conversion == AW_CONVERSION_FORMAT && aw_type_is_integer(from) &&
        !aw_type_is_temporal(from)) {
        op.code = AW_OP_DIGITS;
        op.count = from->kind == AW_INT ? (size_t)LARGEST_INT_VARINT : SIZE_MAX;
    }
    if (conversion == AW_CONVERSION_COPY)
        aw_compile_check(compiler, builder, from);
    else
        aw_builder_add(builder, op);
}

/* Finishes `first`, and has `second` run on what it writes. */
static bool compile_chain(struct aw_compiler *compiler, struct aw_builder *builder,
                          struct aw_builder *first, const struct aw_mapping *second)
{
    struct aw_op op = {.code = AW_OP_CHAIN, .routine = aw_builder_close(first)};
    struct aw_builder body = {.arena = compiler->arena};
    bool compiled = aw_compile_mapping(compiler, &body, second);
    op.second = aw_builder_close(&body);
    aw_builder_add(builder, op);
    return compiled;
}

static bool compile_steps(struct aw_compiler *compiler, struct aw_builder *builder,
                          const struct aw_mapping *first, const struct aw_mapping *second)
{
    if (second->kind == AW_MAPPING_BRANCH) {
        aw_write_long((int64_t)second->branch, &builder->literal);
        return compile_steps(compiler, builder, first, second->children[0]);
    }
    if (first->kind == AW_MAPPING_COPY || second->kind == AW_MAPPING_COPY)
        return aw_compile_mapping(compiler, builder,
                                  first->kind == AW_MAPPING_COPY ? second : first);
    struct aw_builder body = {.arena = compiler->arena};
    if (aw_compile_mapping(compiler, &body, first))
        return compile_chain(compiler, builder, &body, second);
    aw_builder_close(&body);
    return false;
}

/* Unions are settled now. A conversion is left until a record needs it, because a default that
 * fails its cast must condemn only such records. */
static bool compile_literal(struct aw_compiler *compiler, struct aw_builder *builder,
                            struct aw_cursor value, const struct aw_mapping *mapping)
{
    size_t index = 0;
    if (mapping->kind == AW_MAPPING_UNION && aw_read_below(&value, mapping->count, &index))
        return compile_literal(compiler, builder, value, mapping->children[index]);
    if (mapping->kind == AW_MAPPING_BRANCH) {
        aw_write_long((int64_t)mapping->branch, &builder->literal);
        return compile_literal(compiler, builder, value, mapping->children[0]);
    }
    struct aw_builder body = {.arena = compiler->arena};
    bool is_final = mapping->kind == AW_MAPPING_COPY;
    aw_buffer_append(is_final ? &builder->literal : &body.literal, value.at,
                     aw_cursor_left(&value));
    return is_final || compile_chain(compiler, builder, &body, mapping);
}

static bool compile_constant(struct aw_compiler *compiler, struct aw_builder *builder,
                             const struct aw_mapping *mapping)
{
    struct aw_buffer value = {0};
    bool compiled = aw_default_encode(mapping->from, mapping->constant, &value, compiler->err);
    if (compiled) {
        compiled = compile_literal(compiler, builder, aw_cursor_over(aw_buffer_bytes(&value)),
                                   mapping->children[0]);
    } else {
        compiler->err->kind = AW_ERROR_SCHEMA;
        aw_error_prefix(compiler->err, "its default is not valid");
    }
    aw_buffer_free(&value);
    return compiled;
}

bool aw_compile_mapping(struct aw_compiler *compiler, struct aw_builder *builder,
                        const struct aw_mapping *mapping)
{
    switch (mapping->kind) {
    case AW_MAPPING_COPY:
        break;
    case AW_MAPPING_CONVERT:
        compile_conversion(compiler, builder, mapping);
        return true;
    case AW_MAPPING_CHAIN:
        return compile_steps(compiler, builder, mapping->children[0], mapping->children[1]);
    case AW_MAPPING_CONSTANT:
        return compile_constant(compiler, builder, mapping);
    case AW_MAPPING_UNION:
        return compile_union(compiler, builder, mapping->from, mapping);
    case AW_MAPPING_BRANCH:
        aw_write_long((int64_t)mapping->branch, &builder->literal);
        return aw_compile_mapping(compiler, builder, mapping->children[0]);
    case AW_MAPPING_ELEMENTS:
        return compile_items(compiler, builder, mapping->from, mapping->children[0]);
    case AW_MAPPING_RECORD:
        return compile_record(compiler, builder, mapping->from, mapping);
    }
    aw_compile_check(compiler, builder, mapping->from);
    return true;
}

/* Adds a piece for each run of children that are not left to another input. */
static bool compile_pieces(struct aw_compiler *compiler, const struct aw_mapping *mapping,
                           bool checks_rest, struct aw_program *program)
{
    bool is_record = mapping->kind == AW_MAPPING_RECORD;
    size_t total = is_record ? mapping->count : 0;
    program->pieces = aw_arena_allocate(compiler->arena, total / 2 + 1, sizeof *program->pieces);
    program->piece_count = 0;
    size_t end = 0;
    do {
        size_t first = end;
        while (first < total && mapping->children[first] == NULL)
            first++;
        for (end = first; end < total && mapping->children[end] != NULL;)
            end++;
        if (first == end && program->piece_count > 0)
            break;
        struct aw_builder body = {.arena = compiler->arena};
        if (is_record)
            compile_descent(compiler, &body);
        bool compiled =
            is_record ? aw_compile_fields(compiler, &body, mapping, first, end - first, checks_rest)
                      : aw_compile_mapping(compiler, &body, mapping);
        aw_builder_flush(&body);
        program->pieces[program->piece_count++] = aw_builder_close(&body);
        if (!compiled)
            return false;
    } while (end < total);
    return true;
}

static const struct aw_program *compile_program(struct aw_arena *arena,
                                                const struct aw_mapping *mapping, bool checks_rest,
                                                struct aw_error *err)
{
    struct aw_program *program = aw_arena_allocate(arena, 1, sizeof *program);
    program->reads_bare_bytes = mapping->from->kind == AW_BYTES;
    program->writes_bare_bytes = mapping->to->kind == AW_BYTES;
    struct aw_compiler compiler = {.arena = arena, .err = err};
    bool compiled = compile_pieces(&compiler, mapping, checks_rest, program);
    if (compiled && compiler.is_recursive) {
        compiler.checks_depth = true;
        compiler.routines = (struct aw_table){0};
        compiled = compile_pieces(&compiler, mapping, checks_rest, program);
    }
    if (!compiled)
        aw_path_blame(&compiler.path, err);
    aw_arena_free(&compiler.scratch);
    return compiled ? program : NULL;
}

const struct aw_program *aw_program_compile(struct aw_arena *arena,
                                            const struct aw_mapping *mapping, struct aw_error *err)
{
    return compile_program(arena, mapping, true, err);
}

const struct aw_program *aw_program_compile_glance(struct aw_arena *arena,
                                                   const struct aw_mapping *mapping,
                                                   struct aw_error *err)
{
    return compile_program(arena, mapping, false, err);
}
