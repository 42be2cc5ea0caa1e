#include "lib/expr/parser.h"

enum {
    MOST_NODES_PER_DEPTH = 12 /* one for each level of precedence, and their NOTs */
};

bool aw_parser_accept(struct aw_parser *parser, const char *text)
{
    bool found = aw_token_is(parser->next, text);
    parser->next += found;
    return found;
}

struct aw_syntax *aw_parser_refuse(struct aw_parser *parser, const char *expected)
{
    const struct aw_token *token = parser->next;
    if (token->kind == AW_TOKEN_END)
        aw_place_refuse(parser->expr, token->start, parser->err,
                        "expected %s, but the expression ends", expected);
    else
        aw_place_refuse(parser->expr, token->start, parser->err, "expected %s, not `%s`", expected,
                        aw_place_excerpt(parser->expr, token->start, token->end).text);
    return NULL;
}

bool aw_parser_expect(struct aw_parser *parser, const char *text)
{
    if (aw_parser_accept(parser, text))
        return true;
    aw_parser_refuse(parser, aw_arena_printf(parser->arena, "`%s`", text));
    return false;
}

static bool refuse_depth(struct aw_parser *parser)
{
    aw_place_refuse(parser->expr, parser->next->start, parser->err,
                    "the expression is nested more than %d deep", AW_EXPR_MAX_DEPTH);
    return false;
}

bool aw_parser_descend(struct aw_parser *parser)
{
    return ++parser->depth <= AW_EXPR_MAX_DEPTH || refuse_depth(parser);
}

struct aw_syntax *aw_parser_node(struct aw_parser *parser, enum aw_syntax_kind kind,
                                 const struct aw_token *token)
{
    struct aw_syntax *node = aw_arena_allocate(parser->arena, 1, sizeof *node);
    *node =
        (struct aw_syntax){.kind = kind, .token = token, .start = token->start, .end = token->end};
    return node;
}

bool aw_parser_add(struct aw_parser *parser, struct aw_syntax *node, struct aw_syntax *operand)
{
    if (operand == NULL)
        return false;
    AW_PUSH(parser->arena, node->operands, node->count, operand);
    node->start = operand->start < node->start ? operand->start : node->start;
    node->end = parser->next[-1].end;
    if (operand->height >= node->height)
        node->height = operand->height + 1;
    /* What follows a bracket wraps all that is in it, which the parser's depth does not show. */
    return node->height <= AW_EXPR_MAX_DEPTH * MOST_NODES_PER_DEPTH || refuse_depth(parser);
}

struct aw_syntax *aw_parse_nested(struct aw_parser *parser)
{
    return parser->nested(parser);
}

bool aw_parse_list(struct aw_parser *parser, struct aw_syntax *node)
{
    do {
        if (!aw_parser_add(parser, node, aw_parse_nested(parser)))
            return false;
    } while (aw_parser_accept(parser, ","));
    node->end = parser->next->end;
    return aw_parser_accept(parser, ")") || aw_parser_refuse(parser, "`,` or `)`") != NULL;
}
