/* What operators work on: literals, paths, calls, CASE and CAST. */
#include "lib/expr/functions.h"
#include "lib/expr/parser.h"

static bool is_name(const struct aw_token *token)
{
    return token->kind == AW_TOKEN_WORD || token->kind == AW_TOKEN_QUOTED_NAME;
}

static const struct aw_token *parse_name(struct aw_parser *parser)
{
    if (is_name(parser->next))
        return parser->next++;
    aw_parser_refuse(parser, "a name");
    return NULL;
}

static struct aw_syntax *refer(struct aw_parser *parser, struct aw_syntax *node,
                               enum aw_expr_root root, size_t length)
{
    node->root = root;
    node->name_count = length;
    node->end = parser->next[-1].end;
    return node;
}

static struct aw_syntax *parse_names(struct aw_parser *parser, enum aw_expr_root root)
{
    struct aw_syntax *node = aw_parser_node(parser, AW_SYNTAX_REFERENCE, parser->next++);
    size_t length = 0;
    if (root == AW_EXPR_ROW)
        AW_PUSH(parser->arena, node->names, length, node->token);
    if (root == AW_EXPR_VARS && !aw_token_is(parser->next, "."))
        return aw_parser_refuse(parser, "`.NAME` after `$vars`");
    while ((root <= AW_EXPR_EVENT || (root == AW_EXPR_VARS && length == 0)) &&
           aw_parser_accept(parser, ".")) {
        const struct aw_token *name = parse_name(parser);
        if (name == NULL)
            return NULL;
        AW_PUSH(parser->arena, node->names, length, name);
    }
    return refer(parser, node, root, length);
}

struct aw_syntax *aw_parse_path(struct aw_parser *parser)
{
    return parse_names(parser, AW_EXPR_ROW);
}

static struct aw_syntax *parse_dollar(struct aw_parser *parser)
{
    static const char *const words[] = {"$key",       "$event",  "$topic", "$partition", "$offset",
                                        "$timestamp", "$schema", "$op",    "$vars",      NULL};
    static const enum aw_expr_root roots[] = {AW_EXPR_KEY,       AW_EXPR_EVENT,  AW_EXPR_TOPIC,
                                              AW_EXPR_PARTITION, AW_EXPR_OFFSET, AW_EXPR_TIMESTAMP,
                                              AW_EXPR_SCHEMA,    AW_EXPR_OP,     AW_EXPR_VARS};
    const struct aw_token *token = parser->next;
    for (size_t i = 0; i < AW_COUNT_OF(roots); i++) {
        if (aw_same_word(aw_bytes_of_text(token->text), words[i]))
            return parse_names(parser, roots[i]);
    }
    aw_place_refuse(parser->expr, token->start, parser->err, "unknown name `%s`",
                    aw_place_excerpt(parser->expr, token->start, token->end).text);
    aw_place_suggest(token->text, words, parser->err);
    return NULL;
}

static struct aw_syntax *parse_header(struct aw_parser *parser, const struct aw_token *token)
{
    struct aw_syntax *node = aw_parser_node(parser, AW_SYNTAX_REFERENCE, token);
    if (parser->next->kind != AW_TOKEN_STRING)
        return aw_parser_refuse(parser, "a header's name in single quotes");
    node->names = aw_arena_allocate(parser->arena, 1, sizeof *node->names);
    node->names[0] = parser->next++;
    return aw_parser_expect(parser, ")") ? refer(parser, node, AW_EXPR_HEADER, 1) : NULL;
}

/* Also takes SQL's `trim(LEADING 'x' FROM text)`. */
static bool parse_trim(struct aw_parser *parser, struct aw_syntax *node)
{
    static const char *const ends[] = {
        [AW_LEADING] = "LEADING", [AW_TRAILING] = "TRAILING", [AW_LEADING | AW_TRAILING] = "BOTH"};
    node->flags = AW_LEADING | AW_TRAILING;
    for (unsigned i = 1; i < AW_COUNT_OF(ends); i++) {
        const struct aw_token *word = parser->next;
        if (aw_token_is(word, ends[i]) &&
            (word[1].kind != AW_TOKEN_SYMBOL || strchr("(+-", word[1].text[0]) != NULL)) {
            node->flags = i;
            parser->next++;
            break;
        }
    }
    if (aw_parser_accept(parser, "FROM"))
        return aw_parse_list(parser, node);
    struct aw_syntax *first = aw_parse_nested(parser);
    if (first != NULL && aw_parser_accept(parser, "FROM"))
        return aw_parse_list(parser, node) && aw_parser_add(parser, node, first);
    if (!aw_parser_add(parser, node, first))
        return false;
    return aw_parser_accept(parser, ",") ? aw_parse_list(parser, node)
                                         : aw_parser_expect(parser, ")");
}

