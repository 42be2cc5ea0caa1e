/* What an expression reads, and how. */
#pragma once

#include "lib/expr/syntax.h"

/* Sets the expression's references, and each node's number among them. `by_value` says that the
 * result itself is compared. */
void aw_list_references(struct aw_arena *arena, struct aw_expr *expr, struct aw_syntax *syntax,
                        bool by_value);
