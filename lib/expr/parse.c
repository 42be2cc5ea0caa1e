/* Operators, by precedence climbing. The precedence is PostgreSQL's. */
#include <unistr.h>

#include "lib/expr/parser.h"
#include "lib/expr/uses.h"

enum level {
    LEVEL_NONE,
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_IS,
    LEVEL_COMPARISON,
    LEVEL_LIKE,
    LEVEL_OTHER,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_SIGN,
};

static const struct infix {
    const char *text;
    enum level level;
    enum aw_syntax_kind kind;
    unsigned outcomes;
} infixes[] = {
    {"OR", LEVEL_OR, AW_SYNTAX_OR, 0},
    {"AND", LEVEL_AND, AW_SYNTAX_AND, 0},
    {"IS", LEVEL_IS, AW_SYNTAX_IS_NULL, 0},
    {"=", LEVEL_COMPARISON, AW_SYNTAX_COMPARISON, AW_EQUAL},
    {"<>", LEVEL_COMPARISON, AW_SYNTAX_COMPARISON, AW_LESS | AW_GREATER},
    {"!=", LEVEL_COMPARISON, AW_SYNTAX_COMPARISON, AW_LESS | AW_GREATER},
    {"<", LEVEL_COMPARISON, AW_SYNTAX_COMPARISON, AW_LESS},
    {"<=", LEVEL_COMPARISON, AW_SYNTAX_COMPARISON, AW_LESS | AW_EQUAL},
    {">", LEVEL_COMPARISON, AW_SYNTAX_COMPARISON, AW_GREATER},
    {">=", LEVEL_COMPARISON, AW_SYNTAX_COMPARISON, AW_GREATER | AW_EQUAL},
    {"IN", LEVEL_LIKE, AW_SYNTAX_IN, 0},
    {"BETWEEN", LEVEL_LIKE, AW_SYNTAX_BETWEEN, 0},
    {"LIKE", LEVEL_LIKE, AW_SYNTAX_LIKE, 0},
    {"ILIKE", LEVEL_LIKE, AW_SYNTAX_ILIKE, 0},
    {"||", LEVEL_OTHER, AW_SYNTAX_CONCAT, 0},
    {"~", LEVEL_OTHER, AW_SYNTAX_MATCH, 0},
    {"!~", LEVEL_OTHER, AW_SYNTAX_MATCH, 0},
    {"+", LEVEL_SUM, AW_SYNTAX_SUM, 0},
    {"-", LEVEL_SUM, AW_SYNTAX_SUM, 0},
    {"*", LEVEL_PRODUCT, AW_SYNTAX_PRODUCT, 0},
    {"/", LEVEL_PRODUCT, AW_SYNTAX_PRODUCT, 0},
    {"%", LEVEL_PRODUCT, AW_SYNTAX_PRODUCT, 0},
};

static struct aw_syntax *parse_from(struct aw_parser *parser, enum level least);

static struct aw_syntax *parse_deeper(struct aw_parser *parser, enum level least)
{
    struct aw_syntax *node = aw_parser_descend(parser) ? parse_from(parser, least) : NULL;
    parser->depth--;
    return node;
}

static struct aw_syntax *parse_nested(struct aw_parser *parser)
{
    return parse_deeper(parser, LEVEL_OR);
}

static struct aw_syntax *wrap(struct aw_parser *parser, enum aw_syntax_kind kind,
                              const struct aw_token *token, struct aw_syntax *operand)
{
    struct aw_syntax *node = aw_parser_node(parser, kind, token);
    return aw_parser_add(parser, node, operand) ? node : NULL;
}