static struct aw_syntax *refuse_count(struct aw_parser *parser, const struct aw_syntax *node)
{
    aw_place_refuse(parser->expr, node->token->start, parser->err,
                    "`%s` does not take %zu argument%s", node->function->name, node->count,
                    node->count == 1 ? "" : "s");
    aw_error_advise(parser->err, "write %s(%s)", node->function->name, node->function->usage);
    return NULL;
}

static struct aw_syntax *parse_call(struct aw_parser *parser)
{
    const struct aw_token *name = parser->next;
    parser->next += 2;
    if (aw_token_is(name, "HEADER"))
        return parse_header(parser, name);
    struct aw_syntax *node = aw_parser_node(parser, AW_SYNTAX_CALL, name);
    node->function = aw_function_named(name->text);
    if (node->function == NULL) {
        aw_place_refuse(parser->expr, name->start, parser->err, "unknown function `%s`",
                        aw_place_excerpt(parser->expr, name->start, name->end).text);
        aw_place_suggest(name->text, aw_function_names(parser->arena), parser->err);
        return NULL;
    }
    if (!aw_parser_accept(parser, ")") &&
        !(aw_token_is(name, "TRIM") ? parse_trim(parser, node) : aw_parse_list(parser, node)))
        return NULL;
    if (node->count < node->function->fewest || node->count > node->function->most)
        return refuse_count(parser, node);
    for (size_t i = 0; aw_token_is(name, "NULLIF") && i < node->count; i++)
        node->operands[i]->is_compared = true;
    node->end = parser->next[-1].end;
    return node;
}

static struct aw_syntax *parse_case(struct aw_parser *parser)
{
    struct aw_syntax *node = aw_parser_node(parser, AW_SYNTAX_CASE, parser->next++);
    if (!aw_token_is(parser->next, "WHEN")) {
        node->kind = AW_SYNTAX_SIMPLE_CASE;
        if (!aw_parser_add(parser, node, aw_parse_nested(parser)))
            return NULL;
    }
    do {
        if (!aw_parser_expect(parser, "WHEN") ||
            !aw_parser_add(parser, node, aw_parse_nested(parser)) ||
            !aw_parser_expect(parser, "THEN") ||
            !aw_parser_add(parser, node, aw_parse_nested(parser)))
            return NULL;
    } while (aw_token_is(parser->next, "WHEN"));
    struct aw_syntax *otherwise = aw_parser_accept(parser, "ELSE")
                                      ? aw_parse_nested(parser)
                                      : aw_parser_node(parser, AW_SYNTAX_NULL, parser->next);
    return otherwise != NULL && aw_parser_expect(parser, "END") &&
                   aw_parser_add(parser, node, otherwise)
               ? node
               : NULL;
}

/* A type such as `timestamp-millis` or `decimal(10, 2)` is several tokens. */
static const struct aw_type *parse_type(struct aw_parser *parser)
{
    const struct aw_token *first = parser->next;
    struct aw_buffer spelling = {0};
    for (size_t open = 0; parser->next->kind != AW_TOKEN_END; parser->next++) {
        open += aw_token_is(parser->next, "(");
        if (aw_token_is(parser->next, ")") && open-- == 0)
            break;
        if (parser->next->kind != AW_TOKEN_SYMBOL && parser->next > first &&
            parser->next[-1].kind != AW_TOKEN_SYMBOL)
            aw_buffer_append_byte(&spelling, ' ');
        for (const char *at = parser->next->text; *at != '\0'; at++)
            aw_buffer_append_byte(&spelling, (uint8_t)(*at >= 'A' && *at <= 'Z' ? *at + 32 : *at));
    }
    struct aw_error cause;
    const struct aw_type *type =
        aw_type_from_spelling(parser->arena, aw_buffer_text(&spelling), &cause);
    aw_buffer_free(&spelling);
    if (type == NULL && parser->next == first) {
        aw_parser_refuse(parser, "a type");
    } else if (type == NULL) {
        const char *advice = strrchr(cause.message, '\n');
        aw_place_refuse(parser->expr, first->start, parser->err, "unknown type `%s`",
                        aw_place_excerpt(parser->expr, first->start, parser->next[-1].end).text);
        if (advice != NULL)
            aw_error_advise(parser->err, "%s", advice + strspn(advice, "\n "));
    }
    return type;
}

