/* Narrows each row of an input with `unwrap` from Debezium's envelope to the table's row, or makes
 * it a tombstone. It follows decode. */
#pragma once

#include "service/operators/operator.h"

/* Borrows `job`. */
AW_MUST_USE struct stream_operator *unwrap_create(const struct job *job);
