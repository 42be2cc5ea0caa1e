#include "lib/expr/lexer.h"

#include <unictype.h>
#include <unistr.h>

#include "lib/expr/place.h"

struct lexer {
    struct aw_arena *arena;
    const struct aw_expr *expr;
    const char *at;
    struct aw_error *err;
};

static size_t offset_of(const struct lexer *lexer, const char *at)
{
    return (size_t)(at - lexer->expr->text);
}

static bool refuse(struct lexer *lexer, const char *at, const char *what)
{
    aw_place_refuse(lexer->expr, offset_of(lexer, at), lexer->err, "%s", what);
    return false;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool skip_block_comment(struct lexer *lexer)
{
    const char *start = lexer->at;
    size_t depth = 0;
    do {
        bool opens = starts_with(lexer->at, "/*");
        bool closes = starts_with(lexer->at, "*/");
        if (*lexer->at == '\0')
            return refuse(lexer, start, "this comment is never closed");
        depth = depth + opens - closes;
        lexer->at += opens || closes ? 2 : 1;
    } while (depth > 0);
    return true;
}

static bool skip_blanks(struct lexer *lexer)
{
    for (;;) {
        lexer->at += strspn(lexer->at, " \t\r\n\f");
        if (starts_with(lexer->at, "--"))
            lexer->at += strcspn(lexer->at, "\r\n");
        else if (!starts_with(lexer->at, "/*"))
            return true;
        else if (!skip_block_comment(lexer))
            return false;
    }
}

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static const char *after_digits(const char *at)
{
    return at + strspn(at, "0123456789");
}

static const char *after_word(const char *at)
{
    ucs4_t character = 0;
    for (const uint8_t *next; (next = u8_next(&character, (const uint8_t *)at)) != NULL;) {
        if (!uc_is_property_id_continue(character))
            break;
        at = (const char *)next;
    }
    return at;
}

static bool read_number(struct lexer *lexer)
{
    const char *at = after_digits(lexer->at);
    if (*at == '.')
        at = after_digits(at + 1);
    if (*at == 'e' || *at == 'E') {
        const char *digits = at + 1 + (at[1] == '+' || at[1] == '-');
        at = is_digit(*digits) ? after_digits(digits) : at;
    }
    if (after_word(at) != at || *at == '.') {
        refuse(lexer, lexer->at, "this is no number");
        aw_error_advise(lexer->err, "put text in 'single quotes', and a name in \"double\" ones");
        return false;
    }
    lexer->at = at;
    return true;
}

static bool read_quoted(struct lexer *lexer, struct aw_token *token)
{
    const char *start = lexer->at;
    const char *end = strchr(start + 1, *start);
    while (end != NULL && end[1] == *start)
        end = strchr(end + 2, *start);
    if (end == NULL)
        return refuse(lexer, start, "this quote is never closed");
    if (*start == '"' && end == start + 1)
        return refuse(lexer, start, "a name cannot be empty; empty text is ''");
    char *text = aw_arena_allocate(lexer->arena, (size_t)(end - start), 1);
    token->text = text;
    for (const char *at = start + 1; at < end; at += *at == *start ? 2 : 1)
        *text++ = *at;
    lexer->at = end + 1;
    return true;
}

static bool refuse_character(struct lexer *lexer)
{
    ucs4_t character = 0;
    size_t at = offset_of(lexer, lexer->at);
    (void)u8_next(&character, (const uint8_t *)lexer->at);
    if (character > ' ' && character < 0x7F)
        aw_place_refuse(lexer->expr, at, lexer->err, "unexpected `%c`", *lexer->at);
    else
        aw_place_refuse(lexer->expr, at, lexer->err, "unexpected character U+%04X", character);
    if (uc_is_property_quotation_mark(character) || character == '`')
        aw_error_advise(lexer->err, "put text in 'single quotes', and a name in \"double\" ones");
    return false;
}

static bool read_symbol(struct lexer *lexer)
{
    static const char *const foreign[][2] = {
        {"==", "="},           {"&&", "AND"},           {"::", "CAST(x AS TYPE)"},
        {"~*", "~ '(?i)...'"}, {"!~*", "!~ '(?i)...'"},
    };
    static const char *const pairs[] = {"||", "<>", "!=", "<=", ">=", "!~"};
    for (size_t i = 0; i < AW_COUNT_OF(foreign); i++) {
        if (starts_with(lexer->at, foreign[i][0])) {
            aw_place_refuse(lexer->expr, offset_of(lexer, lexer->at), lexer->err,
                            "there is no operator `%s`", foreign[i][0]);
            aw_error_advise(lexer->err, "use `%s`", foreign[i][1]);
            return false;
        }
    }
    for (size_t i = 0; i < AW_COUNT_OF(pairs); i++) {
        if (starts_with(lexer->at, pairs[i])) {
            lexer->at += 2;
            return true;
        }
    }
    if (strchr("+-*/%=<>~()[],.", *lexer->at) == NULL)
        return refuse_character(lexer);
    lexer->at++;
    return true;
}

static bool read_token(struct lexer *lexer, struct aw_token *token)
{
    const char *at = lexer->at;
    if (*at == '\0') {
        token->kind = AW_TOKEN_END;
        return true;
    }
    if (*at == '\'' || *at == '"') {
        token->kind = *at == '"' ? AW_TOKEN_QUOTED_NAME : AW_TOKEN_STRING;
        return read_quoted(lexer, token);
    }
    if (is_digit(*at) || (*at == '.' && is_digit(at[1]))) {
        token->kind = AW_TOKEN_NUMBER;
        return read_number(lexer);
    }
    const char *word = at + (*at == '$');
    if (after_word(word) == word) {
        token->kind = AW_TOKEN_SYMBOL;
        return read_symbol(lexer);
    }
    token->kind = *at == '$' ? AW_TOKEN_DOLLAR_WORD : AW_TOKEN_WORD;
    lexer->at = after_word(word);
    return true;
}

const struct aw_token *aw_tokenize(struct aw_arena *arena, const struct aw_expr *expr,
                                   struct aw_error *err)
{
    struct lexer lexer = {arena, expr, expr->text, err};
    struct aw_token *tokens = NULL;
    size_t count = 0;
    do {
        if (!skip_blanks(&lexer))
            return NULL;
        struct aw_token token = {.start = offset_of(&lexer, lexer.at)};
        if (!read_token(&lexer, &token))
            return NULL;
        token.end = offset_of(&lexer, lexer.at);
        if (token.text == NULL)
            token.text =
                aw_arena_copy_span(arena, expr->text + token.start, token.end - token.start);
        if (token.kind == AW_TOKEN_END) /* a message points behind the last token */
            token.start = token.end = count > 0 ? tokens[count - 1].end : 0;
        AW_PUSH(arena, tokens, count, token);
    } while (tokens[count - 1].kind != AW_TOKEN_END);
    return tokens;
}

static int ascii_upper(int byte)
{
    return byte >= 'a' && byte <= 'z' ? byte - 'a' + 'A' : byte;
}

bool aw_same_word(struct aw_bytes word, const char *other)
{
    size_t i = 0;
    while (i < word.size && other[i] != '\0' &&
           ascii_upper(word.data[i]) == ascii_upper((uint8_t)other[i]))
        i++;
    return i == word.size && other[i] == '\0';
}

bool aw_token_is(const struct aw_token *token, const char *text)
{
    return (token->kind == AW_TOKEN_WORD || token->kind == AW_TOKEN_SYMBOL) &&
           aw_same_word(aw_bytes_of_text(token->text), text);
}

bool aw_token_is_keyword(const struct aw_token *token)
{
    static const char *const keywords[] = {
        "AND",   "AS", "BETWEEN", "CASE", "CAST", "DISTINCT", "ELSE", "END",  "FALSE", "FROM",
        "ILIKE", "IN", "IS",      "LIKE", "NOT",  "NULL",     "OR",   "THEN", "TRUE",  "WHEN",
    };
    for (size_t i = 0; i < AW_COUNT_OF(keywords); i++) {
        if (aw_token_is(token, keywords[i]))
            return true;
    }
    return false;
}