static struct aw_syntax *parse_cast(struct aw_parser *parser)
{
    struct aw_syntax *node = aw_parser_node(parser, AW_SYNTAX_CAST, parser->next++);
    struct aw_syntax *operand = aw_parser_expect(parser, "(") ? aw_parse_nested(parser) : NULL;
    if (operand == NULL || !aw_parser_expect(parser, "AS"))
        return NULL;
    node->type = parse_type(parser);
    return node->type != NULL && aw_parser_expect(parser, ")") &&
                   aw_parser_add(parser, node, operand)
               ? node
               : NULL;
}

static struct aw_syntax *parse_word(struct aw_parser *parser)
{
    const struct aw_token *token = parser->next;
    if (aw_parser_accept(parser, "NULL"))
        return aw_parser_node(parser, AW_SYNTAX_NULL, token);
    if (aw_parser_accept(parser, "TRUE"))
        return aw_parser_node(parser, AW_SYNTAX_TRUE, token);
    if (aw_parser_accept(parser, "FALSE"))
        return aw_parser_node(parser, AW_SYNTAX_FALSE, token);
    if (aw_token_is(token, "CASE"))
        return parse_case(parser);
    if (aw_token_is(token, "CAST"))
        return parse_cast(parser);
    if (!aw_token_is_keyword(token))
        return aw_token_is(token + 1, "(") ? parse_call(parser) : aw_parse_path(parser);
    aw_parser_refuse(parser, "a value");
    aw_error_advise(parser->err, "write a field of that name as \"%s\"", token->text);
    return NULL;
}

static struct aw_syntax *parse_primary(struct aw_parser *parser)
{
    const struct aw_token *token = parser->next;
    switch (token->kind) {
    case AW_TOKEN_WORD:
        return parse_word(parser);
    case AW_TOKEN_QUOTED_NAME:
        return aw_parse_path(parser);
    case AW_TOKEN_DOLLAR_WORD:
        return parse_dollar(parser);
    case AW_TOKEN_NUMBER:
        return aw_parser_node(parser, AW_SYNTAX_NUMBER, parser->next++);
    case AW_TOKEN_STRING:
        return aw_parser_node(parser, AW_SYNTAX_QUOTED, parser->next++);
    default:
        break;
    }
    if (!aw_parser_accept(parser, "("))
        return aw_parser_refuse(parser, "a value");
    struct aw_syntax *node = aw_parse_nested(parser);
    if (node == NULL || !aw_parser_expect(parser, ")"))
        return NULL;
    node->start = token->start;
    node->end = parser->next[-1].end;
    return node;
}

static struct aw_syntax *parse_selector(struct aw_parser *parser, struct aw_syntax *whole)
{
    struct aw_syntax *node = aw_parser_node(parser, AW_SYNTAX_SUBSCRIPT, parser->next++);
    if (aw_token_is(node->token, ".")) {
        node->kind = AW_SYNTAX_FIELD;
        node->token = parse_name(parser);
        return node->token != NULL && aw_parser_add(parser, node, whole) &&
                       aw_parser_descend(parser)
                   ? node
                   : NULL;
    }
    struct aw_syntax *index = aw_parse_nested(parser);
    return index != NULL && aw_parser_expect(parser, "]") && aw_parser_add(parser, node, whole) &&
                   aw_parser_add(parser, node, index) && aw_parser_descend(parser)
               ? node
               : NULL;
}

struct aw_syntax *aw_parse_operand(struct aw_parser *parser)
{
    size_t depth = parser->depth;
    struct aw_syntax *node = parse_primary(parser);
    while (node != NULL && (aw_token_is(parser->next, "[") || aw_token_is(parser->next, ".")))
        node = parse_selector(parser, node);
    parser->depth = depth;
    return node;
}
