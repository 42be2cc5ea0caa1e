/* Messages that say where in an expression. A place is a byte's offset in the text. */
#pragma once

#include "lib/expr/expr.h"

/* Puts the setting and the column before the message. */
AW_RARE void aw_place_prefix(const struct aw_expr *expr, size_t at, struct aw_error *err);

/* Sets AW_ERROR_USAGE, with that prefix and the line of the text over a caret. */
AW_RARE void aw_place_refuse(const struct aw_expr *expr, size_t at, struct aw_error *err,
                             const char *format, ...) AW_PRINTF(4, 5);

/* Advises the nearest of `words`, which end with NULL; if none is near, all if they are few. */
void aw_place_suggest(const char *wrong, const char *const *words, struct aw_error *err);

/* The text from `start` to `end` for a message: on one line, and cut if it is long. */
struct aw_excerpt {
    char text[96];
};
struct aw_excerpt aw_place_excerpt(const struct aw_expr *expr, size_t start, size_t end);
