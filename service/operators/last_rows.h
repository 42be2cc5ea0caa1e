/* In a side with `unwrap`: gives a column that holds the placeholder its value from the key's last
 * row. It keeps those rows apart from the side's events, as one that is filtered out, matches
 * nothing or is bad still tells what the column holds. */
#pragma once

#include "service/operators/side.h"

/* Borrows `side`, and keeps the rows in its `last_rows`. */
AW_MUST_USE struct stream_operator *last_rows_create(struct side *side);