static struct aw_syntax *parse_prefixed(struct aw_parser *parser)
{
    const struct aw_token *token = parser->next;
    if (aw_parser_accept(parser, "NOT"))
        return wrap(parser, AW_SYNTAX_NOT, token, parse_deeper(parser, LEVEL_NOT));
    if (!aw_parser_accept(parser, "-") && !aw_parser_accept(parser, "+"))
        return aw_parse_operand(parser);
    /* The sign is part of a number, so that the least long can be written. */
    struct aw_syntax *node =
        parser->next->kind == AW_TOKEN_NUMBER
            ? aw_parser_node(parser, AW_SYNTAX_NUMBER, parser->next++)
            : wrap(parser, AW_SYNTAX_SIGN, token, parse_deeper(parser, LEVEL_SIGN));
    if (node != NULL) {
        node->negative = aw_token_is(token, "-");
        node->start = token->start;
    }
    return node;
}

static const struct infix *next_infix(const struct aw_parser *parser)
{
    bool negated = aw_token_is(parser->next, "NOT");
    for (size_t i = 0; i < AW_COUNT_OF(infixes); i++) {
        if (aw_token_is(parser->next + negated, infixes[i].text))
            return !negated || infixes[i].level == LEVEL_LIKE ? &infixes[i] : NULL;
    }
    return NULL;
}

static bool add_right(struct aw_parser *parser, struct aw_syntax *node, enum level level)
{
    return aw_parser_add(parser, node, parse_from(parser, level + 1));
}

static bool parse_is(struct aw_parser *parser, struct aw_syntax *node)
{
    node->end = parser->next->end;
    if (aw_parser_accept(parser, "NULL"))
        return true;
    if (!aw_parser_accept(parser, "DISTINCT"))
        return aw_parser_refuse(parser, "`NULL` or `DISTINCT FROM`") != NULL;
    node->kind = AW_SYNTAX_DISTINCT;
    return aw_parser_expect(parser, "FROM") && add_right(parser, node, LEVEL_IS);
}

static bool parse_run(struct aw_parser *parser, struct aw_syntax *node, const struct infix *infix)
{
    for (;; parser->next++) {
        const struct aw_token *joint = parser->next - 1;
        if (!add_right(parser, node, infix->level))
            return false;
        node->operands[node->count - 1]->joint = joint;
        const struct infix *following = next_infix(parser);
        if (following == NULL || following->kind != infix->kind)
            return true;
    }
}

static bool parse_comparison(struct aw_parser *parser, struct aw_syntax *node,
                             const struct infix *infix)
{
    if (!add_right(parser, node, infix->level))
        return false;
    node->flags = infix->outcomes;
    if (node->flags == AW_EQUAL || node->flags == (AW_LESS | AW_GREATER))
        node->operands[0]->is_compared = node->operands[1]->is_compared = true;
    const struct infix *following = next_infix(parser);
    if (following == NULL || following->level != infix->level)
        return true;
    aw_place_refuse(parser->expr, parser->next->start, parser->err, "comparisons do not chain");
    aw_error_advise(parser->err, "join them with AND, or add brackets");
    return false;
}

static bool parse_right(struct aw_parser *parser, struct aw_syntax *node, const struct infix *infix)
{
    switch (infix->kind) {
    case AW_SYNTAX_IS_NULL:
        return parse_is(parser, node);
    case AW_SYNTAX_IN:
        return aw_parser_expect(parser, "(") && aw_parse_list(parser, node);
    case AW_SYNTAX_BETWEEN:
        return add_right(parser, node, LEVEL_LIKE) && aw_parser_expect(parser, "AND") &&
               add_right(parser, node, LEVEL_LIKE);
    case AW_SYNTAX_COMPARISON:
    case AW_SYNTAX_LIKE:
    case AW_SYNTAX_ILIKE:
        return parse_comparison(parser, node, infix);
    case AW_SYNTAX_MATCH:
        return add_right(parser, node, infix->level);
    default:
        return parse_run(parser, node, infix);
    }
}

static struct aw_syntax *parse_infix(struct aw_parser *parser, struct aw_syntax *left,
                                     const struct infix *infix)
{
    bool negated = aw_parser_accept(parser, "NOT") || aw_token_is(parser->next, "!~");
    const struct aw_token *token = parser->next++;
    if (infix->level == LEVEL_IS)
        negated = aw_parser_accept(parser, "NOT");
    struct aw_syntax *node = wrap(parser, infix->kind, token, left);
    if (node == NULL || !parse_right(parser, node, infix))
        return NULL;
    return negated ? wrap(parser, AW_SYNTAX_NOT, token, node) : node;
}

