/* The tokens of an expression. */
#pragma once

#include "lib/expr/expr.h"

enum aw_token_kind {
    AW_TOKEN_END,
    AW_TOKEN_WORD,
    AW_TOKEN_QUOTED_NAME,
    AW_TOKEN_DOLLAR_WORD,
    AW_TOKEN_NUMBER,
    AW_TOKEN_STRING,
    AW_TOKEN_SYMBOL,
};

struct aw_token {
    enum aw_token_kind kind;
    const char *text; /* without its quotes */
    size_t start;
    size_t end;
};

/* The last token is AW_TOKEN_END. The text must be UTF-8. NULL on failure. */
AW_MUST_USE const struct aw_token *aw_tokenize(struct aw_arena *arena, const struct aw_expr *expr,
                                               struct aw_error *err);

/* Whether it is this symbol, or this word in any case. `text` is in upper case. */
bool aw_token_is(const struct aw_token *token, const char *text);

/* Whether it is a word that must be quoted to be a name. */
bool aw_token_is_keyword(const struct aw_token *token);

/* Whether `word` is `other`, but for the case of ASCII letters. */
bool aw_same_word(struct aw_bytes word, const char *other);
