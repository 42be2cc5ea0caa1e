/* What the parser of operators and that of their operands share. Whatever gives a node gives NULL
 * on failure. */
#pragma once

#include "lib/expr/place.h"
#include "lib/expr/syntax.h"

struct aw_parser {
    struct aw_arena *arena;
    struct aw_expr *expr;
    const struct aw_token *next;
    size_t depth;
    struct aw_error *err;
    struct aw_syntax *(*nested)(struct aw_parser *parser); /* operands hold whole expressions */
};

/* Steps over the next token if it is `text`. */
bool aw_parser_accept(struct aw_parser *parser, const char *text);
AW_MUST_USE bool aw_parser_expect(struct aw_parser *parser, const char *text);

/* Says that the next token is not what was `expected`. Gives NULL. */
struct aw_syntax *aw_parser_refuse(struct aw_parser *parser, const char *expected);

/* Goes a level deeper, until the end of the expression that is being parsed. */
AW_MUST_USE bool aw_parser_descend(struct aw_parser *parser);

struct aw_syntax *aw_parser_node(struct aw_parser *parser, enum aw_syntax_kind kind,
                                 const struct aw_token *token);

/* Adds an operand, and fails if it is NULL. The node then reaches to the last token read. */
AW_MUST_USE bool aw_parser_add(struct aw_parser *parser, struct aw_syntax *node,
                               struct aw_syntax *operand);

/* A whole expression inside another. */
struct aw_syntax *aw_parse_nested(struct aw_parser *parser);

/* Adds one or more of them, with commas between, and reads the closing bracket. */
AW_MUST_USE bool aw_parse_list(struct aw_parser *parser, struct aw_syntax *node);

/* A literal, path, call, CASE, CAST or bracketed expression, with its subscripts. */
struct aw_syntax *aw_parse_operand(struct aw_parser *parser);

/* A name and those that follow it after dots. */
struct aw_syntax *aw_parse_path(struct aw_parser *parser);