static struct aw_syntax *parse_from(struct aw_parser *parser, enum level least)
{
    size_t depth = parser->depth;
    enum level last = LEVEL_NONE;
    struct aw_syntax *left = parse_prefixed(parser);
    for (const struct infix *infix; left != NULL && (infix = next_infix(parser)) != NULL;) {
        if (infix->level < least)
            break;
        /* As in `a IS NULL IS NULL`, which nests with no brackets. */
        bool nests = last != LEVEL_NONE && infix->level >= last;
        left = !nests || aw_parser_descend(parser) ? parse_infix(parser, left, infix) : NULL;
        last = infix->level;
    }
    parser->depth = depth;
    return left;
}

static bool check_text(const char *setting, struct aw_bytes text, struct aw_error *err)
{
    if (text.size > AW_EXPR_MAX_BYTES)
        return AW_FAIL(err, AW_ERROR_USAGE, "`%s`: the expression is longer than %d KiB", setting,
                       AW_EXPR_MAX_BYTES / 1024);
    if (text.size > 0 && (u8_check(text.data, text.size) || memchr(text.data, 0, text.size)))
        return AW_FAIL(err, AW_ERROR_USAGE, "`%s`: the expression is not UTF-8, or has a NUL",
                       setting);
    return true;
}

static bool is_plain_path(const struct aw_token *token)
{
    while (token->kind == AW_TOKEN_WORD && aw_token_is(token + 1, "."))
        token += 2;
    return token->kind == AW_TOKEN_WORD && token[1].kind == AW_TOKEN_END;
}

enum purpose {
    FOR_VALUE,
    FOR_MATCH,
    FOR_ORDER,
};

static const struct aw_expr *parse(struct aw_arena *arena, const char *setting,
                                   struct aw_bytes text, enum purpose purpose, struct aw_error *err)
{
    text = aw_without_byte_order_mark(text);
    if (!check_text(setting, text, err))
        return NULL;
    struct aw_expr *expr = aw_arena_allocate(arena, 1, sizeof *expr);
    expr->setting = aw_arena_copy_text(arena, setting);
    expr->text = text.size > 0 ? aw_arena_copy_span(arena, (const char *)text.data, text.size) : "";
    struct aw_parser parser = {.arena = arena,
                               .expr = expr,
                               .next = aw_tokenize(arena, expr, err),
                               .err = err,
                               .nested = parse_nested};
    if (parser.next == NULL)
        return NULL;
    struct aw_syntax *syntax = purpose != FOR_VALUE && is_plain_path(parser.next)
                                   ? aw_parse_path(&parser)
                                   : parse_from(&parser, LEVEL_OR);
    if (syntax == NULL)
        return NULL;
    if (parser.next->kind != AW_TOKEN_END) {
        aw_parser_refuse(&parser, "an operator or the end");
        return NULL;
    }
    aw_list_references(arena, expr, syntax, purpose == FOR_ORDER);
    expr->syntax = syntax;
    expr->is_bare_path =
        expr->syntax->kind == AW_SYNTAX_REFERENCE && expr->references[0].root <= AW_EXPR_EVENT;
    return expr;
}

const struct aw_expr *aw_expr_parse(struct aw_arena *arena, const char *setting,
                                    struct aw_bytes text, struct aw_error *err)
{
    return parse(arena, setting, text, FOR_VALUE, err);
}

const struct aw_expr *aw_expr_parse_match(struct aw_arena *arena, const char *setting,
                                          struct aw_bytes text, struct aw_error *err)
{
    return parse(arena, setting, text, FOR_MATCH, err);
}

const struct aw_expr *aw_expr_parse_order(struct aw_arena *arena, const char *setting,
                                          struct aw_bytes text, struct aw_error *err)
{
    return parse(arena, setting, text, FOR_ORDER, err);
}
