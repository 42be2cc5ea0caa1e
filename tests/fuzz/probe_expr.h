/* What the two fuzzers of expressions assert. */
#pragma once

#include "lib/base/cursor.h"

/* Requires that `text` is refused with a message that has its place, or else runs it on values that
 * are made from `source`. The row's fields have names of one letter. */
void probe_expr(struct aw_bytes text, struct aw_cursor *source);
