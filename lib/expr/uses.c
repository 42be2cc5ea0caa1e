#include "lib/expr/uses.h"

struct lister {
    struct aw_arena *arena;
    struct aw_expr *expr;
    struct aw_expr_reference *references;
    struct aw_table known; /* aw_expr_reference_key -> the first node */
};

struct use {
    bool by_value;
    bool is_counted;
};

/* Whether a number or a time and its text form would differ as the node's operand. */
static bool goes_by_value(const struct aw_syntax *node)
{
    static const char *const functions[] = {"COALESCE", "NULLIF", "GREATEST", "LEAST",     "ABS",
                                            "ROUND",    "FLOOR",  "CEIL",     "DATE_TRUNC"};
    switch (node->kind) {
    case AW_SYNTAX_SIGN:
    case AW_SYNTAX_SUM:
    case AW_SYNTAX_PRODUCT:
    case AW_SYNTAX_COMPARISON:
    case AW_SYNTAX_DISTINCT:
    case AW_SYNTAX_IN:
    case AW_SYNTAX_BETWEEN:
    case AW_SYNTAX_CASE:
    case AW_SYNTAX_SIMPLE_CASE:
        return true;
    case AW_SYNTAX_CALL:
        for (size_t i = 0; i < AW_COUNT_OF(functions); i++) {
            if (aw_token_is(node->token, functions[i]))
                return true;
        }
        return false;
    default:
        return false;
    }
}

static struct use use_by(const struct aw_syntax *node)
{
    return (struct use){goes_by_value(node),
                        node->kind == AW_SYNTAX_CALL && aw_token_is(node->token, "CARDINALITY")};
}

static bool is_selector(const struct aw_syntax *node)
{
    return node->kind == AW_SYNTAX_SUBSCRIPT || node->kind == AW_SYNTAX_FIELD;
}

static void append_names(struct aw_buffer *key, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        aw_buffer_append_byte(key, names[i] != NULL ? '.' : '[');
        if (names[i] != NULL)
            aw_buffer_append(key, names[i], strlen(names[i]) + 1);
    }
    aw_buffer_append_byte(key, ';');
}

void aw_expr_reference_key(const struct aw_expr_reference *reference, struct aw_buffer *key)
{
    aw_buffer_append_byte(key, (uint8_t)reference->root);
    aw_buffer_append_byte(key, reference->is_counted);
    append_names(key, reference->path, reference->length);
    append_names(key, reference->steps, reference->step_count);
}

/* `whole` is `node` under its subscripts and their fields. */
static struct aw_expr_reference describe(struct lister *lister, const struct aw_syntax *node,
                                         const struct aw_syntax *whole, struct use use)
{
    struct aw_arena *arena = lister->arena;
    struct aw_expr_reference reference = {
        .root = node->root,
        .path = aw_arena_allocate(arena, node->name_count, sizeof *reference.path),
        .length = node->name_count,
        .only_compared = true,
        .is_counted = use.is_counted && node == whole,
    };
    for (size_t i = 0; i < node->name_count; i++)
        reference.path[i] = node->names[i]->text;
    for (const struct aw_syntax *at = whole; at != node; at = at->operands[0])
        reference.step_count++;
    reference.steps = aw_arena_allocate(arena, reference.step_count, sizeof *reference.steps);
    size_t step = reference.step_count;
    for (const struct aw_syntax *at = whole; at != node; at = at->operands[0])
        reference.steps[--step] = at->kind == AW_SYNTAX_FIELD ? at->token->text : NULL;
    reference.text =
        aw_arena_copy_span(arena, lister->expr->text + whole->start, whole->end - whole->start);
    return reference;
}

static void refer(struct lister *lister, struct aw_syntax *node, const struct aw_syntax *whole,
                  struct use use)
{
    struct aw_expr_reference reference = describe(lister, node, whole, use);
    struct aw_buffer key = {0};
    aw_expr_reference_key(&reference, &key);
    const struct aw_syntax *first = aw_table_get(&lister->known, aw_buffer_bytes(&key));
    node->reference = first != NULL ? first->reference : lister->expr->reference_count;
    if (first == NULL) {
        AW_PUSH(lister->arena, lister->references, lister->expr->reference_count, reference);
        aw_table_put(&lister->known, lister->arena, aw_buffer_bytes(&key), node);
    }
    aw_buffer_free(&key);
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a known node has its reference */
    lister->references[node->reference].only_compared &= node->is_compared;
    lister->references[node->reference].by_value |= use.by_value;
}

/* `whole` is the outermost of the selectors directly above `node`, or else `node`. */
static void visit(struct lister *lister, struct aw_syntax *node, const struct aw_syntax *whole,
                  struct use use)
{
    if (node->kind == AW_SYNTAX_REFERENCE)
        refer(lister, node, whole, use);
    for (size_t i = 0; i < node->count; i++) {
        if (i == 0 && is_selector(node))
            visit(lister, node->operands[i], whole, use);
        else
            visit(lister, node->operands[i], node->operands[i], use_by(node));
    }
}

void aw_list_references(struct aw_arena *arena, struct aw_expr *expr, struct aw_syntax *syntax,
                        bool by_value)
{
    struct lister lister = {.arena = arena, .expr = expr};
    visit(&lister, syntax, syntax, (struct use){.by_value = by_value});
    expr->references = lister.references;
}
